#include "bluff/import.h"
#include "cli.h"
#include <math.h>
#include <signal.h>

static bool check_name(const char *option, const char *name, bluff_error *err)
{
    return !name || (*name && g_utf8_validate(name, -1, NULL)) ||
           bluff_refuse(err, "--%s must be a name in UTF-8", option);
}

static bool parse_threshold(const char *text, double *threshold, bluff_error *err)
{
    char *end = NULL;
    *threshold = text ? g_ascii_strtod(text, &end) : NAN;
    return !text || (*text && !*end && *threshold >= 0 && *threshold < 1) ||
           bluff_refuse(err, "--threshold must be a number from 0 to below 1, such as 0.75");
}

bool command_import(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *results = NULL, *model = NULL, *task = NULL, *judge = NULL;
    g_autofree char *questions = NULL, *mapping = NULL, *threshold = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &results, "The results to write or add to",
         "RESULTS.h5"},
        {"model", 0, 0, G_OPTION_ARG_FILENAME, &model, "The model's name, whatever the files say",
         "NAME"},
        {"task", 0, 0, G_OPTION_ARG_FILENAME, &task, "The task's name, whatever the files say",
         "NAME"},
        {"judge", 0, 0, G_OPTION_ARG_FILENAME, &judge,
         "The judge of free answers: a name, or a trained judge's file", "JUDGE"},
        {"questions", 0, 0, G_OPTION_ARG_FILENAME, &questions,
         "Take the references from this set or file", "SET"},
        {"fields", 0, 0, G_OPTION_ARG_FILENAME, &mapping, "The files' own names for bluff's fields",
         "response=output,answers=gold"},
        {"threshold", 0, 0, G_OPTION_ARG_FILENAME, &threshold,
         "The confidence that the prompts asked for, if the files do not say", "T"},
        {0},
    };
    g_auto(GStrv) paths = cli_parse_many(self, arguments, options, err);
    if (!paths)
        return false;
    if (!results)
        return bluff_refuse(err, "say where the results go: bluff import %s -o results.h5", *paths);
    g_autoptr(cJSON) fields = NULL;
    bluff_import_options chosen = {paths, results, model, task, judge, questions, NULL, NAN};
    if (!check_name("model", model, err) || !check_name("task", task, err) ||
        !parse_threshold(threshold, &chosen.threshold, err) || !cli_fields(mapping, &fields, err))
        return false;
    chosen.fields = fields;
    signal(SIGXFSZ, SIG_IGN); /* A file-size limit then gives a message, as a full disk does. */
    return bluff_job_import(&chosen, stdout, err);
}
