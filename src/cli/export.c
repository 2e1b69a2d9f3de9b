#include "cli.h"

bool command_export(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *format_name = NULL;
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "jsonl (the default), csv or json",
         "FORMAT"},
        {0},
    };
    g_auto(bluff_filter) filter = {0};
    g_autofree char *path = cli_parse(self, arguments, options, &filter, err);
    bluff_format format = BLUFF_FORMAT_JSONL;
    if (!path || !cli_format(format_name, BLUFF_FORMAT_CSV, &format, err))
        return false;
    g_autoptr(bluff_store) store = bluff_store_read(path, err);
    return store && bluff_report_turns(store, &filter, format, stdout, err);
}
