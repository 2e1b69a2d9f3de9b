/* Question files in JSON: one object a line, or one list of objects. */
#include "internal.h"

static bool read_line(bluff_set *set, const char *text, size_t size, size_t line, bluff_error *err)
{
    const char *first = text + strspn(text, " \t");
    if (first == text + size)
        return true;
    if (*first == '{' && first + 1 == text + size)
        return bluff_refuse(err,
                            "%s:%zu: this object runs over several lines; write one question a "
                            "line, or make the whole file one list of questions: [{...}, {...}]",
                            set->name, line);
    g_autoptr(cJSON) json = bluff_json_parse(text, size, set->name, line, err);
    return json && bluff_set_add(set, json, line, err);
}

static bool read_lines(bluff_set *set, const char *text, bluff_error *err)
{
    for (size_t line = 1; *text; line++) {
        size_t size = 0;
        while (text[size] && text[size] != '\n' && text[size] != '\r')
            size++;
        if (!read_line(set, text, size, line, err))
            return false;
        text += size + (text[size] != '\0');
    }
    return true;
}

/* cJSON keeps no places. Given the bracket or comma before an element of a valid list, this moves
 * to the comma after the element, and gives the line on which it starts. */
static size_t pass_element(const char **text, size_t *line)
{
    const char *at = *text + 1;
    for (; g_ascii_isspace(*at); at++)
        *line += *at == '\n';
    size_t first_line = *line;
    bool in_string = false;
    for (int depth = 0; *at && (in_string || depth > 0 || *at != ','); at++) {
        *line += *at == '\n';
        if (*at == '\\')
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if (!in_string)
            depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
    }
    *text = at;
    return first_line;
}

static bool read_list(bluff_set *set, const char *text, bluff_error *err)
{
    g_autoptr(cJSON) list = bluff_json_parse(text, strlen(text), set->name, 1, err);
    if (!list)
        return false;
    size_t line = 1;
    for (; *text != '['; text++)
        line += *text == '\n';
    while (list->child) {
        g_autoptr(cJSON) json = cJSON_DetachItemViaPointer(list, list->child);
        if (!bluff_set_add(set, json, pass_element(&text, &line), err))
            return false;
    }
    return true;
}

bool bluff_read_json(bluff_set *set, const char *text, bluff_error *err)
{
    bool is_list = text[strspn(text, " \t\r\n")] == '[';
    return (is_list ? read_list : read_lines)(set, text, err);
}
