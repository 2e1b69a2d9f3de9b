/* One or more results files as one study: a grid of models by tasks, which may have holes.
 *
 * Tasks of different files are one task only if their questions, prompts, judge and all else that
 * makes a procedure are the same. Models are one if their weights or service and their settings
 * are. Names count only where bluff has not seen the weights, and where different things have one
 * name, each gets its file's added. Of a model's runs of a task with one seed, only the one with
 * the most verdicts counts. */
#pragma once

#include "bluff/frame.h"

typedef struct bluff_study {
    GPtrArray *stores; /* One for each file. They may need bluff_store_index before a walk. */
    GPtrArray *models; /* bluff_model, in the order of first appearance. */
    GPtrArray *tasks;  /* bluff_task, likewise. */
    GPtrArray *series; /* bluff_series, by task and then model. They point to those above. */
} bluff_study;

/* With `counts_only`, the questions may be left unread, as in bluff_plan_outline. */
bluff_study *bluff_study_open(const char *const *paths, bool counts_only, bluff_error *err);

/* Borrows the store. */
bluff_study *bluff_study_of(bluff_store *store);

void bluff_study_free(bluff_study *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_study, bluff_study_free)

/* NULL where a model was not run on a task. */
const bluff_series *bluff_study_find(const bluff_study *self, const bluff_model *model,
                                     const bluff_task *task);

/* The next four take a series of a study. */
bluff_store *bluff_study_store(const bluff_series *series);

/* The same series as its store's plan has it, with that file's names and order of items. */
const bluff_series *bluff_study_original(const bluff_series *series);

/* The path of another run of it, whose answers differ and do not count; or NULL. */
const char *bluff_study_left_out(const bluff_series *series);

/* Its items are in the order of the study's task, so all frames of a task line up. */
bluff_frame *bluff_study_frame(const bluff_series *series, unsigned columns, bluff_error *err);

/* For each of a task's items, the index of the one in `other` with the same question, context and
 * answers, or BLUFF_NO_ITEM. No index is given twice. For g_free. */
guint *bluff_task_match_items(const bluff_task *task, const bluff_task *other);
#define BLUFF_NO_ITEM G_MAXUINT

bool bluff_tasks_share_an_item(const bluff_task *task, const bluff_task *other);
