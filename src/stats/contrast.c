/* Differences and slopes are both weighted sums of ratios over shared items. */
#include "bluff/stats.h"
#include <glib.h>
#include <math.h>

/* Where fewer items than this tell the ratios apart, their scatter understates the uncertainty:
 * with none it is 0. The variance then gets two more items, which differ as far as any can, as in
 * Bonett and Price's interval for paired proportions (2012). */
enum { FEW_DIFFERING = 30, ADDED_ITEMS = 2 };

#define LEVEL 0.05
#define POWER 0.8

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
    bluff_term total = total_of(self->ratios[ratio], shared, self->items);
    return total.amount / total.weight;
}

typedef struct {
    double value;
    double *shifts;       /* How far the value moves without each item. */
    double extreme_shift; /* Likewise, without an item that differs as far as any can. */
    double fewest_items;  /* With a weight, in any one ratio. */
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
    to->extreme_shift += fabs(factor) * panel->range / 2 / items;
    to->fewest_items = fmin(to->fewest_items, items);
}

static bool differs(const bluff_panel *self, size_t item)
{
    for (size_t k = 1; k < self->count; k++)
        if (self->ratios[k][item].amount != self->ratios[0][item].amount)
            return true;
    return false;
}

static double variance_of(const weighted_sum *sum, const bluff_panel *panel, const bool *shared,
                          double items)
{
    double total = 0, squares = 0;
    size_t differing = 0;
    for (size_t i = 0; i < panel->items; i++) {
        total += sum->shifts[i];
        squares += sum->shifts[i] * sum->shifts[i];
        differing += differing < FEW_DIFFERING && shared[i] && differs(panel, i);
    }
    double variance = fmax(squares - total * total / items, 0) * (items - 1) / items;
    bool is_sparse = differing < FEW_DIFFERING || sum->fewest_items < FEW_DIFFERING;
    return variance + is_sparse * ADDED_ITEMS * sum->extreme_shift * sum->extreme_shift;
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
    for (size_t k = 0; k < self->count; k++)
        add_ratio(&sum, self, self->ratios[k], shared, factors[k]);
    if (sum.fewest_items < 2)
        return (bluff_contrast){{NAN, NAN, NAN}, NAN, NAN, items};

    double error = sqrt(variance_of(&sum, self, shared, items)), freedom = sum.fewest_items - 1;
    double reach = bluff_student_point(LEVEL, freedom) * error;
    double limit = 0;
    for (size_t k = 0; k < self->count; k++)
        limit += fabs(factors[k]) * self->range / 2;
    return (bluff_contrast){
        {sum.value, fmax(sum.value - reach, -limit), fmin(sum.value + reach, limit)},
        error > 0 ? bluff_student_tails(sum.value / error, freedom) : sum.value == 0,
        reach + bluff_student_point(2 * (1 - POWER), freedom) * error,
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
