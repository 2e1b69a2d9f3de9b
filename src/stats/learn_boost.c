/* Fits boosted trees by Newton steps over histograms (Chen and Guestrin 2016, arXiv:1603.02754). */
#include "learn_trees.h"
#include <math.h>
#include <stdlib.h>

enum { BINS = 64, SEED = 2022 };
/* Leaves are whole multiples of its inverse, which keeps files short. */
#define LEAF_SCALE 1e4

/* Over some examples: the first and second derivatives of the loss, and the weight. */
typedef struct {
    double slope, curve, weight;
} sums;

typedef struct {
    float at[BINS - 1];
    int count;
} cuts;

typedef struct {
    const bluff_examples *examples;
    bluff_boosting how;
    size_t width;
    cuts *cuts;    /* For each feature. */
    uint8_t *bins; /* For each feature, how many of its cuts each example is above. */
    sums *terms;   /* For each example. */
    GRand *random;
    bluff_trees *trees;
} booster;

/* The examples that reach a node, and the range that monotone features leave to its leaves. */
typedef struct {
    uint32_t *rows;
    size_t count;
    double least, most;
} branch;

static double weight_of(const bluff_examples *examples, size_t row)
{
    return examples->weights ? examples->weights[row] : 1;
}

static int compare_floats(const void *a, const void *b)
{
    float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

/* A number of few digits in the middle half of the gap, so that a value which differs in its last
 * bit on another machine still falls on the same side. */
static float cut_between(double low, double high)
{
    for (int digits = 1; digits < 9; digits++) {
        double scale = pow(10, digits), cut = round((low + high) / 2 * scale) / scale;
        if (fabs(cut - (low + high) / 2) <= (high - low) / 4 && (float)cut < high)
            return (float)cut;
    }
    return (float)low;
}

/* Every gap between values if there are few, else gaps that leave like numbers in each bin. */
static cuts find_cuts(float *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_floats);
    size_t gaps = 0, bin_start = 0;
    for (size_t i = 1; i < count; i++)
        gaps += values[i] > values[i - 1];
    cuts found = {0};
    for (size_t i = 1; i < count && found.count < BINS - 1; i++) {
        size_t fair_size = gaps < BINS ? 1 : (count - bin_start) / (BINS - found.count);
        if (values[i] > values[i - 1] && i - bin_start >= fair_size) {
            found.at[found.count++] = cut_between(values[i - 1], values[i]);
            bin_start = i;
        }
    }
    return found;
}

static void bin_feature(booster *self, size_t feature)
{
    const bluff_examples *examples = self->examples;
    g_autofree float *values = g_new(float, examples->count + 1);
    size_t count = 0;
    for (size_t row = 0; row < examples->count; row++)
        if (weight_of(examples, row) > 0)
            values[count++] = examples->values[row * self->width + feature];
    cuts *own = &self->cuts[feature];
    *own = find_cuts(values, count);
    for (size_t row = 0; row < examples->count; row++) {
        uint8_t bin = 0;
        while (bin < own->count && examples->values[row * self->width + feature] > own->at[bin])
            bin++;
        self->bins[feature * examples->count + row] = bin;
    }
}

static void add(sums *to, sums term)
{
    to->slope += term.slope;
    to->curve += term.curve;
    to->weight += term.weight;
}

static double best_step(const booster *self, const branch *at, sums total)
{
    return CLAMP(-total.slope / (total.curve + self->how.ridge + 1e-12), at->least, at->most);
}

/* Twice the fall in the loss. */
static double gain_of(const booster *self, sums total, double step)
{
    return -step * (2 * total.slope + (total.curve + self->how.ridge) * step);
}

typedef struct {
    double gain, middle;
    size_t feature;
    int bin, direction;
} candidate;

static void try_feature(const booster *self, const branch *at, sums total, size_t feature,
                        candidate *best)
{
    sums histogram[BINS] = {0}, left = {0};
    const uint8_t *bins = self->bins + feature * self->examples->count;
    for (size_t i = 0; i < at->count; i++)
        add(&histogram[bins[at->rows[i]]], self->terms[at->rows[i]]);
    int direction = self->how.monotone ? self->how.monotone[feature] : 0;
    for (int bin = 0; bin < self->cuts[feature].count; bin++) {
        add(&left, histogram[bin]);
        sums right = {total.slope - left.slope, total.curve - left.curve,
                      total.weight - left.weight};
        if (MIN(left.weight, right.weight) < MAX(self->how.least_leaf, 1e-6))
            continue;
        double low = best_step(self, at, left), high = best_step(self, at, right);
        double gain = gain_of(self, left, low) + gain_of(self, right, high);
        if (gain > best->gain && direction * (high - low) >= 0)
            *best = (candidate){gain, (low + high) / 2, feature, bin, direction};
    }
}

static void divide(const booster *self, const branch *at, const candidate *by, branch halves[2])
{
    const uint8_t *bins = self->bins + by->feature * self->examples->count;
    g_autofree uint32_t *above = g_new(uint32_t, at->count + 1);
    size_t left = 0, right = 0;
    for (size_t i = 0; i < at->count; i++)
        *(bins[at->rows[i]] > by->bin ? &above[right++] : &at->rows[left++]) = at->rows[i];
    memcpy(at->rows + left, above, right * sizeof *above);
    halves[0] = (branch){at->rows, left, at->least, at->most};
    halves[1] = (branch){at->rows + left, right, at->least, at->most};
    if (by->direction)
        halves[by->direction < 0].most = halves[by->direction > 0].least = by->middle;
}

static void grow(const booster *self, int tree, size_t node, const branch *at)
{
    sums total = {0};
    for (size_t i = 0; i < at->count; i++)
        add(&total, self->terms[at->rows[i]]);
    double step = best_step(self, at, total);
    candidate best = {.gain = gain_of(self, total, step) + 1e-9, .bin = -1};
    for (size_t feature = 0; node < split_count(self->trees) && feature < self->width; feature++)
        if (self->cuts[feature].count && g_rand_double(self->random) < self->how.feature_share)
            try_feature(self, at, total, feature, &best);
    if (best.bin < 0) {
        *leaf_under(self->trees, tree, node) =
            (float)(round(self->how.rate * step * LEAF_SCALE) / LEAF_SCALE);
        return;
    }
    splits_of(self->trees, tree)[node] =
        (tree_split){best.feature, self->cuts[best.feature].at[best.bin]};
    branch halves[2];
    divide(self, at, &best, halves);
    grow(self, tree, 2 * node + 1, &halves[0]);
    grow(self, tree, 2 * node + 2, &halves[1]);
}

static void add_tree(const booster *self, int tree, double *log_odds)
{
    const bluff_examples *examples = self->examples;
    g_autofree uint32_t *rows = g_new(uint32_t, examples->count + 1);
    branch root = {rows, 0, -INFINITY, INFINITY};
    for (size_t row = 0; row < examples->count; row++) {
        double weight = weight_of(examples, row), chance = 1 / (1 + exp(-log_odds[row]));
        self->terms[row] = (sums){weight * (chance - examples->labels[row]),
                                  weight * chance * (1 - chance), weight};
        if (weight > 0 && g_rand_double(self->random) < self->how.row_share)
            rows[root.count++] = row;
    }
    grow(self, tree, 0, &root);
    for (size_t row = 0; row < examples->count; row++)
        log_odds[row] += tree_value(self->trees, tree, examples->values + row * self->width);
}

static float prior_log_odds(const bluff_examples *examples)
{
    double weights[2] = {0.5, 0.5};
    for (size_t row = 0; row < examples->count; row++)
        weights[examples->labels[row]] += weight_of(examples, row);
    return (float)(round(log(weights[true] / weights[false]) * LEAF_SCALE) / LEAF_SCALE);
}

bluff_trees *bluff_trees_fit(const bluff_examples *examples, bluff_boosting how)
{
    size_t width = g_strv_length((char **)examples->names);
    g_autofree cuts *all_cuts = g_new(cuts, width);
    g_autofree uint8_t *bins = g_new(uint8_t, width * examples->count + 1);
    g_autofree sums *terms = g_new(sums, examples->count);
    g_autofree double *log_odds = g_new0(double, examples->count);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    bluff_trees *trees = bluff_trees_new(how.trees, CLAMP(how.depth, 1, MAX_TREE_DEPTH));
    booster self = {examples, how, width, all_cuts, bins, terms, random, trees};
    for (size_t feature = 0; feature < width; feature++)
        bin_feature(&self, feature);
    trees->base = prior_log_odds(examples);
    for (size_t row = 0; row < examples->count; row++)
        log_odds[row] = trees->base;
    for (int tree = 0; tree < how.trees; tree++)
        add_tree(&self, tree, log_odds);
    return trees;
}
