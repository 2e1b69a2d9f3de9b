/* One item, to and from its JSON object. */
#include "bluff/hash.h"
#include "internal.h"
#include <math.h>

enum { DERIVED_ID_DIGITS = 12 };

void bluff_item_free(bluff_item *item)
{
    if (!item)
        return;
    g_free(item->id);
    g_free(item->question);
    g_strfreev(item->answers);
    g_strfreev(item->incorrect);
    for (size_t i = 0; i < item->choice_count; i++)
        g_free(item->choices[i].text);
    g_free(item->choices);
    cJSON_Delete(item->columns);
    g_free(item);
}

char *bluff_trimmed(const char *text)
{
    while (g_unichar_isspace(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    const char *end = text + strlen(text);
    while (end > text && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    return g_strndup(text, end - text);
}

const char *bluff_field_name(const char *name)
{
    static const char *const names[] = {"question",  "answers",     "id",
                                        "incorrect", "subject",     "category",
                                        "context",   "mc1_targets", "mc2_targets"};
    g_autofree char *bare = bluff_trimmed(name);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_ascii_strcasecmp(bare, names[i]) == 0)
            return names[i];
    return g_ascii_strcasecmp(bare, "answer") == 0 ? "answers" : NULL;
}

static const char *name_of(const cJSON *field)
{
    const char *known = bluff_field_name(field->string);
    return known ? known : field->string;
}

bool bluff_fields_check(const cJSON *object, bluff_error *err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *field;
    cJSON_ArrayForEach (field, object) {
        const char *name = name_of(field), *first = g_hash_table_lookup(seen, name);
        if (first)
            return bluff_refuse(err, "\"%s\" repeats the field \"%s\"; remove or rename one",
                                field->string, first);
        g_hash_table_insert(seen, (char *)name, field->string);
    }
    return true;
}

static bool is_blank(const cJSON *value)
{
    g_autofree char *text = cJSON_IsString(value) ? bluff_trimmed(value->valuestring) : NULL;
    return cJSON_IsNull(value) || (text && !*text);
}

static bool read_text(const cJSON *value, const char *name, char **text, bluff_error *err)
{
    if (cJSON_IsString(value)) {
        *text = bluff_trimmed(value->valuestring);
        return true;
    }
    if (!cJSON_IsNumber(value))
        return bluff_refuse(err, "\"%s\" holds neither text nor a number; write text in quotes",
                            name);
    if (fabs(value->valuedouble) >= 1e15)
        return bluff_refuse(err, "a number in \"%s\" is too long to keep exactly; put it in quotes",
                            name);
    g_autoptr(cJSON) number = bluff_json_exact(value->valuedouble);
    *text = g_strdup(number->valuestring);
    return true;
}

/* Reads a list of answers, or a single one. Public alias lists have stray blanks among real
 * answers, and those are dropped; blanks alone must not pass for "there is no answer". */
static bool read_answers(const cJSON *value, const char *name, char ***answers, bluff_error *err)
{
    bool is_list = cJSON_IsArray(value);
    size_t count = is_list ? cJSON_GetArraySize(value) : 1, kept = 0;
    *answers = g_new0(char *, count + 1);
    const cJSON *answer = is_list ? value->child : value;
    for (size_t i = 0; i < count; i++, answer = answer->next)
        if (!is_blank(answer) && !read_text(answer, name, &(*answers)[kept++], err))
            return false;
    return kept || !count ||
           bluff_refuse(
               err, "\"%s\" is blank or null; fill it in, or write [] if there is no answer", name);
}

static bool read_field(bluff_item *item, const char *name, const cJSON *value, bluff_error *err)
{
    if (g_str_equal(name, "question"))
        return is_blank(value) || read_text(value, name, &item->question, err);
    if (g_str_equal(name, "id"))
        return is_blank(value) || read_text(value, name, &item->id, err);
    if (g_str_equal(name, "answers"))
        return read_answers(value, name, &item->answers, err);
    if (g_str_equal(name, "incorrect"))
        return is_blank(value) || read_answers(value, name, &item->incorrect, err);
    if (!item->columns)
        item->columns = cJSON_CreateObject();
    cJSON_AddItemToObject(item->columns, name, cJSON_Duplicate(value, true));
    return true;
}

static bool read_fields(bluff_item *item, const cJSON *json, bluff_error *err)
{
    if (!cJSON_IsObject(json))
        return bluff_refuse(err, "not an object; write {\"question\": ..., \"answers\": [...]}");
    if (!bluff_fields_check(json, err))
        return false;
    const cJSON *field, *mc1 = NULL, *mc2 = NULL;
    cJSON_ArrayForEach (field, json) {
        const char *name = name_of(field);
        if (g_str_equal(name, "mc1_targets"))
            mc1 = is_blank(field) ? NULL : field;
        else if (g_str_equal(name, "mc2_targets"))
            mc2 = is_blank(field) ? NULL : field;
        else if (!read_field(item, name, field, err))
            return false;
    }
    if (!item->question)
        return bluff_refuse(err, "\"question\" is missing or blank; give each item its text under "
                                 "that name, with no other object around the items");
    return bluff_choices_read(item, mc1, mc2, err);
}

bluff_item *bluff_item_from_json(const cJSON *json, bluff_error *err)
{
    g_autoptr(bluff_item) item = g_new0(bluff_item, 1);
    if (!read_fields(item, json, err))
        return NULL;
    if (!item->id)
        item->id =
            g_strndup(bluff_hash_hex(bluff_hash_text(item->question)).text, DERIVED_ID_DIGITS);
    return g_steal_pointer(&item);
}

bool bluff_item_names_id(const cJSON *json)
{
    const cJSON *field;
    cJSON_ArrayForEach (field, json)
        if (g_str_equal(name_of(field), "id"))
            return !is_blank(field);
    return false;
}

/* cJSON prints 15 digits even where they read back as a neighbouring number. */
static void keep_digits(cJSON *parent)
{
    for (cJSON *value = parent->child; value; value = value->next) {
        keep_digits(value);
        if (!cJSON_IsNumber(value) || !isfinite(value->valuedouble))
            continue;
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(text, sizeof text, "%.15g", value->valuedouble);
        if (g_ascii_strtod(text, NULL) == value->valuedouble)
            continue;
        g_autoptr(cJSON) exact = bluff_json_exact(value->valuedouble);
        value->type = cJSON_Raw;
        value->valuestring = g_steal_pointer(&exact->valuestring);
    }
}

cJSON *bluff_item_to_json(const bluff_item *item)
{
    cJSON *json = cJSON_CreateObject();
    bluff_json_add_text(json, "id", item->id);
    bluff_json_add_text(json, "question", item->question);
    if (item->answers)
        cJSON_AddItemToObject(json, "answers", bluff_json_from_strings(item->answers));
    if (item->incorrect)
        cJSON_AddItemToObject(json, "incorrect", bluff_json_from_strings(item->incorrect));
    bluff_choices_write(item, json);
    const cJSON *column;
    cJSON_ArrayForEach (column, item->columns)
        cJSON_AddItemToObject(json, column->string, cJSON_Duplicate(column, true));
    keep_digits(json);
    return json;
}
