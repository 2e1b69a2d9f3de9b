#include "bluff/submit.h"
#include "cli.h"
#include <math.h>
#include <signal.h>

bool cli_run_on_cluster(bluff_ask_options options, int threads, bluff_error *err)
{
    g_autoptr(bluff_supervisor) supervisor = bluff_supervisor_start(err);
    if (!supervisor)
        return false;
    /* A file-size limit should end the run as a full disk does, with a message. */
    signal(SIGXFSZ, SIG_IGN);
    bluff_cluster cluster;
    bluff_cluster_join(&cluster, threads);
    options.resources.threads = cluster.threads;
    options.resources.supervisor = supervisor;
    g_autofree char *log_folder = g_strconcat(options.results_path, ".logs", NULL);
    options.resources.log_folder = log_folder;
    options.resources.rank = cluster.rank;
    bool succeeded = bluff_cluster_check_launch(&cluster, err) &&
                     (options.disk_bytes ? bluff_job_ask_in_waves(&cluster, &options, stdout, err)
                                         : bluff_job_ask(&cluster, &options, stdout, err));
    /* Leaving may abort, so the error is printed first. */
    bluff_status status = cli_conclude(succeeded, err);
    bluff_cluster_leave(&cluster, status);
    return status == BLUFF_OK;
}

bool command_run(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *results = NULL;
    int threads = 0, cache_mib = 0, memory_mib = 0, stall_seconds = CLI_STALL_SECONDS;
    double disk_gb = INFINITY;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &results, "The results to write or resume",
         "RESULTS.h5"},
        {"threads", 0, 0, G_OPTION_ARG_INT, &threads,
         "Threads of each rank (default: OMP_NUM_THREADS, else its share of the node's cores)",
         "N"},
        {"cache-mib", 0, 0, G_OPTION_ARG_INT, &cache_mib,
         "Bound on each rank's KV cache (default: 2048, or half the weights if that is more)",
         "MIB"},
        {"memory-mib", 0, 0, G_OPTION_ARG_INT, &memory_mib,
         "Bound on all the models of a node (default: what the node has to spare)", "MIB"},
        {"disk-gb", 0, 0, G_OPTION_ARG_DOUBLE, &disk_gb,
         "Hold at most so many GB of downloaded weights, and download while models run", "N"},
        {"stall-seconds", 0, 0, G_OPTION_ARG_INT, &stall_seconds,
         "Lease a rank's work again after so long without progress (default: " G_STRINGIFY(
             CLI_STALL_SECONDS) ")",
         "S"},
        {0},
    };
    g_autofree char *sweep = cli_parse(self, arguments, options, NULL, err);
    if (!sweep)
        return false;
    if (!results)
        return bluff_refuse(err, "say where the results go: bluff run %s -o results.h5", sweep);
    if (threads < 0 || threads > BLUFF_MAX_THREADS)
        return bluff_refuse(err, "--threads must be from 1 to %d", BLUFF_MAX_THREADS);
    if (cache_mib < 0 || memory_mib < 0 || stall_seconds < 1 || !(disk_gb > 0))
        return bluff_refuse(
            err, "--cache-mib, --memory-mib, --disk-gb and --stall-seconds must be positive");
    bluff_resources resources = {.cache_bytes = (size_t)cache_mib << 20};
    return cli_run_on_cluster((bluff_ask_options){sweep, results, stall_seconds,
                                                  .resources = resources,
                                                  .node_memory = (uint64_t)memory_mib << 20,
                                                  .disk_bytes = isinf(disk_gb) ? 0 : disk_gb * 1e9},
                              threads, err);
}
