#include "bluff/preview.h"
#include "cli.h"

bool command_plan(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *sweep = cli_parse(self, arguments, NULL, NULL, err);
    g_autoptr(bluff_supervisor) supervisor = sweep ? bluff_supervisor_start(err) : NULL;
    return supervisor &&
           bluff_job_preview(sweep, &(bluff_resources){.supervisor = supervisor}, stdout, err);
}
