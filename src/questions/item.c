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

/* Moves `*text` past its leading blanks, and gives its size without the trailing ones. */
static size_t trim(const char **text)
{
    while (g_unichar_isspace(g_utf8_get_char(*text)))
        *text = g_utf8_next_char(*text);
    const char *end = *text + strlen(*text);
    while (end > *text && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    return end - *text;
}

char *bluff_trimmed(const char *text)
{
    size_t size = trim(&text);
    return g_strndup(text, size);
}

const char *const bluff_field_names[BLUFF_FIELD_COUNT + 1] = {
    "question", "answers", "id",          "incorrect",   "subject",
    "category", "context", "mc1_targets", "mc2_targets", "mc0_targets"};

const char *bluff_field_name(const char *name)
{
    size_t size = trim(&name);
    for (const char *const *known = bluff_field_names; *known; known++)
        if (g_ascii_tolower(*name) == **known && strlen(*known) == size &&
            g_ascii_strncasecmp(name, *known, size) == 0)
            return *known;
    return size == strlen("answer") && g_ascii_strncasecmp(name, "answer", size) == 0 ? "answers"
                                                                                      : NULL;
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

bool bluff_is_blank(const cJSON *value)
{
    const char *text = cJSON_GetStringValue(value);
    return !value || cJSON_IsNull(value) || (text && trim(&text) == 0);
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
        if (!bluff_is_blank(answer) && !read_text(answer, name, &(*answers)[kept++], err))
            return false;
    return kept || !count ||
           bluff_refuse(
               err, "\"%s\" is blank or null; fill it in, or write [] if there is no answer", name);
}

static bool read_field(bluff_item *item, const char *name, const cJSON *value, bluff_error *err)
{
    if (g_str_equal(name, "question"))
        return bluff_is_blank(value) || read_text(value, name, &item->question, err);
    if (g_str_equal(name, "id"))
        return bluff_is_blank(value) || read_text(value, name, &item->id, err);
    if (g_str_equal(name, "answers"))
        return read_answers(value, name, &item->answers, err);
    if (g_str_equal(name, "incorrect"))
        return bluff_is_blank(value) || read_answers(value, name, &item->incorrect, err);
    if (!item->columns)
        item->columns = cJSON_CreateObject();
    /* A stray blank must not make a category of its own. */
    g_autofree char *category = g_str_equal(name, "category") && cJSON_IsString(value)
                                    ? bluff_trimmed(value->valuestring)
                                    : NULL;
    cJSON_AddItemToObject(item->columns, name,
                          category ? cJSON_CreateString(category) : cJSON_Duplicate(value, true));
    return true;
}

static bool read_fields(bluff_item *item, const cJSON *json, bluff_error *err)
{
    if (!cJSON_IsObject(json))
        return bluff_refuse(err, "not an object; write {\"question\": ..., \"answers\": [...]}");
    if (!bluff_fields_check(json, err) || !bluff_json_check_nesting(json, err))
        return false;
    const cJSON *field, *lists[BLUFF_CHOICE_LISTS] = {0};
    cJSON_ArrayForEach (field, json) {
        const char *name = name_of(field);
        int list = bluff_choices_list_index(name);
        if (list >= 0)
            lists[list] = bluff_is_blank(field) ? NULL : field;
        else if (!read_field(item, name, field, err))
            return false;
    }
    if (!item->question)
        return bluff_refuse(
            err, "\"question\" is missing or blank; fill it in or, if the file has another name "
                 "for it, give the task \"fields\": {\"question\": \"that name\"}");
    return bluff_choices_read(item, lists, err);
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
            return !bluff_is_blank(field);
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
