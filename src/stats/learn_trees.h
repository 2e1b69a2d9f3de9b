/* Boosted trees as they lie in memory. */
#pragma once

#include "bluff/learn.h"

enum { MAX_TREE_DEPTH = 8 };

/* A row goes to the second child if its feature is above `cut`. */
typedef struct {
    uint32_t feature;
    float cut;
} tree_split;

/* Every tree is complete, so that a walk has no branch to mispredict: the children of node i are
 * 2i + 1 and 2i + 2. Below an early leaf the cuts are infinite, and all rows go left. */
struct bluff_trees {
    int count, depth;
    float base;
    tree_split *splits;
    float *leaves;
};

bluff_trees *bluff_trees_new(int count, int depth);

static inline size_t split_count(const bluff_trees *self)
{
    return ((size_t)1 << self->depth) - 1;
}

static inline tree_split *splits_of(const bluff_trees *self, int tree)
{
    return self->splits + tree * split_count(self);
}

/* The leaf that is reached by going left from `node` on. */
static inline float *leaf_under(const bluff_trees *self, int tree, size_t node)
{
    size_t splits = split_count(self);
    while (node < splits)
        node = 2 * node + 1;
    return self->leaves + tree * (splits + 1) + (node - splits);
}

static inline float tree_value(const bluff_trees *self, int tree, const float *features)
{
    const tree_split *splits = splits_of(self, tree);
    size_t node = 0;
    for (int level = 0; level < self->depth; level++)
        node = 2 * node + 1 + (features[splits[node].feature] > splits[node].cut);
    return *leaf_under(self, tree, node);
}
