/* A sheet as aligned text. */
#include "grid.h"

void sheet_print_text(const bluff_sheet *sheet, FILE *out)
{
    g_auto(grid) cells = grid_of(sheet);
    bluff_print_labelled(out, "", sheet->title);
    bluff_print_labelled(out, "", sheet->caption->str);
    fputc('\n', out);
    bluff_table table = bluff_table_open(out, BLUFF_FORMAT_TEXT);
    for (size_t row = 0; row < cells.rows; row++) {
        cJSON *line = cJSON_CreateObject();
        for (size_t i = 0; i < cells.count; i++) {
            grid_cell cell = cells.columns[i].cells[row];
            g_autofree char *text = *cell.low ? g_strdup_printf("%s [%s, %s] %s", cell.value,
                                                                cell.low, cell.high, cell.mark)
                                              : g_strdup_printf("%s %s", cell.value, cell.mark);
            bluff_json_add_text(line, cells.columns[i].heading, g_strchomp(text));
        }
        bluff_table_add(&table, line);
    }
    bluff_table_close(&table);
    fputc('\n', out);
    for (guint i = 0; i < sheet->notes->len; i++)
        bluff_print_labelled(out, "", sheet->notes->pdata[i]);
}
