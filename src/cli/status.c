#include "bluff/submit.h"
#include "cli.h"

bool command_status(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *format = NULL;
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "text (the default) or json", "FORMAT"},
        {0},
    };
    g_autofree char *path = cli_parse(self, arguments, options, NULL, err);
    if (!path)
        return false;
    bool is_json = format && g_ascii_strcasecmp(format, "json") == 0;
    if (format && !is_json && g_ascii_strcasecmp(format, "text") != 0)
        return bluff_refuse(err, "--format: there is no \"%s\"; use text or json", format);
    return bluff_job_status(path, is_json ? BLUFF_FORMAT_JSON : BLUFF_FORMAT_TEXT, stdout, err);
}
