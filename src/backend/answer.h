/* From all that a model wrote to its answer. */
#pragma once

#include "bluff/request.h"

/* Moves a reasoning trace out of the response, ends what is left at the first stop string, and
 * keeps just its tokens. With `opens_trace`, the reply starts inside the trace. A trace that never
 * closes counts as cut off. True if the model reasoned, even with an empty trace. */
bool answer_extract(bluff_reply *reply, char *const *stop, bool opens_trace);

/* Whether a text has a tag that opens or closes a trace. */
bool answer_has_tag(const char *text, size_t size);

/* Whether a prompt ends by opening a trace. */
bool answer_starts_in_trace(const char *prompt);

/* Whether a text that is still growing has yet to get past its trace. */
bool answer_is_awaited(const char *text, bool expects_trace);

static inline bool answer_shows_reasoning(const bluff_reply *reply)
{
    return reply->parts[BLUFF_PART_REASONING]->len || reply->head.reasoning_tokens;
}
