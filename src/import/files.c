/* Telling a file's format from the keys of its first object. */
#include "import.h"

typedef enum { PLAIN, LM_EVAL, LM_EVAL_RESULTS, INSPECT, BATCH } format;

static const struct {
    format is;
    const char *first, *second;
} signs[] = {
    {LM_EVAL, "doc", "resps"},         {LM_EVAL_RESULTS, "results", "configs"},
    {INSPECT, "version", "eval"},      {BATCH, "custom_id", "body"},
    {BATCH, "custom_id", "response{"}, {BATCH, "custom_id", "error{"},
};

/* A key of an object is noted with a brace as well. */
static format format_of(json_scan scan)
{
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    scan_take(&scan, '[');
    if (!scan_take(&scan, '{'))
        return PLAIN;
    for (char *key; (key = scan_key(&scan)); scan_skip(&scan)) {
        if (scan_peek(&scan) == '{')
            g_hash_table_add(keys, g_strconcat(key, "{", NULL));
        g_hash_table_add(keys, key);
        for (size_t i = 0; i < G_N_ELEMENTS(signs) && !g_hash_table_contains(keys, "question"); i++)
            if (g_hash_table_contains(keys, signs[i].first) &&
                g_hash_table_contains(keys, signs[i].second))
                return signs[i].is;
    }
    return PLAIN;
}

/* A batch's lines have no fields to name, so with one they are those of the questions. */
static bool load_references(intake *self, bool takes_fields, bluff_error *err)
{
    const bluff_import_options *options = self->options;
    if (options->questions && !self->references)
        self->references =
            references_load(options->questions, takes_fields ? options->fields : NULL, err);
    return !options->questions || self->references || bluff_fail_in(err, "--questions");
}

static bool read_format(intake *self, format is, GBytes *bytes, bool is_mapped, json_scan *scan,
                        bluff_error *err)
{
    if (bluff_foreign_is_zip(scan->start, scan->end - scan->start))
        return import_inspect_archive(self, bytes, scan->name, err);
    return is == INSPECT   ? import_inspect_json(self, scan, err)
           : is == LM_EVAL ? import_lm_eval(self, scan, err)
                           : import_plain(self, scan->name, is_mapped ? NULL : scan->start, err);
}

bool import_bytes(intake *self, batch *requests, GBytes *bytes, bool is_mapped, const char *path,
                  bluff_error *err)
{
    size_t size = g_bytes_get_size(bytes);
    json_scan scan = scan_of(size ? g_bytes_get_data(bytes, NULL) : "", size, path);
    format is = format_of(scan);
    if (is == LM_EVAL_RESULTS) /* It is read with the samples that it lies beside. */
        return true;
    if (!load_references(self, is == BATCH, err))
        return false;
    if (is == BATCH)
        return batch_read(requests, &scan, err);
    guint before = self->replies->len;
    intake_begin(self, path);
    if (!read_format(self, is, bytes, is_mapped, &scan, err))
        return false;
    if (self->replies->len == before)
        bluff_log("%s holds no answers", path);
    return true;
}

bool import_files(intake *self, bluff_error *err)
{
    g_autoptr(batch) requests = batch_new();
    for (char *const *path = self->options->paths; *path; path++) {
        if (g_file_test(*path, G_FILE_TEST_IS_DIR))
            return bluff_refuse(err, "%s is a folder; name the files in it, as with %s/*", *path,
                                *path);
        bool is_mapped = false;
        g_autoptr(GBytes) bytes = bluff_foreign_open(*path, &is_mapped, err);
        if (!bytes || !import_bytes(self, requests, bytes, is_mapped, *path, err))
            return false;
    }
    return batch_finish(requests, self, err) &&
           (self->replies->len ||
            bluff_refuse(err, "the files hold no answers; lm-evaluation-harness writes them to "
                              "samples_*.jsonl under --log_samples"));
}
