#include "bluff/snapshot.h"
#include "bluff/file.h"

bool bluff_snapshot_write(const bluff_plan *plan, const char *path, bluff_error *err)
{
    g_autoptr(cJSON) head = cJSON_CreateObject();
    g_auto(bluff_manifest) manifest = bluff_plan_manifest(plan);
    g_autofree char *body = g_strconcat(manifest.sweep, "\n", manifest.questions, NULL);
    bluff_json_add_text(head, "checksum", bluff_hash_hex(bluff_hash_text(body)).text);
    cJSON *set_aside = cJSON_AddArrayToObject(head, "set_aside");
    for (guint i = 0; i < plan->models->len; i++) {
        const bluff_model *model = plan->models->pdata[i];
        cJSON_AddItemToArray(set_aside, cJSON_CreateBool(model->is_set_aside));
    }
    g_autofree char *line = bluff_json_print(head), *text = g_strconcat(line, "\n", body, NULL);
    return bluff_file_write(path, text, err);
}

/* Ends the first line, and gives what follows it. */
static char *split_line(char *text)
{
    char *end = strchrnul(text, '\n');
    if (*end)
        *end++ = '\0';
    return end;
}

bluff_plan *bluff_snapshot_parse(const char *text, size_t size, bluff_error *err)
{
    g_autofree char *copy = g_strndup(size ? text : "", size);
    char *body = split_line(copy);
    g_autoptr(cJSON) head = bluff_json_parse(copy, strlen(copy), "snapshot", 1, err);
    /* The names of its items are taken on trust, so an edit would file new replies as old ones. */
    if (g_strcmp0(bluff_json_text(head, "checksum"), bluff_hash_hex(bluff_hash_text(body)).text)) {
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "it is not as `bluff submit` wrote it; edit the sweep instead, and submit "
                        "that again");
        return NULL;
    }
    bluff_plan *plan = bluff_plan_from_manifest(&(bluff_manifest){body, split_line(body)}, err);
    if (!plan)
        return NULL;
    g_ptr_array_set_size(plan->series, 0);
    const cJSON *flags = bluff_json_get(head, "set_aside"), *flag = flags ? flags->child : NULL;
    for (guint i = 0; flag && i < plan->models->len; i++, flag = flag->next) {
        bluff_model *model = plan->models->pdata[i];
        model->is_set_aside = cJSON_IsTrue(flag) && model->checkpoint;
    }
    return plan;
}

bluff_plan *bluff_snapshot_load(const char *path, bluff_error *err)
{
    g_autoptr(GMappedFile) map = bluff_file_map(path, err);
    if (!map)
        return NULL;
    bluff_plan *plan =
        bluff_snapshot_parse(g_mapped_file_get_contents(map), g_mapped_file_get_length(map), err);
    if (!plan)
        bluff_error_prefix(err, "%s", path);
    return plan;
}
