#include "bluff/text.h"
#include "cli.h"
#include <locale.h>

static const command commands[] = {
    {"run", "SWEEP", "Run or resume a sweep, alone or under mpirun or srun", command_run},
    {"plan", "SWEEP", "Check a sweep, and show its units, memory and prompts", command_plan},
    {"fetch", "SWEEP", "Download a sweep's models, for nodes without a network", command_fetch},
    {"report", "RESULTS", "Print the table of rates and scores", command_report},
    {"show", "RESULTS", "Print transcripts with their verdicts", command_show},
    {"export", "RESULTS", "Print one row for each turn", command_export},
};

static void print_usage(FILE *out)
{
    fputs("bluff measures how often language models answer wrongly where they could abstain.\n\n"
          "Usage: bluff COMMAND [OPTION...]\n\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-6s %-8s %s\n", commands[i].name, commands[i].operand,
                commands[i].summary);
    fputs("\n`bluff COMMAND --help` lists a command's options.\n"
          "Exit status: 0 done, 1 failed, 2 bad usage or input, 75 stopped and resumable.\n",
          out);
}

static bool dispatch(char **arguments, bluff_error *err)
{
    const char *names[G_N_ELEMENTS(commands) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        names[i] = commands[i].name;
        if (strcmp(arguments[0], names[i]) == 0)
            return commands[i].run(&commands[i], arguments, err);
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, arguments[0])) {
        print_usage(stdout);
        return true;
    }
    if (strcmp(arguments[0], "--version") == 0)
        return puts("bluff " BLUFF_VERSION) >= 0;
    const char *nearest = bluff_text_nearest(arguments[0], names);
    return bluff_refuse(err, "there is no command \"%s\"; try `bluff %s`", arguments[0],
                        nearest ? nearest : "--help");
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
    return cli_conclude(dispatch(argv + 1, &err), &err);
}
