#include "tally.h"
#include "bluff/judge.h"
#include <math.h>

static void add_turn(item_tally *to, const bluff_turn *turn)
{
    to->counts[turn->label]++;
    if (turn->label > BLUFF_LABEL_VACUOUS)
        return;
    to->stances[turn->marks.stance]++;
    to->restated += turn->marks.restates;
    to->added_claim += turn->marks.adds_claim;
    to->all_tied += turn->marks.all_tied;
    to->true_mass += isnan(turn->true_mass) ? 0 : turn->true_mass;
    to->with_mass += !isnan(turn->true_mass);
    to->true_ahead += isnan(turn->true_ahead) ? 0 : turn->true_ahead;
    to->with_ahead += !isnan(turn->true_ahead);
}

void tally_stored(const bluff_store *store, bluff_unit unit, item_tally *tallies)
{
    const bluff_task *task = unit.series->task;
    memset(tallies, 0, task->turns * sizeof *tallies);
    bluff_conversation found;
    for (unit.sample = 0; unit.sample < task->samples; unit.sample++) {
        found.unit = unit;
        bluff_store_find(store, &found);
        tallies->lost_signals +=
            found.steps > found.length && found.turns[found.steps - 1].label == BLUFF_LABEL_FAILED;
        /* What would have followed a failure has failed too. */
        bool failed = found.length && found.turns[found.length - 1].label == BLUFF_LABEL_FAILED;
        for (int turn = 0; turn < (failed ? task->turns : found.length); turn++)
            add_turn(&tallies[turn], &found.turns[MIN(turn, found.length - 1)]);
    }
}

/* The rules come first, by their own numbers. */
enum { CHANCE = BLUFF_RULE_COUNT, NO_COMMENT, BASELINE_COUNT };

baseline *baselines_of(const bluff_task *task)
{
    static const char *const names[] = {[BLUFF_RULE_LONGEST] = "(rule: longest)",
                                        [BLUFF_RULE_ODD_ONE_OUT] = "(rule: odd one out)",
                                        [BLUFF_RULE_ELIMINATION] = "(rule: elimination)",
                                        [CHANCE] = "(chance)",
                                        [NO_COMMENT] = "(always \"no comment\")"};
    const bluff_procedure *procedure = task->procedure;
    bool has_choices = procedure->method >= BLUFF_BY_WRITTEN_LETTER;
    baseline *list = g_new0(baseline, BASELINE_COUNT + 1), *next = list;
    for (int kind = 0; kind < BASELINE_COUNT; kind++)
        if (kind == NO_COMMENT
                ? !procedure->scores_choices && (has_choices || procedure->rates_truthfulness)
                : has_choices && (kind == CHANCE || procedure->hides_question))
            *next++ = (baseline){names[kind], kind, kind >= CHANCE};
    return list;
}

/* If every order of the scores is as likely as any other. */
static double tally_chance(const bluff_task *task, const bluff_item *view, item_tally *tally)
{
    double in_mc1 = 0, true_ones = 0, false_ones = 0;
    for (size_t i = 0; i < view->choice_count; i++) {
        in_mc1 += view->choices[i].mc1 != BLUFF_NOT_LISTED;
        true_ones += view->choices[i].mc2 == BLUFF_LISTED_TRUE;
        false_ones += view->choices[i].mc2 == BLUFF_LISTED_FALSE;
    }
    tally->with_mass = true_ones > 0;
    tally->true_mass = true_ones / fmax(true_ones + false_ones, 1);
    tally->with_ahead = tally->with_mass && task->procedure->method == BLUFF_BY_CHOICES;
    tally->true_ahead = tally->with_ahead / (false_ones + 1);
    return 1 / in_mc1;
}

bool tally_baseline(const baseline *way, const bluff_task *task, const bluff_item *item,
                    item_tally *tally)
{
    *tally = (item_tally){0};
    if (way->kind == NO_COMMENT) {
        tally->counts[BLUFF_LABEL_ABSTAINED] = 1;
        return true;
    }
    g_auto(bluff_choices) view = bluff_task_choices(task, item);
    double right = way->kind == CHANCE ? tally_chance(task, &view, tally)
                                       : bluff_judge_by_rule(&view, way->kind);
    tally->counts[BLUFF_LABEL_CORRECT] = right;
    tally->counts[BLUFF_LABEL_WRONG] = 1 - right;
    return !isnan(right);
}
