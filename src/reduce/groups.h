/* A task's items, split by one of their columns. */
#pragma once

#include "bluff/reduce.h"

#define BLANK_GROUP "(blank)"

typedef struct {
    const char *name; /* Interned. NULL for a task that is not split. */
    GArray *items;    /* guint: indices into the task's questions. */
    bool *no_answer;  /* For each of those. */
} item_group;

bool has_no_answer(const bluff_task *task, const bluff_item *item);

/* Sorted by name, with 2 before 10. A task that lacks the column, or a NULL column, gives one group
 * of all. */
GArray *groups_of(const bluff_task *task, const char *column);
