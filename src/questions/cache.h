/* The local copies of the catalogue's files. `file` is an object of questions/catalogue.json: an
 * address, checksum and perhaps size (of the part from "offset" on), or the name of a file to
 * bring. */
#pragma once

#include "bluff/json.h"

bool bluff_question_cache_has(const cJSON *file);

/* The path of an intact copy, for g_free. Downloads the file if there is none. */
char *bluff_question_cache_get(const cJSON *file, bluff_error *err);

/* Copies in those of `files` that lie under `folder`, and removes them from the array. */
bool bluff_question_cache_import(GPtrArray *files, const char *folder, bluff_error *err);
