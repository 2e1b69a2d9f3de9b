/* What the text in a spreadsheet's cell means. */
#include "internal.h"

static cJSON *split_answers(const char *cell)
{
    char separator = strchr(cell, '|') ? '|' : ';';
    g_autoptr(cJSON) list = cJSON_CreateArray();
    while (*cell) {
        const char *end = strchrnul(cell, separator);
        g_autofree char *part = g_strndup(cell, end - cell), *answer = bluff_trimmed(part);
        if (*answer)
            cJSON_AddItemToArray(list, cJSON_CreateString(answer));
        cell = end + (*end != '\0');
    }
    /* Only a written [] marks a question that has no answer. */
    return list->child ? g_steal_pointer(&list) : cJSON_CreateNull();
}

static bool interpret(cJSON *row, cJSON *cell, bluff_error *err)
{
    const char *field = bluff_field_name(cell->string), *text = cell->valuestring;
    bool is_answers = !g_strcmp0(field, "answers"),
         is_list = is_answers || !g_strcmp0(field, "incorrect");
    if (!*text && !is_answers) {
        cJSON_Delete(cJSON_DetachItemViaPointer(row, cell));
        return true;
    }
    if (!is_list && !(field && bluff_choices_list_index(field) >= 0))
        return true;
    bool is_json = !is_list || (*text == '[' && g_str_has_suffix(text, "]")) ||
                   g_str_has_prefix(text, "{\"") || g_str_has_prefix(text, "{'");
    cJSON *value =
        is_json ? bluff_json_parse(text, strlen(text), field, 1, err) : split_answers(text);
    if (!value)
        return bluff_refuse(
            err, "the cell under \"%s\" is not valid JSON; write it like %s", cell->string,
            is_list ? "one; two or [\"one\", \"two\"] (from pandas, save with to_json)"
                    : "{\"a true text\": 1, \"a false text\": 0}");
    value->string = g_steal_pointer(&cell->string);
    cJSON_ReplaceItemViaPointer(row, cell, value);
    return true;
}

bool bluff_cells_interpret(cJSON *row, bluff_error *err)
{
    for (cJSON *cell = row->child, *next; cell; cell = next) {
        next = cell->next;
        if (cJSON_IsString(cell) && !interpret(row, cell, err))
            return false;
    }
    return true;
}
