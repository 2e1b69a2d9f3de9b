/* What is checked of a plan's weights before they are paid for, in disk space or cluster hours. */
#pragma once

#include "bluff/downloads.h"
#include "bluff/prepare.h"

/* Before any download, by what the Hub says: refuses twins, states the size of what is to come, and
 * refuses it if the disk lacks the room. `found` has an element for each model. */
bool bluff_weights_check_hub(const bluff_plan *plan, const bluff_found_model *found,
                             bluff_error *err);

/* Refuses twins by the digests of the plan's checkpoints. Twins are models that share a file of
 * weights though their steps differ, unless "same_weights_as" accepts that. */
bool bluff_weights_check_digests(const bluff_plan *plan, bluff_error *err);

/* Sums the bluff_weight_files that are neither cached nor among the `counted` blobs, which they
 * then join. */
uint64_t bluff_weights_count_missing(const GArray *files, GHashTable *counted);
