#include "worker.h"
#include <sys/stat.h>

/* The second piece is there when the first ends. A sign of life goes out every so many bytes. */
enum { PIECES_IN_HAND = 2, REPORT_BYTES = 8 << 20 };

typedef struct {
    bluff_worker *worker;
    bluff_counter *counter;
    size_t items;
    bluff_count *counts;
    count_totals totals;
    uint64_t capacity;
} counting;

/* A stop ends it early, and the piece is then dropped. */
static bool count_documents(counting *self, bluff_documents *documents, bluff_error *err)
{
    for (uint64_t reported = 0; !bluff_worker_stopped(self->worker);) {
        bluff_document document;
        if (!bluff_documents_next(documents, &document, err))
            return false;
        if (!document.text)
            break;
        bluff_counter_add(self->counter, &document, self->counts);
        self->totals.documents++;
        self->totals.bytes += document.size;
        self->totals.mended += document.is_mended;
        if (self->totals.bytes > reported + REPORT_BYTES) {
            reported = self->totals.bytes;
            bluff_worker_report(self->worker, self->capacity);
        }
    }
    return true;
}

/* Pieces would not cover a file that is still being written, or is another one on this node. */
static bool check_unchanged(const bluff_corpus_file *file, bluff_error *err)
{
    struct stat info;
    return (stat(file->path, &info) == 0 && (uint64_t)info.st_size == file->size) ||
           bluff_refuse(err, "%s has changed since the count began; count when it is complete",
                        file->path);
}

static void put_counts(const counting *self, GByteArray *out)
{
    bluff_put_u64(out, BLUFF_OK);
    bluff_put(out, &self->totals, sizeof self->totals);
    for (size_t i = 0; i < self->items; i++)
        if (self->counts[i].subject)
            bluff_put(out, &(count_entry){i, self->counts[i]}, sizeof(count_entry));
}

static void count_lease(counting *self, const bluff_lease *lease, bluff_reader payload)
{
    count_piece piece;
    bluff_take(&payload, &piece, sizeof piece);
    g_autofree char *path = bluff_take_text(&payload);
    bluff_corpus_file file = {path, piece.file_size, .packing = piece.packing,
                              .is_json = piece.is_json};
    /* A compressed file may take an hour, and another rank may be idle before that. */
    self->capacity = piece.packing == BLUFF_PLAIN ? PIECES_IN_HAND : 1;
    self->totals = (count_totals){0};
    memset(self->counts, 0, self->items * sizeof *self->counts);
    bluff_error err;
    g_autoptr(bluff_documents) documents =
        bluff_documents_open_range(&file, piece.start, piece.end, &err);
    bool is_counted =
        documents && count_documents(self, documents, &err) && check_unchanged(&file, &err);
    if (bluff_worker_stopped(self->worker))
        return;
    GByteArray *results = bluff_worker_results(self->worker);
    bluff_put_u64(results, lease->first);
    if (is_counted) {
        put_counts(self, results);
    } else {
        bluff_put_u64(results, err.status);
        bluff_put_text(results, err.message);
    }
    bluff_worker_finish(self->worker, lease->stream, lease->first);
    /* Small files take less time than a message does. */
    bluff_worker_report(self->worker,
                        self->totals.bytes < REPORT_BYTES ? PIECES_IN_HAND : self->capacity);
}

void count_work(bluff_worker *worker, bluff_reader brief, const void *context)
{
    (void)context;
    if (bluff_worker_lane(worker) != BLUFF_LANE_COMPUTE) {
        while (!bluff_worker_stopped(worker))
            bluff_worker_take(worker, true, &(bluff_lease){0}, &(bluff_reader){0});
        return;
    }
    bluff_error err;
    g_autofree char *text = bluff_take_text(&brief);
    g_autoptr(cJSON) description = bluff_json_parse(text, strlen(text), "brief", 1, &err);
    if (!description) /* Rank 0 has written it, so the ranks run different programs. */
        g_error("%s", err.message);
    g_autoptr(bluff_counter) counter = bluff_counter_new(description);
    size_t items = cJSON_GetArraySize(bluff_json_get(description, "facts"));
    g_autofree bluff_count *counts = g_new(bluff_count, items);
    counting self = {worker, counter, items, .counts = counts};
    bluff_worker_report(worker, 1);
    while (!bluff_worker_stopped(worker)) {
        bluff_lease lease;
        bluff_reader payload;
        if (bluff_worker_take(worker, true, &lease, &payload) && lease.count)
            count_lease(&self, &lease, payload);
    }
}
