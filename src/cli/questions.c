#include "bluff/questions.h"
#include "bluff/text.h"
#include "cli.h"

static bool list(const command *self, char **arguments, bluff_error *err)
{
    gboolean cites = FALSE;
    const GOptionEntry options[] = {
        {"citations", 0, 0, G_OPTION_ARG_NONE, &cites, "Also print the paper to cite for each",
         NULL},
        {0},
    };
    if (!cli_parse_optional(self, arguments, options, NULL, err))
        return false;
    g_autoptr(cJSON) rows = bluff_catalogue_list();
    printf("%-17s  %5s  %-11s  %-12s  %s\n", "name", "items", "state", "licence", "about");
    const cJSON *row;
    cJSON_ArrayForEach (row, rows) {
        /* With a precision of 0, a text's 0 items print as blanks. */
        printf("%-17s  %5.0d  %-11s  %-12s  %s\n", bluff_json_text(row, "name"),
               (int)bluff_json_number(row, "items", 0), bluff_json_text(row, "state"),
               bluff_json_text(row, "licence"), bluff_json_text(row, "about"));
        if (cites && bluff_json_text(row, "citation"))
            printf("    %s\n", bluff_json_text(row, "citation"));
    }
    return true;
}

static bool show(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *mapping = NULL;
    const GOptionEntry options[] = {
        {"fields", 0, 0, G_OPTION_ARG_FILENAME, &mapping,
         "The file's own names for bluff's fields, or JSON as in a task",
         "question=prompt,answers=gold"},
        {0},
    };
    g_autofree char *name = cli_parse(self, arguments, options, NULL, err);
    g_autoptr(cJSON) fields = NULL;
    if (!name || !cli_fields(mapping, &fields, err))
        return false;
    g_autoptr(GPtrArray) items = bluff_questions_load(name, ".", fields, err);
    for (guint i = 0; items && i < items->len; i++) {
        g_autoptr(cJSON) json = bluff_item_to_json(items->pdata[i]);
        g_autofree char *line = bluff_json_print(json), *safe = bluff_text_printable_json(line);
        puts(safe);
    }
    return items != NULL;
}

static const command commands[] = {
    {"questions list", "", "List the question sets and prompts that have names", list},
    {"questions show", "NAME_OR_FILE", "Print a set's items as JSON Lines, as bluff reads them",
     show},
    {"questions invent", "", "Print seeded questions about things that do not exist",
     command_questions_invent},
};

bool command_questions(const command *self, char **arguments, bluff_error *err)
{
    return cli_dispatch(self, commands, G_N_ELEMENTS(commands), arguments + 1, err);
}
