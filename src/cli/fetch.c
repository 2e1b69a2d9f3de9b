#include "bluff/preview.h"
#include "bluff/questions.h"
#include "cli.h"

bool command_fetch(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *sweep = NULL, *from = NULL;
    const GOptionEntry options[] = {
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &from,
         "First take the catalogue's files that lie under this folder", "DIR"},
        {0},
    };
    size_t found = 0;
    if (!cli_parse_optional(self, arguments, options, &sweep, err) ||
        (from && !bluff_catalogue_import(from, &found, err)))
        return false;
    if (!sweep && !from)
        return bluff_refuse(
            err, "`bluff fetch` takes one SWEEP, --from DIR or both; see `bluff fetch --help`");
    if (!sweep)
        return found ||
               bluff_refuse(
                   err,
                   "no file under %s has a checksum of the catalogue; files must be unpacked and "
                   "unedited. To use any other file, give its path as \"questions\"",
                   from);
    g_autoptr(bluff_supervisor) supervisor = bluff_supervisor_start(err);
    return supervisor && bluff_job_fetch(sweep, &(bluff_resources){.supervisor = supervisor}, err);
}
