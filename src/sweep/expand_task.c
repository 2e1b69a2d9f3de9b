/* A task's `for`. Its prompts have placeholders of their own, so only the variables are replaced.
 */
#include "sweep.h"

/* Copies multiply an entry's size, so a small file could fill the memory. */
enum { MAX_TASK_BYTES = 64 << 10 };

typedef struct {
    const cJSON *values;
    GHashTable *used; /* The variables met so far. */
    size_t bytes;     /* Made so far. */
} filling;

static char *text_of(const cJSON *value)
{
    return cJSON_IsString(value) ? g_strdup(value->valuestring) : bluff_json_print(value);
}

/* The variable whose {name} starts at `at` within `text`, or NULL. {{name}} is none. */
static const cJSON *variable_at(const char *text, const char *at, const cJSON *values)
{
    const cJSON *variable;
    cJSON_ArrayForEach (variable, values) {
        if (*at != '{' || !g_str_has_prefix(at + 1, variable->string))
            continue;
        const char *end = at + 1 + strlen(variable->string);
        if (*end == '}' && !(at > text && at[-1] == '{' && end[1] == '}'))
            return variable;
    }
    return NULL;
}

/* A value that is a whole text keeps its type, so that it can be a number or a list. */
static cJSON *substitute_text(const char *text, filling *self)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = text; *at && self->bytes <= MAX_TASK_BYTES;) {
        const cJSON *variable = variable_at(text, at, self->values);
        g_autofree char *piece = variable ? text_of(variable) : g_strndup(at, 1);
        const char *next = at + (variable ? strlen(variable->string) + 2 : 1);
        self->bytes += strlen(piece);
        if (variable)
            g_hash_table_add(self->used, variable->string);
        if (variable && at == text && !*next)
            return cJSON_Duplicate(variable, true);
        g_string_append(out, piece);
        at = next;
    }
    return cJSON_CreateString(out->str);
}

/* Stops early once the task is too large. */
static cJSON *substitute(const cJSON *value, filling *self)
{
    self->bytes += 1 + (value->string ? strlen(value->string) : 0);
    if (cJSON_IsString(value))
        return substitute_text(value->valuestring, self);
    cJSON *copy = cJSON_Duplicate(value, false);
    for (const cJSON *each = value->child; each && self->bytes <= MAX_TASK_BYTES; each = each->next)
        if (cJSON_IsObject(value))
            cJSON_AddItemToObject(copy, each->string, substitute(each, self));
        else
            cJSON_AddItemToArray(copy, substitute(each, self));
    return copy;
}

/* Values are not filled in turn, so a variable in one would reach the model in its braces. */
static bool check_not_nested(const cJSON *values, bluff_error *err)
{
    const cJSON *value;
    cJSON_ArrayForEach (value, values) {
        g_autofree char *text = text_of(value);
        for (const char *at = strchr(text, '{'); at; at = strchr(at + 1, '{')) {
            const cJSON *inner = variable_at(text, at, values);
            /* A variable may share its name with a column, as in "context": ["", "{context}"]. */
            if (inner && inner != value)
                return bluff_refuse(err,
                                    "\"for\": a value of \"%.100s\" has {%.100s}, but values are "
                                    "not filled in turn; put both variables in the key itself",
                                    value->string, inner->string);
        }
    }
    return true;
}

/* In an object of values, each goes by its key. Variables that the name lacks are added to it. */
static cJSON *make_name(const cJSON *entry, const cJSON *labels, const cJSON *values)
{
    const char *given = bluff_json_text(entry, "name"),
               *questions = bluff_json_text(entry, "questions");
    g_autoptr(GString) name = g_string_new(given ? given : questions ? questions : "");
    for (const cJSON *label = labels->child, *value = values->child; label;
         label = label->next, value = value->next) {
        g_autofree char *placeholder = g_strdup_printf("{%s}", value->string);
        g_autofree char *text = text_of(label);
        g_autofree char *brief = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), 60));
        if (name->len <= MAX_TASK_BYTES && !g_string_replace(name, placeholder, brief, 0))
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
    cJSON *name = make_name(entry, labels, values);
    filling fill = {values, used, strlen(name->valuestring)};
    g_autoptr(cJSON) copy = substitute(pattern, &fill);
    cJSON_AddItemToObject(copy, "name", name);
    if (fill.bytes > MAX_TASK_BYTES) {
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "a task with \"for\" may fill %d KiB at most; shorten it",
                        MAX_TASK_BYTES >> 10);
        return NULL;
    }
    if (!check_not_nested(values, err) || !check_used(values, used, err))
        return NULL;
    cJSON_AddItemToObject(copy, "for", cJSON_Duplicate(labels, true));
    return g_steal_pointer(&copy);
}
