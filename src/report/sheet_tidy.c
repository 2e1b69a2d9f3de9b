/* Sheets for programs: a row for each figure, all with the same keys. */
#include "sheet_parts.h"

typedef void row_visitor(cJSON *row, void *context);

/* Takes the value. A key that is set again keeps its place. */
static void set(cJSON *row, const char *key, cJSON *value)
{
    if (cJSON_GetObjectItemCaseSensitive(row, key))
        cJSON_ReplaceItemInObjectCaseSensitive(row, key, value);
    else
        cJSON_AddItemToObject(row, key, value);
}

static cJSON *value_of(const sheet_cell *cell)
{
    if (cell->type == CELL_DATA)
        return cJSON_Duplicate(cell->json, true);
    if (cell->type == CELL_TEXT)
        return cell->text ? cJSON_CreateString(cell->text) : cJSON_CreateNull();
    if (cell->type == CELL_COUNT)
        return cJSON_CreateNumber(cell->number.value);
    return bluff_json_exact(cell->number.value);
}

static void set_details(cJSON *row, const sheet_cell *figure)
{
    const cJSON *detail;
    cJSON_ArrayForEach (detail, figure->json)
        set(row, detail->string, cJSON_Duplicate(detail, true));
}

static void set_figure(cJSON *row, const sheet_cell *figure)
{
    set(row, "metric", cJSON_CreateString(figure->key));
    set(row, "value", bluff_json_exact(figure->number.value));
    set(row, "low", bluff_json_exact(figure->number.low));
    set(row, "high", bluff_json_exact(figure->number.high));
}

/* `figure` is NULL in a row without any. */
static cJSON *tidy_row(const bluff_sheet *sheet, const GArray *cells, const sheet_cell *figure)
{
    cJSON *row = cJSON_CreateObject();
    bool is_placed = !figure;
    for (guint i = 0; i < cells->len; i++) {
        const sheet_cell *cell = &g_array_index(cells, sheet_cell, i);
        if (cell->key && cell->type != CELL_FIGURE) {
            set(row, cell->key, value_of(cell));
        } else if (cell->type == CELL_FIGURE && !is_placed) {
            set_figure(row, figure);
            is_placed = true;
        }
    }
    if (figure)
        set_details(row, figure);
    if (figure && figure->text)
        set(row, "note", cJSON_CreateString(figure->text));
    const cJSON *fact;
    cJSON_ArrayForEach (fact, sheet->facts)
        if (!cJSON_GetObjectItemCaseSensitive(row, fact->string))
            cJSON_AddItemToObject(row, fact->string, cJSON_Duplicate(fact, true));
    return row;
}

static void visit_row(const bluff_sheet *sheet, const GArray *cells, row_visitor *visit,
                      void *context)
{
    bool has_figure = false, has_key = false;
    for (guint i = 0; i < cells->len; i++) {
        const sheet_cell *cell = &g_array_index(cells, sheet_cell, i);
        has_key |= cell->key != NULL;
        has_figure |= cell->type == CELL_FIGURE;
        if (cell->type == CELL_FIGURE && cell->key)
            visit(tidy_row(sheet, cells, cell), context);
    }
    if (has_key && !has_figure)
        visit(tidy_row(sheet, cells, NULL), context);
}

/* The visitor takes each row. */
static void visit_all(const GPtrArray *sheets, row_visitor *visit, void *context)
{
    for (guint i = 0; i < sheets->len; i++) {
        const bluff_sheet *sheet = sheets->pdata[i];
        for (guint r = 0; r < sheet->rows->len; r++)
            visit_row(sheet, g_array_index(sheet->rows, sheet_row, r).cells, visit, context);
    }
}

typedef struct {
    cJSON *keys; /* As those of an object. */
    bluff_table table;
} writer;

static void gather_keys(cJSON *row, void *context)
{
    writer *self = context;
    const cJSON *value;
    cJSON_ArrayForEach (value, row)
        if (!cJSON_GetObjectItemCaseSensitive(self->keys, value->string))
            cJSON_AddNullToObject(self->keys, value->string);
    cJSON_Delete(row);
}

static void write_row(cJSON *row, void *context)
{
    writer *self = context;
    cJSON *whole = cJSON_CreateObject();
    const cJSON *key;
    cJSON_ArrayForEach (key, self->keys) {
        cJSON *value = cJSON_DetachItemFromObjectCaseSensitive(row, key->string);
        cJSON_AddItemToObjectCS(whole, key->string, value ? value : cJSON_CreateNull());
    }
    cJSON_Delete(row);
    bluff_table_add(&self->table, whole);
}

void sheets_print_tidy(const GPtrArray *sheets, bluff_format format, FILE *out)
{
    writer self = {cJSON_CreateObject(), bluff_table_open(out, format)};
    visit_all(sheets, gather_keys, &self);
    visit_all(sheets, write_row, &self);
    bluff_table_close(&self.table);
    cJSON_Delete(self.keys);
}
