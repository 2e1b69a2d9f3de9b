/* Writing HTML in which text stays text. */
#pragma once

#include "bluff/sheet.h"

/* Appends markup, then text that is safe in an element or a quoted attribute, then markup. */
void html_text(GString *page, const char *before, const char *text, const char *after);

/* Shows at most `most_rows` rows, and says so. Gives how many it showed. */
size_t html_sheet(GString *page, const bluff_sheet *sheet, size_t most_rows);
