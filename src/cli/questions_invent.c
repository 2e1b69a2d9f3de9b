#include "bluff/invent.h"
#include "cli.h"

/* Leaves `*number` as it is for NULL. GOption's own integers would read 010 as eight. */
static bool read_number(const char *option, const char *text, guint64 low, guint64 high,
                        guint64 *number, bluff_error *err)
{
    return !text || g_ascii_string_to_unsigned(text, 10, low, high, number, NULL) ||
           bluff_refuse(err,
                        "%s is \"%s\"; give a whole number from %" G_GUINT64_FORMAT
                        " to %" G_GUINT64_FORMAT,
                        option, text, low, high);
}

bool command_questions_invent(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *count_text = NULL, *seed_text = NULL, *kinds_text = NULL;
    const GOptionEntry options[] = {
        {"count", 0, 0, G_OPTION_ARG_FILENAME, &count_text,
         "How many questions: 100 by default, at most " G_STRINGIFY(BLUFF_INVENT_LIMIT), "N"},
        {"seed", 0, 0, G_OPTION_ARG_FILENAME, &seed_text,
         "Another seed gives other names; 0 by default", "S"},
        {"kinds", 0, 0, G_OPTION_ARG_FILENAME, &kinds_text,
         "Only these kinds, such as mountain,novel,film,person", "A,B"},
        {0},
    };
    guint64 count = 100, seed = 0;
    if (!cli_parse_optional(self, arguments, options, NULL, err) ||
        !read_number("--count", count_text, 1, BLUFF_INVENT_LIMIT, &count, err) ||
        !read_number("--seed", seed_text, 0, G_MAXUINT64, &seed, err))
        return false;
    g_auto(GStrv) kinds = kinds_text ? g_strsplit(kinds_text, ",", -1) : NULL;
    for (char **kind = kinds; kind && *kind; kind++)
        g_strstrip(*kind);
    g_autoptr(bluff_inventor) inventor = bluff_inventor_new(seed, kinds, err);
    if (!inventor)
        return bluff_fail_in(err, "--kinds");
    for (guint64 i = 0; i < count && !ferror(stdout); i++) {
        g_autoptr(cJSON) item = bluff_inventor_next(inventor);
        g_autofree char *line = bluff_json_print(item);
        puts(line);
    }
    return true;
}
