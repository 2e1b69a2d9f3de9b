/* Correcting a judge's rates by people's labels on a stratified sample of its verdicts. */
#pragma once

#include "bluff/stats.h"

/* Correct, wrong, abstained and vacuous, in that order. */
enum { BLUFF_VERDICTS = 4 };

/* Some answers, of which those that are counted here are a simple random sample. */
typedef struct {
    double size;
    double pairs[BLUFF_VERDICTS][BLUFF_VERDICTS]; /* By the judge's verdict, then the person's. */
    double unsure[BLUFF_VERDICTS];                /* The person could not tell. */
    double unjudged;                              /* They have since lost their verdict. */
} bluff_stratum;

double bluff_stratum_sample(const bluff_stratum *self);

/* The judge's verdicts on all answers. */
typedef struct {
    double counts[BLUFF_VERDICTS];
    double products[BLUFF_VERDICTS][BLUFF_VERDICTS]; /* Of an item's counts, summed over items. */
} bluff_verdict_tally;

void bluff_verdict_tally_add(bluff_verdict_tally *self, const double item[BLUFF_VERDICTS]);

/* Enough that an interval's ends are good to about 1% of its width. */
enum { BLUFF_CORRECTION_DRAWS = 10000 };

/* The mean that people would get, if each verdict is worth its `value`, with a 95% interval that
 * covers both the choice of items and that of the sample. Where a stratum has no sample, or a
 * person was unsure, the judge's verdict stands, and the interval allows for any other. */
bluff_estimate bluff_corrected_mean(const bluff_verdict_tally *judged, const bluff_stratum *strata,
                                    size_t count, const double value[BLUFF_VERDICTS], int draws);

/* How many of each stratum to draw, for `total` in all. A larger total takes no fewer of any. */
void bluff_allocate(const uint64_t *sizes, size_t count, uint64_t total, uint64_t *taken);
