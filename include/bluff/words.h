/* Text as a sequence of words, so that spellings that differ only in case, accents, width or
 * punctuation compare equal.
 *
 * - An apostrophe inside a word is dropped ("dont"), except that a final 's is a word of its own.
 * - A number keeps its minus sign and decimal point, and loses its thousands commas.
 * - In Chinese, Japanese, Korean, Thai and their like, where blanks do not set words apart, each
 *   character is a word. Marks that are more than accents (Indic vowels, kana voicing) stay. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Sets `word` to the next word of the valid UTF-8 at `*text`, in its folded form, and moves `*text`
 * past it. Gives where the word starts, or NULL at the end. Start each text with an empty `word`.
 */
const char *bluff_words_next(const char **text, GString *word);
