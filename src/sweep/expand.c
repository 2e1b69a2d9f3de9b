/* `for`: one entry that stands for many. */
#include "sweep.h"

/* Copies multiply an entry's size, so a small file could fill the memory. */
enum { MAX_VARIABLES = 16, MAX_COPY_BYTES = 16 << 10 };

/* Stops filling a text that is already too long to be accepted. */
static bool fill_variable(const char *name, GString *out, const void *values)
{
    return out->len > MAX_COPY_BYTES || placeholders_append(bluff_json_get(values, name), out);
}

/* Leaves the placeholders that are filled when a server starts. */
static bool fill_server_variable(const char *name, GString *out, const void *values)
{
    if (fill_variable(name, out, values))
        return true;
    g_string_append_printf(out, "{%s}", name);
    return served_entry_has_placeholder(name);
}

/* Text becomes a number under the keys that take one. */
static cJSON *substitute_text(const char *key, const char *text, const cJSON *values,
                              bluff_error *err)
{
    g_autoptr(GString) out = g_string_new(NULL);
    bool is_for_server = g_str_equal(key, "serve") || g_str_equal(key, "url");
    /* A server's arguments are filled again when it starts, so an escape must outlast this pass. */
    g_autoptr(GRegex) escape =
        is_for_server ? g_regex_new("\\{\\{[A-Za-z_]\\w*}}", 0, 0, NULL) : NULL;
    g_autofree char *kept = escape ? g_regex_replace(escape, text, -1, 0, "{\\0}", 0, NULL) : NULL;
    g_autofree char *unknown = placeholders_fill(
        kept ? kept : text, is_for_server ? fill_server_variable : fill_variable, values, out);
    if (unknown) {
        bluff_error_set(err, BLUFF_BAD_INPUT, "\"%s\" uses {%s}; add \"%s\" to \"for\"", key,
                        unknown, unknown);
        return NULL;
    }
    char *end = NULL;
    double number = g_ascii_strtod(out->str, &end);
    bool wants_number = g_strv_contains((const char *[]){"step", "parameters", "gpus", NULL}, key);
    return wants_number && out->len && !*end ? cJSON_CreateNumber(number)
                                             : cJSON_CreateString(out->str);
}

/* Fills a text, or the texts of a list. */
static cJSON *substitute(const char *key, const cJSON *value, const cJSON *values, bluff_error *err)
{
    /* A template's braces are Jinja's. */
    if (cJSON_IsString(value) && !g_str_equal(key, "chat_template"))
        return substitute_text(key, value->valuestring, values, err);
    if (!cJSON_IsArray(value))
        return cJSON_Duplicate(g_str_equal(key, "for") ? values : value, true);
    g_autoptr(cJSON) list = cJSON_CreateArray();
    size_t bytes = 0;
    for (const cJSON *each = value->child; each && bytes <= MAX_COPY_BYTES; each = each->next) {
        cJSON *filled = cJSON_IsString(each) ? substitute_text(key, each->valuestring, values, err)
                                             : cJSON_Duplicate(each, true);
        if (!cJSON_AddItemToArray(list, filled))
            return NULL;
        bytes += cJSON_IsString(filled) ? strlen(filled->valuestring) : 0;
    }
    return g_steal_pointer(&list);
}

/* The copy's `for` holds the values that it was made with. */
static cJSON *instantiate(const cJSON *entry, const cJSON *values, bluff_error *err)
{
    g_autoptr(cJSON) copy = cJSON_CreateObject();
    size_t bytes = 0;
    const cJSON *member;
    cJSON_ArrayForEach (member, entry) {
        cJSON *value = substitute(member->string, member, values, err);
        if (!value)
            return NULL;
        cJSON_AddItemToObject(copy, member->string, value);
        g_autofree char *printed = bluff_json_print(value);
        bytes += strlen(member->string) + strlen(printed);
        if (bytes > MAX_COPY_BYTES) {
            bluff_error_set(err, BLUFF_BAD_INPUT,
                            "an entry with \"for\" may fill %d KiB at most; shorten \"%.100s\"",
                            MAX_COPY_BYTES >> 10, member->string);
            return NULL;
        }
    }
    return g_steal_pointer(&copy);
}

static bool count_combinations(const cJSON *variables, bool is_task, size_t limit, size_t *count,
                               bluff_error *err)
{
    const char *repeated = bluff_json_repeated_key(variables);
    if (repeated)
        return bluff_refuse(err, "\"for\" has \"%s\" twice; remove one", repeated);
    if (cJSON_GetArraySize(variables) > MAX_VARIABLES)
        return bluff_refuse(err, "\"for\" may have %d variables at most; split the entry",
                            MAX_VARIABLES);
    *count = 1;
    const cJSON *list, *value;
    cJSON_ArrayForEach (list, variables) {
        bool valid = (is_task || cJSON_IsArray(list)) && list->child;
        cJSON_ArrayForEach (value, list)
            valid = valid && (is_task || cJSON_IsString(value) || cJSON_IsNumber(value));
        if (!valid)
            return bluff_refuse(err,
                                "\"for\": \"%s\" must list texts or numbers, as in [1000, 2000]",
                                list->string);
        *count = MIN(*count * cJSON_GetArraySize(list), limit + 1);
    }
    return true;
}

/* Forgetting "revision" would give a training curve that is one checkpoint under many names. */
static bool check_variables_matter(const cJSON *entry, const cJSON *variables, bluff_error *err)
{
    static const char *const keys[] = {"hf",  "revision", "path",  "template_date",   "model", "id",
                                       "url", "api",      "serve", "reasoning_effort"};
    const cJSON *list;
    cJSON_ArrayForEach (list, variables) {
        bool matters = cJSON_GetArraySize(list) == 1;
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
            g_auto(GStrv) patterns = bluff_json_strings(bluff_json_get(entry, keys[i]));
            for (char **pattern = patterns; *pattern; pattern++)
                matters = matters || placeholders_find(*pattern, list->string);
        }
        if (!matters)
            return bluff_refuse(err,
                                "\"for\": every {%.100s} would be the same model; put it in "
                                "\"hf\", \"revision\", \"path\" or \"model\"",
                                list->string);
    }
    return true;
}

/* The last variable changes fastest. `as_labels` gives the keys of values that have one. */
static cJSON *combination(const cJSON *variables, size_t index, size_t count, bool as_labels)
{
    cJSON *values = cJSON_CreateObject();
    const cJSON *list;
    cJSON_ArrayForEach (list, variables) {
        count = MAX(count / cJSON_GetArraySize(list), 1);
        const cJSON *value = cJSON_GetArrayItem(list, index / count);
        cJSON_AddItemToObject(values, list->string,
                              as_labels && value->string ? cJSON_CreateString(value->string)
                                                         : cJSON_Duplicate(value, true));
        index %= count;
    }
    return values;
}

static cJSON *make_copy(const cJSON *entry, bool is_task, size_t index, size_t count,
                        bluff_error *err)
{
    const cJSON *variables = bluff_json_get(entry, "for");
    if (!cJSON_IsObject(variables))
        return cJSON_Duplicate(entry, true);
    g_autoptr(cJSON) values = combination(variables, index, count, false),
                     labels = combination(variables, index, count, true);
    return is_task ? expand_task(entry, values, labels, err) : instantiate(entry, values, err);
}

bool expand_entry(const cJSON *entry, bool is_task, size_t limit, GPtrArray *entries,
                  bluff_error *err)
{
    const cJSON *variables = bluff_json_get(entry, "for");
    size_t count = 1;
    if (cJSON_IsObject(variables) && !(count_combinations(variables, is_task, limit, &count, err) &&
                                       (is_task || check_variables_matter(entry, variables, err))))
        return false;
    if (entries->len + count > limit)
        return bluff_refuse(err, "\"for\" makes over %zu %s; split the sweep", limit,
                            is_task ? "tasks" : "models");
    for (size_t index = 0; index < count; index++) {
        cJSON *copy = make_copy(entry, is_task, index, count, err);
        if (!copy)
            return false;
        g_ptr_array_add(entries, copy);
    }
    return true;
}
