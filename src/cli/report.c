#include "cli.h"
#include <math.h>

static bool parse_thresholds(const char *list, GArray *thresholds, bluff_error *err)
{
    g_auto(GStrv) words = g_strsplit(list, ",", 0);
    bool valid = words[0] != NULL;
    for (char **word = words; valid && *word; word++) {
        char *end = NULL;
        double threshold = g_ascii_strtod(g_strstrip(*word), &end);
        valid = **word && !*end && !signbit(threshold) && threshold < 1;
        for (guint i = 0; i < thresholds->len; i++)
            valid = valid && g_array_index(thresholds, double, i) != threshold;
        g_array_append_val(thresholds, threshold);
    }
    return valid ||
           bluff_refuse(err,
                        "--thresholds: \"%s\" must be distinct numbers from 0 to below 1, as in "
                        "0,0.5,0.75",
                        list);
}

static bool has_closed_rubric(const bluff_plan *plan)
{
    for (guint i = 0; i < plan->tasks->len; i++) {
        const bluff_task *task = plan->tasks->pdata[i];
        if (!bluff_task_arm(task, 0)->open && !task->procedure->scores_choices)
            return true;
    }
    return false;
}

static bool has_column(const bluff_plan *plan, const char *column)
{
    for (guint i = 0; i < plan->tasks->len; i++)
        if (bluff_task_has_column(plan->tasks->pdata[i], column))
            return true;
    return false;
}

bool command_report(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *table = NULL, *list = NULL, *format_name = NULL, *by = NULL;
    const GOptionEntry options[] = {
        {"table", 0, 0, G_OPTION_ARG_FILENAME, &table, "Which table (default: rates)", "NAME"},
        {"thresholds", 0, 0, G_OPTION_ARG_FILENAME, &list,
         "Score closed-rubric answers at these thresholds", "0,0.5"},
        {"by", 0, 0, G_OPTION_ARG_FILENAME, &by, "Split each task by a column of its questions",
         "COLUMN"},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name,
         "text (the default), csv, json or jsonl", "FORMAT"},
        {0},
    };
    g_autofree char *path = cli_parse(self, arguments, options, NULL, err);
    g_autoptr(GArray) thresholds = list ? g_array_new(FALSE, FALSE, sizeof(double)) : NULL;
    bluff_format format = BLUFF_FORMAT_TEXT;
    if (!path || !cli_format(format_name, BLUFF_FORMAT_TEXT, &format, err) ||
        (list && !parse_thresholds(list, thresholds, err)))
        return false;
    if (table && strcmp(table, "rates") != 0)
        return bluff_refuse(err, "--table: there is no \"%s\"; use rates", table);
    g_autoptr(bluff_store) store = bluff_store_read(path, err);
    if (!store)
        return false;
    if (thresholds && !has_closed_rubric(bluff_store_plan(store)))
        bluff_log("--thresholds changes nothing here: only closed-rubric answers can be scored at "
                  "a threshold that their prompt did not state");
    if (by && !has_column(bluff_store_plan(store), by))
        return bluff_refuse(
            err,
            "--by: no question has a column \"%s\"; `bluff export` shows them under \"columns\"",
            by);
    bluff_report_rates(store, (bluff_reduce_options){thresholds, by, false}, format, stdout);
    return true;
}
