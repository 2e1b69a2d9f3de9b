/* Any text, for pdflatex with no package and any font encoding. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* Spells each character that the standard fonts lack by its number, as [U+4E2D]. For g_free. */
char *latex_spell(const char *text);

/* Escapes spelt text. Long words may break if `is_prose`. */
void latex_print(const char *spelt, gboolean is_prose, FILE *out);

/* In tenths of a digit's width in Computer Modern, rounded up. Times is narrower. */
int latex_width_of(gunichar c);
