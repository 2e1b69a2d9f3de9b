#include "bluff/submit.h"
#include "bluff/slurm.h"
#include "cli.h"

/* Each stands for the key of the sweep's "slurm" block that has its name. */
static const struct {
    const char *name, *value, *help;
} flags[] = {
    {"nodes", "N", "Nodes (default: 1)"},
    {"time", "TIME", "Time limit of each attempt (default: 4:00:00)"},
    {"partition", "NAME", "Partition. This and any other --option=value go to sbatch"},
    {"account", "NAME", "Account to charge"},
    {"ntasks-per-node", "N", "Ranks on each node (default: 1, or as many servers as fit)"},
    {"cpus-per-task", "N", "Cores of each rank, in place of whole nodes"},
    {"gpus-per-node", "N", "GPUs on each node (default: what one server needs)"},
    {"mem", "SIZE", "Memory on each node, such as 64G"},
    {"template", "NAME", "cpu, gpu, api or a file of yours (default: by the models)"},
    {"launcher", "NAME", "mpirun (the default) or srun"},
    {"drain-seconds", "N",
     "Stop and requeue so long before the time limit (default: " G_STRINGIFY(
         BLUFF_DRAIN_SECONDS) ")"},
    {"stall-seconds", "N", "As for `bluff run`"},
    {"cache-mib", "N", "As for `bluff run`"},
    {"memory-mib", "N", "As for `bluff run`"},
    {"disk-gb", "N", "Hold at most so many GB of downloaded weights, and run in waves"},
};

enum { FLAG_COUNT = G_N_ELEMENTS(flags), OTHER_OPTIONS = 2 };

static bool is_own(const char *argument, const GOptionEntry *options)
{
    if (!g_str_has_prefix(argument, "--") || g_str_equal(argument, "--help"))
        return true;
    g_autofree char *name = g_strndup(argument + 2, strcspn(argument + 2, "="));
    while (options->long_name && !g_str_equal(options->long_name, name))
        options++;
    return options->long_name != NULL;
}

/* Long options that are not ours, and all that follows "--", go to sbatch. */
static char **split_arguments(char **arguments, const GOptionEntry *options, cJSON *for_sbatch)
{
    g_autoptr(GStrvBuilder) own = g_strv_builder_new();
    for (bool is_rest = false; *arguments; arguments++)
        if (g_str_equal(*arguments, "--"))
            is_rest = true;
        else if (!is_rest && is_own(*arguments, options))
            g_strv_builder_add(own, *arguments);
        else
            cJSON_AddItemToArray(for_sbatch, cJSON_CreateString(*arguments));
    return g_strv_builder_end(own);
}

/* Frees the values. One that should be a number and is not stays text, for the check to refuse. */
static void add_flags(cJSON *block, char **values)
{
    for (size_t i = 0; i < FLAG_COUNT; i++) {
        g_autofree char *value = values[i];
        g_autofree char *key = g_strdelimit(g_strdup(flags[i].name), "-", '_');
        char *end = NULL;
        double number = value ? g_ascii_strtod(value, &end) : 0;
        if (value && *value && !*end && g_str_equal(flags[i].value, "N"))
            cJSON_AddNumberToObject(block, key, number);
        else if (value)
            cJSON_AddStringToObject(block, key, value);
    }
}

static char *default_results(const char *sweep)
{
    g_autofree char *name = g_path_get_basename(sweep);
    char *ending = strrchr(name, '.');
    if (ending && ending != name)
        *ending = '\0';
    return g_strconcat("results/", name, ".h5", NULL);
}

bool command_submit(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *results = NULL;
    gboolean is_dry_run = FALSE;
    char *values[FLAG_COUNT] = {0};
    GOptionEntry options[OTHER_OPTIONS + FLAG_COUNT + 1] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &results,
         "The results to write or resume (default: results/SWEEP.h5)", "RESULTS.h5"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &is_dry_run,
         "Print the job script, and neither download weights nor submit", NULL},
    };
    for (size_t i = 0; i < FLAG_COUNT; i++)
        options[OTHER_OPTIONS + i] = (GOptionEntry){
            flags[i].name, 0, 0, G_OPTION_ARG_FILENAME, &values[i], flags[i].help, flags[i].value};
    g_autoptr(cJSON) block = cJSON_CreateObject();
    g_auto(GStrv) own =
        split_arguments(arguments, options, cJSON_AddArrayToObject(block, "options"));
    g_autofree char *sweep = cli_parse(self, own, options, NULL, err);
    add_flags(block, values);
    if (!sweep || !bluff_slurm_check(block, err))
        return false;
    if (!results)
        results = default_results(sweep);
    g_autoptr(bluff_supervisor) supervisor = bluff_supervisor_start(err);
    return supervisor && bluff_job_submit(
                             &(bluff_submit_options){
                                 sweep, results, block, is_dry_run, {.supervisor = supervisor}},
                             stdout, err);
}
