/* A task's items, split by one of their columns. */
#pragma once

#include "bluff/reduce.h"

typedef struct {
    const char *name; /* Interned. NULL for a task that is not split. */
    GArray *items;    /* guint: indices into the task's questions. */
} item_group;

/* Sorted by name. A task that lacks the column, or a NULL column, gives one group of all. */
GArray *groups_of(const bluff_task *task, const char *column);
