/* Other tools' files: their bytes, and the questions in them. */
#pragma once

#include "bluff/questions.h"

/* A file's text, unpacked if need be. Plain JSON is mapped and not copied, and so is an Inspect
 * archive, which stays packed. Anything else has a NUL after its end. */
GBytes *bluff_foreign_open(const char *path, bool *is_mapped, bluff_error *err);

static inline bool bluff_foreign_is_zip(const char *bytes, size_t size)
{
    return size >= 4 && memcmp(bytes, "PK\3\4", 4) == 0;
}

typedef bool bluff_member_fn(const char *text, size_t size, const char *name, void *context,
                             bluff_error *err);

/* Visits a ZIP archive's members whose names start with `prefix`. Of several with one name, only
 * the last counts. */
bool bluff_foreign_members(GBytes *zip, const char *prefix, bluff_member_fn *visit, void *context,
                           bluff_error *err);

/* Rewrites a data set's row in bluff's layout and names. `fields` is as for question files. */
bool bluff_foreign_row(cJSON *row, const cJSON *fields, bluff_error *err);

/* A list of texts as Python prints it, or NULL if the text is none. */
cJSON *bluff_foreign_list(const char *text);
