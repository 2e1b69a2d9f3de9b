/* Any text, in any place of a sheet, in every format. The lines of the input are its cells. */
#include "bluff/sheet.h"
#include "fuzz.h"
#include "report/html.h"
#include <stdlib.h>

static void fill(bluff_sheet *sheet, char **words)
{
    guint columns = 1 + strlen(words[0]) % 12;
    bluff_sheet_caption(sheet, "%s", words[0]);
    bluff_sheet_note(sheet, "%s", words[0]);
    for (guint i = 0; words[i]; i++) {
        const char *heading = words[i % columns];
        double number = g_ascii_strtod(words[i], NULL);
        if (i % columns == 0)
            bluff_sheet_row(sheet);
        if (g_ascii_isdigit(*words[i]) || *words[i] == '-')
            bluff_sheet_figure(sheet, heading, heading, i % (BLUFF_AS_WHOLE + 1),
                               (bluff_estimate){number, -number, 2 * number});
        else
            bluff_sheet_text(sheet, heading, heading, words[i]);
        if (strchr(words[i], '#'))
            bluff_sheet_mark(sheet, "%s", words[i]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *input = g_strndup((const char *)data, MIN(size, 600));
    g_auto(GStrv) words = g_strsplit(input ? input : "", "\n", 0);
    if (!words[0])
        return 0;
    g_autoptr(GPtrArray) sheets = bluff_sheets_new();
    fill(bluff_sheet_new(sheets, "%s", words[0]), words);
    for (bluff_format format = BLUFF_FORMAT_TEXT; format <= BLUFF_FORMAT_LATEX; format++) {
        char *text = NULL;
        size_t length = 0;
        FILE *out = open_memstream(&text, &length);
        bluff_sheets_print(sheets, "fuzz", format, out);
        fclose(out);
        g_assert(format != BLUFF_FORMAT_LATEX || g_str_is_ascii(text));
        g_assert(format == BLUFF_FORMAT_CSV || !strchr(text, '\x1b'));
        free(text);
    }
    g_autoptr(GString) page = g_string_new(NULL);
    html_sheet(page, sheets->pdata[0], SIZE_MAX);
    g_assert(!strstr(page->str, "<script") && g_utf8_validate(page->str, -1, NULL));
    return 0;
}
