#include "cli.h"

bool command_fetch(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *sweep = cli_parse(self, arguments, NULL, NULL, err);
    g_autoptr(bluff_supervisor) supervisor = sweep ? bluff_supervisor_start(err) : NULL;
    return supervisor && bluff_job_fetch(sweep, &(bluff_resources){.supervisor = supervisor}, err);
}
