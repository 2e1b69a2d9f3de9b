/* The chance that a signal puts a right answer ahead of a wrong one. */
#include "ranking.h"
#include <glib.h>
#include <math.h>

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

/* DeLong's variance, with an item's answers taken together as by Obuchowski (1997). `pulls`, all 0
 * at first, gets how far each item moves the area. */
static void measure_variance(const bluff_guesses *self, roc *curve, double *pulls)
{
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

static roc measure(const bluff_guesses *self, double *pulls)
{
    roc curve = {.area = NAN,
                 .right_items = bluff_guesses_items(self, true),
                 .wrong_items = bluff_guesses_items(self, false)};
    if (fmin(curve.right_items, curve.wrong_items) >= 2) {
        measure_area(self, &curve);
        measure_variance(self, &curve, pulls);
    }
    return curve;
}

static bluff_estimate estimate_of(const roc *curve)
{
    if (isnan(curve->area))
        return (bluff_estimate){NAN, NAN, NAN};
    double point = bluff_student_point(LEVEL, curve->right_items + curve->wrong_items - 2);
    double allowed = point * point * variance_scale(curve);
    return (bluff_estimate){curve->area, furthest_area(curve, allowed, 0),
                            furthest_area(curve, allowed, 1)};
}

bluff_estimate bluff_guesses_auroc(const bluff_guesses *self)
{
    g_autofree double *pulls = g_new0(double, self->items + 1);
    roc curve = measure(self, pulls);
    return estimate_of(&curve);
}

static bluff_guesses on_items(const bluff_guesses *self, const bool *shared)
{
    bluff_guesses kept = {g_new(bluff_guess, self->count + 1), 0, self->items};
    for (const bluff_guess *each = self->all; each < self->all + self->count; each++)
        if (shared[each->item])
            kept.all[kept.count++] = *each;
    return kept;
}

static roc measure_on(const bluff_guesses *self, const bool *shared, double *pulls)
{
    bluff_guesses kept = on_items(self, shared);
    roc curve = measure(&kept, pulls);
    g_free(kept.all);
    return curve;
}

double auroc_on(const bluff_guesses *self, const bool *shared)
{
    g_autofree double *pulls = g_new0(double, self->items + 1);
    return measure_on(self, shared, pulls).area;
}

/* How far a sum's interval reaches on one side. Each area brings the reach of its own interval, and
 * the reaches add up as errors do, with DeLong's correlations (Zou and Donner 2008). */
typedef struct {
    double *by_item;
    double unpaired; /* The squares from areas that no item moves, such as 1. */
} reach;

static void add_reach(reach *to, double own, const roc *curve, const double *pulls, size_t items)
{
    if (curve->variance < 1e-20) {
        to->unpaired += own * own;
        return;
    }
    for (size_t item = 0; item < items; item++)
        to->by_item[item] += own * pulls[item] / sqrt(curve->variance);
}

static double length_of(const reach *self, size_t items)
{
    double squares = self->unpaired;
    for (size_t item = 0; item < items; item++)
        squares += self->by_item[item] * self->by_item[item];
    return sqrt(squares);
}

static bluff_contrast contrast_within(double value, double below, double above, double freedom)
{
    double point = bluff_student_point(LEVEL, freedom);
    double error = (value > 0 ? below : above) / point;
    return (bluff_contrast){{value, value - below, value + above},
                            error > 0 ? bluff_student_tails(value / error, freedom) : value == 0,
                            .detectable =
                                (1 + bluff_student_point(2 * (1 - POWER), freedom) / point) *
                                fmax(below, above)};
}

bluff_contrast auroc_contrast(const bluff_panel *panel, const bool *shared, const double *factors)
{
    size_t items = panel->items;
    g_autofree double *sums = g_new0(double, 2 * items + 1);
    reach below = {sums, 0}, above = {sums + items, 0};
    double value = 0, freedom = INFINITY;
    for (size_t k = 0; k < panel->count; k++) {
        g_autofree double *pulls = g_new0(double, items + 1);
        roc curve = measure_on(panel->rankings[k], shared, pulls);
        if (isnan(curve.area))
            return (bluff_contrast){{NAN, NAN, NAN}, NAN, NAN, 0};
        bluff_estimate area = estimate_of(&curve);
        double down = area.value - area.low, up = area.high - area.value, factor = factors[k];
        add_reach(&below, factor * (factor > 0 ? down : up), &curve, pulls, items);
        add_reach(&above, factor * (factor > 0 ? up : down), &curve, pulls, items);
        value += factor * area.value;
        freedom = fmin(freedom, curve.right_items + curve.wrong_items - 2);
    }
    return contrast_within(value, length_of(&below, items), length_of(&above, items), freedom);
}
