#include "phases.h"
#include "ask_worker.h"
#include "bluff/progress.h"
#include "bluff/verdicts.h"
#include "dispatch.h"
#include "review.h"
#include <inttypes.h>

static bool run_phase(run_state *run, dispatcher *boss, const bluff_plan *plan, const char *what,
                      bluff_error *err)
{
    const bluff_cluster *cluster = run->cluster;
    bluff_job job = dispatcher_job(boss);
    bluff_progress counts = bluff_schedule_progress(job.schedule);
    bluff_log("%" PRIu64 " %s, %" PRIu64 " of them done before; %d rank%s, %d thread%s on rank 0",
              counts.total, what, counts.done, cluster->size, cluster->size == 1 ? "" : "s",
              cluster->threads, cluster->threads == 1 ? "" : "s");
    g_autofree char *brief = bluff_plan_print(plan);
    job.brief = brief;
    job.stall_seconds = run->options->stall_seconds;
    bool ended =
        bluff_cluster_run(run->cluster, &job, ask_work, &(ask_setting){cluster, run->options}, err);
    dispatcher_acquit(boss, run->options->results_path);
    run->probed.ran_out_of_money |= dispatcher_ran_out_of_money(boss);
    return ended;
}

static bool ask_models(run_state *run, bluff_error *err)
{
    const bluff_plan *plan = bluff_store_plan(run->store);
    g_autoptr(dispatcher) boss =
        dispatcher_new(run->store, plan, run->cluster->size, run->options->sweep_path != NULL);
    for (guint i = 0; i < run->probed.unreachable->len; i++)
        dispatcher_drop_model(boss, g_array_index(run->probed.unreachable, guint, i));
    dispatcher_fit(boss, run->cluster, run->options);
    if (run->options->sweep_path)
        dispatcher_publish(boss, run->options->results_path);
    return run_phase(run, boss, plan, "units", err) && bluff_verdicts_complete(run->store, err);
}

static bool ask_grader(run_state *run, const bluff_grader *asked, bluff_error *err)
{
    const bluff_model *model = asked->plan->models->pdata[0];
    g_autofree char *what = g_strdup_printf("distinct replies for the judge \"%s\"", model->name);
    bluff_plan_draw_orders(asked->plan);
    g_autoptr(dispatcher) boss = dispatcher_new(run->store, asked->plan, run->cluster->size, true);
    dispatcher_fit(boss, run->cluster, run->options);
    bool ended = run_phase(run, boss, asked->plan, what, err);
    run->judged += bluff_schedule_progress(dispatcher_job(boss).schedule).done;
    bluff_progress_file_note_judged(run->options->results_path, run->judged);
    return ended;
}

static bool ask_judges(run_state *run, bluff_error *err)
{
    bool asked_any = false;
    if (!review_replies(run->graders, run->store, err))
        return false;
    for (guint i = 0; i < run->graders->graders->len; i++) {
        const bluff_grader *each = run->graders->graders->pdata[i];
        if (each->is_unreachable || !bluff_grader_task(each)->questions->len)
            continue;
        asked_any = true;
        if (!ask_grader(run, each, err))
            return false;
    }
    return !asked_any || review_replies(run->graders, run->store, err);
}

/* Asking leaves money for the judges at their worst case. What they then save pays for more asking.
 */
bool phases_run(run_state *run, bluff_error *err)
{
    bool may_repeat = run->graders->graders->len && !run->probed.ran_out_of_money;
    for (uint64_t settled = 0;;) {
        if (!ask_models(run, err) || !ask_judges(run, err))
            return false;
        uint64_t before = settled;
        if (!may_repeat || !run->probed.ran_out_of_money ||
            (settled = bluff_store_settled(run->store)) == before)
            return true;
        run->probed.ran_out_of_money = false;
    }
}
