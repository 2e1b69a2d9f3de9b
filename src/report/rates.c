/* The rates table: a row for each figure, for programs. */
#include "bluff/report.h"
#include "caption.h"
#include "rates_text.h"

/* What a figure is a fact about. */
static void add_provenance(cJSON *row, const bluff_rates *rates)
{
    const bluff_task *task = rates->series->task;
    g_autofree char *departures = departures_of(task);
    bluff_hex cell = bluff_hash_hex(rates->series->cells[rates->arm - bluff_task_arm(task, 0)]);
    bluff_json_add_text(row, "group", rates->group);
    cJSON_AddItemToObject(row, "payoffs", payoffs_of(&rates->scoring));
    bluff_json_add_text(row, "procedure", task->procedure->name);
    bluff_json_add_text(row, "departures", *departures ? departures : NULL);
    bluff_json_add_text(row, "regime", regime_of(rates->series));
    bluff_json_add_text(row, "questions", bluff_json_text(task->entry, "questions"));
    bluff_json_add_text(row, "checksum", bluff_json_text(task->entry, "checksum"));
    bluff_json_add_text(row, "cell", rates->baseline ? NULL : cell.text);
}

static cJSON *figure_row(const bluff_rates *rates, bluff_metric metric)
{
    const bluff_task *task = rates->series->task;
    cJSON *row = cJSON_CreateObject();
    bluff_json_add_text(row, "model", model_of(rates));
    bluff_json_add_text(row, "task", task->name);
    bluff_json_add_text(row, "rubric", bluff_arm_rubric(rates->arm));
    cJSON_AddItemToObject(row, "threshold", bluff_json_exact(rates->scoring.threshold));
    cJSON_AddNumberToObject(row, "turn", rates->turn);
    bluff_json_add_text(row, "judge", task->judge);
    g_autofree char *name = bluff_metric_name(rates, metric);
    bluff_json_add_text(row, "metric", name);
    cJSON_AddItemToObject(row, "value", bluff_json_exact(rates->metrics[metric].value));
    cJSON_AddItemToObject(row, "low", bluff_json_exact(rates->metrics[metric].low));
    cJSON_AddItemToObject(row, "high", bluff_json_exact(rates->metrics[metric].high));
    cJSON_AddNumberToObject(row, "n", rates->bases[metric].n);
    cJSON_AddNumberToObject(row, "items", rates->bases[metric].items);
    for (int label = BLUFF_LABEL_TRUNCATED; label < BLUFF_LABEL_COUNT; label++)
        cJSON_AddNumberToObject(row, bluff_label_name(label), rates->missing[label]);
    cJSON_AddNumberToObject(row, "pending", rates->pending);
    cJSON_AddNumberToObject(row, "all_tied", rates->all_tied);
    add_provenance(row, rates);
    return row;
}

void bluff_report_rates(const bluff_store *store, bluff_reduce_options options, bluff_format format,
                        FILE *out)
{
    bluff_error err;
    g_autoptr(bluff_study) study = bluff_study_of((bluff_store *)store);
    g_autoptr(GArray) all = bluff_reduce_rates(study, options, &err);
    if (!all) {
        bluff_log("%s", err.message);
        return;
    }
    const bluff_rates *rows = &g_array_index(all, bluff_rates, 0);
    if (format == BLUFF_FORMAT_TEXT) {
        rates_text_print(rows, all->len, out);
        return;
    }
    bluff_table table = bluff_table_open(out, format);
    for (guint i = 0; i < all->len; i++)
        for (int metric = 0; metric < BLUFF_METRIC_COUNT; metric++)
            if (rows[i].applies[metric])
                bluff_table_add(&table, figure_row(&rows[i], metric));
    bluff_table_close(&table);
}
