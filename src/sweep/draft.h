/* A draft's insides. */
#pragma once

#include "bluff/draft.h"
#include "sweep.h"

/* A task's entry keeps under "imported" its "kind", its "format", the name that it "wanted", and
 * under "asked" each way of asking, with the number of questions that it had before that way. */
typedef struct {
    bluff_task *task;
    GArray *thresholds; /* Doubles; NaN is the closed rubric. */
    guint earlier;      /* The questions that the results had before. */
    bool has_chosen_judge;
    bluff_hash checksum;
    GHashTable *by_content, *by_wording; /* A hash's low half to a question's index + 1. */
    GHashTable *ids;                     /* Each to the last number that was added to it. */
    GHashTable *styles;                  /* A model's name to its series' style. */
} task_draft;

struct bluff_draft {
    bluff_plan *plan; /* It gets its tasks and series at the end. */
    GPtrArray *tasks;
    GHashTable *models; /* A name to its index + 1. */
    const char *judge;
    /* The last origin, and what it came to. */
    bluff_hash origin;
    uint32_t task, model;
    guint others_items; /* Of that task: so many were there before this way of asking. */
};
