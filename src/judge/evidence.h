/* What the learned part of the built-in judge sees of a reply. */
#pragma once

#include "analysis.h"
#include "overlap.h"

/* Gives whether the reply has enough of an accepted answer for the trees to take it for that. */
bool bluff_evidence_fill(const analysis *read, const claims *found, const overlap *nearest,
                         float features[BLUFF_JUDGE_FEATURES]);
