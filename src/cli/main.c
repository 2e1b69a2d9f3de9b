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

int main(int argc, char **argv)
{
    /* For GLib's help text. Numbers stay in the C locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    if (argc < 2) {
        cli_print_usage(commands, G_N_ELEMENTS(commands), stderr);
        return BLUFF_BAD_INPUT;
    }
    bluff_error err = {BLUFF_FAILED, ""};
    bool succeeded = strcmp(argv[1], "--version") == 0
                         ? puts("bluff " BLUFF_VERSION) >= 0
                         : cli_dispatch(NULL, commands, G_N_ELEMENTS(commands), argv + 1, &err);
    return cli_conclude(succeeded, &err);
}
