/* A corpus's passages in an SQLite file, which is written once and then only read. */
#pragma once

#include "bluff/search.h"

/* Fills the empty file at `path`. */
bool search_index_build(const bluff_search *search, const char *path, bluff_error *err);

/* Gives what bluff_search_run does. */
cJSON *search_index_query(const char *path, const char *const *queries, int passages,
                          bluff_error *err);
