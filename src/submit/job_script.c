#include "job_script.h"
#include "batch_queue.h"
#include "bluff/downloads.h"
#include "bluff/file.h"
#include "bluff/grader.h"
#include "bluff/slurm.h"
#include "bluff/store.h"
#include <math.h>

#define DIRECTIVE "#SBATCH "

extern const char bluff_slurm_cpu[], bluff_slurm_gpu[], bluff_slurm_api[], bluff_slurm_job[];

/* Slurm's warning may come so much sooner than it was asked for. */
enum { EARLY_SECONDS = 60, MAX_TEMPLATE_BYTES = 1 << 20 };

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static const char *shipped_template(const char *name)
{
    return g_str_equal(name, "cpu")   ? bluff_slurm_cpu
           : g_str_equal(name, "gpu") ? bluff_slurm_gpu
           : g_str_equal(name, "api") ? bluff_slurm_api
                                      : NULL;
}

bool job_script_is_shipped(const cJSON *block)
{
    const char *name = bluff_json_text(block, "template");
    return !name || shipped_template(name);
}

typedef struct {
    int gpus; /* Of the largest server. */
    bool computes;
} needs;

static void add_needs(const bluff_plan *plan, needs *all)
{
    for (guint i = 0; plan && i < plan->models->len; i++) {
        const bluff_model *model = plan->models->pdata[i];
        all->computes |= model->hosting != BLUFF_HOSTED;
        if (model->hosting == BLUFF_MANAGED)
            all->gpus = fmax(all->gpus, bluff_json_number(model->entry, "gpus", 1));
    }
}

static needs needs_of(const bluff_plan *plan)
{
    g_autoptr(bluff_plan) judges = bluff_plans_grader_models(NULL, plan, &(bluff_error){0});
    needs all = {0};
    add_needs(plan, &all);
    add_needs(judges, &all);
    return all;
}

static const char *template_name(const bluff_plan *plan, const cJSON *block)
{
    if (bluff_json_get(block, "template"))
        return bluff_json_text(block, "template");
    needs wanted = needs_of(plan);
    return wanted.gpus || bluff_json_get(block, "gpus_per_node") ? "gpu"
           : wanted.computes                                     ? "cpu"
                                                                 : "api";
}

/* sbatch expands nothing. It splits a line at blanks outside quotes, and ends it at a bare "#". The
 * name of an option stays outside the quotes, for the patterns below to find. */
static void append_word(GString *text, const char *word)
{
    size_t plain = strcspn(word, " #'\"\\");
    if (word[plain])
        plain = *word == '-' ? MIN(plain, strcspn(word, "=") + 1) : 0;
    g_string_append_len(text, word, (gssize)plain);
    if (!word[plain])
        return;
    g_autoptr(GString) rest = g_string_new(word + plain);
    g_string_replace(rest, "\\", "\\\\", 0);
    g_string_replace(rest, "\"", "\\\"", 0);
    g_string_append_printf(text, "\"%s\"", rest->str);
}

static void add_directive(GString *text, const char *name, const char *value)
{
    g_string_append_printf(text, DIRECTIVE "--%s=", name);
    append_word(text, value);
    g_string_append_c(text, '\n');
}

static GString *user_directives(const cJSON *block)
{
    static const char *const keys[] = {
        "nodes",           "time",          "partition",     "account",
        "ntasks_per_node", "cpus_per_task", "gpus_per_node", "mem"};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const cJSON *value = bluff_json_get(block, keys[i]);
        if (!value)
            continue;
        g_autofree char *name = g_strdelimit(g_strdup(keys[i]), "_", '-');
        g_autofree char *number = g_strdup_printf("%d", value->valueint);
        add_directive(text, name, cJSON_IsString(value) ? value->valuestring : number);
    }
    g_auto(GStrv) words = bluff_json_strings(bluff_json_get(block, "options"));
    for (char **word = words; *word; word++) {
        g_string_append(text, **word == '-' ? DIRECTIVE : " ");
        append_word(text, *word);
        g_string_append(text, word[1] && *word[1] != '-' ? "" : "\n");
    }
    return text;
}

/* Whether the user has asked for the same thing as a default, or for what Slurm refuses beside it.
 */
static bool is_overruled(const char *line, const GString *asked)
{
    static const char *const rivals[][2] = {
        {"--nodes", "--nodes|-N"},
        {"--time\\b", "--time[= ]|-t"},
        {"--mem\\b", "--mem(-per-.pu)?[= ]"},
        {"--ntasks-per-node", "--ntasks|-n"},
        {"--cpus-per-task", "--cpus-per-|-c"},
        {"--gpus-per-node", "--gpus|--gres[= ].*gpu|-G"},
        {"--exclusive", "--exclusive|--oversubscribe|-s|--cpus-per-|-c"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++) {
        g_autofree char *own = g_strconcat("^" DIRECTIVE, rivals[i][0], NULL);
        g_autofree char *rival = g_strconcat("^" DIRECTIVE "(", rivals[i][1], ")", NULL);
        if (matches(own, line) && matches(rival, asked->str))
            return true;
    }
    /* All of a node's memory would keep others off a node that is to be shared. */
    return g_str_equal(line, DIRECTIVE "--mem=0") && is_overruled(DIRECTIVE "--exclusive", asked);
}

/* Slurm reads no directive after the first command, so a template's commands are kept apart. */
static void sort_lines(const char *template, const GString *asked, GString *head, GString *commands)
{
    g_auto(GStrv) lines = g_strsplit(template, "\n", 0);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, DIRECTIVE) ? !is_overruled(*line, asked)
                                               : !commands->len && matches("^#(?!!)", *line))
            g_string_append_printf(head, "%s\n", *line);
        else if (!matches("^#(!|SBATCH )", *line))
            g_string_append_printf(commands, "%s\n", *line);
}

static bool add_gpus(const bluff_plan *plan, const cJSON *block, GString *template,
                     bluff_error *err)
{
    int largest = needs_of(plan).gpus, each = MAX(largest, 1);
    int on_node = bluff_json_number(block, "gpus_per_node", each);
    g_string_append_printf(template, DIRECTIVE "--gpus-per-node=%d\n", on_node);
    g_string_append_printf(template, DIRECTIVE "--ntasks-per-node=%d\n", on_node / each);
    return on_node >= each ||
           bluff_refuse(err, "a server needs %d GPUs on one node; raise --gpus-per-node", each);
}

/* Rank 0 keeps an index of all turns. */
static void add_memory(const bluff_plan *plan, GString *template)
{
    enum { BASE_GIB = 2 };
    double turns = 0;
    for (guint i = 0; i < plan->tasks->len; i++) {
        const bluff_task *task = plan->tasks->pdata[i];
        turns += (double)plan->models->len * bluff_task_units(task) * task->steps *
                 (1 + bluff_task_grader_count(task));
    }
    g_string_append_printf(template, DIRECTIVE "--mem=%.0fG\n",
                           BASE_GIB + round(turns * BLUFF_STORE_BYTES_A_TURN / (1 << 30)));
}

static GString *load_template(const bluff_plan *plan, const cJSON *block, bluff_error *err)
{
    const char *name = template_name(plan, block), *shipped = shipped_template(name);
    g_autofree char *text =
        shipped ? g_strdup(shipped) : bluff_file_read_text(name, MAX_TEMPLATE_BYTES, err);
    if (!text) {
        bluff_error_prefix(err, "the template is not cpu, gpu or api, so it names a file");
        return NULL;
    }
    g_autoptr(GString) template = g_string_new(text);
    if (shipped == bluff_slurm_api)
        add_memory(plan, template);
    bool is_ready = shipped != bluff_slurm_gpu || add_gpus(plan, block, template, err);
    return is_ready ? g_steal_pointer(&template) : NULL;
}

static bool check_requests(const GString *asked, const cJSON *block, int drain_seconds,
                           bluff_error *err)
{
    const char *time = bluff_json_text(block, "time");
    if (time && bluff_slurm_seconds(time) <= drain_seconds + EARLY_SECONDS)
        return bluff_refuse(err,
                            "a time limit of %s leaves no time to work, since the job stops %d to "
                            "%d s before it; raise --time, or lower --drain-seconds",
                            time, drain_seconds, drain_seconds + EARLY_SECONDS);
    return !matches("^" DIRECTIVE "(--(signal|no-requeue|array|wrap|output|open-mode)\\b|-[ao])",
                    asked->str) ||
           bluff_refuse(err, "the job needs its own --signal, --requeue, --output and --open-mode, "
                             "and is no --array or --wrap; remove that option");
}

static void add_own_directives(GString *head, const bluff_plan *plan, const char *results_path,
                               int drain_seconds)
{
    g_autofree char *name = g_strdup_printf("bluff%s%.40s", *plan->name ? "-" : "", plan->name);
    g_autofree char *path = batch_path(results_path, "log");
    g_autoptr(GString) log = g_string_new(path);
    g_string_replace(log, "%", "%%", 0);
    add_directive(head, "job-name",
                  g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '_'));
    add_directive(head, "output", log->str);
    g_string_append_printf(head,
                           DIRECTIVE "--open-mode=append\n" DIRECTIVE "--requeue\n" DIRECTIVE
                                     "--signal=B:USR1@%d\n",
                           drain_seconds);
}

/* Takes the value. */
static void add_variable(GString *text, const char *name, char *value)
{
    g_autofree char *quoted = g_shell_quote(value ? value : "bluff");
    g_string_append_printf(text, "%s=%s\n", name, quoted);
    g_free(value);
}

static void add_run_options(GString *text, const cJSON *block)
{
    static const char *const keys[] = {"stall_seconds", "cache_mib", "memory_mib"};
    g_string_append(text, "run_options=(");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const cJSON *value = bluff_json_get(block, keys[i]);
        g_autofree char *name = g_strdelimit(g_strdup(keys[i]), "_", '-');
        if (value)
            g_string_append_printf(text, " --%s=%d", name, value->valueint);
    }
    g_string_append(text, " )\n");
}

static void add_variables(GString *text, const cJSON *block, const char *results_path,
                          int drain_seconds)
{
    int stem = strlen(results_path) - (g_str_has_suffix(results_path, ".h5") ? strlen(".h5") : 0);
    add_variable(text, "bluff", g_file_read_link("/proc/self/exe", NULL));
    add_variable(text, "results", g_strdup(results_path));
    add_variable(text, "folder", batch_path(results_path, NULL));
    add_variable(text, "report", g_strdup_printf("%.*s-report", stem, results_path));
    add_variable(text, "export HF_HUB_CACHE", bluff_hub_cache_folder());
    g_string_append_printf(text, "drain_seconds=%d\n", drain_seconds);
    add_run_options(text, block);
    /* Some versions of srun do not inherit the job's cores for each task. */
    g_string_append(text,
                    g_strcmp0(bluff_json_text(block, "launcher"), "srun") == 0
                        ? "launch=(srun --mpi=\"${SLURM_MPI_TYPE:-pmix}\" --kill-on-bad-exit\n"
                          "    ${SLURM_CPUS_PER_TASK:+\"--cpus-per-task=$SLURM_CPUS_PER_TASK\"})\n"
                        : "launch=(mpirun)\n");
}

char *job_script_write(const bluff_plan *plan, const cJSON *block, const char *results_path,
                       bluff_error *err)
{
    if (matches("[\\x01-\\x1f\\x7f\\\\]", results_path)) {
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "%s: Slurm cannot log to a path with a backslash or a control character; "
                        "put the results elsewhere",
                        results_path);
        return NULL;
    }
    int drain_seconds = bluff_json_number(block, "drain_seconds", BLUFF_DRAIN_SECONDS);
    g_autoptr(GString) asked = user_directives(block), template = load_template(plan, block, err);
    if (!template || !check_requests(asked, block, drain_seconds, err))
        return NULL;
    GString *script = g_string_new("#!/bin/bash\n");
    g_autoptr(GString) commands = g_string_new(NULL);
    sort_lines(template->str, asked, script, commands);
    add_own_directives(script, plan, results_path, drain_seconds);
    g_string_append_printf(script, "%s%s", asked->str, commands->str);
    add_variables(script, block, results_path, drain_seconds);
    /* Its first line is for the linter. */
    g_string_append(script, strchr(bluff_slurm_job, '\n'));
    return g_string_free(script, FALSE);
}
