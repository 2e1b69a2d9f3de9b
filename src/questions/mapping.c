/* A task's "fields": where a file keeps what bluff calls the question, the answers and so on. */
#include "bluff/text.h"
#include "internal.h"

enum { QUESTION, ANSWERS }; /* Places in bluff_field_names. */

static bool refuse_name(const char *name, bluff_error *err)
{
    g_autofree char *all = g_strjoinv(", ", (char **)bluff_field_names);
    const char *nearest = bluff_text_nearest(name, bluff_field_names);
    if (nearest)
        return bluff_refuse(err, "\"fields\": bluff has no field \"%s\"; did you mean \"%s\"?",
                            name, nearest);
    return bluff_refuse(err,
                        "\"fields\": bluff has no field \"%s\"; write the file's name on the "
                        "right, and on the left one of: %s",
                        name, all);
}

bool bluff_mapping_init(bluff_mapping *self, const cJSON *fields, bluff_error *err)
{
    *self = (bluff_mapping){.is_given = fields != NULL};
    if (fields && !cJSON_IsObject(fields))
        return bluff_refuse(err, "\"fields\" must be like {\"question\": \"prompt\"}");
    const cJSON *source;
    cJSON_ArrayForEach (source, fields) {
        const char *field = bluff_field_name(source->string);
        if (!field)
            return refuse_name(source->string, err);
        if (!cJSON_IsNull(source) && (!cJSON_IsString(source) || bluff_is_blank(source)))
            return bluff_refuse(
                err,
                "\"fields\": \"%s\" must be a name in the file, or null to leave the field out",
                field);
        for (size_t i = 0; i < BLUFF_FIELD_COUNT; i++)
            if (g_str_equal(field, bluff_field_names[i]))
                self->sources[i] = source;
    }
    return !fields || bluff_fields_check(fields, err) || bluff_fail_in(err, "\"fields\"");
}

/* The member that a path starts with. A name may itself have dots, so the longest one wins. */
static const cJSON *first_step(const cJSON *object, const char *path, const char **rest)
{
    g_autofree char *name = g_strdup(path);
    for (char *dot = name + strlen(name); dot; dot = strrchr(name, '.')) {
        *dot = '\0';
        const cJSON *member = bluff_row_get(object, name);
        *rest = path[dot - name] ? path + (dot - name) + 1 : NULL;
        if (member)
            return member;
    }
    return NULL;
}

/* A number takes one element of a list, and a name is looked up in every element. */
static cJSON *pick_in_list(const cJSON *list, const char *path)
{
    char *end = NULL;
    guint64 index = g_ascii_strtoull(path, &end, 10);
    if (g_ascii_isdigit(*path) && (!*end || *end == '.'))
        return bluff_mapping_pick(cJSON_GetArrayItem(list, MIN(index, G_MAXINT)),
                                  *end ? end + 1 : NULL);
    g_autoptr(cJSON) all = cJSON_CreateArray();
    const cJSON *element;
    cJSON_ArrayForEach (element, list) {
        g_autoptr(cJSON) found = bluff_mapping_pick(element, path);
        if (!found)
            return NULL;
        if (!cJSON_IsArray(found))
            cJSON_AddItemToArray(all, g_steal_pointer(&found));
        while (found && found->child)
            cJSON_AddItemToArray(all, cJSON_DetachItemViaPointer(found, found->child));
    }
    return g_steal_pointer(&all);
}

cJSON *bluff_mapping_pick(const cJSON *value, const char *path)
{
    if (!value || !path)
        return cJSON_Duplicate(value, true);
    if (cJSON_IsArray(value))
        return pick_in_list(value, path);
    if (cJSON_IsString(value)) {
        /* A spreadsheet's cell holds an object as text. */
        g_autoptr(cJSON) inner = bluff_json_parse(value->valuestring, strlen(value->valuestring),
                                                  "", 1, &(bluff_error){0});
        return bluff_mapping_pick(inner, path);
    }
    const char *rest = NULL;
    const cJSON *member = first_step(value, path, &rest);
    return bluff_mapping_pick(member, rest);
}

bool bluff_mapping_is_question(const bluff_mapping *self, const char *name)
{
    const char *path = cJSON_GetStringValue(self->sources[QUESTION]), *rest = NULL;
    if (!path && g_strcmp0(bluff_field_name(name), "question") == 0)
        return true;
    g_autoptr(cJSON) row = cJSON_CreateObject();
    cJSON_AddNullToObject(row, name);
    return first_step(row, path ? path : "problem", &rest) != NULL;
}

/* A path may name what the file has, or what its layout adds. One that only repeats bluff's name
 * for the field takes it as the layout leaves it. */
static void pick_missing(const bluff_mapping *self, const cJSON *row, bool is_laid_out,
                         cJSON **values)
{
    for (size_t i = 0; i < BLUFF_FIELD_COUNT; i++) {
        const char *path = cJSON_GetStringValue(self->sources[i]);
        if (!path || values[i])
            continue;
        bool is_own_name = g_strcmp0(bluff_field_name(path), bluff_field_names[i]) == 0;
        if (is_laid_out || !is_own_name)
            values[i] = bluff_mapping_pick(row, path);
        if (is_laid_out && is_own_name && !values[i])
            values[i] = bluff_mapping_pick(row, bluff_field_names[i]);
    }
}

static bool refuse_absent(const bluff_mapping *self, size_t field, const char *where,
                          bluff_error *err)
{
    return bluff_refuse(err, "\"fields\" takes \"%s\" from \"%s\", which %s; check the name",
                        bluff_field_names[field], self->sources[field]->valuestring, where);
}

bool bluff_mapping_apply(bluff_mapping *self, cJSON *row, bluff_error *err)
{
    if (!self->is_given)
        return bluff_layout_apply(row, err);
    cJSON *values[BLUFF_FIELD_COUNT] = {0};
    pick_missing(self, row, false, values);
    bool ok = bluff_layout_apply(row, err);
    pick_missing(self, row, true, values);
    for (size_t i = 0; i < BLUFF_FIELD_COUNT; i++) {
        const char *path = cJSON_GetStringValue(self->sources[i]);
        if (path && !bluff_field_name(path))
            bluff_row_remove(row, path);
        if (path && !values[i] && i <= ANSWERS)
            ok = ok && refuse_absent(self, i, "this item lacks", err);
        self->was_found[i] |= values[i] != NULL;
    }
    for (size_t i = 0; i < BLUFF_FIELD_COUNT; i++)
        if (self->sources[i])
            bluff_row_put(row, bluff_field_names[i], values[i]);
    return ok;
}

bool bluff_mapping_finish(const bluff_mapping *self, bluff_error *err)
{
    for (size_t i = 0; i < BLUFF_FIELD_COUNT; i++)
        if (cJSON_IsString(self->sources[i]) && !self->was_found[i])
            return refuse_absent(self, i, "no item has", err);
    return true;
}
