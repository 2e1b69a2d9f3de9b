/* Documents as passages, and passages as words. */
#pragma once

#include <glib.h>

/* Cuts a document into the fewest even parts of at most `most_words` words, without their outer
 * blanks. One without words has no parts. For g_strfreev. */
char **passages_cut(const char *document, int most_words);

/* The folded words of a text, with a space before and after each. For g_free. */
char *passages_fold(const char *text);

/* What follows an answer's leading article. An answer that is just one, as the letter A is, stays.
 */
const char *passages_skip_article(const char *answer);
