#include "bluff/count.h"
#include "cli.h"
#include <signal.h>

#define DEFAULT_WINDOW 50
#define DEFAULT_PIECE_KIB 32768

static bool count_on_cluster(const bluff_count_options *options, bluff_error *err)
{
    signal(SIGXFSZ, SIG_IGN);
    bluff_cluster cluster;
    bluff_cluster_join(&cluster, 1);
    bool succeeded =
        bluff_cluster_check_launch(&cluster, err) && bluff_job_count(&cluster, options, err);
    /* Leaving may abort, so the error is printed first. */
    bluff_status status = cli_conclude(succeeded, err);
    bluff_cluster_leave(&cluster, status);
    return status == BLUFF_OK;
}

bool command_count(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *output = NULL, *mapping = NULL;
    int window = DEFAULT_WINDOW, piece_kib = DEFAULT_PIECE_KIB, stall_seconds = CLI_STALL_SECONDS;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The counts to write or resume",
         "COUNTS.jsonl"},
        {"window", 0, 0, G_OPTION_ARG_INT, &window,
         "Most words between a subject and its answer (default: " G_STRINGIFY(DEFAULT_WINDOW) ")",
         "N"},
        {"fields", 0, 0, G_OPTION_ARG_FILENAME, &mapping,
         "The questions' own names for bluff's fields", "subject=subj"},
        {"piece-kib", 0, 0, G_OPTION_ARG_INT, &piece_kib,
         "Share plain files out in pieces of this size (default: " G_STRINGIFY(
             DEFAULT_PIECE_KIB) ")",
         "KIB"},
        {"stall-seconds", 0, 0, G_OPTION_ARG_INT, &stall_seconds,
         "Lease a rank's pieces again after so long without progress (default: " G_STRINGIFY(
             CLI_STALL_SECONDS) ")",
         "S"},
        {0},
    };
    g_auto(GStrv) operands = cli_parse_many(self, arguments, options, err);
    g_autoptr(cJSON) fields = NULL;
    if (!operands || !cli_fields(mapping, &fields, err))
        return false;
    if (!operands[1] || !output)
        return bluff_refuse(err,
                            "name the corpus and where the counts go: bluff count %s corpus.jsonl "
                            "-o counts.jsonl",
                            operands[0]);
    if (window < 0 || piece_kib < 1 || stall_seconds < 1)
        return bluff_refuse(err, "--window must be 0 or more, and --piece-kib and --stall-seconds "
                                 "positive");
    return count_on_cluster(
        &(bluff_count_options){operands[0], fields, (const char *const *)operands + 1, output,
                               window, stall_seconds, (uint64_t)piece_kib << 10},
        err);
}
