/* Checking a sweep without running it: `bluff plan` and `bluff fetch`. */
#pragma once

#include "bluff/backend.h"
#include <stdio.h>

/* Checks a sweep and shows what it would do, without weights or inference. */
bool bluff_job_preview(const char *sweep_path, const bluff_resources *resources, FILE *out,
                       bluff_error *err);

/* Checks a sweep and downloads all that running it needs. */
bool bluff_job_fetch(const char *sweep_path, const bluff_resources *resources, bluff_error *err);
