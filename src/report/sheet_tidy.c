/* Sheets for programs: a row for each figure, all with the same keys. */
#include "sheet_parts.h"

/* It goes over the sheets twice: for the keys alone, and then for the values. */
typedef struct {
    GPtrArray *keys;
    GHashTable *places; /* Of each key, from 1. */
    cJSON **values;     /* The present row's, by place; NULL while the keys are gathered. */
    bluff_table table;
} writer;

static cJSON *value_of(const sheet_cell *cell)
{
    if (cell->type == CELL_DATA)
        return cJSON_Duplicate(cell->json, true);
    if (cell->type == CELL_TEXT)
        return cell->text ? cJSON_CreateStringReference(cell->text) : cJSON_CreateNull();
    if (cell->type == CELL_COUNT)
        return cJSON_CreateNumber(cell->number.value);
    return bluff_json_exact(cell->number.value);
}

/* A key that is set again keeps its place. */
static void set(writer *self, const char *key, sheet_cell cell)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(self->places, key));
    if (self->values) {
        cJSON_Delete(self->values[place - 1]);
        self->values[place - 1] = value_of(&cell);
    } else if (!place) {
        g_ptr_array_add(self->keys, (char *)key);
        g_hash_table_insert(self->places, (char *)key, GUINT_TO_POINTER(self->keys->len));
    }
}

static void set_members(writer *self, const cJSON *object)
{
    cJSON *member;
    cJSON_ArrayForEach (member, object)
        set(self, member->string, (sheet_cell){CELL_DATA, .json = member});
}

static void set_figure(writer *self, const sheet_cell *figure)
{
    set(self, "metric", (sheet_cell){CELL_TEXT, .text = figure->key});
    set(self, "value", (sheet_cell){CELL_NUMBER, .number.value = figure->number.value});
    set(self, "low", (sheet_cell){CELL_NUMBER, .number.value = figure->number.low});
    set(self, "high", (sheet_cell){CELL_NUMBER, .number.value = figure->number.high});
}

static void write_values(writer *self)
{
    cJSON *row = cJSON_CreateObject();
    for (guint i = 0; i < self->keys->len; i++) {
        cJSON *value = g_steal_pointer(&self->values[i]);
        cJSON_AddItemToObjectCS(row, self->keys->pdata[i], value ? value : cJSON_CreateNull());
    }
    bluff_table_add(&self->table, row);
}

/* `figure` is NULL in a row without any. */
static void add_row(writer *self, const bluff_sheet *sheet, const GArray *cells,
                    const sheet_cell *figure)
{
    /* A sheet's facts get the last places, and a row's own values overwrite them. */
    if (self->values)
        set_members(self, sheet->facts);
    bool is_placed = !figure;
    for (guint i = 0; i < cells->len; i++) {
        const sheet_cell *cell = &g_array_index(cells, sheet_cell, i);
        if (cell->key && cell->type != CELL_FIGURE) {
            set(self, cell->key, *cell);
        } else if (cell->type == CELL_FIGURE && !is_placed) {
            set_figure(self, figure);
            is_placed = true;
        }
    }
    if (figure)
        set_members(self, figure->json);
    if (figure && figure->text)
        set(self, "note", (sheet_cell){CELL_TEXT, .text = figure->text});
    if (self->values)
        write_values(self);
    else
        set_members(self, sheet->facts);
}

static void add_figures(writer *self, const bluff_sheet *sheet, const GArray *cells)
{
    bool has_figure = false, has_key = false;
    for (guint i = 0; i < cells->len; i++) {
        const sheet_cell *cell = &g_array_index(cells, sheet_cell, i);
        has_key |= cell->key != NULL;
        has_figure |= cell->type == CELL_FIGURE;
        if (cell->type == CELL_FIGURE && cell->key)
            add_row(self, sheet, cells, cell);
    }
    if (has_key && !has_figure)
        add_row(self, sheet, cells, NULL);
}

static void add_sheets(writer *self, const GPtrArray *sheets)
{
    for (guint i = 0; i < sheets->len; i++) {
        const bluff_sheet *sheet = sheets->pdata[i];
        for (guint r = 0; r < sheet->rows->len; r++)
            add_figures(self, sheet, g_array_index(sheet->rows, sheet_row, r).cells);
    }
}

void sheets_print_tidy(const GPtrArray *sheets, bluff_format format, FILE *out)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    writer self = {keys, places, NULL, bluff_table_open(out, format)};
    add_sheets(&self, sheets);
    self.values = g_new0(cJSON *, keys->len + 1);
    add_sheets(&self, sheets);
    bluff_table_close(&self.table);
    g_free(self.values);
}
