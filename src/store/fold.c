/* Folding the journal into the results file: write a new file, sync it, rename it over the old.
 * Selected rows go first, in the plan's order, so the file does not show how the work was split. */
#include "bluff/file.h"
#include "store.h"
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

typedef struct {
    bluff_store *store;
    file_writer *writer;
    GByteArray *record;
    uint32_t *new_rows[TABLE_VERDICTS + 1]; /* Each row's number in the new file + 1, or 0. */
    uint32_t written[TABLE_VERDICTS + 1];
    guint series; /* The index of the one being visited. */
    series_head totals;
} fold;

/* Copies a row unless that is done already, and turns `*row` into its new number. */
static bool copy_row(fold *self, table_id table, uint32_t *row, bluff_error *err)
{
    if (*row == BLUFF_NO_ROW)
        return true;
    uint32_t *new_row = &self->new_rows[table][*row];
    if (!*new_row) {
        if (!store_record(self->store, table, *row, self->record, err))
            return false;
        file_writer_append(self->writer, table, bluff_reader_of(self->record));
        *new_row = ++self->written[table];
    }
    *row = *new_row - 1;
    return true;
}

static void append_head(fold *self, table_id table, const void *head)
{
    file_writer_append(self->writer, table, (bluff_reader){head, tables[table].head_size, false});
}

/* Ends each series ahead of `next`, or all that are left. */
static void end_series(fold *self, const bluff_series *next)
{
    const GPtrArray *all = self->store->plan->series;
    for (; self->series < all->len && all->pdata[self->series] != next; self->series++) {
        append_head(self, TABLE_SERIES, &self->totals);
        self->totals.settled = 0;
    }
}

static bool copy_turn(fold *self, const bluff_conversation *conversation, int turn,
                      bluff_error *err)
{
    turn_head head = store_turn_head(conversation, turn);
    head.model = self->series / self->store->plan->tasks->len;
    head.task = self->series % self->store->plan->tasks->len;
    /* Copying a reply leaves its record at hand, unless an earlier turn shared it. */
    if ((self->new_rows[TABLE_REPLIES][head.reply_row] &&
         !store_record(self->store, TABLE_REPLIES, head.reply_row, self->record, err)) ||
        !copy_row(self, TABLE_REPLIES, &head.reply_row, err))
        return false;
    turn_head_add_reply(&head, bluff_reader_of(self->record));
    if (!copy_row(self, TABLE_VERDICTS, &head.verdict_row, err))
        return false;
    append_head(self, TABLE_TURNS, &head);
    self->totals.turns_end++;
    return true;
}

static bool copy_conversation(const bluff_conversation *conversation, void *context,
                              bluff_error *err)
{
    fold *self = context;
    end_series(self, conversation->unit.series);
    self->totals.settled += bluff_conversation_is_settled(conversation);
    for (int i = 0; i < conversation->length; i++)
        if (!copy_turn(self, conversation, i, err))
            return false;
    for (int i = conversation->length; i < conversation->steps; i++) {
        bluff_turn side = conversation->turns[i];
        if (!copy_row(self, TABLE_REPLIES, &side.reply_row, err) ||
            !copy_row(self, TABLE_VERDICTS, &side.verdict_row, err))
            return false;
    }
    return true;
}

static bool copy_other_rows(fold *self, bluff_error *err)
{
    for (table_id table = 0; table <= TABLE_VERDICTS; table++)
        for (uint32_t row = 0; row < self->store->rows[table].entries->len; row++)
            if (!copy_row(self, table, &(uint32_t){row}, err))
                return false;
    return true;
}

static bool list_segments(fold *self, bluff_error *err)
{
    bluff_store *store = self->store;
    for (size_t row = 0; store->file && row < file_reader_rows(store->file, TABLE_SEGMENTS);
         row++) {
        g_byte_array_set_size(self->record, 0);
        if (!file_reader_record(store->file, TABLE_SEGMENTS, row, self->record, err))
            return false;
        file_writer_append(self->writer, TABLE_SEGMENTS, bluff_reader_of(self->record));
    }
    for (guint i = 0; i < store->journal.segments->len; i++) {
        const segment *each = &g_array_index(store->journal.segments, segment, i);
        g_byte_array_set_size(self->record, 0);
        bluff_put_text(self->record, each->name);
        if (!each->folded)
            file_writer_append(self->writer, TABLE_SEGMENTS, bluff_reader_of(self->record));
    }
    return true;
}

static bool write_file(bluff_store *store, const char *path, bluff_error *err)
{
    g_autoptr(GByteArray) record = g_byte_array_new();
    fold self = {store, file_writer_open(path), record, .series = 0};
    for (table_id table = 0; table <= TABLE_VERDICTS; table++)
        self.new_rows[table] = g_new0(uint32_t, store->rows[table].entries->len);
    append_head(&self, TABLE_SPENDING, &store->spent);
    store_write_audits(store, self.writer);
    bool copied = bluff_store_walk(store, copy_conversation, &self, err) &&
                  copy_other_rows(&self, err) && list_segments(&self, err);
    end_series(&self, NULL);
    for (table_id table = 0; table <= TABLE_VERDICTS; table++)
        g_free(self.new_rows[table]);
    bluff_error later;
    return file_writer_close(self.writer, copied ? err : &later) && copied;
}

/* Keeps the old file's permissions, where the file system has any. */
static bool take_place_of(const char *draft, const char *path, bluff_error *err)
{
    struct stat old;
    if (stat(path, &old) == 0)
        chmod(draft, old.st_mode & ACCESSPERMS);
    return rename(draft, path) == 0 ||
           bluff_fail(err, "cannot replace %s: %s", path, g_strerror(errno));
}

static bool replace_file(bluff_store *self, bluff_error *err)
{
    /* In the journal's folder, a crash leaves nothing else behind. */
    g_autofree char *draft = journal_new_draft(&self->journal);
    g_autofree char *folder = g_path_get_dirname(self->path);
    bool replaced = write_file(self, draft, err) && bluff_file_sync(draft, err) &&
                    bluff_store_sync(self, err) && take_place_of(draft, self->path, err);
    if (!replaced)
        remove(draft);
    return replaced && bluff_file_sync(folder, err);
}

bool bluff_store_fold(bluff_store *self, bluff_error *err)
{
    bool has_news = self->has_new_spending || self->has_new_audits;
    for (table_id table = 0; table <= TABLE_VERDICTS; table++)
        has_news = has_news || self->rows[table].places->len;
    if (has_news && !replace_file(self, err))
        return false;
    journal_remove(&self->journal);
    return true;
}
