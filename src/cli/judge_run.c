#include "cli.h"
#include <math.h>

bool command_judge_run(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *judge = NULL, *task = NULL;
    double budget = NAN;
    const GOptionEntry options[] = {
        {"judge", 0, 0, G_OPTION_ARG_FILENAME, &judge,
         "A name, a trained judge's file, or a model judge in JSON (default: each task's own)",
         "JUDGE"},
        {"task", 0, 0, G_OPTION_ARG_FILENAME, &task, "Only this task", "NAME"},
        {"budget", 0, 0, G_OPTION_ARG_DOUBLE, &budget,
         "The most to have spent, earlier runs included (default: the sweep's)", "AMOUNT"},
        {0},
    };
    g_autofree char *results = cli_parse(self, arguments, options, NULL, err);
    if (!results)
        return false;
    if (budget < 0)
        return bluff_refuse(err, "--budget must not be negative");
    return cli_run_on_cluster((bluff_ask_options){.results_path = results,
                                                  .stall_seconds = CLI_STALL_SECONDS,
                                                  .rejudging = {judge, task, budget}},
                              0, err);
}
