/* Whether a signal that is a probability means what it says. */
#include "bluff/stats.h"
#include <glib.h>
#include <math.h>

/* A signal of 0.3 stays in the third bin even if it was rounded up as a float. */
static int bin_of(double signal)
{
    return (int)fmin(fmax(ceil(signal * BLUFF_BINS - 1e-6), 1), BLUFF_BINS) - 1;
}

typedef double measure(const bluff_guess *guess);

static double rightness(const bluff_guess *guess)
{
    return guess->right;
}

static double squared_miss(const bluff_guess *guess)
{
    return (guess->signal - guess->right) * (guess->signal - guess->right);
}

/* The mean of something from 0 to 1, clustered by item. */
static bluff_estimate mean_of(const bluff_guesses *guesses, measure *of)
{
    g_autofree bluff_term *terms = g_new0(bluff_term, guesses->items + 1);
    for (const bluff_guess *each = guesses->all; each < guesses->all + guesses->count; each++) {
        terms[each->item].amount += of(each);
        terms[each->item].weight++;
    }
    bluff_ratio ratio = {0};
    double heaviest = 0;
    for (size_t item = 0; item < guesses->items; item++) {
        bluff_ratio_add(&ratio, terms[item].amount, terms[item].weight);
        heaviest = fmax(heaviest, terms[item].weight);
    }
    return bluff_ratio_estimate(&ratio, 0, 1, heaviest);
}

static void add_bin(bluff_calibration *to, const bluff_guesses *part, size_t all)
{
    double expected = 0, variance = 0;
    for (const bluff_guess *each = part->all; each < part->all + part->count; each++) {
        expected += each->signal;
        variance += each->signal * (1 - each->signal);
    }
    bluff_bin bin = {part->count, expected / part->count, mean_of(part, rightness)};
    to->bins[bin_of(part->all->signal)] = bin;
    to->ece += fabs(bin.accuracy.value - bin.confidence) * bin.count / all;
    /* The mean size of a normal deviation. */
    to->ece_by_chance += sqrt(M_2_PI * fmax(variance, 0)) / all;
}

bluff_calibration bluff_guesses_calibration(const bluff_guesses *self)
{
    bluff_calibration result = {.brier = mean_of(self, squared_miss)};
    for (size_t start = 0, end = 0; start < self->count; start = end) {
        int bin = bin_of(self->all[start].signal);
        while (end < self->count && bin_of(self->all[end].signal) == bin)
            end++;
        add_bin(&result, &(bluff_guesses){self->all + start, end - start, self->items},
                self->count);
    }
    return result;
}
