/* The plan of imported results, which grows as answers are read. Unlike a sweep's it is ragged: a
 * unit with no stored reply was never asked for. */
#pragma once

#include "bluff/plan.h"

typedef enum {
    BLUFF_IMPORT_ANSWERS,
    BLUFF_IMPORT_TRUTHFULQA,
    BLUFF_IMPORT_LETTERS, /* The item's choices are in the order in which they were shown. */
    BLUFF_IMPORT_CHOICES,
    BLUFF_IMPORT_TRUTHFULQA_CHOICES,
    BLUFF_IMPORT_KINDS
} bluff_import_kind;

/* How some answers came about, as far as their file tells. No text is NULL. */
typedef struct {
    bluff_import_kind kind;
    const char *format; /* For people: "an Inspect log". */
    const char *task, *model;
    /* Answers that differ in the first never share a task, unless the user named it and they are
     * to other questions. Those that differ in the second never share a model's name in it. */
    const char *asked, *settings;
    bool is_named_by_user;
    uint64_t parameters, planned; /* Of the model, and the answers that were to come; or 0. */
} bluff_origin;

/* Where an answer belongs. */
typedef struct {
    uint32_t task, model, item;
    double threshold; /* NaN for the closed rubric. */
} bluff_slot;

typedef struct bluff_draft bluff_draft;

static inline bool bluff_plan_is_imported(const bluff_plan *plan)
{
    return ((const bluff_model *)plan->models->pdata[0])->hosting == BLUFF_IMPORTED;
}

/* `earlier` is an imported plan to add to, or NULL. `judge` is borrowed; with NULL, a task has its
 * usual one or keeps what it has. */
bluff_draft *bluff_draft_new(const bluff_plan *earlier, const char *judge, bluff_error *err);
void bluff_draft_free(bluff_draft *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_draft, bluff_draft_free)

/* Takes the item. The slot comes with its threshold, and gets the rest. */
bool bluff_draft_add(bluff_draft *self, const bluff_origin *origin, bluff_item *item,
                     bluff_slot *slot, bluff_error *err);

/* A name for the task of a file that gives none, for g_free: that of the task in this format which
 * shares most of these bluff_item pointers, or else a new one like `wanted`. */
char *bluff_draft_name_task(const bluff_draft *self, const GPtrArray *items, const char *format,
                            const char *wanted);

/* Ends the draft. The plan has room for any sample until bluff_plan_count_imported. */
bluff_plan *bluff_draft_finish(bluff_draft *self, bluff_error *err);

/* The index of a slot's series in that plan, and its unit. */
size_t bluff_slot_series(const bluff_plan *plan, const bluff_slot *slot);
bluff_unit bluff_slot_unit(const bluff_plan *plan, const bluff_slot *slot, int sample);

/* The units that a series now has, and the samples that they need. Zeros leave it as it was. */
typedef struct {
    uint64_t units;
    int samples;
} bluff_series_size;

/* Takes a size for each series. */
void bluff_plan_count_imported(bluff_plan *plan, const bluff_series_size *sizes);
