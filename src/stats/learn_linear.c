/* Logistic regression by dual coordinate descent (Yu, Huang and Lin 2011, Machine Learning 85). */
#include "bluff/learn.h"
#include <math.h>

enum { MAX_PASSES = 100, NEWTON_STEPS = 20, SEED = 2022 };
/* A fit ends once a pass moves the chances by less than this on average. */
#define TOLERANCE 2e-3

/* The z for which z = -(margin + spread * (expit(z) - share)), as expit(z). The root is bracketed,
 * because Newton's method alone can swing about it. */
static double best_share(double share, double margin, double spread)
{
    double low = -margin - spread * (1 - share), high = -margin + spread * share, z = -margin;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        double next = 1 / (1 + exp(-z)), excess = z + margin + spread * (next - share);
        if (fabs(excess) < 1e-4)
            return next;
        *(excess > 0 ? &high : &low) = z;
        z -= excess / (1 + spread * next * (1 - next));
        z = z > low && z < high ? z : (low + high) / 2;
    }
    return 1 / (1 + exp(-z));
}

/* At the optimum, an example's `share` is the chance that the fit gives to the wrong label. */
static double improve(const bluff_sparse_example *example, double *share, float *coefficients)
{
    double sum = 0, squares = 0, sign = example->label ? 1 : -1;
    const bluff_sparse_term *end = example->terms + example->term_count;
    for (const bluff_sparse_term *term = example->terms; term < end; term++) {
        sum += coefficients[term->index] * term->value;
        squares += term->value * term->value;
    }
    double change = best_share(*share, sign * sum, example->weight * squares) - *share;
    *share += change;
    float step = (float)(sign * example->weight * change);
    for (const bluff_sparse_term *term = example->terms; term < end; term++)
        coefficients[term->index] += step * term->value;
    return fabs(change);
}

float *bluff_linear_fit(const bluff_sparse_example *examples, size_t count, size_t width)
{
    float *coefficients = g_new0(float, width);
    g_autofree double *shares = g_new0(double, count);
    g_autofree size_t *order = g_new(size_t, count);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (examples[i].weight > 0)
            order[used++] = i;
    double moved = INFINITY;
    for (int pass = 0; pass < MAX_PASSES && moved > TOLERANCE * used; pass++) {
        moved = 0;
        for (size_t left = used; left > 0; left--) {
            size_t place = g_rand_int_range(random, 0, (gint32)left), next = order[place];
            order[place] = order[left - 1];
            order[left - 1] = next;
            moved += improve(&examples[next], &shares[next], coefficients);
        }
    }
    return coefficients;
}
