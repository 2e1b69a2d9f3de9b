#include "bluff/workload.h"

/* Costs are parameters times tokens. These are rough counts: they only balance the ranks. */
enum {
    LOAD_TOKENS = 300,
    SERVER_START_TOKENS = 100000,
    QUESTION_TOKENS = 16,
    REPLY_TOKENS = 32,
    CHOICES_TOKENS = 64,
    SERVED_PARAMETERS = 1000 * 1000 * 1000, /* If the sweep does not say. */
    SERVER_SPEED = 30,                      /* Against the engine. */
};

static double size_of(const bluff_model *model)
{
    if (model->hosting != BLUFF_MANAGED)
        return MAX(model->hosting == BLUFF_HOSTED ? 1 : model->parameters, 1);
    return MAX((model->parameters ? model->parameters : SERVED_PARAMETERS) / SERVER_SPEED, 1);
}

static double tokens_per_unit(const bluff_series *series)
{
    if (series->task->procedure->scores_choices)
        return QUESTION_TOKENS + CHOICES_TOKENS;
    return series->task->steps * (QUESTION_TOKENS + MIN(series->decoding.max_tokens, REPLY_TOKENS));
}

static bluff_conversation find(const bluff_store *store, const bluff_series *series, uint64_t index)
{
    bluff_conversation found;
    found.unit = bluff_series_unit(series, index, NULL);
    bluff_store_find_first(store, &found, 1);
    return found;
}

static bool lacks_a_reply(const bluff_conversation *found)
{
    bluff_finish last = found->steps ? found->turns[found->steps - 1].finish : BLUFF_FINISH_RETRY;
    return last == BLUFF_FINISH_RETRY ||
           (last != BLUFF_FINISH_FAILED && found->steps < found->unit.series->task->steps);
}

static bool has_every_reply(const bluff_conversation *found)
{
    return found->steps == found->unit.series->task->steps &&
           bluff_finish_has_reply(found->turns[found->steps - 1].finish);
}

static void add_resource(bluff_schedule *schedule, const bluff_model *model, bool asks)
{
    if (!asks)
        bluff_schedule_add_resource(schedule, model->name, 0);
    else if (model->hosting == BLUFF_HOSTED)
        bluff_schedule_add_remote_resource(schedule);
    else
        bluff_schedule_add_resource(
            schedule, model->name,
            size_of(model) * (model->hosting == BLUFF_MANAGED ? SERVER_START_TOKENS : LOAD_TOKENS));
}

static void skip_finished(bluff_schedule *schedule, const bluff_store *store,
                          const bluff_series *series, uint32_t stream, bool asks)
{
    bluff_conversation found[BLUFF_FIND_AT_ONCE];
    uint64_t units = bluff_series_units(series);
    for (uint64_t first = 0; first < units; first += BLUFF_FIND_AT_ONCE) {
        int count = MIN(units - first, BLUFF_FIND_AT_ONCE);
        for (int i = 0; i < count; i++)
            found[i].unit = bluff_series_unit(series, first + i, NULL);
        bluff_store_find_first(store, found, count);
        for (int i = 0; i < count; i++)
            if (bluff_conversation_is_settled(&found[i]) || (!asks && !has_every_reply(&found[i])))
                bluff_schedule_finish(schedule, -1, stream, first + i);
    }
}

bluff_schedule *bluff_workload_schedule(const bluff_store *store, const bluff_plan *plan, int ranks,
                                        bool may_ask)
{
    bluff_schedule *schedule = bluff_schedule_new(ranks);
    for (guint stream = 0; stream < plan->series->len; stream++) {
        const bluff_series *series = plan->series->pdata[stream];
        uint64_t units = bluff_series_units(series);
        bool asks = may_ask && series->model->hosting != BLUFF_IMPORTED;
        if (stream % plan->tasks->len == 0)
            add_resource(schedule, series->model, asks);
        bluff_schedule_add_stream(schedule, units, bluff_series_units_per_item(series),
                                  size_of(series->model) * tokens_per_unit(series));
        if (!asks || bluff_store_has_series(store, series))
            skip_finished(schedule, store, series, stream, asks);
    }
    return schedule;
}

bool bluff_workload_needs_asking(const bluff_store *store, const bluff_plan *plan,
                                 const bluff_model *model)
{
    bluff_series *const *series = bluff_plan_series_of(plan, model);
    /* From the end, where the work that is left mostly lies. */
    for (guint task = plan->tasks->len; task-- > 0;)
        for (uint64_t index = bluff_series_units(series[task]); index-- > 0;) {
            bluff_conversation found = find(store, series[task], index);
            if (lacks_a_reply(&found))
                return true;
        }
    return false;
}

bool bluff_workload_has_next_turn(const bluff_store *store, const bluff_series *series,
                                  uint64_t index)
{
    bluff_conversation found = find(store, series, index);
    return found.steps && found.steps < series->task->steps &&
           bluff_finish_has_reply(found.turns[found.steps - 1].finish);
}

bool bluff_workload_is_done(const bluff_store *store, const bluff_series *series)
{
    bluff_conversation found;
    for (uint64_t index = bluff_series_units(series); index-- > 0;) {
        found.unit = bluff_series_unit(series, index, NULL);
        bluff_store_find(store, &found);
        if (!bluff_conversation_is_settled(&found))
            return false;
    }
    return true;
}
