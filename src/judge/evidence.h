/* What the learned part of the built-in judge sees of a reply. */
#pragma once

#include "analysis.h"
#include "overlap.h"

void bluff_evidence_fill(const analysis *read, const claims *found, const overlap *nearest,
                         float features[BLUFF_JUDGE_FEATURES]);
