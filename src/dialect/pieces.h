/* The pieces of a reply that dialects have in common. */
#pragma once

#include "bluff/dialect.h"

/* The "logprobs" of a choice. */
void pieces_add_logprobs(bluff_reply *reply, const cJSON *logprobs);

/* Content as a list of typed blocks; false if it is no such list. A model that declines in its own
 * words has answered. */
bool pieces_add_blocks(bluff_reply *reply, const cJSON *blocks, bluff_part part);
