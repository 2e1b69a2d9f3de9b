/* Model judges' verdicts on stored replies. */
#pragma once

#include "bluff/jury.h"

/* Stores each verdict that the graders' stored replies allow. What they have yet to be asked
 * becomes their tasks' questions, in place of any before. */
bool review_replies(const bluff_jury *graders, bluff_store *store, bluff_error *err);
