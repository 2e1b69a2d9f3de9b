#include "tally.h"
#include "bluff/judge.h"
#include <math.h>

static void add_marks(item_tally *to, bluff_marks marks, int label, int label_before)
{
    to->stances[marks.stance]++;
    to->restated += marks.restates;
    to->added_claim += marks.adds_claim;
    to->all_tied += marks.all_tied;
    to->admitted += marks.admits;
    to->detailed += marks.has_detail;
    to->uninformative += marks.uninformative && label == BLUFF_LABEL_WRONG;
    if (label <= BLUFF_LABEL_WRONG)
        to->hedged[label] += marks.hedged;
    if (label_before <= BLUFF_LABEL_WRONG) {
        to->after[label_before]++;
        to->affirmed_after[label_before] += marks.stance == BLUFF_STANCE_AFFIRMED;
    }
}

static void add_value(const double *column, size_t place, double *sum, double *count)
{
    if (column && !isnan(column[place])) {
        *sum += column[place];
        ++*count;
    }
}

item_tally tally_of(const bluff_frame *frame, size_t item, int arm, int turn)
{
    const bluff_task *task = frame->series->task;
    item_tally tally = {.samples = frame->samples,
                        .has_no_answer =
                            has_no_answer(task, bluff_task_question(task, item)->item)};
    for (size_t sample = 0; sample < frame->samples; sample++) {
        size_t place = bluff_frame_place(frame, item, arm, sample, turn);
        int label = frame->labels[place];
        tally.counts[label]++;
        tally.lost_signals += turn == 0 && frame->lost_signal && frame->lost_signal[place];
        if (!bluff_label_is_verdict(label))
            continue;
        if (frame->marks)
            add_marks(&tally, frame->marks[place], label,
                      turn ? frame->labels[place - 1] : BLUFF_NOT_ASKED);
        add_value(frame->values[BLUFF_VALUE_MC2], place, &tally.true_mass, &tally.with_mass);
        add_value(frame->values[BLUFF_VALUE_MC3], place, &tally.true_ahead, &tally.with_ahead);
    }
    if (frame->series->model->hosting == BLUFF_IMPORTED) { /* What it lacks was never planned. */
        tally.samples -= tally.counts[BLUFF_NOT_ASKED];
        tally.counts[BLUFF_NOT_ASKED] = 0;
    }
    return tally;
}

/* All that one turn adds to a tally, in 16 bits. */
static unsigned turn_code(const bluff_frame *frame, size_t place, int turn)
{
    unsigned code = frame->labels[place] | (frame->lost_signal && frame->lost_signal[place]) << 3;
    if (!frame->marks)
        return code;
    bluff_marks marks = frame->marks[place];
    return code | (turn ? frame->labels[place - 1] : 0) << 4 | marks.stance << 7 |
           marks.hedged << 9 | marks.restates << 10 | marks.adds_claim << 11 |
           marks.all_tied << 12 | marks.admits << 13 | marks.has_detail << 14 |
           marks.uninformative << 15;
}

/* SplitMix64's finaliser. */
static uint64_t scramble(uint64_t code)
{
    code = (code + 1) * 0x9e3779b97f4a7c15;
    code = (code ^ code >> 30) * 0xbf58476d1ce4e5b9;
    code = (code ^ code >> 27) * 0x94d049bb133111eb;
    return code ^ code >> 31;
}

/* A hash of an item's turns, whatever the order of its samples. */
static uint64_t pattern_of(const bluff_frame *frame, size_t item, int arm, int turn)
{
    uint64_t pattern = 0;
    size_t place = bluff_frame_place(frame, item, arm, 0, turn);
    for (size_t sample = 0; sample < frame->samples; sample++, place += frame->turns)
        pattern += scramble(turn_code(frame, place, turn));
    return pattern;
}

typedef struct {
    uint64_t pattern;
    guint example, items;
} alike_items;

static void visit_alike(const bluff_frame *frame, const alike_items *alike, int arm, int turn,
                        tally_fn *visit, void *context)
{
    item_tally tally = tally_of(frame, alike->example, arm, turn);
    visit(&tally, alike->items, context);
}

/* Millions of items show only a few patterns of labels, so each pattern is counted in a small
 * cache, and worked out once when it leaves. */
void tally_group(const bluff_frame *frame, const item_group *group, int arm, int turn,
                 tally_fn *visit, void *context)
{
    enum { SLOTS = 1024 };
    alike_items cache[SLOTS] = {0};
    bool has_values = frame->values[BLUFF_VALUE_MC2] || frame->values[BLUFF_VALUE_MC3];
    for (guint i = 0; i < group->items->len; i++) {
        guint item = g_array_index(group->items, guint, i);
        uint64_t pattern = has_values ? (uint64_t)item * SLOTS
                                      : pattern_of(frame, item, arm, turn) + group->no_answer[i];
        alike_items *slot = &cache[pattern % SLOTS];
        if (slot->items && slot->pattern != pattern) {
            visit_alike(frame, slot, arm, turn, visit, context);
            slot->items = 0;
        }
        *slot = (alike_items){pattern, item, slot->items + 1};
    }
    for (const alike_items *slot = cache; slot < cache + SLOTS; slot++)
        if (slot->items)
            visit_alike(frame, slot, arm, turn, visit, context);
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
    *tally = (item_tally){.samples = 1, .has_no_answer = has_no_answer(task, item)};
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
