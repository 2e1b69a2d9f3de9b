/* RESULTS.crashes: a folder with a note for each run in which a model crashed its rank, or hung the
 * job. A model with two is left out, so that the others can finish. Notes go by a model's content.
 */
#pragma once

#include "bluff/cluster.h"
#include "bluff/plan.h"

/* A crash of this rank is now the model's doing or, with NULL, nobody's. */
void crashes_suspect(const char *results_path, const bluff_cluster *cluster,
                     const bluff_model *model);

/* Logs what is known against a model, and fails if it is to be left out. */
bool crashes_check(const char *results_path, const bluff_model *model, bluff_error *err);

/* For a model that has worked through a run without a crash. */
void crashes_forget(const char *results_path, const bluff_model *model);
