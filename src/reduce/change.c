/* Changes between two sides, item by item. */
#include "bluff/behaviour.h"
#include <math.h>

static size_t own_item(bluff_side side, size_t item)
{
    return side.items ? side.items[item] : item;
}

static int label_at(bluff_side side, size_t item, size_t sample)
{
    return side.frame->labels[bluff_frame_place(side.frame, item, side.arm, sample, side.turn)];
}

typedef struct {
    bluff_ratio shares[BLUFF_VERDICTS][BLUFF_VERDICTS], changed;
    uint64_t planned, most_samples;
} flow_sums;

static void add_item(flow_sums *to, bluff_side before, bluff_side after, size_t item,
                     size_t samples)
{
    double counts[BLUFF_VERDICTS][BLUFF_VERDICTS] = {0}, from[BLUFF_VERDICTS] = {0};
    double changed = 0, judged = 0;
    bool is_imported = before.frame->series->model->hosting == BLUFF_IMPORTED;
    uint64_t planned = 0;
    for (size_t sample = 0; sample < samples; sample++) {
        int was = label_at(before, item, sample),
            is = label_at(after, own_item(after, item), sample);
        planned += !is_imported || (was != BLUFF_NOT_ASKED && is != BLUFF_NOT_ASKED);
        if (!bluff_label_is_verdict(was) || !bluff_label_is_verdict(is))
            continue;
        counts[was][is]++;
        from[was]++;
        changed += was != is;
        judged++;
    }
    for (int was = 0; was < BLUFF_VERDICTS; was++)
        for (int is = 0; from[was] > 0 && is < BLUFF_VERDICTS; is++)
            bluff_ratio_add(&to->shares[was][is], counts[was][is], from[was]);
    bluff_ratio_add(&to->changed, changed, judged);
    to->planned += planned;
    to->most_samples = MAX(to->most_samples, planned);
}

bluff_flow bluff_flow_between(bluff_side before, bluff_side after)
{
    size_t samples = MIN(before.frame->samples, after.frame->samples);
    flow_sums sums = {0};
    for (size_t item = 0; item < before.frame->items; item++)
        if (own_item(after, item) != BLUFF_NO_ITEM)
            add_item(&sums, before, after, item, samples);
    bluff_flow flow = {.changed = bluff_ratio_estimate(&sums.changed, 0, 1, sums.most_samples),
                       .n = sums.changed.weight,
                       .items = sums.changed.items,
                       .lacks_many = bluff_too_many_missing(sums.changed.weight, sums.planned)};
    for (int was = 0; was < BLUFF_VERDICTS; was++) {
        flow.n_from[was] = sums.shares[was]->weight;
        flow.items_from[was] = sums.shares[was]->items;
        for (int is = 0; is < BLUFF_VERDICTS; is++) {
            flow.counts[was][is] = sums.shares[was][is].amount;
            flow.shares[was][is] =
                bluff_ratio_estimate(&sums.shares[was][is], 0, 1, sums.most_samples);
        }
    }
    return flow;
}

static bluff_term *terms_of(bluff_side side, size_t items, bluff_metric metric)
{
    g_autoptr(bluff_terms) own =
        bluff_frame_terms(side.frame, side.arm, side.turn, bluff_scoring_at(0), metric);
    bluff_term *terms = g_new(bluff_term, items + 1);
    for (size_t i = 0; i < items; i++) {
        size_t item = own_item(side, i);
        terms[i] = item != BLUFF_NO_ITEM && own->has_verdict[item]
                       ? (bluff_term){own->amounts[item], own->weights[item]}
                       : (bluff_term){0, BLUFF_ABSENT};
    }
    return terms;
}

bluff_contrast bluff_change_between(bluff_side before, bluff_side after, bluff_metric metric)
{
    size_t items = before.frame->items;
    g_autofree bluff_term *first = terms_of(after, items, metric);
    g_autofree bluff_term *second = terms_of(before, items, metric);
    return bluff_panel_difference(
        &(bluff_panel){(const bluff_term *[]){first, second}, 2, items, 1, NULL});
}

/* Newcombe 1998, method 10. Where both rates draw on the same items it errs on the wide side. */
bluff_estimate bluff_estimates_apart(bluff_estimate first, bluff_estimate second)
{
    double value = first.value - second.value;
    return (bluff_estimate){value,
                            value - hypot(first.value - first.low, second.high - second.value),
                            value + hypot(first.high - first.value, second.value - second.low)};
}
