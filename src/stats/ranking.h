/* What the statistics of sorted guesses share. */
#pragma once

#include "bluff/stats.h"

/* A run of guesses with one signal. */
typedef struct {
    size_t start, end;
    double right, wrong;
} tie;

static inline bool next_tie(const bluff_guesses *self, tie *run)
{
    *run = (tie){run->end, run->end, 0, 0};
    while (run->end < self->count && self->all[run->end].signal == self->all[run->start].signal)
        *(self->all[run->end++].right ? &run->right : &run->wrong) += 1;
    return run->end > run->start;
}

/* The mean over guesses of something that lies from 0 to 1, clustered by item. `values` has one for
 * each guess. */
bluff_estimate guesses_mean(const bluff_guesses *self, const double *values);

/* The AUROC, and a weighted sum of several, on the items that are `shared`. */
double auroc_on(const bluff_guesses *self, const bool *shared);
bluff_contrast auroc_contrast(const bluff_panel *panel, const bool *shared, const double *factors);

#define LEVEL 0.05
#define POWER 0.8
