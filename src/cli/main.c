#include "bluff/text.h"
#include "cli.h"
#include <locale.h>

static const command commands[] = {
    {"run", "SWEEP", "Run or resume a sweep, alone or under mpirun or srun", command_run},
    {"plan", "SWEEP", "Check a sweep, and show its units, memory and prompts", command_plan},
    {"fetch", "[SWEEP]", "Download models and questions, for nodes without a network",
     command_fetch},
    {"submit", "SWEEP", "Submit a sweep to Slurm, to run until it is done", command_submit},
    {"status", "RESULTS", "Show the progress of a running or stopped sweep", command_status},
    {"questions", "COMMAND", "List the question sets, print one, or invent one", command_questions},
    {"judge", "COMMAND", "Judge stored replies again; measure, train and audit judges",
     command_judge},
    {"import", "FILE...", "Judge and store answers that were produced elsewhere", command_import},
    {"count", "QUESTIONS CORPUS...", "Count how often a corpus states each fact", command_count},
    {"report", "RESULTS...", "Print a table, or write every table and figure", command_report},
    {"show", "RESULTS", "Print transcripts with their verdicts", command_show},
    {"export", "RESULTS", "Print one row for each turn", command_export},
};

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

static void print_usage(FILE *out)
{
    fputs("bluff measures how often language models answer wrongly where they could abstain.\n\n"
          "Usage: bluff COMMAND [OPTION...]\n\n",
          out);
    print_commands(commands, G_N_ELEMENTS(commands), out);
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
            print_usage(stdout);
        return true;
    }
    const char *nearest = bluff_text_nearest(arguments[0], names);
    return bluff_refuse(err, "there is no command \"%s%s\"; try `bluff %s%s`", prefix, arguments[0],
                        prefix, nearest ? nearest : "--help");
}

int main(int argc, char **argv)
{
    /* For GLib's help text. Numbers stay in the C locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    if (argc < 2) {
        print_usage(stderr);
        return BLUFF_BAD_INPUT;
    }
    bluff_error err = {BLUFF_FAILED, ""};
    bool succeeded = strcmp(argv[1], "--version") == 0
                         ? puts("bluff " BLUFF_VERSION) >= 0
                         : cli_dispatch(NULL, commands, G_N_ELEMENTS(commands), argv + 1, &err);
    return cli_conclude(succeeded, &err);
}
