/* The plan of `bluff judge run`: the stored one, with other judges. */
#pragma once

#include "bluff/run.h"
#include "bluff/store.h"

/* Refuses a path without results, before anything is made there. */
bool rejudge_check_path(const char *path, bluff_error *err);

bluff_plan *rejudge_plan(const bluff_store *store, const bluff_rejudging *how, bluff_error *err);
