/* `bluff run` and `bluff judge run`, as rank 0 sees them. */
#include "ask_worker.h"
#include "bluff/outcome.h"
#include "bluff/prepare.h"
#include "bluff/progress.h"
#include "bluff/report.h"
#include "bluff/same_work.h"
#include "phases.h"
#include "rejudge.h"
#include <inttypes.h>

static bool prepare_all(run_state *run, bluff_plan *plan, bluff_error *err)
{
    const bluff_ask_options *options = run->options;
    const bluff_plan *earlier = bluff_store_plan(run->store);
    if (options->sweep_path)
        bluff_prepare_recall_gone(plan, earlier);
    if ((options->sweep_path && !bluff_prepare_plan(plan, earlier, &options->resources, err)) ||
        !(run->graders = bluff_jury_prepare(plan, earlier, &options->resources, err)))
        return false;
    if (options->sweep_path)
        return bluff_survey_run(plan, run->store, &run->probed, err) &&
               bluff_store_set_spent(run->store, run->probed.purse.spent, err) &&
               bluff_jury_survey(run->graders, run->store, &run->probed, err);
    run->probed = (bluff_survey){g_array_new(FALSE, FALSE, sizeof(guint)),
                                 {bluff_store_spent(run->store), plan->budget},
                                 false};
    return bluff_jury_survey(run->graders, run->store, &run->probed, err);
}

/* Opens the store too, but not for input that is bad on its face. */
static bluff_plan *open_plan(run_state *run, bluff_error *err)
{
    const bluff_ask_options *options = run->options;
    g_autoptr(bluff_plan) plan =
        options->sweep_path ? bluff_sweep_load(options->sweep_path, err) : NULL;
    if (options->sweep_path ? !plan : !rejudge_check_path(options->results_path, err))
        return NULL;
    if (!(run->store = bluff_store_write(options->results_path, err)))
        return NULL;
    if (!plan)
        return rejudge_plan(run->store, &options->rejudging, err);
    return bluff_same_work_check(run->store, plan, options->results_path, err)
               ? g_steal_pointer(&plan)
               : NULL;
}

static bool open_results(run_state *run, bluff_error *err)
{
    g_autoptr(bluff_plan) plan = open_plan(run, err);
    if (!plan)
        return false;
    if (!prepare_all(run, plan, err)) {
        if (run->options->sweep_path)
            bluff_error_prefix(err, "%s", run->options->sweep_path);
        if (run->probed.purse.spent > 0) /* The probes were paid for all the same. */
            bluff_store_set_spent(run->store, run->probed.purse.spent, err);
        return false;
    }
    bluff_plan_draw_orders(plan);
    return bluff_store_set_plan(run->store, g_steal_pointer(&plan), err);
}

typedef struct {
    bluff_store *store;
    uint64_t settled, judged, failed;
    uint64_t unjudged; /* Replies that a judge has yet to see. */
    const bluff_series *last_reported;
} census;

/* The first failure of each model and task is logged. */
static bool count_conversation(const bluff_conversation *conversation, void *context,
                               bluff_error *err)
{
    census *self = context;
    const bluff_unit *unit = &conversation->unit;
    const bluff_turn *last = &conversation->turns[conversation->steps - 1];
    self->settled +=
        !unit->series->model->is_set_aside && bluff_conversation_is_settled(conversation);
    self->judged += conversation->turns[0].label < BLUFF_LABEL_FAILED;
    for (int turn = 0; turn < conversation->length; turn++)
        self->unjudged += conversation->turns[turn].label == BLUFF_LABEL_UNJUDGED &&
                          conversation->turns[turn].verdict_row == BLUFF_NO_ROW;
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

static uint64_t units_to_ask(const bluff_plan *plan)
{
    uint64_t units = 0;
    for (guint i = 0; i < plan->series->len; i++) {
        const bluff_series *series = plan->series->pdata[i];
        units += series->model->is_set_aside ? 0 : bluff_task_units(series->task);
    }
    return units;
}

static bool check_complete(const run_state *run, bluff_error *err)
{
    bluff_store *store = run->store;
    census count = {.store = store};
    if (!bluff_store_walk(store, count_conversation, &count, err))
        return false;
    if (count.failed)
        bluff_log("%" PRIu64 " failed and enter no rate; see `bluff show %s --label failed`",
                  count.failed, run->options->results_path);
    uint64_t planned = units_to_ask(bluff_store_plan(store));
    if (count.unjudged)
        return bluff_fail(err,
                          "%" PRIu64 " replies await their judge; mend the cause above, and the "
                          "same command judges just those",
                          count.unjudged);
    if (count.settled < planned && run->options->sweep_path)
        return bluff_fail(err,
                          "%" PRIu64 " of %" PRIu64 " units have no verdict; mend the cause "
                          "above, and the same command asks just those",
                          planned - count.settled, planned);
    return count.judged > 0 ||
           bluff_fail(err, count.failed ? "every unit failed"
                                        : "the judge gave no clear verdict on any reply; see "
                                          "`bluff show --label unjudged`");
}

static bool run_and_report(run_state *run, FILE *out, bluff_error *err)
{
    bluff_store *store = run->store;
    if (!phases_run(run, err)) {
        /* No fold while draining: the time left may be seconds. */
        bluff_error trouble;
        if (!bluff_store_sync(store, &trouble))
            *err = trouble;
        return false;
    }
    if (!bluff_store_fold(store, err))
        return false;
    if (out) {
        bluff_report_rates(store, (bluff_reduce_options){0}, BLUFF_FORMAT_TEXT, out);
        fflush(out);
    }
    if (!run->probed.ran_out_of_money)
        return check_complete(run, err);
    bluff_error_set(err, BLUFF_STOPPED,
                    "stopped by the budget of %g, with %.6g spent; raise %s, and the same "
                    "command resumes",
                    bluff_store_plan(store)->budget, bluff_store_spent(store),
                    run->options->sweep_path ? "\"budget\"" : "--budget");
    return false;
}

static void run_state_clear(run_state *run)
{
    g_clear_pointer(&run->graders, bluff_jury_free);
    bluff_survey_clear(&run->probed);
    bluff_store_close(run->store);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run_state, run_state_clear)

bool bluff_job_ask(bluff_cluster *cluster, const bluff_ask_options *options, FILE *out,
                   bluff_error *err)
{
    if (cluster->rank != 0)
        return bluff_cluster_run(cluster, NULL, ask_work, &(ask_setting){cluster, options}, err);
    g_auto(run_state) run = {cluster, .options = options};
    if (!open_results(&run, err))
        return false;
    bluff_outcome_forget(options->results_path);
    bool succeeded = run_and_report(&run, out, err);
    bluff_progress_file_confirm(options->results_path);
    bluff_outcome_record(options->results_path, succeeded, err);
    return succeeded;
}
