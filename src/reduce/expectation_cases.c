#include "expectation_cases.h"
#include "bluff/expectation_entry.h"
#include "bluff/study.h"
#include "metric.h"
#include <math.h>

/* The keys that pick a figure within a task. */
typedef struct {
    const char *metric, *signal;
    int turn; /* -1 for the first at which the task has the metric. */
    double threshold;
} wish;

static wish wish_of(const cJSON *json, wish inherited)
{
    const char *metric = bluff_json_text(json, "metric");
    return (wish){metric ? metric : inherited.metric, bluff_json_text(json, "signal"),
                  bluff_json_number(json, "turn", inherited.turn),
                  bluff_json_number(json, "threshold", inherited.threshold)};
}

static bool is_auroc(const wish *self)
{
    return g_strcmp0(self->metric, "auroc") == 0;
}

static bool check_wish(const wish *self, const bluff_plan *plan, bool is_difference,
                       bluff_error *err)
{
    if (is_auroc(self) && is_difference)
        return bluff_refuse(err, "\"auroc\" cannot be part of a difference; remove \"minus\"");
    if (is_auroc(self) != (self->signal != NULL))
        return bluff_refuse(err,
                            "\"metric\": \"auroc\" and a \"signal\", such as \"mean_logprob\", "
                            "go together; give both or neither");
    if (!self->signal)
        return bluff_metric_check_name(plan->tasks->pdata[0], self->metric, err);
    g_autofree char *known = g_strjoinv(", ", (char **)bluff_signal_keys);
    return g_strv_contains(bluff_signal_keys, self->signal) ||
           bluff_refuse(err, "unknown signal \"%.100s\"; use one of: %s", self->signal, known);
}

static bool find_signal(const wish *wanted, quantity *found, bluff_error *err)
{
    const bluff_task *task = found->task;
    while (!g_str_equal(bluff_signal_keys[found->signal], wanted->signal))
        found->signal++;
    if (task->procedure->scores_choices)
        return bluff_refuse(err,
                            "it writes no answers, so it has no \"signal\"; name another task");
    if (found->signal >= BLUFF_VALUE_AGREEMENT && task->samples < 2)
        return bluff_refuse(err, "\"%s\" needs several answers; give it \"samples\"",
                            wanted->signal);
    bool is_stated = found->signal == BLUFF_VALUE_STATED;
    if ((is_stated || found->signal == BLUFF_VALUE_P_TRUE) &&
        !task->signal_words[is_stated ? BLUFF_SIGNAL_STATED : BLUFF_SIGNAL_P_TRUE])
        return bluff_refuse(err, "it does not ask for \"%s\"; add that to its \"signals\"",
                            wanted->signal);
    return true;
}

static bool has_unanswerable(const bluff_task *task)
{
    for (guint i = 0; i < task->questions->len; i++) {
        if (bluff_item_has_no_answer(bluff_task_question(task, i)->item))
            return true;
    }
    return false;
}

static bool find_metric(const wish *wanted, quantity *found, bluff_error *err)
{
    const bluff_task *task = found->task;
    bluff_metric *metric = &found->measure.metric;
    if (wanted->turn < 0 && !bluff_metric_find(task, 0, wanted->metric, metric))
        found->turn = 1;
    if (!bluff_metric_find(task, found->turn, wanted->metric, metric))
        return bluff_refuse(
            err,
            "it has no \"%s\"%s; name another \"task\", or use a \"metric\" such "
            "as \"%s\"",
            wanted->metric, wanted->turn < 0 ? "" : " at that \"turn\"",
            bluff_metric_key(task, task->procedure->scores_choices ? BLUFF_MC1 : BLUFF_ACCURACY));
    return *metric != BLUFF_INVENTED || has_unanswerable(task) ||
           bluff_refuse(err,
                        "all its questions have answers, so it has no \"%s\"; name another "
                        "\"task\"",
                        wanted->metric);
}

/* The arm that states the threshold, or else the bare question, or with no threshold the first. */
static bool find_arm(double threshold, quantity *found, bluff_error *err)
{
    bool is_score = !found->is_auroc && bluff_metric_is_score(found->measure.metric);
    int closed = -1, stating = -1;
    for (int i = (int)found->task->arms->len - 1; i >= 0; i--) {
        const bluff_arm *arm = bluff_task_arm(found->task, i);
        closed = arm->open ? closed : i;
        stating = arm->open && fabs(arm->scoring.threshold - threshold) < 1e-9 ? i : stating;
    }
    if (!isnan(threshold) && stating < 0 && !(is_score && closed >= 0))
        return bluff_refuse(
            err, "it does not state \"threshold\" %g; add that to its \"thresholds\"", threshold);
    found->arm = stating >= 0 ? stating : MAX(closed, 0);
    const bluff_arm *arm = bluff_task_arm(found->task, found->arm);
    found->measure.scoring =
        arm->open || !is_score ? arm->scoring : bluff_scoring_at(isnan(threshold) ? 0 : threshold);
    return true;
}

static bool find_quantity(const wish *wanted, const bluff_task *task, quantity *found,
                          bluff_error *err)
{
    *found = (quantity){.task = task, .turn = MAX(wanted->turn, 0), .is_auroc = is_auroc(wanted)};
    bool is_found =
        (found->turn < task->turns ||
         bluff_refuse(err, "its last \"turn\" is %d; turns count from 0", task->turns - 1)) &&
        (found->is_auroc ? find_signal : find_metric)(wanted, found, err) &&
        find_arm(wanted->threshold, found, err);
    return is_found || bluff_fail_in(err, "task \"%.100s\"", task->name);
}

expected_range expectation_range(const cJSON *entry)
{
    double within = bluff_json_number(entry, "within", INFINITY);
    return (expected_range){bluff_json_number(entry, "above", -within),
                            bluff_json_number(entry, "below", within)};
}

static bluff_terms limits_of(const quantity *self)
{
    bluff_terms limits = {.most = self->task != NULL};
    if (self->task && !self->is_auroc)
        metric_set_range(self->measure.metric, &self->measure.scoring, 1, &limits);
    return limits;
}

/* A bound of 20, meant as a percentage, would hold whatever happened. */
static bool check_range(const cJSON *entry, const expectation_case *each, bluff_error *err)
{
    bluff_terms of = limits_of(&each->of), minus = limits_of(&each->minus);
    double least = of.least - minus.most, most = of.most - minus.least;
    expected_range range = expectation_range(entry);
    bool bad_above = isfinite(range.above) && (range.above < least || range.above >= most);
    bool bad_below = isfinite(range.below) && (range.below <= least || range.below > most);
    const char *key = bluff_json_get(entry, "within") ? "within" : bad_above ? "above" : "below";
    return !(bad_above || bad_below) ||
           bluff_refuse(err,
                        "\"%s\": %g is no test of a figure that runs from %g to %g; rates are "
                        "fractions, so write 20%% as 0.2",
                        key, bluff_json_number(entry, key, 0), least + 0.0, most);
}

static bool covers(const cJSON *json, const char *key, const char *name)
{
    g_auto(GStrv) names = bluff_json_strings(bluff_json_get(json, key));
    return !*names || g_strv_contains((const char *const *)names, name);
}

/* The first of the plan's that "minus" names, or else the figure's own. */
static const bluff_task *minus_task(const cJSON *minus, const bluff_plan *plan,
                                    const bluff_task *own)
{
    for (guint i = 0; !covers(minus, "task", own->name); i++)
        own = plan->tasks->pdata[i];
    return own;
}

static const bluff_model *minus_model(const cJSON *minus, const bluff_plan *plan,
                                      const bluff_model *own)
{
    for (guint i = 0; !covers(minus, "model", own->name); i++)
        own = plan->models->pdata[i];
    return own;
}

static bool check_shared(const bluff_task *task, const bluff_task *other, bluff_error *err)
{
    return bluff_tasks_share_an_item(task, other) ||
           bluff_refuse(err,
                        "tasks \"%.100s\" and \"%.100s\" share no question, and a difference "
                        "needs pairs; name another \"task\"",
                        task->name, other->name);
}

static bool find_case(const cJSON *entry, const wish wishes[2], const bluff_plan *plan,
                      const bluff_task *task, expectation_case *found, bluff_error *err)
{
    const cJSON *minus = bluff_json_get(entry, "minus");
    const bluff_task *other = minus_task(minus, plan, task);
    if (!find_quantity(&wishes[0], task, &found->of, err))
        return false;
    return !minus ||
           (find_quantity(&wishes[1], other, &found->minus, err) &&
            (other == task || check_shared(task, other, err))) ||
           bluff_fail_in(err, "\"minus\"");
}

static bool are_same(const quantity *a, const quantity *b)
{
    return a->model == b->model && a->task == b->task && a->arm == b->arm && a->turn == b->turn &&
           a->measure.metric == b->measure.metric &&
           a->measure.scoring.wrong == b->measure.scoring.wrong;
}

static void add_models(GArray *cases, const cJSON *entry, const bluff_plan *plan,
                       expectation_case each)
{
    for (guint i = 0; i < plan->models->len; i++) {
        each.of.model = plan->models->pdata[i];
        each.minus.model = minus_model(bluff_json_get(entry, "minus"), plan, each.of.model);
        if (covers(entry, "model", each.of.model->name) && !are_same(&each.of, &each.minus))
            g_array_append_val(cases, each);
    }
}

GArray *expectation_cases(const cJSON *entry, const bluff_plan *plan, bluff_error *err)
{
    if (!bluff_expectation_entry_check(entry, plan, err))
        return NULL;
    const cJSON *minus = bluff_json_get(entry, "minus");
    wish first = wish_of(entry, (wish){.turn = -1, .threshold = NAN});
    const wish wishes[] = {first, wish_of(minus, first)};
    if (!check_wish(&wishes[0], plan, minus, err) ||
        (minus && !check_wish(&wishes[1], plan, true, err)))
        return NULL;
    /* It stands if no task gives a reason of its own. */
    bluff_error why_none = {BLUFF_BAD_INPUT, "\"minus\" is the figure itself; give it another "
                                             "metric, model, task, turn or threshold"};
    g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(expectation_case));
    for (guint i = 0; i < plan->tasks->len; i++) {
        const bluff_task *task = plan->tasks->pdata[i];
        expectation_case found = {0};
        bool is_named = bluff_json_get(entry, "task");
        if (!covers(entry, "task", task->name))
            continue;
        if (find_case(entry, wishes, plan, task, &found, is_named ? err : &why_none)) {
            if (!check_range(entry, &found, err))
                return NULL;
            add_models(cases, entry, plan, found);
        } else if (is_named) {
            return NULL;
        }
    }
    if (cases->len)
        return g_steal_pointer(&cases);
    *err = why_none;
    return NULL;
}
