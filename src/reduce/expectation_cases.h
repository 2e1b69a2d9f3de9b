/* What an expectation is about: a figure or a difference, for each model and task that it covers.
 */
#pragma once

#include "bluff/confidence.h"

typedef struct {
    const bluff_model *model;
    const bluff_task *task;
    int arm, turn;
    bool is_auroc;
    bluff_value signal;    /* If it is. */
    bluff_measure measure; /* If it is not. */
} quantity;

typedef struct {
    quantity of;
    quantity minus; /* Its task is NULL unless it is a difference. */
} expectation_case;

/* By task and model. Refuses an expectation that is ill-formed, or that is about nothing. */
GArray *expectation_cases(const cJSON *entry, const bluff_plan *plan, bluff_error *err);

/* The open interval in which it puts the figure. Either end may be infinite. */
typedef struct {
    double above, below;
} expected_range;

expected_range expectation_range(const cJSON *entry);

/* A plan keeps each expectation as {"expects": ENTRY, "stated": TIME, "after_results": FLAG}. */
static inline const cJSON *expectation_entry(const cJSON *kept)
{
    return bluff_json_text(kept, "stated") && bluff_json_get(kept, "expects")
               ? bluff_json_get(kept, "expects")
               : kept;
}
