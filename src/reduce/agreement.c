/* How far an item's samples agree, grouped by meaning: the discrete semantic entropy of Farquhar et
 * al. 2024, with the judge's claims in place of an entailment model. */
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
    bool varies = series->distinct_samples > 1 && !series->task->procedure->scores_choices;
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
