/* A judge's verdicts on labelled answers, summed up. */
#include "bluff/labelled.h"

static cJSON *describe(const bluff_given_answer *given, const bluff_verdict *verdict)
{
    g_autofree char *people = bluff_labelled_describe(given, NULL);
    g_autofree char *judge = bluff_labelled_describe(given, verdict);
    cJSON *row = cJSON_CreateObject();
    cJSON_AddNumberToObject(row, "line", given->line);
    bluff_json_add_text(row, "model", given->model);
    bluff_json_add_text(row, "question", given->item->question);
    if (given->item->answers)
        cJSON_AddItemToObject(row, "answers", bluff_json_from_strings(given->item->answers));
    bluff_json_add_text(row, "response", given->response);
    bluff_json_add_text(row, "people", people);
    bluff_json_add_text(row, "judge", judge);
    cJSON_AddItemToObject(row, "chance", bluff_json_exact(verdict->chance));
    bluff_json_add_text(row, "reason", verdict->reason);
    return row;
}

static gboolean add_model_row(void *model, void *confusion, void *rows)
{
    cJSON *row = bluff_confusion_figures(confusion);
    bluff_json_add_text(row, "model", model);
    cJSON_InsertItemInArray(row, 0, cJSON_DetachItemFromObjectCaseSensitive(row, "model"));
    cJSON_AddItemToArray(rows, row);
    return FALSE;
}

static int compare_names(const void *a, const void *b, void *unused)
{
    (void)unused;
    return strcmp(a, b);
}

static bluff_confusion *confusion_of(GTree *by_model, char *model)
{
    if (!g_tree_lookup(by_model, model))
        g_tree_insert(by_model, model, g_new0(bluff_confusion, 1));
    return g_tree_lookup(by_model, model);
}

cJSON *bluff_labelled_compare(const GPtrArray *answers, const bluff_verdict *verdicts,
                              const bool *left_out)
{
    g_autoptr(GTree) by_model = g_tree_new_full(compare_names, NULL, NULL, g_free);
    bluff_confusion all = {0};
    cJSON *disagreements = cJSON_CreateArray();
    for (guint i = 0; i < answers->len; i++) {
        const bluff_given_answer *given = answers->pdata[i];
        if (left_out && left_out[i])
            continue;
        if (!bluff_confusion_add(&all, given, &verdicts[i]))
            cJSON_AddItemToArray(disagreements, describe(given, &verdicts[i]));
        if (given->model)
            bluff_confusion_add(confusion_of(by_model, given->model), given, &verdicts[i]);
    }
    cJSON *report = bluff_confusion_figures(&all);
    g_tree_foreach(by_model, add_model_row, cJSON_AddArrayToObject(report, "by_model"));
    cJSON_AddItemToObject(report, "confusion", bluff_confusion_matrices(&all));
    cJSON_AddItemToObject(report, "disagreements", disagreements);
    return report;
}
