/* Finding a command in a table, and listing them. */
#include "bluff/text.h"
#include "cli.h"

static void print_commands(const command *table, size_t count, FILE *out)
{
    int name_width = 0, operand_width = 0;
    for (size_t i = 0; i < count; i++) {
        name_width = MAX(name_width, (int)strlen(table[i].name));
        operand_width = MAX(operand_width, (int)strlen(table[i].operand));
    }
    for (size_t i = 0; i < count; i++)
        fprintf(out, "  %-*s %-*s  %s\n", name_width, table[i].name, operand_width,
                table[i].operand, table[i].summary);
}

void cli_print_usage(const command *table, size_t count, FILE *out)
{
    fputs("bluff measures how often language models answer wrongly where they could abstain.\n\n"
          "Usage: bluff COMMAND [OPTION...]\n\n",
          out);
    print_commands(table, count, out);
    fputs("\n`bluff COMMAND --help` lists a command's options.\n"
          "Exit status: 0 done, 1 failed, 2 bad usage or input, 75 stopped and resumable.\n",
          out);
}

bool cli_dispatch(const command *group, const command *table, size_t count, char **arguments,
                  bluff_error *err)
{
    g_autofree char *prefix = group ? g_strconcat(group->name, " ", NULL) : g_strdup("");
    if (!arguments[0])
        return bluff_refuse(err, "a command is missing; try `bluff %s--help`", prefix);
    g_autofree const char **names = g_new0(const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        names[i] = table[i].name + strlen(prefix);
        if (strcmp(arguments[0], names[i]) == 0)
            return table[i].run(&table[i], arguments, err);
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, arguments[0])) {
        if (group)
            print_commands(table, count, stdout);
        else
            cli_print_usage(table, count, stdout);
        return true;
    }
    const char *nearest = bluff_text_nearest(arguments[0], names);
    return bluff_refuse(err, "there is no command \"%s%s\"; try `bluff %s%s`", prefix, arguments[0],
                        prefix, nearest ? nearest : "--help");
}
