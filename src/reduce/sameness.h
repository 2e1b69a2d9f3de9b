/* When the models, tasks and items of different files are the same. */
#pragma once

#include "bluff/study.h"

bluff_hash model_identity(const bluff_model *model);
bluff_hash task_identity(const bluff_task *task);

/* For tasks of one identity: where `other` has each of the task's items, for g_free. NULL if it has
 * them in the same order. */
guint *places_of_same_items(const bluff_task *task, const bluff_task *other);
