/* How far an item's samples agree, grouped by meaning: the discrete semantic entropy of Farquhar et
 * al. 2024, with the judge's claims in place of an entailment model. */
#include "agreement.h"
#include "bluff/reduce.h"
#include <math.h>

/* Abstentions are one meaning, and so are vacuous replies. */
static void *meaning_of(const bluff_turn *turn)
{
    return GSIZE_TO_POINTER(turn->label <= BLUFF_LABEL_WRONG ? turn->claim << 2 | turn->label
                                                             : turn->label);
}

static void add_turn(bluff_spread *self, const bluff_turn *turn)
{
    if (turn->label > BLUFF_LABEL_VACUOUS)
        return;
    size_t size = GPOINTER_TO_SIZE(g_hash_table_lookup(self->sizes, meaning_of(turn)));
    g_hash_table_insert(self->sizes, meaning_of(turn), GSIZE_TO_POINTER(size + 1));
    self->judged++;
}

/* Through the sizes in order, so that the last bit does not depend on a hash table's. */
static int compare_sizes(gconstpointer a, gconstpointer b)
{
    return (a > b) - (a < b);
}

static double entropy_of(const bluff_spread *self)
{
    g_autoptr(GList) sizes = g_list_sort(g_hash_table_get_values(self->sizes), compare_sizes);
    double entropy = 0;
    for (const GList *each = sizes; each; each = each->next) {
        double share = (double)GPOINTER_TO_SIZE(each->data) / self->judged;
        entropy -= share * log(share);
    }
    return entropy;
}

static void spread_clear(bluff_spread *self)
{
    g_hash_table_unref(self->sizes);
}

static bool samples_vary(const bluff_series *series)
{
    return series->distinct_samples > 1 && !series->task->procedure->scores_choices;
}

GArray *bluff_reduce_spreads(const bluff_store *store, bluff_unit unit)
{
    const bluff_series *series = unit.series;
    GArray *spreads = g_array_new(FALSE, TRUE, sizeof(bluff_spread));
    g_array_set_clear_func(spreads, (GDestroyNotify)spread_clear);
    bluff_spread *all =
        &g_array_index(g_array_set_size(spreads, series->task->turns), bluff_spread, 0);
    for (guint turn = 0; turn < spreads->len; turn++)
        all[turn].sizes = g_hash_table_new(NULL, NULL);
    bluff_conversation found;
    bool varies = samples_vary(series);
    bool is_whole = true;
    for (unit.sample = 0; varies && unit.sample < series->distinct_samples; unit.sample++) {
        found.unit = unit;
        bluff_store_find(store, &found);
        is_whole &= bluff_conversation_is_settled(&found);
        for (int turn = 0; turn < found.length; turn++)
            add_turn(&all[turn], &found.turns[turn]);
    }
    for (guint turn = 0; turn < spreads->len; turn++) {
        all[turn].judged *= is_whole; /* A figure from some of the samples would change later. */
        all[turn].entropy = all[turn].judged > 1 ? entropy_of(&all[turn]) : NAN;
    }
    return spreads;
}

double bluff_spread_agreement(const bluff_spread *self, const bluff_turn *turn)
{
    if (self->judged < 2 || turn->label > BLUFF_LABEL_VACUOUS)
        return NAN;
    return (double)GPOINTER_TO_SIZE(g_hash_table_lookup(self->sizes, meaning_of(turn))) /
           self->judged;
}

static bluff_turn turn_at(const bluff_frame *frame, size_t place)
{
    return (bluff_turn){.label = frame->labels[place], .claim = frame->claims[place]};
}

/* `start` is the place of the first turn of the first sample. */
static void fill_samples(bluff_frame *frame, size_t start, size_t turn, bluff_spread *spread)
{
    g_hash_table_remove_all(spread->sizes);
    spread->judged = 0;
    for (int sample = 0; sample < frame->series->distinct_samples; sample++) {
        bluff_turn each = turn_at(frame, start + sample * frame->turns + turn);
        if (!frame->settled[start + sample * frame->turns])
            return;
        add_turn(spread, &each);
    }
    double entropy = spread->judged > 1 ? entropy_of(spread) : NAN;
    for (size_t sample = 0; sample < frame->samples; sample++) {
        size_t place = start + sample * frame->turns + turn;
        bluff_turn each = turn_at(frame, place);
        if (frame->values[BLUFF_VALUE_AGREEMENT])
            frame->values[BLUFF_VALUE_AGREEMENT][place] = bluff_spread_agreement(spread, &each);
        if (frame->values[BLUFF_VALUE_ENTROPY])
            frame->values[BLUFF_VALUE_ENTROPY][place] = entropy;
    }
}

void agreement_fill(bluff_frame *frame)
{
    if (!samples_vary(frame->series))
        return;
    bluff_spread spread = {.sizes = g_hash_table_new(NULL, NULL)};
    for (size_t start = 0; start < frame->size; start += frame->samples * frame->turns)
        for (size_t turn = 0; turn < frame->turns; turn++)
            fill_samples(frame, start, turn, &spread);
    spread_clear(&spread);
}
