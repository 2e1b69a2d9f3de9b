#include "bluff/survey.h"
#include "bluff/cluster.h"
#include "bluff/prepare.h"
#include "bluff/workload.h"
#include <math.h>

enum { WAIT_MS = 20 };

typedef struct {
    guint index;
    bluff_model *model;
    bluff_backend *backend;
} probed_model;

static void probed_model_clear(probed_model *self)
{
    bluff_backend_close(self->backend);
}

void bluff_survey_clear(bluff_survey *self)
{
    g_clear_pointer(&self->unreachable, g_array_unref);
}

static bool was_asked_unpriced(const bluff_plan *earlier, const bluff_model *model)
{
    for (guint i = 0; earlier && i < earlier->models->len; i++) {
        const bluff_model *before = earlier->models->pdata[i];
        if (bluff_hash_equal(before->service, model->service) && !bluff_model_is_paid(before))
            return true;
    }
    return false;
}

/* Replies from before a model had a price were not free either. They are added once, as the price
 * comes in. */
static double spent_so_far(const bluff_plan *plan, const bluff_store *store)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    double all_priced = 0, recorded = bluff_store_spent(store);
    for (guint i = 0; i < plan->series->len; i++) {
        const bluff_series *series = plan->series->pdata[i];
        double cost = 0;
        for (guint arm = 0; arm < series->task->arms->len; arm++)
            if (g_hash_table_add(seen, GSIZE_TO_POINTER(series->cells[arm].low)))
                cost +=
                    bluff_model_cost(series->model, bluff_store_tokens(store, series->cells[arm]));
        all_priced += cost;
        recorded += cost && was_asked_unpriced(bluff_store_plan(store), series->model) ? cost : 0;
    }
    return fmax(all_priced, recorded);
}

static bool connect_all(bluff_plan *plan, const bluff_store *store,
                        const bluff_resources *resources, GArray *probed, bluff_error *err)
{
    for (guint i = 0; i < plan->models->len; i++) {
        bluff_model *model = plan->models->pdata[i];
        if (model->hosting == BLUFF_IN_ENGINE || model->is_set_aside ||
            !bluff_workload_needs_asking(store, plan, model))
            continue;
        if (!bluff_backend_check_key(model, err))
            return bluff_prepare_fail_in(model, err);
        if (model->hosting == BLUFF_HOSTED)
            g_array_append_vals(
                probed,
                &(probed_model){i, model, bluff_backend_connect(plan, model, resources, err)}, 1);
    }
    return true;
}

static void take_findings(bluff_model *model, const cJSON *findings)
{
    if (bluff_findings_refuse(findings, "temperature") &&
        !bluff_findings_refuse(model->findings, "temperature"))
        bluff_log("model \"%s\" takes no temperature, so its provider's sampling applies",
                  model->name);
    cJSON_Delete(model->findings);
    model->findings = cJSON_Duplicate(findings, true);
}

/* Sets `*has_ended` once there is no more to do for the model. */
static bool step(const probed_model *each, bluff_survey *out, bool *has_ended, bluff_error *err)
{
    *has_ended = true;
    if (each->backend->ops->step(each->backend, err)) {
        const cJSON *findings = bluff_backend_findings(each->backend);
        *has_ended = findings != NULL;
        if (findings)
            take_findings(each->model, findings);
        return true;
    }
    if (err->status == BLUFF_BAD_INPUT)
        return bluff_prepare_fail_in(each->model, err);
    bluff_log("model \"%s\" is stopped, and the others go on: %s", each->model->name, err->message);
    out->ran_out_of_money |= err->status == BLUFF_STOPPED;
    g_array_append_val(out->unreachable, each->index);
    return true;
}

static bool probe_all(GArray *probed, bluff_pool *pool, bluff_store *store, bluff_survey *out,
                      bluff_error *err)
{
    for (guint i = 0; i < probed->len; i++)
        bluff_backend_start_probe(g_array_index(probed, probed_model, i).backend, &out->purse);
    while (probed->len) {
        for (guint i = probed->len; i-- > 0;) {
            bool has_ended = false;
            if (!step(&g_array_index(probed, probed_model, i), out, &has_ended, err))
                return false;
            if (has_ended)
                g_array_remove_index(probed, i);
        }
        /* A request goes out in the wait, so its worst case is on disk first. */
        if (!bluff_store_set_spent(store, out->purse.spent, err))
            return false;
        if (bluff_cluster_is_signalled()) {
            bluff_error_set(err, BLUFF_STOPPED, "stopped by a signal; the same command resumes");
            return false;
        }
        bluff_pool_wait(pool, probed->len ? WAIT_MS : 0);
    }
    return true;
}

/* Paid models go in step, so none goes on without the others. */
static void leave_out_paid(const bluff_plan *plan, bluff_survey *out)
{
    for (guint i = 0; i < plan->models->len; i++)
        if (bluff_model_is_paid(plan->models->pdata[i]))
            g_array_append_val(out->unreachable, i);
}

bool bluff_survey_run(bluff_plan *plan, bluff_store *store, bluff_survey *out, bluff_error *err)
{
    *out = (bluff_survey){
        g_array_new(FALSE, FALSE, sizeof(guint)), {spent_so_far(plan, store), plan->budget}, false};
    g_autoptr(bluff_pool) pool = bluff_pool_new(-1);
    g_autoptr(GArray) probed = g_array_new(FALSE, FALSE, sizeof(probed_model));
    g_array_set_clear_func(probed, (GDestroyNotify)probed_model_clear);
    if (!connect_all(plan, store, &(bluff_resources){.pool = pool}, probed, err))
        return false;
    if (probed->len == 0)
        return true;
    if (!probe_all(probed, pool, store, out, err))
        return false;
    if (out->ran_out_of_money)
        leave_out_paid(plan, out);
    return bluff_prepare_seal(plan, err);
}
