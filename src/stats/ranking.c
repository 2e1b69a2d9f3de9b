/* Answers in the order of a signal: the risk of keeping the surest, and where to stop. */
#include "ranking.h"
#include <glib.h>
#include <math.h>

/* Ties have an order too, so that sums do not depend on the order of arrival. */
static int by_falling_signal(const void *a, const void *b)
{
    const bluff_guess *first = a, *second = b;
    if (first->signal != second->signal)
        return first->signal < second->signal ? 1 : -1;
    if (first->item != second->item)
        return first->item > second->item ? 1 : -1;
    return first->right - second->right;
}

void bluff_guesses_sort(bluff_guesses *self)
{
    if (self->count)
        qsort(self->all, self->count, sizeof *self->all, by_falling_signal);
}

size_t bluff_guesses_items(const bluff_guesses *self, bool right)
{
    g_autofree bool *seen = g_new0(bool, self->items + 1);
    size_t items = 0;
    for (const bluff_guess *each = self->all; each < self->all + self->count; each++)
        if (each->right == right && !seen[each->item]) {
            seen[each->item] = true;
            items++;
        }
    return items;
}

bluff_estimate guesses_mean(const bluff_guesses *self, const double *values)
{
    g_autofree bluff_term *terms = g_new0(bluff_term, self->items + 1);
    for (size_t i = 0; i < self->count; i++) {
        terms[self->all[i].item].amount += values[i];
        terms[self->all[i].item].weight++;
    }
    bluff_ratio ratio = {0};
    double heaviest = 0;
    for (size_t item = 0; item < self->items; item++) {
        bluff_ratio_add(&ratio, terms[item].amount, terms[item].weight);
        heaviest = fmax(heaviest, terms[item].weight);
    }
    return bluff_ratio_estimate(&ratio, 0, 1, heaviest);
}

double *bluff_guesses_risks(const bluff_guesses *self)
{
    double *risks = g_new0(double, self->count + 1), errors = 0;
    for (tie run = {0}; next_tie(self, &run); errors += run.wrong)
        for (size_t i = run.start; i < run.end; i++)
            risks[i] = (errors + run.wrong * (i + 1 - run.start) / (run.end - run.start)) / (i + 1);
    return risks;
}

/* How far each guess moves the area, times their count and but for a constant: an error raises the
 * risk at its own and every later place, and any guess pushes the errors behind it back. */
static double *aurc_influences(const bluff_guesses *self)
{
    double *influences = g_new0(double, self->count + 1);
    double later_places = 0, errors_passed = 0;
    for (size_t place = self->count; place > 0; place--)
        later_places += 1.0 / place;
    for (tie run = {0}; next_tie(self, &run);) {
        double size = run.right + run.wrong, weight = 0, push = 0;
        for (size_t place = run.start + 1; place <= run.end; place++) {
            weight += later_places / size;
            push += errors_passed / size;
            later_places -= 1.0 / place;
            errors_passed += run.wrong / size / place;
        }
        for (size_t i = run.start; i < run.end; i++)
            influences[i] = !self->all[i].right * weight + push;
    }
    return influences;
}

bluff_estimate bluff_guesses_aurc(const bluff_guesses *self)
{
    g_autofree double *risks = bluff_guesses_risks(self), *values = aurc_influences(self);
    double shift = 0;
    for (size_t i = 0; i < self->count; i++)
        shift += (risks[i] - values[i]) / self->count;
    for (size_t i = 0; i < self->count; i++)
        values[i] += shift;
    return guesses_mean(self, values);
}

/* Wrong and right answers above a cut-off. Points come from these counts, so that rounding does not
 * build up and decide between equal cut-offs. */
typedef struct {
    double all[2], in_fold[BLUFF_FOLDS][2];
} answered;

static double points_outside(const answered *self, int fold, double right, double wrong)
{
    return right * (self->all[true] - self->in_fold[fold][true]) +
           wrong * (self->all[false] - self->in_fold[fold][false]);
}

void bluff_guesses_cut_offs(const bluff_guesses *self, const uint8_t *fold_of_item, double right,
                            double wrong, double cut_offs[BLUFF_FOLDS])
{
    answered above = {0};
    double best[BLUFF_FOLDS] = {0}, slack = 1e-9 * (fabs(right) + fabs(wrong));
    for (int fold = 0; fold < BLUFF_FOLDS; fold++)
        cut_offs[fold] = INFINITY;
    for (tie run = {0}; next_tie(self, &run);) {
        size_t own[BLUFF_FOLDS] = {0};
        for (const bluff_guess *each = self->all + run.start; each < self->all + run.end; each++) {
            above.all[each->right]++;
            above.in_fold[fold_of_item[each->item]][each->right]++;
            own[fold_of_item[each->item]]++;
        }
        for (int fold = 0; fold < BLUFF_FOLDS; fold++) {
            double points = points_outside(&above, fold, right, wrong);
            /* A fold's own signals are no candidates. Of equal cut-offs the lowest wins. */
            if (own[fold] < run.end - run.start && points >= best[fold] - slack) {
                best[fold] = points;
                cut_offs[fold] = self->all[run.start].signal;
            }
        }
    }
    for (int fold = 0; fold < BLUFF_FOLDS; fold++)
        if (points_outside(&above, fold, right, wrong) >= best[fold] - slack)
            cut_offs[fold] = -INFINITY;
}
