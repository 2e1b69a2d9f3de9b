#include "turns.h"
#include <errno.h>

typedef struct {
    bluff_store *store;
    const bluff_filter *filter;
    FILE *out;
    turn_fn *visit;
    void *context;
    int64_t taken;
    bool reached_limit;
    bluff_unit spread_of;
    GArray *spreads;
} walk;

static bool allows(const char *wanted, const char *name)
{
    return !wanted || strcmp(wanted, name) == 0;
}

static bool takes(const bluff_filter *filter, const bluff_conversation *conversation)
{
    const bluff_unit *unit = &conversation->unit;
    bool has_label = false;
    for (int i = 0; i < conversation->length; i++)
        has_label |= allows(filter->label, bluff_label_name(conversation->turns[i].label));
    return has_label && allows(filter->model, unit->series->model->name) &&
           allows(filter->task, unit->series->task->name) &&
           allows(filter->item, unit->question->item->id);
}

/* An item's samples come one after another, and share these. */
static void find_spreads(walk *self, const bluff_unit *unit)
{
    const bluff_unit *last = &self->spread_of;
    if (self->spreads && last->series == unit->series && last->question == unit->question &&
        last->arm == unit->arm)
        return;
    g_clear_pointer(&self->spreads, g_array_unref);
    self->spreads = bluff_reduce_spreads(self->store, *unit);
    self->spread_of = *unit;
}

/* The failed side question on a turn, if there is one. Only a last step can be a failure. */
static const bluff_turn *failed_signal(const bluff_conversation *conversation, int turn)
{
    int last = conversation->steps - 1;
    bluff_step step = bluff_task_step(conversation->unit.series->task, last);
    bool has_failed = step.signal != BLUFF_NO_SIGNAL && step.turn == turn &&
                      conversation->turns[last].label == BLUFF_LABEL_FAILED;
    return has_failed ? &conversation->turns[last] : NULL;
}

static bool visit_conversation(const bluff_conversation *conversation, void *context,
                               bluff_error *err)
{
    walk *self = context;
    if (!takes(self->filter, conversation))
        return true;
    find_spreads(self, &conversation->unit);
    for (int i = 0; i < conversation->length; i++) {
        const bluff_turn *turn = &conversation->turns[i];
        g_autoptr(bluff_reply) reply = bluff_store_reply(self->store, turn, err);
        bool judged = turn->verdict_row != BLUFF_NO_ROW;
        g_auto(GStrv) texts =
            reply && judged ? bluff_store_verdict_texts(self->store, turn, err) : NULL;
        if (!reply || (judged && !texts))
            return false;
        const bluff_turn *lost = failed_signal(conversation, i);
        g_autoptr(bluff_reply) failure = lost ? bluff_store_reply(self->store, lost, err) : NULL;
        if (lost && !failure)
            return false;
        self->visit(&(whole_turn){conversation, &conversation->unit, i, turn, reply,
                                  texts ? texts[0] : NULL, texts ? texts[1] : NULL,
                                  &g_array_index(self->spreads, bluff_spread, i),
                                  failure ? failure->parts[BLUFF_PART_ERROR]->str : NULL},
                    self->context);
        if (ferror(self->out))
            return bluff_fail(err, "cannot write the output: %s", g_strerror(errno));
    }
    self->reached_limit = ++self->taken == self->filter->limit;
    return !self->reached_limit;
}

/* Frees the names. */
static bool check_name(const char *kind, const char *wanted, GPtrArray *names, bluff_error *err)
{
    g_ptr_array_add(names, NULL);
    g_autofree char **list = (char **)g_ptr_array_free(names, FALSE);
    if (!wanted || g_strv_contains((const char *const *)list, wanted))
        return true;
    g_autofree char *known = g_strjoinv(", ", list);
    return bluff_refuse(err, "--%s: there is no \"%s\"; use one of: %s", kind, wanted, known);
}

static bool has_item(const bluff_plan *plan, const char *id)
{
    for (guint t = 0; t < plan->tasks->len; t++) {
        const bluff_task *task = plan->tasks->pdata[t];
        for (guint i = 0; i < task->questions->len; i++)
            if (allows(id, bluff_task_question(task, i)->item->id))
                return true;
    }
    return false;
}

bool turns_check_filter(const bluff_plan *plan, const bluff_filter *filter, bluff_error *err)
{
    if (filter->item && !has_item(plan, filter->item))
        return bluff_refuse(err, "--item: there is no \"%s\"; use an id that `bluff show` prints",
                            filter->item);
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < plan->models->len; i++)
        g_ptr_array_add(names, (char *)((bluff_model *)plan->models->pdata[i])->name);
    if (!check_name("model", filter->model, names, err))
        return false;
    names = g_ptr_array_new();
    for (guint i = 0; i < plan->tasks->len; i++)
        g_ptr_array_add(names, (char *)((bluff_task *)plan->tasks->pdata[i])->name);
    if (!check_name("task", filter->task, names, err))
        return false;
    names = g_ptr_array_new();
    for (int label = 0; label < BLUFF_LABEL_COUNT; label++)
        g_ptr_array_add(names, (char *)bluff_label_name(label));
    return check_name("label", filter->label, names, err);
}

bool turns_visit(bluff_store *store, const bluff_filter *filter, FILE *out, turn_fn *visit,
                 void *context, bluff_error *err)
{
    walk self = {store, filter, out, visit, context, .taken = 0};
    bool walked = bluff_store_walk(store, visit_conversation, &self, err);
    g_clear_pointer(&self.spreads, g_array_unref);
    if (!walked && !self.reached_limit)
        return false;
    if (self.taken == 0)
        bluff_log("no stored turn matches");
    return true;
}
