/* What a model would have scored, had it abstained by a signal. */
#include "bluff/comparison.h"
#include "bluff/confidence.h"
#include <math.h>

/* By the question's words, so that neither the file's order nor the model moves an item. */
static uint8_t *folds_of(const bluff_slice *slice)
{
    uint8_t *folds = g_new(uint8_t, slice->items->len + 1);
    for (guint i = 0; i < slice->items->len; i++) {
        const bluff_question *question =
            bluff_task_question(slice->task, g_array_index(slice->items, guint, i));
        folds[i] = bluff_hash_text(question->item->question).low % BLUFF_FOLDS;
    }
    return folds;
}

/* Changes each item's points, and gives the number of answers withheld. */
static size_t withhold(const bluff_ranking *self, bluff_scoring pays, bluff_term *terms)
{
    g_autofree uint8_t *folds = folds_of(self->slice);
    double worth[] = {[false] = pays.wrong - pays.abstain, [true] = pays.right - pays.abstain};
    double cut_offs[BLUFF_FOLDS];
    bluff_guesses_cut_offs(&self->guesses, folds, worth[true], worth[false], cut_offs);
    double copies = (double)self->frame->samples / self->frame->series->distinct_samples;
    size_t withheld = 0;
    for (size_t i = 0; i < self->guesses.count; i++) {
        const bluff_guess *guess = &self->guesses.all[i];
        if (guess->signal < cut_offs[folds[guess->item]]) {
            terms[guess->item].amount -= copies * worth[guess->right];
            withheld++;
        }
    }
    return withheld;
}

bluff_abstaining bluff_ranking_abstain(const bluff_ranking *self, bluff_scoring scoring)
{
    g_autoptr(bluff_point) before = bluff_slice_point(
        self->slice, self->frame, &(bluff_measure){BLUFF_SCORE, .scoring = scoring});
    g_autofree bluff_term *terms = g_memdup2(before->terms, before->items * sizeof *terms);
    bluff_point after = *before;
    after.terms = terms;
    size_t withheld = withhold(self, scoring, terms);
    bluff_ratio ratio = {0};
    for (size_t i = 0; i < after.items; i++)
        bluff_ratio_add(&ratio, terms[i].amount, fmax(terms[i].weight, 0));
    return (bluff_abstaining){before->estimate,
                              bluff_ratio_estimate(&ratio, fmin(scoring.wrong, 0),
                                                   fmax(scoring.right, 0), before->most_samples),
                              bluff_points_compare(&after, before).difference.estimate,
                              1 - (double)withheld / self->guesses.count, before->n};
}
