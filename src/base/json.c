#include "bluff/json.h"
#include "bluff/file.h"
#include <math.h>

enum { MAX_STORED_NESTING = 100 };

static void refuse_at(const char *text, const char *at, const char *name, size_t line,
                      const char *cause, bluff_error *err)
{
    const char *line_start = text;
    for (const char *c = text; c < at; c++)
        if (*c == '\n') {
            line++;
            line_start = c + 1;
        }
    bluff_error_set(err, BLUFF_BAD_INPUT, "%s:%zu:%ld: %s", name, line,
                    g_utf8_strlen(line_start, at - line_start) + 1, cause);
}

/* cJSON silently ends a string at \u0000, and at a \u without four hexadecimal digits. */
static const char *find_cutting_escape(const char *text, const char *end)
{
    for (const char *at = text; at < end && (at = memchr(at, '\\', end - at)); at += 2) {
        if (end - at < 6)
            break;
        bool is_hex = true;
        for (int i = 2; i < 6; i++)
            is_hex = is_hex && g_ascii_isxdigit(at[i]);
        if (at[1] == 'u' && (!is_hex || memcmp(at + 2, "0000", 4) == 0))
            return at;
    }
    return NULL;
}

cJSON *bluff_json_parse(const char *text, size_t size, const char *name, size_t first_line,
                        bluff_error *err)
{
    const char *at = NULL, *end = text + size;
    if (!g_utf8_validate_len(text, size, &at)) {
        refuse_at(text, at, name, first_line, "not UTF-8 text; save the file as UTF-8", err);
        return NULL;
    }
    if ((at = find_cutting_escape(text, end))) {
        refuse_at(text, at, name, first_line, "this \\u escape is NUL or malformed; remove it",
                  err);
        return NULL;
    }
    g_autoptr(cJSON) json = cJSON_ParseWithLengthOpts(text, size, &at, false);
    while (json && at < end && g_ascii_isspace(*at))
        at++;
    if (json && at == end)
        return g_steal_pointer(&json);
    refuse_at(text, at ? at : text, name, first_line,
              json ? "more text follows the JSON value; remove it"
                   : "not valid JSON; look just before this place for a missing or extra comma, "
                     "quote or bracket, a comment, NaN or Infinity, or nesting over 1,000 deep",
              err);
    return NULL;
}

static char *replace_all(const char *text, size_t size, const char *pattern,
                         const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return g_regex_replace_literal(regex, text, size, 0, replacement, 0, NULL);
}

cJSON *bluff_json_parse_lenient(const char *text, size_t size, const char *name, size_t first_line,
                                bluff_error *err)
{
    cJSON *json = bluff_json_parse(text, size, name, first_line, err);
    if (json || !g_utf8_validate_len(text, size, NULL))
        return json;
    g_autofree char *whole = replace_all(
        text, size, "(?i)(\\\\\\\\|\\\\ud[89ab]..\\\\ud[c-f]..)(*SKIP)(*F)|\\\\u(0000|d[89a-f]..)",
        "\\ufffd");
    g_autofree char *finite =
        whole ? replace_all(whole, strlen(whole),
                            "\"(?:[^\"\\\\]++|\\\\.)*+\"?(*SKIP)(*F)|-?Infinity|NaN", "null")
              : NULL;
    return finite ? bluff_json_parse(finite, strlen(finite), name, first_line, err) : NULL;
}

cJSON *bluff_json_load(const char *path, size_t max_bytes, bluff_error *err)
{
    g_autofree char *text = bluff_file_read_text(path, max_bytes, err);
    return text ? bluff_json_parse(text, strlen(text), path, 1, err) : NULL;
}

static int depth_of(const cJSON *value)
{
    int deepest = 0;
    for (const cJSON *each = value->child; each; each = each->next) {
        int depth = depth_of(each);
        deepest = MAX(deepest, depth);
    }
    return deepest + (cJSON_IsArray(value) || cJSON_IsObject(value));
}

bool bluff_json_check_nesting(const cJSON *value, bluff_error *err)
{
    return depth_of(value) <= MAX_STORED_NESTING ||
           bluff_refuse(err, "its lists and objects are nested over %d deep; flatten them",
                        MAX_STORED_NESTING);
}

const cJSON *bluff_json_get(const cJSON *object, const char *key)
{
    const cJSON *value =
        cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
    return cJSON_IsNull(value) ? NULL : value;
}

const char *bluff_json_text(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(bluff_json_get(object, key));
}

const char *bluff_json_text_or_empty(const cJSON *object, const char *key)
{
    const char *text = bluff_json_text(object, key);
    return text ? text : "";
}

double bluff_json_number(const cJSON *object, const char *key, double fallback)
{
    const cJSON *value = bluff_json_get(object, key);
    return value && cJSON_IsNumber(value) ? value->valuedouble : fallback;
}

bool bluff_json_flag(const cJSON *object, const char *key, bool fallback)
{
    const cJSON *value = bluff_json_get(object, key);
    return cJSON_IsBool(value) ? cJSON_IsTrue(value) : fallback;
}

bool bluff_json_is_integer(const cJSON *value, double low, double high)
{
    double number = cJSON_GetNumberValue(value);
    return number >= low && number <= high && number == floor(number);
}

const char *bluff_json_repeated_key(const cJSON *object)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *member;
    cJSON_ArrayForEach (member, object)
        if (member->string && !g_hash_table_add(seen, member->string))
            return member->string;
    return NULL;
}

char **bluff_json_strings(const cJSON *value)
{
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    if (cJSON_IsString(value))
        g_strv_builder_add(strings, cJSON_GetStringValue(value));
    const cJSON *element;
    cJSON_ArrayForEach (element, value)
        if (cJSON_IsString(element))
            g_strv_builder_add(strings, element->valuestring);
    return g_strv_builder_end(strings);
}

cJSON *bluff_json_from_strings(char *const *strings)
{
    cJSON *list = cJSON_CreateArray();
    for (; strings && *strings; strings++)
        cJSON_AddItemToArray(list, cJSON_CreateString(*strings));
    return list;
}

cJSON *bluff_json_exact(double number)
{
    if (!isfinite(number))
        return cJSON_CreateNull();
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        g_snprintf(text, sizeof text, "%.*g", digits, number);
        if (g_ascii_strtod(text, NULL) == number)
            break;
    }
    return cJSON_CreateRaw(text);
}

void bluff_json_add_text(cJSON *object, const char *key, const char *text)
{
    cJSON_AddItemToObject(object, key, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

void bluff_json_put_last(cJSON *object, const char *key, cJSON *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    cJSON_AddItemToObject(object, key, value);
}

char *bluff_json_print(const cJSON *json)
{
    /* GLib allocates with malloc too, so g_free releases this. */
    return cJSON_PrintUnformatted(json);
}
