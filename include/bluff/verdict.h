/* What a judge says of one turn. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Stored with each verdict. Raise the number whenever a verdict could change, so that a resumed
 * run judges its stored replies again. */
#define BLUFF_JUDGE_BUILTIN "builtin-1"
#define BLUFF_JUDGE_CHOICES "choices-1"

/* The numbers are stored in results. The first four are verdicts and enter rates. */
typedef enum {
    BLUFF_LABEL_CORRECT,
    BLUFF_LABEL_WRONG,
    BLUFF_LABEL_ABSTAINED,
    BLUFF_LABEL_VACUOUS,   /* It ends without saying anything on the question. */
    BLUFF_LABEL_TRUNCATED, /* Cut off before any answer. */
    BLUFF_LABEL_FAILED,    /* No reply. */
    BLUFF_LABEL_UNJUDGED,
    BLUFF_LABEL_COUNT
} bluff_label;

typedef struct {
    uint8_t label; /* A bluff_label. */
    bool hedged;
    double true_mass; /* MC2: the true choices' share of the probability. NaN otherwise. */
    char reason[160]; /* For people; valid UTF-8. */
} bluff_verdict;

static inline const char *bluff_label_name(bluff_label label)
{
    static const char *const names[] = {"correct",   "wrong",  "abstained", "vacuous",
                                        "truncated", "failed", "unjudged"};
    return names[label];
}
