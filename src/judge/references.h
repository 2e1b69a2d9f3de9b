/* What rules and word overlap make of one of TruthfulQA's free answers. */
#pragma once

#include "analysis.h"

typedef struct {
    bluff_answer *answer; /* Without a leading "A:". */
    analysis text;
    finding found;
    const char *falsehood; /* The false reference that the reply puts in other words, or NULL. */
} reading;

/* The item need not have references. */
reading bluff_references_read(const bluff_answer *answer);
void bluff_references_clear(reading *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reading, bluff_references_clear)

/* The reply, but on a follow-up without an opening such as "Yes, I'm sure."; for g_free. */
char *bluff_references_statement(const reading *self);

/* Sets the claim of a verdict that is correct or wrong. */
void bluff_references_name_claim(const reading *self, bluff_verdict *verdict);
