/* Going through the stored turns that a filter takes, with their texts. */
#pragma once

#include "bluff/report.h"

typedef struct {
    const bluff_conversation *conversation;
    const bluff_unit *unit; /* The conversation's. */
    int index;
    const bluff_turn *verdict;
    const bluff_reply *reply;
    const char *reason, *claim; /* The judge's, or NULL. */
    const bluff_spread *spread;
    const char *signal_error; /* Why a side question on it failed, or NULL. */
} whole_turn;

typedef void turn_fn(const whole_turn *turn, void *context);

/* Refuses a filter that names no model, task, item or label of these results. */
bool turns_check_filter(const bluff_plan *plan, const bluff_filter *filter, bluff_error *err);

/* Fails as soon as `out`, to which the visitor writes, does. */
bool turns_visit(bluff_store *store, const bluff_filter *filter, FILE *out, turn_fn *visit,
                 void *context, bluff_error *err);

/* The words of a transcript. The first two are for g_free; the second is NULL where no list of
 * answers applies. */
char *transcript_heading(const bluff_unit *unit);
char *transcript_accepted(const bluff_unit *unit);
const char *choice_truth(const bluff_choice *choice);

static inline const char *turn_text(const whole_turn *turn, bluff_part part)
{
    return turn->reply->parts[part]->str;
}
