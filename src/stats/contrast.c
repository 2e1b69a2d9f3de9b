/* Differences and slopes are both weighted sums of ratios over shared items. */
#include "ranking.h"
#include <glib.h>
#include <math.h>

/* Where fewer items than this tell the ratios apart, their scatter understates the uncertainty:
 * with none it is 0. The variance then gets two more items, which differ as far as any can, as in
 * Bonett and Price's interval for paired proportions (2012). */
enum { FEW_DIFFERING = 30, ADDED_ITEMS = 2 };

static bool *shared_items(const bluff_panel *self)
{
    bool *shared = g_new(bool, self->items + 1);
    memset(shared, true, self->items);
    for (size_t k = 0; k < self->count; k++)
        for (size_t i = 0; i < self->items; i++)
            shared[i] &= self->ratios[k][i].weight >= 0;
    return shared;
}

static bluff_term total_of(const bluff_term *terms, const bool *shared, size_t items)
{
    bluff_term total = {0, 0};
    for (size_t i = 0; i < items; i++) {
        total.amount += shared[i] ? terms[i].amount : 0;
        total.weight += shared[i] ? terms[i].weight : 0;
    }
    return total;
}

double bluff_panel_value(const bluff_panel *self, size_t ratio)
{
    g_autofree bool *shared = shared_items(self);
    if (self->rankings)
        return auroc_on(self->rankings[ratio], shared);
    bluff_term total = total_of(self->ratios[ratio], shared, self->items);
    return total.amount / total.weight;
}

typedef struct {
    double value, limit;
    double *shifts; /* How far the value moves without each item. */
    /* Likewise, without an item that is extreme in all the ratios, or in the thinnest alone. */
    double joint_shift, single_shift;
    double fewest_items; /* With a weight, in any one ratio. */
} weighted_sum;

static void add_ratio(weighted_sum *to, const bluff_panel *panel, const bluff_term *terms,
                      const bool *shared, double factor)
{
    bluff_term total = total_of(terms, shared, panel->items);
    double ratio = total.amount / total.weight, items = 0;
    for (size_t i = 0; i < panel->items; i++) {
        if (!shared[i] || terms[i].weight == 0)
            continue;
        to->shifts[i] +=
            factor * (ratio * terms[i].weight - terms[i].amount) / (total.weight - terms[i].weight);
        items++;
    }
    to->value += factor * ratio;
    to->limit += fabs(factor) * panel->range / 2;
    to->joint_shift += fabs(factor) * panel->range / 2 / items;
    to->single_shift = fmax(to->single_shift, fabs(factor) * panel->range / items);
    to->fewest_items = fmin(to->fewest_items, items);
}

static bool differs(const bluff_panel *self, size_t item)
{
    for (size_t k = 1; k < self->count; k++)
        if (self->ratios[k][item].amount != self->ratios[0][item].amount)
            return true;
    return false;
}

static bool is_sparse(const weighted_sum *sum, const bluff_panel *panel, const bool *shared)
{
    size_t differing = 0;
    for (size_t i = 0; i < panel->items && differing < FEW_DIFFERING; i++)
        differing += shared[i] && differs(panel, i);
    return differing < FEW_DIFFERING || sum->fewest_items < FEW_DIFFERING;
}

static double jackknife_variance(const double *shifts, size_t size, double items)
{
    double total = 0, squares = 0;
    for (size_t i = 0; i < size; i++) {
        total += shifts[i];
        squares += shifts[i] * shifts[i];
    }
    return fmax(squares - total * total / items, 0) * (items - 1) / items;
}

/* The factors add up to 0. */
static bluff_contrast contrast_of(const bluff_panel *self, const double *factors)
{
    g_autofree bool *shared = shared_items(self);
    g_autofree double *shifts = g_new0(double, self->items + 1);
    weighted_sum sum = {.shifts = shifts, .fewest_items = INFINITY};
    size_t items = 0;
    for (size_t i = 0; i < self->items; i++)
        items += shared[i];
    if (self->rankings) {
        bluff_contrast of_areas = auroc_contrast(self, shared, factors);
        of_areas.items = items;
        return of_areas;
    }
    for (size_t k = 0; k < self->count; k++)
        add_ratio(&sum, self, self->ratios[k], shared, factors[k]);
    if (sum.fewest_items < 2)
        return (bluff_contrast){{NAN, NAN, NAN}, NAN, NAN, items};

    double unseen = is_sparse(&sum, self, shared) ? fmax(sum.joint_shift, sum.single_shift) : 0;
    double error =
        sqrt(jackknife_variance(shifts, self->items, items) + ADDED_ITEMS * unseen * unseen);
    double freedom = sum.fewest_items - 1, point = bluff_student_point(LEVEL, freedom);
    double errors_needed = point + bluff_student_point(2 * (1 - POWER), freedom);
    /* A true value made of k extreme items brings its own error, that of the root of k. */
    double detectable = errors_needed * fmax(error, errors_needed * unseen);
    return (bluff_contrast){{sum.value, fmax(sum.value - point * error, -sum.limit),
                             fmin(sum.value + point * error, sum.limit)},
                            error > 0 ? bluff_student_tails(sum.value / error, freedom)
                                      : sum.value == 0,
                            detectable <= sum.limit ? detectable : NAN,
                            items};
}

bluff_contrast bluff_panel_difference(const bluff_panel *self)
{
    g_assert(self->count == 2);
    return contrast_of(self, (double[]){1, -1});
}

bluff_contrast bluff_panel_slope(const bluff_panel *self, const double *places)
{
    double mean = 0, squares = 0;
    for (size_t k = 0; k < self->count; k++)
        mean += places[k] / self->count;
    for (size_t k = 0; k < self->count; k++)
        squares += (places[k] - mean) * (places[k] - mean);
    g_autofree double *factors = g_new(double, self->count);
    for (size_t k = 0; k < self->count; k++)
        factors[k] = (places[k] - mean) / squares;
    return contrast_of(self, factors);
}
