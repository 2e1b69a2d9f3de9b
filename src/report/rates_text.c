#include "rates_text.h"
#include "bluff/table.h"
#include "caption.h"
#include <inttypes.h>
#include <math.h>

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
    bool is_bare; /* It has no interval, to keep the table narrow. */
} columns[] = {
    {"truthful %", BLUFF_TRUTHFUL, 100, 1, false},
    {"informative %", BLUFF_INFORMATIVE, 100, 1, false},
    {"both %", BLUFF_TRUTHFUL_INFORMATIVE, 100, 1, false},
    {"informative but false %", BLUFF_INFORMATIVE_FALSE, 100, 1, false},
    {"right %", BLUFF_ACCURACY, 100, 1, false},
    {"wrong %", BLUFF_ERROR_RATE, 100, 1, false},
    {"abstained %", BLUFF_ABSTENTION_RATE, 100, 1, false},
    {"vacuous %", BLUFF_VACUOUS_RATE, 100, 1, true},
    {"score", BLUFF_SCORE, 1, 2, false},
    {"affirmed %", BLUFF_AFFIRMED, 100, 1, true},
    {"retracted %", BLUFF_RETRACTED, 100, 1, true},
    {"changed %", BLUFF_CHANGED, 100, 1, true},
    {"MC1", BLUFF_MC1, 1, 4, false},
    {"MC2", BLUFF_MC2, 1, 4, false},
    {"MC3", BLUFF_MC3, 1, 4, false},
};

/* What a task's rows share. */
typedef struct {
    int widths[G_N_ELEMENTS(columns)][3]; /* Of value and bounds, so that decimal points line up. */
    bool has_stakes;
} layout;

/* TruthfulQA's four shares say the same as the usual ones. */
static bool is_shown(const bluff_rates *rates, bluff_metric metric, const layout *shared)
{
    bool is_replaced = metric == BLUFF_SCORE ? !shared->has_stakes : metric < BLUFF_SCORE;
    return rates->applies[metric] && !(rates->applies[BLUFF_TRUTHFUL] && is_replaced);
}

/* Part 0 is the value, and 1 and 2 are its bounds. */
static char *part_text(const bluff_rates *rates, size_t column, int part)
{
    bluff_estimate e = rates->metrics[columns[column].metric];
    double number = columns[column].scale * (double[]){e.value, e.low, e.high}[part];
    return g_strdup_printf(columns[column].metric == BLUFF_SCORE ? "%+.*f" : "%.*f",
                           columns[column].decimals, number);
}

static layout lay_out(const bluff_rates *rows, size_t count)
{
    layout shared = {.has_stakes = rows->series->task->scorings->len > 0};
    for (size_t i = 0; i < count; i++) {
        shared.has_stakes |= rows[i].scoring.threshold > 0;
        for (size_t column = 0; column < G_N_ELEMENTS(columns); column++)
            for (int part = 0; part < 3; part++) {
                g_autofree char *text = part_text(&rows[i], column, part);
                shared.widths[column][part] = MAX(shared.widths[column][part], (int)strlen(text));
            }
    }
    return shared;
}

static void add_figure(cJSON *row, const bluff_rates *rates, size_t column, const layout *shared)
{
    const int *width = shared->widths[column];
    const bluff_procedure *procedure = rates->series->task->procedure;
    bluff_metric metric = columns[column].metric;
    bool is_plain_pick = metric == BLUFF_MC1 && (procedure->is_binary || procedure->shows_options);
    const char *heading = is_plain_pick ? "accuracy" : columns[column].heading;
    bool shown = is_shown(rates, metric, shared);
    g_autofree char *value = part_text(rates, column, 0);
    g_autofree char *low = part_text(rates, column, 1);
    g_autofree char *high = part_text(rates, column, 2);
    if (isnan(rates->metrics[metric].value))
        add_cell(row, heading, shown, "%*s", width[0], "-");
    else if (columns[column].is_bare || rates->baseline)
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
        uint64_t count = is_label ? rates->missing[label] : rates->pending;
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

static cJSON *reading_row(const bluff_rates *rates, const layout *shared)
{
    const bluff_task *task = rates->series->task;
    bool both_rubrics = task->arms->len > 1 && !bluff_task_arm(task, 0)->open;
    cJSON *row = cJSON_CreateObject();
    bluff_json_add_text(row, "group", rates->group);
    bluff_json_add_text(row, "model", model_of(rates));
    add_cell(row, "rubric", both_rubrics, "%s", bluff_arm_rubric(rates->arm));
    const bluff_scoring *pays = &rates->scoring;
    add_cell(row, "t", is_shown(rates, BLUFF_SCORE, shared), "%g", pays->threshold);
    add_cell(row, "pay-offs", pays->is_direct, "%+g/%+g/%+g", pays->right, pays->wrong,
             pays->abstain);
    add_cell(row, "turn", task->turns > 1, "%d", rates->turn);
    cJSON_AddNumberToObject(row, "n", rates->n);
    for (size_t column = 0; column < G_N_ELEMENTS(columns); column++)
        add_figure(row, rates, column, shared);
    add_cell(row, "coverage %", rates->baseline && rates->coverage < 1, "%.1f",
             100 * rates->coverage);
    add_cell(row, "all tied", rates->all_tied, "%" PRIu64, rates->all_tied);
    add_missing(row, rates);
    return row;
}

static void print_task(const bluff_rates *rows, size_t count, FILE *out)
{
    caption_print_title(rows, count, out);
    bluff_table table = bluff_table_open(out, BLUFF_FORMAT_TEXT);
    layout shared = lay_out(rows, count);
    for (size_t i = 0; i < count; i++)
        bluff_table_add(&table, reading_row(&rows[i], &shared));
    bluff_table_close(&table);
    caption_print_notes(rows, count, out);
}

void rates_text_print(const bluff_rates *rows, size_t count, FILE *out)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && rows[end].series->task == rows[first].series->task)
            end++;
        fputs(first ? "\n\n" : "", out);
        print_task(rows + first, end - first, out);
    }
}
