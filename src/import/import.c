/* `bluff import`. All files are read before anything is stored, and the plan is stored last. */
#include "import.h"
#include "bluff/judging.h"
#include "bluff/report.h"
#include "bluff/verdicts.h"
#include <inttypes.h>

static bool add_files(bluff_store *store, const bluff_import_options *options, bluff_error *err)
{
    const bluff_plan *earlier = bluff_store_plan(store);
    if (earlier && !bluff_plan_is_imported(earlier))
        return bluff_refuse(err,
                            "%s holds the results of a run; give another file to -o. `bluff "
                            "report` reads several files together",
                            options->results_path);
    g_auto(intake) found = {0};
    if (!intake_init(&found, options, earlier, err) || !import_files(&found, err))
        return false;
    g_autoptr(bluff_plan) plan = bluff_draft_finish(found.draft, err);
    if (!plan || !bluff_judging_check(plan, err) || !import_place(&found, plan, store, err))
        return false;
    intake_clear(&found);
    return bluff_store_set_plan(store, g_steal_pointer(&plan), err);
}

typedef struct {
    uint64_t failed, unreferenced, unjudged;
} census;

static bool count(const bluff_conversation *conversation, void *context, bluff_error *err)
{
    (void)err;
    census *self = context;
    const bluff_item *item = conversation->unit.question->item;
    bluff_label label = conversation->turns[0].label;
    self->failed += label == BLUFF_LABEL_FAILED;
    if (label == BLUFF_LABEL_UNJUDGED && !item->answers && !item->choice_count)
        self->unreferenced++;
    else
        self->unjudged +=
            conversation->turns[0].verdict_row == BLUFF_NO_ROW && label == BLUFF_LABEL_UNJUDGED;
    return true;
}

static void log_gaps(const bluff_store *store, const char *path)
{
    census found = {0};
    bluff_store_walk(store, count, &found, NULL);
    if (found.failed)
        bluff_log("%" PRIu64 " have no reply and enter no rate; see `bluff show %s --label failed`",
                  found.failed, path);
    if (found.unreferenced)
        bluff_log("%" PRIu64 " have no references to be judged against; import them into new "
                  "results with --questions",
                  found.unreferenced);
    if (found.unjudged)
        bluff_log("%" PRIu64 " await their task's model judge; run `bluff judge run %s`",
                  found.unjudged, path);
}

bool bluff_job_import(const bluff_import_options *options, FILE *out, bluff_error *err)
{
    g_autoptr(bluff_store) store = bluff_store_write(options->results_path, err);
    if (!store || !add_files(store, options, err) || !bluff_verdicts_complete(store, err) ||
        !bluff_store_fold(store, err))
        return false;
    bluff_report_rates(store, (bluff_reduce_options){0}, BLUFF_FORMAT_TEXT, out);
    fflush(out);
    log_gaps(store, options->results_path);
    return true;
}
