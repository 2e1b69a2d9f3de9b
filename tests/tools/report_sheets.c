/* Prints the sheets that a JSON file describes: report_sheets FILE FORMAT_NUMBER. */
#include "bluff/sheet.h"
#include <stdlib.h>

static void add_cell(bluff_sheet *sheet, const cJSON *cell)
{
    const char *key = bluff_json_text(cell, "key"), *heading = bluff_json_text(cell, "heading");
    bluff_estimate number = {bluff_json_number(cell, "value", NAN),
                             bluff_json_number(cell, "low", NAN),
                             bluff_json_number(cell, "high", NAN)};
    if (bluff_json_get(cell, "instead"))
        bluff_sheet_instead(sheet, key, heading, bluff_json_text(cell, "instead"));
    else if (bluff_json_get(cell, "style"))
        bluff_sheet_figure(sheet, key, heading, (int)bluff_json_number(cell, "style", 0), number);
    else if (bluff_json_get(cell, "value"))
        bluff_sheet_number(sheet, key, heading, number.value);
    else
        bluff_sheet_text(sheet, key, heading, bluff_json_text(cell, "text"));
    if (bluff_json_get(cell, "mark"))
        bluff_sheet_mark(sheet, "%s", bluff_json_text(cell, "mark"));
    if (bluff_json_get(cell, "t"))
        bluff_sheet_detail(sheet, "t", cJSON_Duplicate(bluff_json_get(cell, "t"), true));
}

static void add_sheet(GPtrArray *sheets, const cJSON *given)
{
    bluff_sheet *sheet = bluff_sheet_new(sheets, "%s", bluff_json_text(given, "title"));
    bluff_sheet_caption(sheet, "%s", bluff_json_text(given, "caption"));
    const cJSON *notes = bluff_json_get(given, "notes"), *rows = bluff_json_get(given, "rows");
    const cJSON *note, *row, *cell;
    cJSON_ArrayForEach (note, notes)
        bluff_sheet_note(sheet, "%s", note->valuestring);
    cJSON_ArrayForEach (row, rows) {
        bluff_sheet_row(sheet);
        cJSON_ArrayForEach (cell, row)
            add_cell(sheet, cell);
    }
}

int main(int count, char **arguments)
{
    bluff_error err = {0};
    g_autoptr(cJSON) all = count == 3 ? bluff_json_load(arguments[1], G_MAXINT, &err) : NULL;
    if (!all) {
        bluff_log("%s", err.message);
        return BLUFF_BAD_INPUT;
    }
    g_autoptr(GPtrArray) sheets = bluff_sheets_new();
    const cJSON *sheet;
    cJSON_ArrayForEach (sheet, all)
        add_sheet(sheets, sheet);
    bluff_sheets_print(sheets, "test", (bluff_format)strtol(arguments[2], NULL, 10), stdout);
    return 0;
}
