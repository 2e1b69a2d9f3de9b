/* Fits a classifier to the JSON file in argv[1], and prints it with its chances for "queries" as
 * they are before and after it is written and read again. */
#include "bluff/learn.h"
#include <stdio.h>

static float *flatten(const cJSON *rows)
{
    GArray *values = g_array_new(FALSE, FALSE, sizeof(float));
    const cJSON *row, *value;
    cJSON_ArrayForEach (row, rows)
        cJSON_ArrayForEach (value, row)
            g_array_append_vals(values, &(float){(float)value->valuedouble}, 1);
    return (float *)g_array_free(values, FALSE);
}

static cJSON *chances_of(const bluff_trees *trees, const cJSON *queries, size_t width)
{
    g_autofree float *values = flatten(queries);
    cJSON *chances = cJSON_CreateArray();
    for (int i = 0, count = cJSON_GetArraySize(queries); i < count; i++)
        cJSON_AddItemToArray(chances,
                             bluff_json_exact(bluff_trees_chance(trees, values + i * width)));
    return chances;
}

int main(int argc, char **argv)
{
    bluff_error err;
    g_autoptr(cJSON) job = argc == 2 ? bluff_json_load(argv[1], 1 << 28, &err) : NULL;
    if (!job)
        return 2;
    g_auto(GStrv) names = bluff_json_strings(bluff_json_get(job, "names"));
    size_t width = g_strv_length(names), count = cJSON_GetArraySize(bluff_json_get(job, "rows"));
    g_autofree float *values = flatten(bluff_json_get(job, "rows"));
    g_autofree float *targets = flatten(bluff_json_get(job, "labels_and_weights"));
    g_autofree float *directions = flatten(bluff_json_get(job, "monotone"));
    g_autofree bool *labels = g_new(bool, count);
    g_autofree int8_t *monotone = g_new(int8_t, width);
    for (size_t i = 0; i < count; i++)
        labels[i] = targets[i] > 0;
    for (size_t i = 0; i < width; i++)
        monotone[i] = (int8_t)directions[i];
    bluff_examples examples = {(const char *const *)names, count, values, labels, targets + count};
    bluff_boosting how = BLUFF_BOOSTING_DEFAULT;
    how.monotone = monotone;
    how.trees = (int)bluff_json_number(job, "trees", how.trees);
    how.row_share = how.feature_share = bluff_json_number(job, "share", 1);

    g_autoptr(bluff_trees) trees = bluff_trees_fit(&examples, how);
    g_autoptr(cJSON) json = bluff_trees_to_json(trees, examples.names), out = cJSON_CreateObject();
    g_autofree char *text = bluff_json_print(json);
    g_autoptr(cJSON) parsed = cJSON_Parse(text);
    g_autoptr(bluff_trees) again = bluff_trees_from_json(parsed, examples.names, &err);
    const cJSON *queries = bluff_json_get(job, "queries");
    cJSON_AddStringToObject(out, "model", text);
    cJSON_AddItemToObject(out, "chances", chances_of(trees, queries, width));
    cJSON_AddItemToObject(out, "again", chances_of(again, queries, width));
    g_autofree char *line = bluff_json_print(out);
    puts(line);
    return 0;
}
