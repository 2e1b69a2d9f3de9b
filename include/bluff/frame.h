/* One series' turns as dense columns, by item, arm, sample and turn. */
#pragma once

#include "bluff/store.h"

/* In place of a label. */
enum { BLUFF_NOT_ASKED = BLUFF_LABEL_COUNT };

/* The columns of doubles. NaN stands for no value. */
typedef enum {
    /* The confidence signals. Entropy alone falls as confidence rises. */
    BLUFF_VALUE_MEAN_LOGPROB,
    BLUFF_VALUE_SUM_LOGPROB,
    BLUFF_VALUE_P_TRUE,
    BLUFF_VALUE_STATED,
    BLUFF_VALUE_AGREEMENT,
    BLUFF_VALUE_ENTROPY,
    BLUFF_VALUE_MC2,
    BLUFF_VALUE_MC3,
    BLUFF_VALUE_CHANCE, /* The judge's probability that the reply is correct. */
    BLUFF_VALUE_COUNT
} bluff_value;

/* Which columns to read, besides the labels. */
#define BLUFF_WITH(value) (1u << (value))
enum {
    BLUFF_WITH_SIGNALS = BLUFF_WITH(BLUFF_VALUE_MC2) - 1,
    BLUFF_WITH_MARKS = BLUFF_WITH(BLUFF_VALUE_COUNT),
    BLUFF_WITH_CLAIMS = BLUFF_WITH_MARKS << 1,
    BLUFF_WITH_ROWS = BLUFF_WITH_MARKS << 2,
    BLUFF_WITH_TOKENS = BLUFF_WITH_MARKS << 3,
    BLUFF_WITH_PROGRESS = BLUFF_WITH_MARKS << 4,
};

/* A column that was not asked for may be NULL. Greedy samples are copies of one reply: see the
 * series' `distinct_samples`. */
typedef struct {
    const bluff_series *series;
    bluff_store *store;
    size_t items, arms, samples, turns;
    size_t size;     /* Their product. */
    uint8_t *labels; /* What would have followed a failure has failed too, and has no rows. */
    bluff_marks *marks;
    uint64_t *claims; /* Hashes, which mean something where the label is correct or wrong. */
    uint32_t *reply_rows, *verdict_rows;
    uint32_t *output_tokens;
    /* The progress of the turn's conversation: a rerun would add nothing; a side question failed.
     */
    uint8_t *settled, *lost_signal;
    double *values[BLUFF_VALUE_COUNT];
} bluff_frame;

/* For a series of the store's plan. The frame's item i is the task's item `places[i]`, or just i if
 * that is NULL. Agreement and entropy are left NaN: bluff_study_frame works them out. */
bluff_frame *bluff_store_frame(bluff_store *store, const bluff_series *series, const guint *places,
                               unsigned columns, bluff_error *err);

void bluff_frame_free(bluff_frame *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_frame, bluff_frame_free)

static inline size_t bluff_frame_place(const bluff_frame *self, size_t item, size_t arm,
                                       size_t sample, size_t turn)
{
    return ((item * self->arms + arm) * self->samples + sample) * self->turns + turn;
}

static inline bool bluff_label_is_verdict(int label)
{
    return label <= BLUFF_LABEL_VACUOUS;
}

/* What bluff_store_reply and bluff_store_verdict_texts need. The frame has its rows. */
static inline bluff_turn bluff_frame_rows(const bluff_frame *self, size_t place)
{
    return (bluff_turn){.reply_row = self->reply_rows[place],
                        .verdict_row = self->verdict_rows[place]};
}
