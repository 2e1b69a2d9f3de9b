/* `for`: one entry that stands for many. */
#include "sweep.h"

static bool fill_variable(const char *name, GString *out, const void *values)
{
    return placeholders_append(bluff_json_get(values, name), out);
}

/* Text that is just one numeric variable becomes that number, except where text is expected. */
static cJSON *substitute(const cJSON *text, const cJSON *values, bluff_error *err)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autofree char *unknown = placeholders_fill(text->valuestring, fill_variable, values, out);
    if (unknown) {
        bluff_error_set(err, BLUFF_BAD_INPUT, "\"%s\" uses {%s}; add \"%s\" to \"for\"",
                        text->string, unknown, unknown);
        return NULL;
    }
    char *end = NULL;
    double number = g_ascii_strtod(out->str, &end);
    bool wants_number =
        strcmp(text->string, "step") == 0 || strcmp(text->string, "parameters") == 0;
    return wants_number && out->len && !*end ? cJSON_CreateNumber(number)
                                             : cJSON_CreateString(out->str);
}

/* The copy's `for` holds the values that it was made with. */
static cJSON *instantiate(const cJSON *entry, const cJSON *values, bluff_error *err)
{
    g_autoptr(cJSON) copy = cJSON_CreateObject();
    const cJSON *member;
    cJSON_ArrayForEach (member, entry) {
        cJSON *value = cJSON_IsString(member)
                           ? substitute(member, values, err)
                           : cJSON_Duplicate(strcmp(member->string, "for") ? member : values, true);
        if (!value)
            return NULL;
        cJSON_AddItemToObject(copy, member->string, value);
    }
    return g_steal_pointer(&copy);
}

static bool count_combinations(const cJSON *variables, size_t limit, size_t *count,
                               bluff_error *err)
{
    const char *repeated = bluff_json_repeated_key(variables);
    if (repeated)
        return bluff_refuse(err, "\"for\" has \"%s\" twice; remove one", repeated);
    *count = 1;
    const cJSON *list, *value;
    cJSON_ArrayForEach (list, variables) {
        bool valid = cJSON_IsArray(list) && list->child;
        cJSON_ArrayForEach (value, list)
            valid = valid && (cJSON_IsString(value) || cJSON_IsNumber(value));
        if (!valid)
            return bluff_refuse(err,
                                "\"for\": \"%s\" must list texts or numbers, as in [1000, 2000]",
                                list->string);
        *count = MIN(*count * cJSON_GetArraySize(list), limit + 1);
    }
    return true;
}

/* The last variable changes fastest. */
static cJSON *combination(const cJSON *variables, size_t index, size_t count)
{
    cJSON *values = cJSON_CreateObject();
    const cJSON *list;
    cJSON_ArrayForEach (list, variables) {
        count = MAX(count / cJSON_GetArraySize(list), 1);
        cJSON_AddItemToObject(values, list->string,
                              cJSON_Duplicate(cJSON_GetArrayItem(list, index / count), false));
        index %= count;
    }
    return values;
}

bool expand_entry(const cJSON *entry, size_t limit, GPtrArray *entries, bluff_error *err)
{
    const cJSON *variables = bluff_json_get(entry, "for");
    size_t count = 1;
    if (cJSON_IsObject(variables) && !count_combinations(variables, limit, &count, err))
        return false;
    if (entries->len + count > limit)
        return bluff_refuse(err, "that makes over %zu entries; split the sweep", limit);
    for (size_t index = 0; index < count; index++) {
        bool expands = cJSON_IsObject(variables);
        g_autoptr(cJSON) values = expands ? combination(variables, index, count) : NULL;
        cJSON *copy = expands ? instantiate(entry, values, err) : cJSON_Duplicate(entry, true);
        if (!copy)
            return false;
        g_ptr_array_add(entries, copy);
    }
    return true;
}
