#include "staging.h"
#include "batch_queue.h"
#include "bluff/jury.h"
#include "bluff/outcome.h"
#include "bluff/prepare.h"
#include "bluff/same_work.h"
#include "bluff/snapshot.h"
#include "traces.h"

static bool prepare(staging *self, bluff_error *err)
{
    return (bluff_prepare_plan(self->plan, self->earlier, self->resources, err) &&
            (self->is_dry_run ||
             bluff_jury_fetch(self->plan, self->earlier, self->resources, err))) ||
           bluff_fail_in(err, "%s", self->sweep_path);
}

bool staging_check(staging *self, waves_limits limits, bluff_error *err)
{
    g_autoptr(bluff_store) store = NULL;
    if (!traces_read_results(self->results, &store, err))
        return false;
    if (store) {
        if (!bluff_same_work_check(store, self->plan, self->results, err))
            return false;
        g_autofree char *stored = bluff_plan_print(bluff_store_plan(store));
        if (!(self->earlier = bluff_plan_from_manifest(&(bluff_manifest){stored, NULL}, err)))
            return false;
    }
    g_autofree char *ledger = batch_path(self->results, "downloads.json");
    bluff_prepare_recall_gone(self->plan, self->earlier);
    return waves_pin(self->plan, self->earlier, err) && prepare(self, err) &&
           (self->waves = waves_new(self->plan, store, limits, ledger, err));
}

char *staging_next(staging *self, bluff_error *err)
{
    g_autofree char *snapshot = batch_path(self->results, "sweep" BLUFF_SNAPSHOT_SUFFIX);
    if (!waves_fetch_next(self->waves, err) || !prepare(self, err) ||
        !bluff_snapshot_write(self->plan, snapshot, err))
        return NULL;
    bluff_outcome_forget(self->results);
    return g_steal_pointer(&snapshot);
}

void staging_clear(staging *self)
{
    g_clear_pointer(&self->waves, waves_free);
    bluff_plan_free(self->plan);
    bluff_plan_free(self->earlier);
}

bool staging_check_no_job(const staging *self, bluff_error *err)
{
    g_auto(batch_job) job = batch_look(self->results);
    if (job.phase != BATCH_ENDED)
        return bluff_refuse(err,
                            "job %s is still queued or running for %s; wait for it, or `scancel "
                            "%s`, which loses no finished turn",
                            job.id, self->results, job.id);
    g_autofree char *host = traces_writer(self->results);
    return !host ||
           bluff_refuse(err, "a run on %s is writing %s; wait for it to end", host, self->results);
}

bool staging_ran_through(const staging *self, double status)
{
    return status == BLUFF_OK || (status == BLUFF_FAILED && !traces_have_journal(self->results));
}
