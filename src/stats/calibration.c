/* Whether a signal that is a probability means what it says. */
#include "ranking.h"
#include <glib.h>
#include <math.h>

/* A signal of 0.3 stays in the third bin even if it was rounded up as a float. */
static int bin_of(double signal)
{
    return (int)fmin(fmax(ceil(signal * BLUFF_BINS - 1e-6), 1), BLUFF_BINS) - 1;
}

/* The mean size of a normal deviation, in standard deviations, and a 95% interval's width. */
#define MEAN_DEVIATION 0.7978845608028654
#define WIDTH (2 * 1.959963984540054)

typedef struct {
    bluff_calibration found;
    size_t count;
    double bias; /* The most that chance adds to the ECE on average. */
} measurement;

/* Fills `gaps` with how far each guess pulls its bin from calibration: -1 to 1, mapped to 0 to 1.
 */
static void add_bin(measurement *to, const bluff_guesses *part, double *gaps)
{
    g_autofree double *rights = g_new(double, part->count);
    double expected = 0, variance = 0;
    for (size_t i = 0; i < part->count; i++) {
        rights[i] = part->all[i].right;
        expected += part->all[i].signal;
        variance += part->all[i].signal * (1 - part->all[i].signal);
    }
    bluff_bin bin = {part->count, expected / part->count, guesses_mean(part, rights)};
    double share = (double)bin.count / to->count, gap = bin.accuracy.value - bin.confidence;
    for (size_t i = 0; i < part->count; i++)
        gaps[i] = (1 + copysign(1, gap) * (rights[i] - part->all[i].signal)) / 2;
    to->found.bins[bin_of(part->all->signal)] = bin;
    to->found.ece.value += fabs(gap) * share;
    to->found.ece_by_chance += MEAN_DEVIATION * sqrt(fmax(variance, 0)) / to->count;
    to->bias += MEAN_DEVIATION * share * (bin.accuracy.high - bin.accuracy.low) / WIDTH;
}

static bluff_estimate brier_of(const bluff_guesses *self)
{
    g_autofree double *squares = g_new(double, self->count + 1);
    for (size_t i = 0; i < self->count; i++)
        squares[i] = pow(self->all[i].signal - self->all[i].right, 2);
    return guesses_mean(self, squares);
}

bluff_calibration bluff_guesses_calibration(const bluff_guesses *self)
{
    g_autofree double *gaps = g_new0(double, self->count + 1);
    measurement all = {{.brier = brier_of(self)}, .count = self->count};
    for (size_t start = 0, end = 0; start < self->count; start = end) {
        int bin = bin_of(self->all[start].signal);
        while (end < self->count && bin_of(self->all[end].signal) == bin)
            end++;
        add_bin(&all, &(bluff_guesses){self->all + start, end - start, self->items}, gaps + start);
    }
    bluff_estimate mean_gap = guesses_mean(self, gaps);
    all.found.ece.low = fmax(2 * mean_gap.low - 1 - all.bias, 0);
    all.found.ece.high = 2 * mean_gap.high - 1;
    return all.found;
}
