/* Whether a reply as a whole declines to answer. */
#pragma once

#include "analysis.h"

/* For a reply without an accepted answer. If it declines, the words that do so get ROLE_ABSTAIN, or
 * keep ROLE_DENY_THING. Advice that follows them becomes talk either way, and
 * `found` is brought up to date. */
bool bluff_declining_read(analysis *read, claims *found);
