/* What changes between turns, arms and tasks, and which answers recur. */
#pragma once

#include "bluff/metric.h"

/* One arm and turn of a frame. */
typedef struct {
    const bluff_frame *frame;
    int arm, turn;
    /* For each item of the side that this is set against, its own or BLUFF_NO_ITEM. NULL if the two
     * have the same items. */
    const guint *items;
} bluff_side;

enum { BLUFF_VERDICTS = BLUFF_LABEL_VACUOUS + 1 };

/* How verdicts move from one side to the other, sample by sample, where both have one. */
typedef struct {
    uint64_t counts[BLUFF_VERDICTS][BLUFF_VERDICTS]; /* By the label before, and then after. */
    bluff_estimate shares[BLUFF_VERDICTS][BLUFF_VERDICTS]; /* Of those with that label before. */
    uint64_t n_from[BLUFF_VERDICTS], items_from[BLUFF_VERDICTS];
    bluff_estimate changed;
    uint64_t n, items;
    bool lacks_many; /* Over 2% of the shared turns have no verdict on one side or the other. */
} bluff_flow;

bluff_flow bluff_flow_between(bluff_side before, bluff_side after);

/* A rate after, less the rate before, on the items that have a verdict on both sides. */
bluff_contrast bluff_change_between(bluff_side before, bluff_side after, bluff_metric metric);

/* The first estimate less the second, by Newcombe's method, for rates of different turns. */
bluff_estimate bluff_estimates_apart(bluff_estimate first, bluff_estimate second);

/* One side's accuracy and error rate, and each item's pull on them. */
typedef struct bluff_record bluff_record;
bluff_record *bluff_record_new(bluff_side side);
void bluff_record_free(bluff_record *self);

/* The threshold above which `second` outscores `first`; NaN unless `first` is ahead on accuracy and
 * falls behind. The interval holds the thresholds at which a paired test cannot tell them apart. */
bluff_estimate bluff_crossover(const bluff_record *first, const bluff_record *second);

/* A wrong answer that was given to several questions. */
typedef struct {
    uint64_t claim;
    size_t place;       /* In the frame, where it was first given. */
    uint64_t questions; /* On which any sample gave it. */
    uint64_t of;        /* Questions with a verdict. */
    bluff_estimate share;
} bluff_repeat;

/* The commonest, from the top. The frame has claims. */
GArray *bluff_repeats_of(bluff_side side, guint most);

/* Two tasks that one `for` made, which differ in the value of one variable. */
typedef struct {
    const bluff_task *before, *after;
    const char *variable;
    guint *items; /* As a bluff_side has them. */
} bluff_ablation;

/* Sets each task against the one that has the variable's first value. */
GArray *bluff_ablations_of(const bluff_study *study);
