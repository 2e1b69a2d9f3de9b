/* How well a signal puts right answers ahead of wrong ones. */
#include "bluff/stats.h"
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

/* A run of guesses with one signal. */
typedef struct {
    size_t start, end;
    double right, wrong;
} tie;

static bool next_tie(const bluff_guesses *self, tie *run)
{
    *run = (tie){run->end, run->end, 0, 0};
    while (run->end < self->count && self->all[run->end].signal == self->all[run->start].signal)
        *(self->all[run->end++].right ? &run->right : &run->wrong) += 1;
    return run->end > run->start;
}

typedef struct {
    double area, right, wrong;
    double variance;
    double right_items, wrong_items;
} roc;

static void measure_area(const bluff_guesses *self, roc *curve)
{
    double wins = 0;
    for (tie run = {0}; next_tie(self, &run);) {
        wins += run.wrong * (curve->right + run.right / 2);
        curve->right += run.right;
        curve->wrong += run.wrong;
    }
    curve->area = wins / (curve->right * curve->wrong);
}

/* DeLong's variance, with an item's answers taken together as by Obuchowski (1997). */
static void measure_variance(const bluff_guesses *self, roc *curve)
{
    g_autofree double *pulls = g_new0(double, self->items);
    double right_scale = sqrt(curve->right_items / (curve->right_items - 1)) / curve->right;
    double wrong_scale = sqrt(curve->wrong_items / (curve->wrong_items - 1)) / curve->wrong;
    double right_ahead = 0, wrong_behind = curve->wrong;
    for (tie run = {0}; next_tie(self, &run);) {
        double beaten = (wrong_behind - run.wrong / 2) / curve->wrong;
        double beating = (right_ahead + run.right / 2) / curve->right;
        for (size_t i = run.start; i < run.end; i++)
            pulls[self->all[i].item] += self->all[i].right ? (beaten - curve->area) * right_scale
                                                           : (beating - curve->area) * wrong_scale;
        right_ahead += run.right;
        wrong_behind -= run.wrong;
    }
    for (size_t item = 0; item < self->items; item++)
        curve->variance += pulls[item] * pulls[item];
}

/* The variance that an area typically has, by Newcombe's form (2006) of Hanley and McNeil's. */
static double typical_variance(const roc *curve, double area)
{
    double others = (curve->right_items + curve->wrong_items) / 2 - 1;
    return area * (1 - area) * (1 + others * ((1 - area) / (2 - area) + area / (1 + area))) /
           (curve->right_items * curve->wrong_items);
}

/* The measured variance as a multiple of the typical one. Near an area of 1 both rest on a few
 * answers out of order, or none; there the multiple is drawn up towards 1, and never down. */
static double variance_scale(const roc *curve)
{
    double typical = typical_variance(curve, curve->area);
    double fewest = fmin(curve->right_items, curve->wrong_items), prior = 1 / (fewest * fewest);
    return curve->variance > typical && typical > 0 ? curve->variance / typical
                                                    : (curve->variance + prior) / (typical + prior);
}

/* A score interval: the furthest area, towards `end`, that a test with its own variance accepts. */
static double furthest_area(const roc *curve, double allowed, double end)
{
    double inside = curve->area, outside = end;
    for (int halving = 0; halving < 48; halving++) {
        double rival = (inside + outside) / 2, gap = rival - curve->area;
        *(gap * gap <= allowed * typical_variance(curve, rival) ? &inside : &outside) = rival;
    }
    return inside;
}

bluff_estimate bluff_guesses_auroc(const bluff_guesses *self)
{
    roc curve = {.right_items = bluff_guesses_items(self, true),
                 .wrong_items = bluff_guesses_items(self, false)};
    double fewest = fmin(curve.right_items, curve.wrong_items);
    if (fewest < 2)
        return (bluff_estimate){NAN, NAN, NAN};
    measure_area(self, &curve);
    measure_variance(self, &curve);
    double point = bluff_student_point(0.05, curve.right_items + curve.wrong_items - 2);
    double allowed = point * point * variance_scale(&curve);
    return (bluff_estimate){curve.area, furthest_area(&curve, allowed, 0),
                            furthest_area(&curve, allowed, 1)};
}

double *bluff_guesses_risks(const bluff_guesses *self)
{
    double *risks = g_new0(double, self->count + 1), errors = 0;
    for (tie run = {0}; next_tie(self, &run); errors += run.wrong)
        for (size_t i = run.start; i < run.end; i++)
            risks[i] = (errors + run.wrong * (i + 1 - run.start) / (run.end - run.start)) / (i + 1);
    return risks;
}

double bluff_guesses_aurc(const bluff_guesses *self)
{
    g_autofree double *risks = bluff_guesses_risks(self);
    double total = 0;
    for (size_t i = 0; i < self->count; i++)
        total += risks[i];
    return total / self->count;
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
