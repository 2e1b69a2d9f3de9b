#include "bluff/jury.h"
#include "bluff/judging.h"
#include "bluff/prepare.h"
#include "bluff/workload.h"

static void grader_free(bluff_grader *self)
{
    bluff_plan_free(self->plan);
    g_hash_table_unref(self->questions);
    g_free(self);
}

void bluff_jury_free(bluff_jury *self)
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

static bluff_grader *find_or_add(bluff_jury *self, bluff_plan **plan, bluff_error *err)
{
    for (guint i = 0; i < self->graders->len; i++) {
        bluff_grader *each = self->graders->pdata[i];
        if (bluff_hash_equal(bluff_grader_identity(each->plan), bluff_grader_identity(*plan)))
            return check_same_address(each->plan, *plan, err) ? each : NULL;
    }
    bluff_grader *added = g_new(bluff_grader, 1);
    *added = (bluff_grader){g_steal_pointer(plan), g_hash_table_new(NULL, NULL), false};
    g_ptr_array_add(self->graders, added);
    return added;
}

static void record(const bluff_jury *self, bluff_task *task)
{
    bluff_plan *plans[BLUFF_MAX_GRADERS];
    for (int part = 0; part < bluff_task_grader_count(task); part++)
        plans[part] = bluff_jury_graders(self, task)[part]->plan;
    bluff_task_record_graders(task, plans);
}

static bool add_task(bluff_jury *self, bluff_task *task, const bluff_plan *earlier,
                     const bluff_resources *resources, bluff_error *err)
{
    /* The tasks before this one have digested a shared checkpoint already. */
    g_autoptr(bluff_plan) known = bluff_plans_grader_models(earlier, self->plan, err);
    if (!known)
        return false;
    bluff_grader **parts = g_new0(bluff_grader *, BLUFF_MAX_GRADERS);
    g_hash_table_insert(self->by_task, task, parts);
    for (int part = 0; part < bluff_task_grader_count(task); part++) {
        g_autoptr(bluff_plan) plan = bluff_task_grader(self->plan, task, part);
        if (!bluff_prepare_plan(plan, known, resources, err) ||
            !(parts[part] = find_or_add(self, &plan, err)))
            return bluff_fail_in(err, "the judge of task \"%s\"", task->name);
    }
    record(self, task);
    return true;
}

bluff_jury *bluff_jury_prepare(bluff_plan *plan, const bluff_plan *earlier,
                               const bluff_resources *resources, bluff_error *err)
{
    if (!bluff_judging_check(plan, err))
        return NULL;
    g_autoptr(bluff_jury) self = g_new(bluff_jury, 1);
    *self = (bluff_jury){plan, g_ptr_array_new_with_free_func((GDestroyNotify)grader_free),
                         g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    for (guint i = 0; i < plan->tasks->len; i++) {
        bluff_task *task = plan->tasks->pdata[i];
        if (task->has_model_judge && !add_task(self, task, earlier, resources, err))
            return NULL;
    }
    return g_steal_pointer(&self);
}

bool bluff_jury_fetch(bluff_plan *plan, const bluff_plan *earlier, const bluff_resources *resources,
                      bluff_error *err)
{
    g_autoptr(bluff_jury) self = bluff_jury_prepare(plan, earlier, resources, err);
    return self != NULL;
}

static bool has_work_ahead(const bluff_jury *self, const bluff_grader *asked,
                           const bluff_store *store)
{
    for (guint i = 0; i < self->plan->series->len; i++) {
        const bluff_series *series = self->plan->series->pdata[i];
        bluff_grader *const *parts = bluff_jury_graders(self, series->task);
        if (parts && (parts[0] == asked || parts[1] == asked) &&
            !bluff_workload_is_done(store, series))
            return true;
    }
    return false;
}

static bool survey_grader(bluff_grader *self, bluff_store *store, bluff_survey *probed,
                          bluff_error *err)
{
    g_auto(bluff_survey) found = {0};
    bool usable = bluff_survey_run(self->plan, store, &found, err);
    probed->purse.spent = found.purse.spent;
    probed->ran_out_of_money |= found.ran_out_of_money;
    self->is_unreachable = found.unreachable->len > 0;
    return (usable || bluff_fail_in(err, "the judge")) &&
           bluff_store_set_spent(store, probed->purse.spent, err);
}

bool bluff_jury_survey(bluff_jury *self, bluff_store *store, bluff_survey *probed, bluff_error *err)
{
    for (guint i = 0; i < self->graders->len; i++)
        if (has_work_ahead(self, self->graders->pdata[i], store) &&
            !survey_grader(self->graders->pdata[i], store, probed, err))
            return false;
    for (guint i = 0; i < self->plan->tasks->len; i++)
        if (bluff_jury_graders(self, self->plan->tasks->pdata[i]))
            record(self, self->plan->tasks->pdata[i]);
    return true;
}

double bluff_jury_cost_of_judging(const bluff_plan *plan, const bluff_task *task)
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
        model->has_template = !model->dialect->is_completion;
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
