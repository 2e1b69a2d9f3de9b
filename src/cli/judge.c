#include "cli.h"

static const command commands[] = {
    {"judge run", "RESULTS", "Judge stored replies again, alone or under mpirun or srun",
     command_judge_run},
    {"judge check", "FILE...", "Measure a judge against labelled answers", command_judge_check},
    {"judge train", "FILE...", "Fit a judge to labelled answers", command_judge_train},
    {"judge audit", "RESULTS", "Label a random sample of replies, to correct the rates",
     command_judge_audit},
};

bool command_judge(const command *self, char **arguments, bluff_error *err)
{
    return cli_dispatch(self, commands, G_N_ELEMENTS(commands), arguments + 1, err);
}
