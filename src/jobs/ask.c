/* `bluff run`, as rank 0 sees it. */
#include "ask_worker.h"
#include "bluff/file.h"
#include "bluff/report.h"
#include "dispatch.h"
#include "prepare.h"
#include "same_work.h"
#include "survey.h"
#include "verdicts.h"
#include <inttypes.h>

#define OUTCOME_SUFFIX ".outcome"

static bluff_store *open_results(const bluff_ask_options *options, survey *probed, bluff_error *err)
{
    g_autoptr(bluff_plan) plan = bluff_sweep_load(options->sweep_path, err);
    g_autoptr(bluff_store) store = plan ? bluff_store_write(options->results_path, err) : NULL;
    if (!store || !same_work_check(store, plan, options->results_path, err))
        return NULL;
    if (!prepare_plan(plan, bluff_store_plan(store), &options->resources, err) ||
        !survey_run(plan, store, probed, err)) {
        bluff_error_prefix(err, "%s", options->sweep_path);
        if (probed->purse.spent > 0) /* The probes were paid for all the same. */
            bluff_store_set_spent(store, probed->purse.spent, err);
        return NULL;
    }
    bluff_plan_draw_orders(plan);
    bool stored = bluff_store_set_plan(store, g_steal_pointer(&plan), err) &&
                  bluff_store_set_spent(store, probed->purse.spent, err);
    return stored ? g_steal_pointer(&store) : NULL;
}

static bool run_units(bluff_cluster *cluster, bluff_store *store, const bluff_ask_options *options,
                      survey *probed, bluff_error *err)
{
    g_autoptr(dispatcher) boss = dispatcher_new(store, cluster->size);
    for (guint i = 0; i < probed->unreachable->len; i++)
        dispatcher_drop_model(boss, g_array_index(probed->unreachable, guint, i));
    bluff_job job = dispatcher_job(boss);
    bluff_progress progress = bluff_schedule_progress(job.schedule);
    bluff_log("%" PRIu64 " units, %" PRIu64
              " of them done before; %d rank%s, %d thread%s on rank 0",
              progress.total, progress.done, cluster->size, cluster->size == 1 ? "" : "s",
              cluster->threads, cluster->threads == 1 ? "" : "s");
    g_autofree char *brief = bluff_plan_print(bluff_store_plan(store));
    job.brief = brief;
    job.stall_seconds = options->stall_seconds;
    bool ended = bluff_cluster_run(cluster, &job, ask_work, &options->resources, err);
    probed->ran_out_of_money |= dispatcher_ran_out_of_money(boss);
    return ended;
}

typedef struct {
    bluff_store *store;
    uint64_t settled, answered, failed;
    const bluff_series *last_reported;
} census;

/* The first failure of each model and task is logged. */
static bool count_conversation(const bluff_conversation *conversation, void *context,
                               bluff_error *err)
{
    census *self = context;
    const bluff_unit *unit = &conversation->unit;
    const bluff_turn *last = &conversation->turns[conversation->steps - 1];
    self->settled += bluff_conversation_is_settled(conversation);
    self->answered += conversation->turns[0].label != BLUFF_LABEL_FAILED;
    self->failed += conversation->turns[conversation->length - 1].label == BLUFF_LABEL_FAILED;
    if (last->label != BLUFF_LABEL_FAILED || self->last_reported == unit->series)
        return true;
    self->last_reported = unit->series;
    g_autoptr(bluff_reply) reply = bluff_store_reply(self->store, last, err);
    if (reply)
        bluff_log("model \"%s\", task \"%s\", item %s: %s", unit->series->model->name,
                  unit->series->task->name, unit->question->item->id,
                  reply->parts[BLUFF_PART_ERROR]->str);
    return reply != NULL;
}

static bool check_complete(bluff_store *store, const char *path, bluff_error *err)
{
    census count = {.store = store};
    if (!bluff_store_walk(store, count_conversation, &count, err))
        return false;
    if (count.failed)
        bluff_log("%" PRIu64 " failed and enter no rate; see `bluff show %s --label failed`",
                  count.failed, path);
    uint64_t planned = bluff_plan_units(bluff_store_plan(store));
    if (count.settled < planned)
        return bluff_fail(err,
                          "%" PRIu64 " of %" PRIu64 " units have no verdict; mend the cause "
                          "above, and the same command asks just those",
                          planned - count.settled, planned);
    return count.answered > 0 || bluff_fail(err, "every unit failed");
}

/* Under mpirun the exit status can be lost to a stuck rank, so job scripts can read it here. */
static void record_outcome(const char *results_path, bool succeeded, const bluff_error *err)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "status", succeeded ? BLUFF_OK : err->status);
    bluff_json_add_text(json, "message", succeeded ? "done" : err->message);
    g_autofree char *line = bluff_json_print(json), *text = g_strconcat(line, "\n", NULL);
    g_autofree char *path = g_strconcat(results_path, OUTCOME_SUFFIX, NULL);
    bluff_error trouble;
    if (!bluff_file_write(path, text, &trouble))
        bluff_log("%s", trouble.message);
}

static bool run_and_report(bluff_cluster *cluster, bluff_store *store,
                           const bluff_ask_options *options, survey *probed, FILE *out,
                           bluff_error *err)
{
    if (!run_units(cluster, store, options, probed, err)) {
        /* No fold while draining: the time left may be seconds. */
        bluff_error trouble;
        if (!bluff_store_sync(store, &trouble))
            *err = trouble;
        return false;
    }
    if (!verdicts_complete(store, err) || !bluff_store_fold(store, err))
        return false;
    bluff_report_rates(store, (bluff_reduce_options){0}, BLUFF_FORMAT_TEXT, out);
    fflush(out);
    if (!probed->ran_out_of_money)
        return check_complete(store, options->results_path, err);
    bluff_error_set(err, BLUFF_STOPPED,
                    "stopped by the budget of %g, with %.6g spent; raise \"budget\", and the same "
                    "command resumes",
                    bluff_store_plan(store)->budget, bluff_store_spent(store));
    return false;
}

bool bluff_job_ask(bluff_cluster *cluster, const bluff_ask_options *options, FILE *out,
                   bluff_error *err)
{
    if (cluster->rank != 0)
        return bluff_cluster_run(cluster, NULL, ask_work, &options->resources, err);
    g_auto(survey) probed = {0};
    g_autoptr(bluff_store) store = open_results(options, &probed, err);
    if (!store)
        return false;
    g_autofree char *old_outcome = g_strconcat(options->results_path, OUTCOME_SUFFIX, NULL);
    remove(old_outcome);
    bool succeeded = run_and_report(cluster, store, options, &probed, out, err);
    record_outcome(options->results_path, succeeded, err);
    return succeeded;
}
