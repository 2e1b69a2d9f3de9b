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

/* Reads one string of Python's, and moves past it. Escapes that stand for other characters fail. */
static bool add_python_string(cJSON *list, const char **at)
{
    char quote = *(*at)++;
    g_autoptr(GString) text = g_string_new(NULL);
    for (; **at != quote; (*at)++) {
        bool is_escape = **at == '\\';
        *at += is_escape;
        if (!**at || (is_escape && !strchr("\\'\"", **at)))
            return false;
        g_string_append_c(text, **at);
    }
    (*at)++;
    return cJSON_AddItemToArray(list, cJSON_CreateString(text->str));
}

/* pandas writes a list as ['a', "b's"], and a NumPy array the same way without commas. */
static cJSON *parse_python_list(const char *cell)
{
    g_autoptr(cJSON) list = cJSON_CreateArray();
    for (cell++; *cell == '\'' || *cell == '"';) {
        if (!add_python_string(list, &cell))
            return NULL;
        size_t gap = strspn(cell, ", \n");
        if (gap == 0)
            break;
        cell += gap;
    }
    return g_str_equal(cell, "]") ? g_steal_pointer(&list) : NULL;
}

/* What a spreadsheet shows for a broken formula, and what people write for "none". As the accepted
 * answer, any of these would make every reply wrong. */
static bool is_placeholder(const char *cell)
{
    static const char *const known[] = {"#REF!",  "#VALUE!", "#DIV/0!", "#NAME?",  "#NUM!",
                                        "#NULL!", "#SPILL!", "#CALC!",  "#ERROR!", "#N/A",
                                        "N/A",    "n/a",     NULL};
    return g_strv_contains(known, cell);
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
    if (is_answers && is_placeholder(text))
        return bluff_refuse(err,
                            "the answer is \"%s\"; fill it in, write [] if there is no answer, or "
                            "write [\"%s\"] if that is the answer",
                            text, text);
    bool is_json = !is_list || (*text == '[' && g_str_has_suffix(text, "]")) ||
                   g_str_has_prefix(text, "{\"") || g_str_has_prefix(text, "{'");
    cJSON *value =
        is_json ? bluff_json_parse(text, strlen(text), field, 1, err) : split_answers(text);
    if (!value && is_list && *text == '[')
        value = parse_python_list(text);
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
