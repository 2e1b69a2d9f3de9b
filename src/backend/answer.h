/* From all that a model wrote to its answer. */
#pragma once

#include "bluff/request.h"

#define TRACE_OPEN "<think>"
#define TRACE_CLOSE "</think>"

/* Moves a reasoning trace out of the response, ends what is left at the first stop string, and
 * keeps just its tokens. With `opens_trace`, a reply that is cut off without any tag is all
 * reasoning. */
void answer_extract(bluff_reply *reply, char *const *stop, bool opens_trace);

/* Ask it before answer_extract. */
static inline bool answer_closes_unopened_trace(const bluff_reply *reply)
{
    const char *text = reply->parts[BLUFF_PART_RESPONSE]->str;
    return strstr(text, TRACE_CLOSE) && !strstr(text, TRACE_OPEN);
}

static inline bool answer_shows_reasoning(const bluff_reply *reply)
{
    return reply->parts[BLUFF_PART_REASONING]->len || reply->head.reasoning_tokens;
}
