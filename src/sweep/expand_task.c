/* A task's `for`. Its prompts have placeholders of their own, so only the variables are replaced.
 */
#include "sweep.h"

enum { MAX_TEXT_BYTES = 64 << 10 };

static char *placeholder_of(const cJSON *variable)
{
    return g_strdup_printf("{%s}", variable->string);
}

/* A value that is a whole text keeps its type, so that it can be a number or a list. */
static cJSON *substitute_text(const char *text, const cJSON *values, GHashTable *used)
{
    g_autoptr(GString) out = g_string_new(text);
    const cJSON *variable;
    cJSON_ArrayForEach (variable, values) {
        g_autofree char *placeholder = placeholder_of(variable);
        if (!strstr(text, placeholder))
            continue;
        g_hash_table_add(used, variable->string);
        if (g_str_equal(text, placeholder))
            return cJSON_Duplicate(variable, true);
        g_autofree char *printed =
            cJSON_IsString(variable) ? g_strdup(variable->valuestring) : bluff_json_print(variable);
        if (out->len / strlen(placeholder) * strlen(printed) > MAX_TEXT_BYTES * 64 ||
            out->len > MAX_TEXT_BYTES)
            return NULL;
        g_string_replace(out, placeholder, printed, 0);
    }
    return cJSON_CreateString(out->str);
}

static cJSON *substitute(const cJSON *value, const cJSON *values, GHashTable *used)
{
    if (cJSON_IsString(value))
        return substitute_text(value->valuestring, values, used);
    g_autoptr(cJSON) copy = cJSON_Duplicate(value, false);
    const cJSON *member;
    cJSON_ArrayForEach (member, value) {
        cJSON *filled = substitute(member, values, used);
        if (!(cJSON_IsObject(value) ? cJSON_AddItemToObject(copy, member->string, filled)
                                    : cJSON_AddItemToArray(copy, filled)))
            return NULL;
    }
    return g_steal_pointer(&copy);
}

/* In an object of values, each goes by its key. Variables that the name lacks are added to it. */
static cJSON *make_name(const cJSON *entry, const cJSON *labels, const cJSON *values)
{
    const char *given = bluff_json_text(entry, "name"),
               *questions = bluff_json_text(entry, "questions");
    g_autoptr(GString) name = g_string_new(given ? given : questions ? questions : "");
    for (const cJSON *label = labels->child, *value = values->child; label;
         label = label->next, value = value->next) {
        g_autofree char *placeholder = placeholder_of(value);
        g_autofree char *text =
            cJSON_IsString(label) ? g_strdup(label->valuestring) : bluff_json_print(label);
        g_autofree char *brief = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), 60));
        if (name->len <= MAX_TEXT_BYTES && !g_string_replace(name, placeholder, brief, 0))
            g_string_append_printf(name, " %s=%s", value->string, brief);
    }
    return cJSON_CreateString(name->str);
}

static bool check_used(const cJSON *values, GHashTable *used, bluff_error *err)
{
    const cJSON *variable;
    cJSON_ArrayForEach (variable, values)
        if (g_strv_contains((const char *[]){"question", "target", "options", NULL},
                            variable->string))
            return bluff_refuse(err,
                                "\"for\": prompts use {%s} already; give the variable another name",
                                variable->string);
        else if (!g_hash_table_contains(used, variable->string))
            return bluff_refuse(err,
                                "\"for\": every {%.100s} would be the same task; use it in a key "
                                "other than \"name\"",
                                variable->string);
    return true;
}

cJSON *expand_task(const cJSON *entry, const cJSON *values, const cJSON *labels, bluff_error *err)
{
    g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(cJSON) pattern = cJSON_Duplicate(entry, true);
    cJSON_DeleteItemFromObjectCaseSensitive(pattern, "for");
    cJSON_DeleteItemFromObjectCaseSensitive(pattern, "name");
    g_autoptr(cJSON) copy = substitute(pattern, values, used);
    if (!copy)
        bluff_error_set(err, BLUFF_BAD_INPUT, "\"for\" makes a text of over %d KiB; shorten it",
                        MAX_TEXT_BYTES >> 10);
    if (!copy || !check_used(values, used, err))
        return NULL;
    cJSON_AddItemToObject(copy, "name", make_name(entry, labels, values));
    cJSON_AddItemToObject(copy, "for", cJSON_Duplicate(labels, true));
    return g_steal_pointer(&copy);
}
