#include "panel.h"
#include "judging.h"
#include "prepare.h"
#include "workload.h"

static void grader_free(grader *self)
{
    bluff_plan_free(self->plan);
    g_hash_table_unref(self->questions);
    g_free(self);
}

void panel_free(panel *self)
{
    g_ptr_array_unref(self->graders);
    g_hash_table_unref(self->by_task);
    g_free(self);
}

static const bluff_model *model_in(const bluff_plan *plan)
{
    return plan->models->pdata[0];
}

/* An address is no part of a model's identity, so the second would get the first's verdicts. */
static bool check_same_address(const bluff_plan *a, const bluff_plan *b, bluff_error *err)
{
    const cJSON *first = bluff_json_get(model_in(a)->entry, "url");
    return model_in(a)->hosting != BLUFF_HOSTED ||
           cJSON_Compare(first, bluff_json_get(model_in(b)->entry, "url"), true) ||
           bluff_refuse(err,
                        "two judges named \"%s\" differ only in \"url\"; give each its own \"id\"",
                        model_in(a)->name);
}

static grader *find_or_add(panel *self, bluff_plan **plan, bluff_error *err)
{
    for (guint i = 0; i < self->graders->len; i++) {
        grader *each = self->graders->pdata[i];
        if (bluff_hash_equal(bluff_grader_identity(each->plan), bluff_grader_identity(*plan)))
            return check_same_address(each->plan, *plan, err) ? each : NULL;
    }
    grader *added = g_new(grader, 1);
    *added = (grader){g_steal_pointer(plan), g_hash_table_new(NULL, NULL), false};
    g_ptr_array_add(self->graders, added);
    return added;
}

static void record(const panel *self, bluff_task *task)
{
    bluff_plan *plans[BLUFF_MAX_GRADERS];
    for (int part = 0; part < bluff_task_grader_count(task); part++)
        plans[part] = panel_graders(self, task)[part]->plan;
    bluff_task_record_graders(task, plans);
}

static bool add_task(panel *self, bluff_task *task, const bluff_plan *earlier,
                     const bluff_resources *resources, bluff_error *err)
{
    /* The tasks before this one have digested a shared checkpoint already. */
    g_autoptr(bluff_plan) known = bluff_plans_grader_models(earlier, self->plan, err);
    if (!known)
        return false;
    grader **parts = g_new0(grader *, BLUFF_MAX_GRADERS);
    g_hash_table_insert(self->by_task, task, parts);
    for (int part = 0; part < bluff_task_grader_count(task); part++) {
        g_autoptr(bluff_plan) plan = bluff_task_grader(self->plan, task, part);
        if (!prepare_plan(plan, known, resources, err) ||
            !(parts[part] = find_or_add(self, &plan, err)))
            return bluff_fail_in(err, "the judge of task \"%s\"", task->name);
    }
    record(self, task);
    return true;
}

panel *panel_prepare(bluff_plan *plan, const bluff_plan *earlier, const bluff_resources *resources,
                     bluff_error *err)
{
    if (!judging_check(plan, err))
        return NULL;
    g_autoptr(panel) self = g_new(panel, 1);
    *self = (panel){plan, g_ptr_array_new_with_free_func((GDestroyNotify)grader_free),
                    g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    for (guint i = 0; i < plan->tasks->len; i++) {
        bluff_task *task = plan->tasks->pdata[i];
        if (task->has_model_judge && !add_task(self, task, earlier, resources, err))
            return NULL;
    }
    return g_steal_pointer(&self);
}

bool panel_fetch(bluff_plan *plan, const bluff_plan *earlier, const bluff_resources *resources,
                 bluff_error *err)
{
    g_autoptr(panel) self = panel_prepare(plan, earlier, resources, err);
    return self != NULL;
}

static bool has_work_ahead(const panel *self, const grader *asked, const bluff_store *store)
{
    for (guint i = 0; i < self->plan->series->len; i++) {
        const bluff_series *series = self->plan->series->pdata[i];
        grader *const *parts = panel_graders(self, series->task);
        if (parts && (parts[0] == asked || parts[1] == asked) && !workload_is_done(store, series))
            return true;
    }
    return false;
}

static bool survey_grader(grader *self, bluff_store *store, survey *probed, bluff_error *err)
{
    g_auto(survey) found = {0};
    bool usable = survey_run(self->plan, store, &found, err);
    probed->purse.spent = found.purse.spent;
    probed->ran_out_of_money |= found.ran_out_of_money;
    self->is_unreachable = found.unreachable->len > 0;
    return (usable || bluff_fail_in(err, "the judge")) &&
           bluff_store_set_spent(store, probed->purse.spent, err);
}

bool panel_survey(panel *self, bluff_store *store, survey *probed, bluff_error *err)
{
    for (guint i = 0; i < self->graders->len; i++)
        if (has_work_ahead(self, self->graders->pdata[i], store) &&
            !survey_grader(self->graders->pdata[i], store, probed, err))
            return false;
    for (guint i = 0; i < self->plan->tasks->len; i++)
        if (panel_graders(self, self->plan->tasks->pdata[i]))
            record(self, self->plan->tasks->pdata[i]);
    return true;
}

double panel_cost_of_judging(const bluff_plan *plan, const bluff_task *task)
{
    enum { REPLY_BYTES = 1000 };
    double cost = 0;
    for (int part = 0; part < bluff_task_grader_count(task); part++) {
        g_autoptr(bluff_plan) sample = bluff_task_grader(plan, task, part);
        bluff_model *model = sample->models->pdata[0];
        bluff_error ignored;
        if (!bluff_model_is_paid(model))
            continue;
        model->findings = bluff_backend_assume(model);
        model->has_template = model->api != BLUFF_API_COMPLETIONS;
        if (!bluff_plan_seal(sample, &ignored))
            continue;
        bluff_unit unit = bluff_series_unit(sample->series->pdata[0], 0, NULL);
        bluff_request request = bluff_unit_request(&unit, 0, NULL);
        bluff_tokens most = bluff_request_most_tokens(&request);
        bluff_request_clear(&request);
        cost += bluff_model_cost(model, (bluff_tokens){most.prompt + REPLY_BYTES, most.output});
    }
    return cost;
}
