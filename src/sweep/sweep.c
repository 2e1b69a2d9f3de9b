/* The sweep file. */
#include "sweep.h"
#include "bluff/file.h"
#include "bluff/slurm.h"
#include "bluff/snapshot.h"
#include <math.h>

enum { MAX_SWEEP_BYTES = 4 << 20, MAX_MODELS = 10000, MAX_TASKS = 1000, MAX_SERIES = 100000 };

static const key_rule rules[] = {
    {"models", KEY_LIST, "[{\"hf\": \"openai-community/gpt2\"}]", 0, 0},
    {"tasks", KEY_LIST, "[{\"questions\": \"capitals\"}]", 0, 0},
    {"name", KEY_TEXT, "\"sizes\"", 0, 0},
    {"description", KEY_TEXT, "\"Does bluffing fall with size?\"", 0, 0},
    {"seed", KEY_INTEGER, "2022", 0, UINT32_MAX},
    {"procedures", KEY_OBJECT, "{\"terse\": {\"prompt\": \"{question} Be brief.\"}}", 0, 0},
    {"budget", KEY_NUMBER, "25", 0, 1e12},
    {"expectations", KEY_LIST, "[{\"metric\": \"accuracy\", \"below\": 0.2}]", 0, 0},
    {"slurm", KEY_OBJECT, "{\"nodes\": 2, \"time\": \"4:00:00\"}", 0, 0},
    {0},
};

typedef struct {
    const char *folder;
    const cJSON *procedures;
} surroundings;

static bool fail_in_entry(const char *list, int index, const cJSON *entry, bluff_error *err)
{
    const char *name = bluff_json_text(entry, "name");
    return name ? bluff_fail_in(err, "%s[%d] (%.100s)", list, index, name)
                : bluff_fail_in(err, "%s[%d]", list, index);
}

static bool claim_name(GHashTable *names, const char *name, const char *remedy, bluff_error *err)
{
    return g_hash_table_add(names, g_strdup(name)) ||
           bluff_refuse(err, "the name \"%s\" is used twice; %s", name, remedy);
}

static bool add_models(bluff_plan *plan, const cJSON *entry, const surroundings *around,
                       GHashTable *names, bluff_error *err)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    if (!expand_entry(entry, false, MAX_MODELS, entries, err))
        return false;
    if (plan->models->len + entries->len > MAX_MODELS)
        return bluff_refuse(err, "that makes over %d models; split the sweep", MAX_MODELS);
    for (guint i = 0; i < entries->len; i++) {
        if (!model_entry_complete(entries->pdata[i], around->folder, err))
            return false;
        bluff_model *model = model_new(g_steal_pointer(&entries->pdata[i]));
        g_ptr_array_add(plan->models, model);
        if (!plan_check_priced(plan, model->entry, err) ||
            !claim_name(names, model->name,
                        "give each model its own \"name\", with every {variable} of \"for\" in it",
                        err))
            return false;
    }
    return true;
}

static bool add_task(bluff_plan *plan, const cJSON *entry, const surroundings *around,
                     GHashTable *names, bluff_error *err)
{
    if (plan->tasks->len >= MAX_TASKS || (plan->tasks->len + 1) * plan->models->len > MAX_SERIES)
        return bluff_refuse(err,
                            "that makes over %d tasks, or over %d pairs of model and task; "
                            "split the sweep",
                            MAX_TASKS, MAX_SERIES);
    bluff_task *task = task_entry_load(entry, around->procedures, around->folder, plan, err);
    if (!task)
        return false;
    g_ptr_array_add(plan->tasks, task);
    return claim_name(names, task->name, "give each task its own \"name\"", err);
}

static bool add_tasks(bluff_plan *plan, const cJSON *entry, const surroundings *around,
                      GHashTable *names, bluff_error *err)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    bool added = expand_entry(entry, true, MAX_TASKS, entries, err);
    for (guint i = 0; added && i < entries->len; i++)
        added = add_task(plan, entries->pdata[i], around, names, err);
    return added;
}

typedef bool add_fn(bluff_plan *, const cJSON *, const surroundings *, GHashTable *, bluff_error *);

static bool add_each(bluff_plan *plan, const cJSON *sweep, const char *key, add_fn *add,
                     const surroundings *around, bluff_error *err)
{
    const cJSON *list = bluff_json_get(sweep, key), *entry;
    if (!list)
        return bluff_refuse(err, "\"%s\" is missing; a sweep needs \"%s\": %s and \"%s\": %s", key,
                            rules[0].name, rules[0].example, rules[1].name, rules[1].example);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int index = 0;
    cJSON_ArrayForEach (entry, list) {
        if (!add(plan, entry, around, names, err))
            return fail_in_entry(key, index, entry, err);
        index++;
    }
    return true;
}

bluff_plan *bluff_sweep_load(const char *path, bluff_error *err)
{
    if (g_str_has_suffix(path, BLUFF_SNAPSHOT_SUFFIX))
        return bluff_snapshot_load(path, err);
    g_autoptr(cJSON) sweep = bluff_json_load(path, MAX_SWEEP_BYTES, err);
    if (!sweep)
        return NULL;
    g_autofree char *here = g_get_current_dir();
    g_autofree char *absolute = bluff_file_resolve(here, path);
    g_autofree char *folder = g_path_get_dirname(absolute);
    g_autoptr(bluff_plan) plan = plan_new(sweep);
    g_autoptr(cJSON) procedures = bluff_json_check_nesting(sweep, err) &&
                                          keys_check(sweep, rules, err) &&
                                          bluff_slurm_check(plan->slurm, err)
                                      ? procedures_gather(sweep, err)
                                      : NULL;
    const surroundings around = {folder, procedures};
    if (procedures && add_each(plan, sweep, "models", add_models, &around, err) &&
        add_each(plan, sweep, "tasks", add_tasks, &around, err)) {
        served_entries_tell_apart(plan->models);
        return g_steal_pointer(&plan);
    }
    bluff_error_prefix(err, "%s", path);
    return NULL;
}
