/* Small classifiers for yes-or-no labels. A fit depends on nothing but its inputs, and a fitted
 * model is read-only, so any thread may use it. */
#pragma once

#include "bluff/json.h"
#include <stdint.h>

typedef struct {
    const char *const *names; /* Of the features, NULL-terminated. */
    size_t count;
    const float *values; /* A row of finite numbers for each example, in the order of `names`. */
    const bool *labels;
    const float *weights; /* NULL for 1 each. An example of weight 0 is left out. */
} bluff_examples;

typedef struct {
    int trees, depth;
    double rate;          /* What each tree's leaves are multiplied by. */
    double ridge;         /* Shrinks the leaves that hold few examples. */
    double least_leaf;    /* The least weight of the examples in a leaf. */
    double row_share;     /* Each tree sees this share of the examples, */
    double feature_share; /* and each split this share of the features. */
    /* NULL, or for each feature 1 if the chance may only rise with it, -1 only fall, 0 either. */
    const int8_t *monotone;
} bluff_boosting;

#define BLUFF_BOOSTING_DEFAULT                                                                     \
    ((bluff_boosting){.trees = 200,                                                                \
                      .depth = 4,                                                                  \
                      .rate = 0.05,                                                                \
                      .ridge = 5,                                                                  \
                      .least_leaf = 20,                                                            \
                      .row_share = 0.7,                                                            \
                      .feature_share = 0.5})

/* Gradient-boosted trees under the logistic loss, which is what calibrates their chances. */
typedef struct bluff_trees bluff_trees;

bluff_trees *bluff_trees_fit(const bluff_examples *examples, bluff_boosting how);
void bluff_trees_free(bluff_trees *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_trees, bluff_trees_free)

/* The chance that the label of one row of features is true. */
double bluff_trees_chance(const bluff_trees *self, const float *features);

/* Nothing is lost. Reading takes the features that rows will have from then on, in any order, and
 * refuses trees that need another. */
cJSON *bluff_trees_to_json(const bluff_trees *self, const char *const *names);
bluff_trees *bluff_trees_from_json(const cJSON *json, const char *const *names, bluff_error *err);

/* A feature that is not 0, among very many that are. */
typedef struct {
    uint32_t index;
    float value;
} bluff_sparse_term;

typedef struct {
    const bluff_sparse_term *terms;
    size_t term_count;
    bool label;
    float weight; /* An example of weight 0 is left out. */
} bluff_sparse_example;

/* Logistic regression: the `width` coefficients that minimise half the sum of their squares plus
 * the examples' weighted log losses. For g_free. An intercept is a term that every example has. */
float *bluff_linear_fit(const bluff_sparse_example *examples, size_t count, size_t width);
