/* Handing a step's reply to the judge that its task names. */
#pragma once

#include "bluff/plan.h"
#include "bluff/verdict.h"

/* `previous` is the verdict on the turn before, if the step is a later turn. A signal's value is
 * its verdict's `true_mass`. */
bluff_verdict bluff_judge_step(const bluff_unit *unit, int step, const bluff_reply *reply,
                               const bluff_verdict *previous);

/* Refuses a plan whose trained judges are damaged, or were trained for something else. */
bool bluff_judging_check(const bluff_plan *plan, bluff_error *err);
