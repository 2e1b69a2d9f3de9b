/* Opening results: the file's rows and the journal's, into one index. */
#include "store.h"
#include "bluff/file.h"
#include <inttypes.h>

enum { HEADS_AT_ONCE = 1 << 16 };

static void cell_summary_free(cell_summary *self)
{
    g_array_unref(self->caps);
    g_free(self);
}

static bool load_record(bluff_store *self, table_id table, bluff_reader record,
                        const journal_place *place, bluff_error *err)
{
    if (table == TABLE_SPENDING) { /* A running total, so only the last counts. */
        bluff_take(&record, &self->spent, sizeof self->spent);
        self->has_new_spending = place != NULL;
        return true;
    }
    if (table == TABLE_AUDITS) {
        store_keep_audit(self, record);
        self->has_new_audits = true;
        return true;
    }
    index_entry entry;
    if (!store_classify(table, record, &entry, err))
        return false;
    store_index(self, table, record, &entry, place);
    return true;
}

static bool load_journal_record(table_id table, bluff_reader record, journal_place place,
                                void *store, bluff_error *err)
{
    return load_record(store, table, record, &place, err);
}

static bool load_table(bluff_store *self, table_id table, bluff_error *err)
{
    size_t rows = file_reader_rows(self->file, table), size = tables[table].head_size;
    g_autofree uint8_t *heads = g_malloc0(MIN(rows, HEADS_AT_ONCE) * size + 1);
    for (size_t first = 0; first < rows; first += HEADS_AT_ONCE) {
        size_t count = MIN(HEADS_AT_ONCE, rows - first);
        if (!file_reader_heads(self->file, table, first, count, heads, err))
            return false;
        for (size_t i = 0; i < count; i++)
            if (!load_record(self, table, (bluff_reader){heads + i * size, size, false}, NULL, err))
                return bluff_fail_in(err, "%s", self->path);
    }
    return true;
}

static bool load_file(bluff_store *self, bluff_error *err)
{
    if (!g_file_test(self->path, G_FILE_TEST_EXISTS))
        return true;
    if (!(self->file = file_reader_open(self->path, err)))
        return false;
    for (size_t row = 0; row < file_reader_rows(self->file, TABLE_SEGMENTS); row++) {
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        if (!file_reader_record(self->file, TABLE_SEGMENTS, row, bytes, err))
            return false;
        bluff_reader record = bluff_reader_of(bytes);
        g_autofree char *name = bluff_take_text(&record);
        journal_mark_folded(&self->journal, name);
    }
    return load_table(self, TABLE_MANIFESTS, err) && load_table(self, TABLE_SPENDING, err) &&
           store_load_audits(self, err);
}

static bool load_rows(bluff_store *self, bluff_error *err)
{
    if ((self->file &&
         !(load_table(self, TABLE_REPLIES, err) && load_table(self, TABLE_VERDICTS, err))) ||
        !journal_scan(&self->journal, load_journal_record, self, err))
        return false;
    index_file_rows(&self->rows[TABLE_REPLIES]);
    index_file_rows(&self->rows[TABLE_VERDICTS]);
    return true;
}

static bool is_all_folded(const bluff_store *self)
{
    for (guint i = 0; i < self->journal.segments->len; i++)
        if (!g_array_index(self->journal.segments, segment, i).folded)
            return false;
    return self->file != NULL;
}

static bool load_series(bluff_store *self, bluff_error *err)
{
    size_t count = file_reader_rows(self->file, TABLE_SERIES);
    if (!self->plan)
        return true;
    bool fits = count == self->plan->series->len;
    self->skimmed = g_new0(series_head, self->plan->series->len);
    if (fits && !file_reader_heads(self->file, TABLE_SERIES, 0, count, self->skimmed, err))
        return false;
    for (size_t i = 1; fits && i < count; i++)
        fits = self->skimmed[i - 1].turns_end <= self->skimmed[i].turns_end;
    return (fits &&
            self->skimmed[count - 1].turns_end == file_reader_rows(self->file, TABLE_TURNS)) ||
           file_reader_damaged(self->file, TABLE_SERIES, err);
}

static bluff_store *store_new(const char *path)
{
    bluff_store *self = g_new0(bluff_store, 1);
    /* The lock and the journal go beside the file itself, so that all its names share them, and a
     * fold does not replace a link. */
    self->path = bluff_file_follow_links(path);
    self->audits = g_ptr_array_new_with_free_func(g_free);
    self->cells = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cell_summary_free);
    for (size_t table = 0; table < G_N_ELEMENTS(self->rows); table++)
        index_init(&self->rows[table], table);
    return self;
}

/* The journal opens before the file. Should a fold come between, the new file lists the segments.
 */
static bool open_journal(bluff_store *self, bluff_error *err)
{
    g_autofree char *folder = g_strconcat(self->path, ".journal", NULL);
    return journal_open(&self->journal, folder, err);
}

typedef enum { IN_OUTLINE, SKIMMED, INDEXED } depth;

static bool load(bluff_store *self, depth least, bluff_error *err)
{
    if (!load_file(self, err))
        return false;
    if (least == INDEXED || !is_all_folded(self))
        return load_rows(self, err) && store_load_plan(self, err);
    return ((least == IN_OUTLINE && store_load_outline(self)) || store_load_plan(self, err)) &&
           load_series(self, err);
}

/* Here, so that no command or format can pass a part off as the whole. */
static void warn_if_partial(const bluff_store *self)
{
    uint64_t settled = self->skimmed ? 0 : bluff_store_settled(self);
    uint64_t planned = bluff_plan_units(self->plan);
    for (guint i = 0; self->skimmed && i < self->plan->series->len; i++)
        settled += self->skimmed[i].settled;
    if (settled < planned)
        bluff_log("PARTIAL: %s has %" PRIu64 " of its %" PRIu64 " units; resuming does the rest",
                  self->path, settled, planned);
}

static bluff_store *open_to_read(const char *path, depth least, bluff_error *err)
{
    g_autoptr(bluff_store) self = store_new(path);
    if (!open_journal(self, err) || !load(self, least, err))
        return NULL;
    if (!self->plan) {
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "%s: no results there; give the path that followed `bluff run -o`", path);
        return NULL;
    }
    warn_if_partial(self);
    return g_steal_pointer(&self);
}

bluff_store *bluff_store_skim(const char *path, bluff_error *err)
{
    return open_to_read(path, SKIMMED, err);
}

bluff_store *bluff_store_outline(const char *path, bluff_error *err)
{
    return open_to_read(path, IN_OUTLINE, err);
}

bool bluff_store_index(bluff_store *self, bluff_error *err)
{
    if (!self->skimmed)
        return true;
    g_clear_pointer(&self->skimmed, g_free);
    return load_rows(self, err);
}

bluff_store *bluff_store_read(const char *path, bluff_error *err)
{
    g_autoptr(bluff_store) self = bluff_store_skim(path, err);
    return self && bluff_store_index(self, err) ? g_steal_pointer(&self) : NULL;
}

bluff_store *bluff_store_write(const char *path, bluff_error *err)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (!*path || g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR)) {
        bluff_error_set(err, BLUFF_BAD_INPUT, "\"%s\" is a folder; name a file, as in results.h5",
                        path);
        return NULL;
    }
    g_mkdir_with_parents(folder, 0777); /* If this fails, taking the lock says why. */
    g_autoptr(bluff_store) self = store_new(path);
    g_autofree char *lock_path = g_strconcat(self->path, ".lock", NULL);
    if (!(self->lock = lock_acquire(lock_path, err)) || !open_journal(self, err))
        return NULL;
    self->keeper = keeper_start(self->lock, &self->journal);
    return load(self, INDEXED, err) ? g_steal_pointer(&self) : NULL;
}

void bluff_store_close(bluff_store *self)
{
    if (!self)
        return;
    g_clear_pointer(&self->keeper, keeper_stop);
    g_clear_pointer(&self->file, file_reader_close);
    journal_close(&self->journal);
    g_clear_pointer(&self->lock, lock_release);
    for (size_t table = 0; table < G_N_ELEMENTS(self->rows); table++)
        index_clear(&self->rows[table]);
    g_hash_table_unref(self->cells);
    g_ptr_array_unref(self->audits);
    bluff_plan_free(self->plan);
    g_strfreev(self->versions);
    g_free(self->skimmed);
    g_free(self->path);
    g_free(self);
}

const char *bluff_store_path(const bluff_store *self)
{
    return self->path;
}
