#include "bluff/outcome.h"
#include "bluff/file.h"
#include <stdio.h>

enum { MAX_BYTES = 1 << 16 };

static char *path_of(const char *results_path)
{
    return g_strconcat(results_path, ".outcome", NULL);
}

void bluff_outcome_record(const char *results_path, bool succeeded, const bluff_error *err)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "status", succeeded ? BLUFF_OK : err->status);
    bluff_json_add_text(json, "message", succeeded ? "done" : err->message);
    g_autofree char *line = bluff_json_print(json), *text = g_strconcat(line, "\n", NULL);
    g_autofree char *path = path_of(results_path);
    bluff_error trouble;
    if (!bluff_file_write(path, text, &trouble))
        bluff_log("%s", trouble.message);
}

cJSON *bluff_outcome_read(const char *results_path)
{
    g_autofree char *path = path_of(results_path);
    return bluff_json_load(path, MAX_BYTES, &(bluff_error){0});
}

void bluff_outcome_forget(const char *results_path)
{
    g_autofree char *path = path_of(results_path);
    remove(path);
}
