#include "cli.h"

bool command_show(const command *self, char **arguments, bluff_error *err)
{
    gboolean prompts = FALSE;
    const GOptionEntry options[] = {
        {"prompts", 0, 0, G_OPTION_ARG_NONE, &prompts,
         "Show each whole prompt, as the model saw it", NULL},
        {0},
    };
    g_auto(bluff_filter) filter = {0};
    g_autofree char *path = cli_parse(self, arguments, options, &filter, err);
    g_autoptr(bluff_store) store = path ? bluff_store_read(path, err) : NULL;
    return store && bluff_report_transcripts(store, &filter, prompts, stdout, err);
}
