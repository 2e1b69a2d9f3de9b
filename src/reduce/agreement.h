#pragma once

#include "bluff/frame.h"

/* What a frame needs for that. */
enum { AGREEMENT_NEEDS = BLUFF_WITH_CLAIMS | BLUFF_WITH_PROGRESS };

/* Fills in whichever of agreement and entropy the frame has. */
void agreement_fill(bluff_frame *frame);
