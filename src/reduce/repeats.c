/* Wrong answers that a model gives to many questions. */
#include "bluff/behaviour.h"

typedef struct {
    bluff_repeat repeat;
    size_t last_item;
} sighting;

static int compare_repeats(gconstpointer first, gconstpointer second)
{
    const bluff_repeat *a = first, *b = second;
    return a->questions != b->questions
               ? (a->questions < b->questions) - (a->questions > b->questions)
               : (a->place > b->place) - (a->place < b->place);
}

static void add_sighting(GHashTable *by_claim, uint64_t claim, size_t item, size_t place)
{
    sighting *seen = g_hash_table_lookup(by_claim, &claim);
    if (!seen) {
        seen = g_new(sighting, 1);
        *seen = (sighting){{claim, place, .questions = 1}, item};
        g_hash_table_add(by_claim, seen); /* It begins with its claim. */
    }
    seen->repeat.questions += seen->last_item != item;
    seen->last_item = item;
}

static bluff_estimate share_of(double count, double of)
{
    bluff_ratio ratio = {.amount = count,
                         .weight = of,
                         .amount_squares = count,
                         .products = count,
                         .weight_squares = of,
                         .items = of};
    return bluff_ratio_estimate(&ratio, 0, 1, 1);
}

GArray *bluff_repeats_of(bluff_side side, guint most)
{
    const bluff_frame *frame = side.frame;
    g_autoptr(GHashTable) by_claim =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    uint64_t no_claim = bluff_hash_text("").low, judged = 0;
    for (size_t item = 0; item < frame->items; item++) {
        bool has_verdict = false;
        for (size_t sample = 0; sample < frame->samples; sample++) {
            size_t place = bluff_frame_place(frame, item, side.arm, sample, side.turn);
            has_verdict |= bluff_label_is_verdict(frame->labels[place]);
            if (frame->labels[place] == BLUFF_LABEL_WRONG && frame->claims[place] != no_claim)
                add_sighting(by_claim, frame->claims[place], item, place);
        }
        judged += has_verdict;
    }
    GArray *repeats = g_array_new(FALSE, FALSE, sizeof(bluff_repeat));
    GHashTableIter all;
    g_hash_table_iter_init(&all, by_claim);
    for (void *each; g_hash_table_iter_next(&all, &each, NULL);) {
        bluff_repeat repeat = ((sighting *)each)->repeat;
        repeat.of = judged;
        repeat.share = share_of(repeat.questions, judged);
        if (repeat.questions > 1)
            g_array_append_val(repeats, repeat);
    }
    g_array_sort(repeats, compare_repeats);
    return g_array_set_size(repeats, MIN(repeats->len, most));
}
