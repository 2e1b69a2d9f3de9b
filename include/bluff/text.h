/* Text that came from users or models. All of it is valid UTF-8; results are for g_free. */
#pragma once

#include <glib.h>

/* Escapes what a terminal would obey or hide: control and direction characters become \x1b or
 * \u202e. Line breaks and tabs stay if `keep_lines`. Accepts invalid UTF-8. */
char *bluff_text_printable(const char *text, gboolean keep_lines);

/* The same for one line of JSON, with escapes that leave its value as it is. */
char *bluff_text_printable_json(const char *json);

/* Columns that printable text takes on a terminal. */
size_t bluff_text_width(const char *text);

/* The candidate (in a NULL-terminated list) that `word` is most likely a slip for, or NULL. */
const char *bluff_text_nearest(const char *word, const char *const *candidates);
