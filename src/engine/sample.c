#include "sample.h"
#include "tensors.h"
#include <float.h>
#include <math.h>

/* Most blocks hold nothing of interest, which one vector pass shows. */
enum { BLOCK = TILE_COLUMNS };

/* The highest threshold that keeps `needed` tokens, or that much weight. Weights are from 0 to 1,
 * where floats are ordered as their bits are, so bisection finds it exactly with no sort. */
static float find_threshold(const sampler *self, const float *weights, int count, double needed,
                            bool only_count)
{
    uint32_t low = 0, high = 0x3f800000;
    while (low < high) {
        uint32_t middle = high - (high - low) / 2;
        if (self->kernels->sum_from(weights, count, float_from_bits(middle), only_count) >= needed)
            low = middle;
        else
            high = middle - 1;
    }
    return float_from_bits(low);
}

/* Moves the tokens that top-k and top-p might keep to the front, so that bisection is over few.
 * Gives their count, padded with weights of 0. */
static int narrow(const sampler *self, const bluff_decoding *decoding, double total)
{
    int blocks = self->count / BLOCK, padded = round_up(blocks, PAGE_TOKENS), kept = 0;
    g_autofree float *peaks = g_new0(float, padded);
    for (int block = 0; block < blocks; block++)
        peaks[block] = self->kernels->largest(self->weights + block * BLOCK, BLOCK);
    /* k blocks reach the first. Tokens under the second hold half of what top-p drops, at most. */
    float least = decoding->top_k ? find_threshold(self, peaks, padded, decoding->top_k, true)
                                  : (1 - decoding->top_p) * total / (2.0 * self->count);
    for (int block = 0; block < blocks; block++)
        for (int i = block * BLOCK; peaks[block] >= least && i < (block + 1) * BLOCK; i++) {
            float weight = self->weights[kept] = self->weights[i];
            self->tokens[kept] = i;
            kept += weight >= least;
        }
    while (kept % BLOCK)
        self->weights[kept++] = 0;
    return kept;
}

/* The place at which the weights that reach `threshold` add up to more than `uniform` of them. */
static int pick(const sampler *self, int count, float threshold, double uniform)
{
    const float *weights = self->weights;
    double left = uniform * self->kernels->sum_from(weights, count, threshold, false), before = 0;
    int first = 0, picked = 0;
    for (int block = 0; block < count && left >= 0; block += BLOCK) {
        double sum = self->kernels->sum_from(weights + block, BLOCK, threshold, false);
        if (sum > 0) {
            first = block;
            before = left;
            left -= sum;
        }
    }
    for (int i = first; i < first + BLOCK && before >= 0; i++)
        if (weights[i] >= threshold && weights[i] > 0) {
            picked = i;
            before -= weights[i];
        }
    return picked;
}

int32_t sample_token(const sampler *self, const float *scores, float largest,
                     const bluff_decoding *decoding, double uniform)
{
    float sharpness = MIN(1 / decoding->temperature, FLT_MAX), threshold = 0;
    float *weights = self->weights;
    double total = self->kernels->exponentiate(scores, self->count, largest, sharpness, weights);
    if (!decoding->top_k && decoding->top_p >= 1)
        return pick(self, self->count, 0, uniform);
    int count = narrow(self, decoding, total);
    if (decoding->top_k) {
        threshold = find_threshold(self, weights, count, decoding->top_k, true);
        total = self->kernels->sum_from(weights, count, threshold, false);
    }
    if (decoding->top_p < 1)
        threshold =
            fmaxf(threshold, find_threshold(self, weights, count, decoding->top_p * total, false));
    return self->tokens[pick(self, count, threshold, uniform)];
}
