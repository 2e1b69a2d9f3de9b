#include "rejudge.h"
#include "bluff/grader.h"
#include <math.h>

enum { MAX_JUDGE_BYTES = 64 << 20 };

bool rejudge_check_path(const char *path, bluff_error *err)
{
    g_autofree char *journal = g_strconcat(path, ".journal", NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(journal, G_FILE_TEST_EXISTS) ||
           bluff_refuse(err, "%s: no results there; give the path that followed `bluff run -o`",
                        path);
}

/* As a sweep would write it. A model judge may be given as it is, or in a file. */
static cJSON *parse_judge(const char *given, bluff_error *err)
{
    if (*given == '{')
        return bluff_json_parse(given, strlen(given), "--judge", 1, err);
    if (!g_file_test(given, G_FILE_TEST_IS_REGULAR))
        return cJSON_CreateString(given);
    g_autoptr(cJSON) json = bluff_json_load(given, MAX_JUDGE_BYTES, err);
    if (!json || cJSON_GetArraySize(bluff_json_get(json, "model")) ||
        bluff_json_text(json, "model"))
        return g_steal_pointer(&json);
    return cJSON_CreateString(given);
}

/* Unless it is named, a task of choices keeps its judge: no judge of free answers fits it. */
static bool is_chosen(const bluff_task *task, const bluff_rejudging *how)
{
    return how->task ? g_str_equal(task->name, how->task)
                     : !how->judge || task->procedure->method < BLUFF_BY_WRITTEN_LETTER;
}

static bool set_judges(bluff_plan *plan, const bluff_rejudging *how, const cJSON *judge,
                       bluff_error *err)
{
    bool found = false;
    for (guint i = 0; i < plan->tasks->len; i++) {
        bluff_task *task = plan->tasks->pdata[i];
        if (!is_chosen(task, how))
            continue;
        found = true;
        if (!bluff_task_set_judge(task, plan, judge, err))
            return bluff_fail_in(err, "task \"%s\"", task->name);
    }
    if (how->task)
        return found || bluff_refuse(err, "--task: there is no \"%s\"; `bluff report` names them",
                                     how->task);
    return found || bluff_refuse(err, "every task has choices; name the one to judge with --task");
}

bluff_plan *rejudge_plan(const bluff_store *store, const bluff_rejudging *how, bluff_error *err)
{
    if (!bluff_store_plan(store)) {
        bluff_error_set(err, BLUFF_BAD_INPUT, "there are no stored replies; use `bluff run` first");
        return NULL;
    }
    g_autoptr(cJSON) judge = how->judge ? parse_judge(how->judge, err) : NULL;
    g_auto(bluff_manifest) manifest = bluff_plan_manifest(bluff_store_plan(store));
    g_autoptr(bluff_plan) plan =
        judge || !how->judge ? bluff_plan_from_manifest(&manifest, err) : NULL;
    if (plan && !isnan(how->budget))
        plan->budget = how->budget;
    return plan && set_judges(plan, how, judge, err) ? g_steal_pointer(&plan) : NULL;
}
