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

static bool parse_format(const char *name, bluff_format *format, bluff_error *err)
{
    static const struct {
        const char *name;
        bluff_format format;
    } known[] = {
        {"text", BLUFF_FORMAT_TEXT},         {"md", BLUFF_FORMAT_MARKDOWN},
        {"markdown", BLUFF_FORMAT_MARKDOWN}, {"tex", BLUFF_FORMAT_LATEX},
        {"latex", BLUFF_FORMAT_LATEX},       {"csv", BLUFF_FORMAT_CSV},
        {"json", BLUFF_FORMAT_JSON},         {"jsonl", BLUFF_FORMAT_JSONL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_ascii_strcasecmp(name, known[i].name) == 0) {
            *format = known[i].format;
            return true;
        }
    return bluff_refuse(
        err, "--format: there is no \"%s\"; use one of: text, md, tex, csv, json, jsonl", name);
}

static bool has_closed_rubric(const bluff_study *study)
{
    for (guint i = 0; i < study->tasks->len; i++) {
        const bluff_task *task = study->tasks->pdata[i];
        if (!bluff_task_arm(task, 0)->open && !task->procedure->scores_choices)
            return true;
    }
    return false;
}

static char *describe_tables(void)
{
    g_autoptr(GPtrArray) kinds = bluff_tables_all();
    GString *text = g_string_new("Which table to print (default: rates):");
    for (guint i = 0; i < kinds->len; i++) {
        const bluff_table_kind *kind = kinds->pdata[i];
        g_string_append_printf(text, "\n      %-15s %s", kind->name, kind->summary);
    }
    return g_string_free(text, FALSE);
}

bool command_report(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *table = NULL, *list = NULL, *format_name = NULL, *by = NULL, *baseline = NULL;
    g_autofree char *metric = NULL, *directory = NULL, *about_tables = describe_tables();
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &directory,
         "Write every table, the figures and index.html here", "DIR"},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name,
         "text (the default), md, tex, csv, json or jsonl", "FORMAT"},
        {"thresholds", 0, 0, G_OPTION_ARG_FILENAME, &list,
         "Score closed-rubric answers at these thresholds", "0,0.5"},
        {"by", 0, 0, G_OPTION_ARG_FILENAME, &by,
         "Split by a column of the questions, or a model attribute", "COLUMN"},
        {"metric", 0, 0, G_OPTION_ARG_FILENAME, &metric, "The metrics to fit and compare", "A,B"},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &baseline, "Compare each model with this one",
         "MODEL"},
        {"table", 0, 0, G_OPTION_ARG_FILENAME, &table, about_tables, "NAME"},
        {0},
    };
    g_auto(GStrv) paths = cli_parse_many(self, arguments, entries, err);
    g_autoptr(GArray) thresholds = list ? g_array_new(FALSE, FALSE, sizeof(double)) : NULL;
    g_auto(GStrv) metrics = metric ? g_strsplit(metric, ",", 0) : NULL;
    bluff_format format = BLUFF_FORMAT_TEXT;
    if (!paths || (format_name && !parse_format(format_name, &format, err)) ||
        (list && !parse_thresholds(list, thresholds, err)))
        return false;
    if (metrics && !metrics[0])
        return bluff_refuse(err, "--metric: name one or more, as in accuracy,error_rate");
    const bluff_table_kind *kind = bluff_tables_find(table ? table : "rates", err);
    if (!kind)
        return false;
    bluff_table_options options = {thresholds, by, baseline, metrics};
    g_autoptr(bluff_study) study = bluff_study_open(
        (const char *const *)paths, !directory && bluff_table_counts_only(kind, &options), err);
    if (!study)
        return false;
    if (thresholds && !has_closed_rubric(study))
        bluff_log("--thresholds changes nothing here: only closed-rubric answers can be scored at "
                  "a threshold that their prompt did not state");
    bool prints = !directory || table || format_name;
    return (!directory || bluff_report_write(study, &options, directory, err)) &&
           (!prints || bluff_tables_print(kind, study, &options, format, stdout, err));
}
