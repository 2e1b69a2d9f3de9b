/* `bluff count`, as rank 0 sees it. A unit is a compressed file, or a range of a plain one. */
#include "bluff/count.h"
#include "bluff/file.h"
#include "ledger.h"
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

/* Saving may take a tenth of rank 0's time at most. */
enum { SAVE_SECONDS = 2, REST_AFTER_SAVE = 10 };

typedef struct {
    const bluff_corpus_file *file;
    count_piece range;
    bluff_hash name;
} piece;

typedef struct {
    const bluff_count_options *options;
    GPtrArray *items, *files;
    char *brief;
    GArray *pieces;
    count_ledger ledger;
    bluff_schedule *schedule;
    gint64 next_save;
} count_run;

static void count_run_clear(count_run *self)
{
    g_clear_pointer(&self->items, g_ptr_array_unref);
    g_clear_pointer(&self->files, g_ptr_array_unref);
    g_clear_pointer(&self->pieces, g_array_unref);
    g_clear_pointer(&self->schedule, bluff_schedule_free);
    count_ledger_clear(&self->ledger);
    g_free(self->brief);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(count_run, count_run_clear)

static bool load_questions(count_run *self, bluff_error *err)
{
    const bluff_count_options *options = self->options;
    if (!(self->items = bluff_questions_load(options->questions, ".", options->fields, err)))
        return false;
    g_autoptr(cJSON) description = bluff_counter_describe(self->items, options->window, err);
    if (!description)
        return bluff_fail_in(err, "%s", options->questions);
    self->brief = bluff_json_print(description);
    return true;
}

static bool is_same_file(const char *path, const char *other)
{
    g_autofree char *first = realpath(path, NULL), *second = realpath(other, NULL);
    return first && g_strcmp0(first, second) == 0;
}

/* Counts in a corpus's folder would be read as a part of it the next time. */
static bool check_output(const bluff_count_options *options, bluff_error *err)
{
    const char *output = options->output;
    g_autofree char *folder = g_path_get_dirname(output), *real = realpath(folder, NULL);
    if (!real || access(real, W_OK | X_OK) != 0)
        return bluff_refuse(err, "cannot write %s: %s; put it elsewhere", output,
                            g_strerror(errno));
    if (g_file_test(output, G_FILE_TEST_EXISTS) && !g_file_test(output, G_FILE_TEST_IS_REGULAR))
        return bluff_refuse(err, "%s is not a regular file; name one, like counts.jsonl", output);
    g_autofree char *inside = g_strconcat(real, "/", NULL);
    for (const char *const *path = options->corpus; *path; path++) {
        g_autofree char *named = realpath(*path, NULL), *root = g_strconcat(named, "/", NULL);
        if (is_same_file(output, *path) || (root && g_str_has_prefix(inside, root)))
            return bluff_refuse(err, "%s would be a part of the corpus %s; put it elsewhere",
                                output, *path);
    }
    return !is_same_file(output, options->questions) ||
           bluff_refuse(err, "%s holds the questions; name another file for the counts", output);
}

/* Compressed files come first, the largest ahead, so that none starts when the rest is done. */
static int compare_files(gconstpointer first, gconstpointer second)
{
    const bluff_corpus_file *a = *(void *const *)first, *b = *(void *const *)second;
    if ((a->packing == BLUFF_PLAIN) != (b->packing == BLUFF_PLAIN))
        return a->packing == BLUFF_PLAIN ? 1 : -1;
    return a->size == b->size ? strcmp(a->path, b->path) : a->size < b->size ? 1 : -1;
}

/* A piece is named by its own file alone, so a count resumes on any number of ranks, and after a
 * damaged file has been replaced. */
static void cut_pieces(count_run *self)
{
    uint64_t step = self->options->piece_bytes;
    g_ptr_array_sort(self->files, compare_files);
    self->pieces = g_array_new(FALSE, FALSE, sizeof(piece));
    for (guint i = 0; i < self->files->len; i++) {
        const bluff_corpus_file *file = self->files->pdata[i];
        g_autofree char *real = realpath(file->path, NULL);
        bluff_hash of_file = bluff_hash_and_text(file->stamp, real ? real : file->path);
        for (uint64_t start = 0, end; start < file->size; start = end) {
            end = file->packing == BLUFF_PLAIN ? MIN(start + step, file->size) : UINT64_MAX;
            piece added = {file,
                           {start, end, file->size, file->packing, file->is_json},
                           bluff_hash_and_number(bluff_hash_and_number(of_file, start), end)};
            g_array_append_val(self->pieces, added);
        }
    }
}

static bool schedule_pieces(count_run *self, int ranks, bluff_error *err)
{
    self->schedule = bluff_schedule_new(ranks);
    bluff_schedule_add_resource(self->schedule, "corpus", 0);
    bluff_schedule_add_stream(self->schedule, self->pieces->len, 1, 1);
    for (guint i = 0; i < self->pieces->len; i++)
        if (count_ledger_has(&self->ledger, g_array_index(self->pieces, piece, i).name))
            bluff_schedule_finish(self->schedule, -1, 0, i);
    guint done = bluff_schedule_progress(self->schedule).done;
    if (done < g_hash_table_size(self->ledger.done))
        return bluff_refuse(err,
                            "%s is an unfinished count with another --piece-kib, or of files that "
                            "have since been changed, moved or left out; restore those to resume "
                            "it, or remove it to count afresh",
                            self->ledger.path);
    if (done)
        bluff_log("resuming, with %u of %u pieces counted", done, self->pieces->len);
    return true;
}

static bool prepare(count_run *self, int ranks, bluff_error *err)
{
    const bluff_count_options *options = self->options;
    if (!check_output(options, err) || !load_questions(self, err) ||
        !(self->files = bluff_corpus_list(options->corpus, err)))
        return false;
    cut_pieces(self);
    bluff_hash facts = bluff_hash_and_text(bluff_hash_text(self->brief), BLUFF_VERSION);
    return count_ledger_open(&self->ledger, options->output, facts, self->items->len, err) &&
           schedule_pieces(self, ranks, err);
}

static bool lease_piece(void *context, int worker, uint64_t capacity, bluff_lease *lease,
                        GByteArray *payload, bluff_error *err)
{
    (void)err;
    const count_run *self = context;
    uint64_t held = bluff_schedule_held(self->schedule, worker);
    if (!bluff_schedule_lease(self->schedule, worker, MIN(capacity, held + 1), lease))
        return true;
    const piece *leased = &g_array_index(self->pieces, piece, lease->first);
    bluff_put(payload, &leased->range, sizeof leased->range);
    bluff_put_text(payload, leased->file->path);
    return true;
}

static bool save_if_due(void *context, bluff_error *err)
{
    count_run *self = context;
    gint64 start = g_get_monotonic_time();
    if (start < self->next_save || self->ledger.is_saved)
        return true;
    bool is_saved = count_ledger_save(&self->ledger, err);
    gint64 rest = (g_get_monotonic_time() - start) * REST_AFTER_SAVE;
    self->next_save = start + MAX(rest, SAVE_SECONDS * G_TIME_SPAN_SECOND);
    return is_saved;
}

static bool receive(void *context, int worker, bluff_reader result, bluff_error *err)
{
    (void)worker;
    count_run *self = context;
    if (!result.left)
        return true;
    uint64_t unit = bluff_take_u64(&result);
    bluff_status status = bluff_take_u64(&result);
    if (status == BLUFF_OK) {
        count_ledger_add(&self->ledger, g_array_index(self->pieces, piece, unit).name, result);
        return true;
    }
    g_autofree char *message = bluff_take_text(&result);
    bluff_error_set(err, status, "%s", message);
    return false;
}

static void remark(const void *context, GString *line)
{
    const count_totals *totals = &((const count_run *)context)->ledger.totals;
    g_string_append_printf(line, "; %" PRIu64 " documents, %.1f MB of text", totals->documents,
                           totals->bytes / 1e6);
}

static bool write_counts(const count_run *self, bluff_error *err)
{
    if (!self->ledger.totals.bytes)
        return bluff_refuse(err, "the corpus holds no text; check its files");
    g_autoptr(GString) text = g_string_new(NULL);
    size_t mentioned = 0, stated = 0, once = 0;
    for (guint i = 0; i < self->items->len; i++) {
        const bluff_item *item = self->items->pdata[i];
        bluff_count count = self->ledger.counts[i];
        g_autoptr(cJSON) row = bluff_item_to_json(item);
        bluff_json_put_last(row, BLUFF_SUBJECT_COUNT, bluff_json_exact(count.subject));
        bluff_json_put_last(row, BLUFF_FACT_COUNT,
                            bluff_json_exact(item->answers ? count.fact : NAN));
        g_autofree char *line = bluff_json_print(row);
        g_string_append_c(g_string_append(text, line), '\n');
        mentioned += count.subject > 0;
        stated += count.fact > 0;
        once += count.fact == 1;
    }
    if (!bluff_file_write(self->options->output, text->str, err))
        return false;
    remove(self->ledger.path);
    if (self->ledger.totals.mended)
        bluff_log("%" PRIu64 " documents had bytes that are not UTF-8 text, read as blanks",
                  self->ledger.totals.mended);
    bluff_log("%s: of %u items, %zu are mentioned and %zu stated, %zu of those just once",
              self->options->output, self->items->len, mentioned, stated, once);
    return true;
}

bool bluff_job_count(bluff_cluster *cluster, const bluff_count_options *options, bluff_error *err)
{
    if (cluster->rank != 0)
        return bluff_cluster_run(cluster, NULL, count_work, NULL, err);
    g_auto(count_run) run = {.options = options};
    if (!prepare(&run, cluster->size, err))
        return false;
    run.next_save = g_get_monotonic_time() + SAVE_SECONDS * G_TIME_SPAN_SECOND;
    bluff_job job = {run.schedule, run.brief,   options->stall_seconds,
                     lease_piece,  save_if_due, receive,
                     remark,       &run};
    if (bluff_cluster_run(cluster, &job, count_work, NULL, err) &&
        (!bluff_schedule_progress(run.schedule).abandoned ||
         bluff_fail(err, "ranks keep stalling on the corpus; the same command resumes")) &&
        write_counts(&run, err))
        return true;
    bluff_error trouble;
    if (run.ledger.totals.bytes && !count_ledger_save(&run.ledger, &trouble))
        bluff_log("%s", trouble.message);
    return false;
}
