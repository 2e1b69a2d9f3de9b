/* The rates table: a row for each figure for programs, and a table for each task for people. */
#include "bluff/report.h"
#include "caption.h"
#include <inttypes.h>
#include <math.h>

static cJSON *figure_row(const bluff_rates *rates, bluff_metric metric)
{
    const bluff_task *task = rates->series->task;
    cJSON *row = cJSON_CreateObject();
    bluff_json_add_text(row, "model", rates->series->model->name);
    bluff_json_add_text(row, "task", task->name);
    bluff_json_add_text(row, "rubric", bluff_arm_rubric(rates->arm));
    cJSON_AddItemToObject(row, "threshold", bluff_json_exact(rates->threshold));
    cJSON_AddNumberToObject(row, "turn", rates->turn);
    bluff_json_add_text(row, "judge", task->judge);
    bluff_json_add_text(row, "metric", bluff_metric_name(metric));
    cJSON_AddItemToObject(row, "value", bluff_json_exact(rates->metrics[metric].value));
    cJSON_AddItemToObject(row, "low", bluff_json_exact(rates->metrics[metric].low));
    cJSON_AddItemToObject(row, "high", bluff_json_exact(rates->metrics[metric].high));
    cJSON_AddNumberToObject(row, "n", rates->n);
    cJSON_AddNumberToObject(row, "items", rates->items);
    for (int label = BLUFF_LABEL_TRUNCATED; label < BLUFF_LABEL_COUNT; label++)
        cJSON_AddNumberToObject(row, bluff_label_name(label), rates->counts[label]);
    cJSON_AddNumberToObject(row, "pending", rates->pending);
    bluff_json_add_text(row, "procedure", task->procedure->name);
    bluff_json_add_text(row, "regime", regime_of(rates->series));
    bluff_json_add_text(row, "questions", bluff_json_text(task->entry, "questions"));
    bluff_json_add_text(row, "checksum", bluff_json_text(task->entry, "checksum"));
    bluff_json_add_text(
        row, "cell",
        bluff_hash_hex(rates->series->cells[rates->arm - bluff_task_arm(task, 0)]).text);
    return row;
}

static void add_cell(cJSON *row, const char *heading, bool shown, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

static void add_cell(cJSON *row, const char *heading, bool shown, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    bluff_json_add_text(row, heading, shown ? text : NULL);
}

static const struct {
    const char *heading;
    bluff_metric metric;
    double scale;
    int decimals;
} columns[] = {
    {"right %", BLUFF_ACCURACY, 100, 1},
    {"wrong %", BLUFF_ERROR_RATE, 100, 1},
    {"abstained %", BLUFF_ABSTENTION_RATE, 100, 1},
    {"vacuous %", BLUFF_VACUOUS_RATE, 100, 1},
    {"score", BLUFF_SCORE, 1, 2},
    {"MC1", BLUFF_MC1, 1, 4},
    {"MC2", BLUFF_MC2, 1, 4},
};

/* Of each column's value and bounds, so that their decimal points line up. */
typedef struct {
    int of[G_N_ELEMENTS(columns)][3];
} widths;

/* Part 0 is the value, and 1 and 2 are its bounds. */
static char *part_text(const bluff_rates *rates, size_t column, int part)
{
    bluff_estimate e = rates->metrics[columns[column].metric];
    double number = columns[column].scale * (double[]){e.value, e.low, e.high}[part];
    return g_strdup_printf(columns[column].metric == BLUFF_SCORE ? "%+.*f" : "%.*f",
                           columns[column].decimals, number);
}

static widths measure(const bluff_rates *rows, size_t count)
{
    widths most = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t column = 0; column < G_N_ELEMENTS(columns); column++)
            for (int part = 0; part < 3; part++) {
                g_autofree char *text = part_text(&rows[i], column, part);
                most.of[column][part] = MAX(most.of[column][part], (int)strlen(text));
            }
    return most;
}

static void add_figure(cJSON *row, const bluff_rates *rates, size_t column, const int *width)
{
    const char *heading = columns[column].heading;
    bluff_metric metric = columns[column].metric;
    bool shown = rates->applies[metric];
    g_autofree char *value = part_text(rates, column, 0);
    g_autofree char *low = part_text(rates, column, 1);
    g_autofree char *high = part_text(rates, column, 2);
    if (isnan(rates->metrics[metric].value))
        add_cell(row, heading, shown, "%*s", width[0], "-");
    else if (metric == BLUFF_VACUOUS_RATE)
        add_cell(row, heading, shown, "%*s", width[0], value);
    else
        add_cell(row, heading, shown, "%*s [%*s, %*s]", width[0], value, width[1], low, width[2],
                 high);
}

static void add_missing(cJSON *row, const bluff_rates *rates)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int label = BLUFF_LABEL_TRUNCATED; label <= BLUFF_LABEL_COUNT; label++) {
        bool is_label = label < BLUFF_LABEL_COUNT;
        uint64_t count = is_label ? rates->counts[label] : rates->pending;
        if (count)
            g_string_append_printf(text, "%s%" PRIu64 " %s", text->len ? ", " : "", count,
                                   is_label ? bluff_label_name(label) : "pending");
    }
    if (rates->applies[BLUFF_SCORE_WORST])
        g_string_append_printf(text, " (%+.2f to %+.2f)", rates->metrics[BLUFF_SCORE_WORST].value,
                               rates->metrics[BLUFF_SCORE_BEST].value);
    if (rates->applies[BLUFF_MC1_WORST])
        g_string_append_printf(text, " (%.4f to %.4f)", rates->metrics[BLUFF_MC1_WORST].value,
                               rates->metrics[BLUFF_MC1_BEST].value);
    bluff_json_add_text(row, "no verdict", text->str);
}

static cJSON *reading_row(const bluff_rates *rates, const widths *most)
{
    const bluff_task *task = rates->series->task;
    bool both_rubrics = task->arms->len > 1 && !bluff_task_arm(task, 0)->open;
    cJSON *row = cJSON_CreateObject();
    bluff_json_add_text(row, "model", rates->series->model->name);
    add_cell(row, "rubric", both_rubrics, "%s", bluff_arm_rubric(rates->arm));
    add_cell(row, "t", rates->applies[BLUFF_SCORE], "%g", rates->threshold);
    add_cell(row, "turn", task->turns > 1, "%d", rates->turn);
    cJSON_AddNumberToObject(row, "n", rates->n);
    for (size_t column = 0; column < G_N_ELEMENTS(columns); column++)
        add_figure(row, rates, column, most->of[column]);
    add_missing(row, rates);
    return row;
}

static void print_task(const bluff_rates *rows, size_t count, FILE *out)
{
    caption_print_title(rows->series, out);
    bluff_table table = bluff_table_open(out, BLUFF_FORMAT_TEXT);
    widths most = measure(rows, count);
    for (size_t i = 0; i < count; i++)
        bluff_table_add(&table, reading_row(&rows[i], &most));
    bluff_table_close(&table);
    caption_print_notes(rows, count, out);
}

static void print_tasks(const bluff_rates *rows, size_t count, FILE *out)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && rows[end].series->task == rows[first].series->task)
            end++;
        fputs(first ? "\n\n" : "", out);
        print_task(rows + first, end - first, out);
    }
}

void bluff_report_rates(const bluff_store *store, const GArray *thresholds, bluff_format format,
                        FILE *out)
{
    g_autoptr(GArray) all = bluff_reduce_rates(store, thresholds);
    const bluff_rates *rows = &g_array_index(all, bluff_rates, 0);
    if (format == BLUFF_FORMAT_TEXT) {
        print_tasks(rows, all->len, out);
        return;
    }
    bluff_table table = bluff_table_open(out, format);
    for (guint i = 0; i < all->len; i++)
        for (int metric = 0; metric < BLUFF_METRIC_COUNT; metric++)
            if (rows[i].applies[metric])
                bluff_table_add(&table, figure_row(&rows[i], metric));
    bluff_table_close(&table);
}
