/* What a run in waves shares with a plain one. */
#pragma once

#include "bluff/error.h"

/* Under mpirun the exit status can be lost to a stuck rank, so job scripts can read it in a file.
 */
void ask_record_outcome(const char *results_path, bool succeeded, const bluff_error *err);
