/* A task's counts, or popularity. They are columns of its items that no model sees, so adding them
 * to a sweep asks nothing again. */
#pragma once

#include "bluff/plan.h"

typedef struct {
    const char *column;      /* NULL if the task has no counts. */
    const char *file;        /* NULL if they came with the questions. */
    const char *checksum;    /* Of each question and its count. */
    bool of_facts;           /* Each counts a fact's statements in the training text. */
    double possible_answers; /* Of each question; NaN if not given. */
} bluff_counts;

/* Borrows from the task. */
bluff_counts bluff_task_counts(const bluff_task *task);

/* NaN unless the column holds a number from 0 to 10^15, or text that spells one. */
double bluff_item_count(const bluff_item *item, const char *column);
