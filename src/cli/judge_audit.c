#include "bluff/labelling.h"
#include "cli.h"

enum { MAX_SIZE = 100000 };

static bool parse_number(const char *option, const char *text, int64_t least, int64_t most,
                         int64_t *number, bluff_error *err)
{
    return !text || g_ascii_string_to_signed(text, 10, least, most, number, NULL) ||
           bluff_refuse(err, "--%s must be a whole number from %.0f to %.0f", option, (double)least,
                        (double)most);
}

bool command_judge_audit(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *model = NULL, *task = NULL, *sheet = NULL, *labels = NULL;
    g_autofree char *size_text = NULL, *seed_text = NULL;
    const GOptionEntry options[] = {
        {"size", 'n', 0, G_OPTION_ARG_FILENAME, &size_text,
         "Answers to label in all, with those drawn before (default: 200)", "N"},
        {"sheet", 0, 0, G_OPTION_ARG_FILENAME, &sheet,
         "Write the answers for a spreadsheet, and ask nothing here", "FILE.csv"},
        {"labels", 0, 0, G_OPTION_ARG_FILENAME, &labels, "Store the labels of a filled-in sheet",
         "FILE.csv"},
        {"model", 0, 0, G_OPTION_ARG_FILENAME, &model, "Only this model", "NAME"},
        {"task", 0, 0, G_OPTION_ARG_FILENAME, &task, "Only this task", "NAME"},
        {"seed", 0, 0, G_OPTION_ARG_FILENAME, &seed_text,
         "Of the first draw (default: the sweep's)", "N"},
        {0},
    };
    g_autofree char *path = cli_parse(self, arguments, options, NULL, err);
    int64_t size = 0, seed = -1;
    if (!path || !parse_number("size", size_text, 1, MAX_SIZE, &size, err) ||
        !parse_number("seed", seed_text, 0, UINT32_MAX, &seed, err))
        return false;
    return bluff_job_audit(
        &(bluff_audit_options){path, model, task, sheet, labels, (int)size, seed}, stdin, stdout,
        err);
}
