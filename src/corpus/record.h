/* One line of a corpus, turned into its document in place. cJSON would take longer over a line than
 * the counting does. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Turns NUL and bytes that are not UTF-8 into blanks. False if there were none. */
bool record_mend(char *line, size_t size);

/* Finds the `text` of the JSON object in a line that ends at its only NUL. Gives NULL, or what is
 * wrong. The values of other fields are skipped, and only their quotes and brackets are checked. */
const char *record_find_text(char *line, char **text, size_t *size);
