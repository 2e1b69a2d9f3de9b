#include "sweep.h"

/* The length of a {name} at `text`, braces included, or 0. */
static size_t placeholder_length(const char *text)
{
    if (text[0] != '{' || !(g_ascii_isalpha(text[1]) || text[1] == '_'))
        return 0;
    size_t length = 2;
    while (g_ascii_isalnum(text[length]) || text[length] == '_')
        length++;
    return text[length] == '}' ? length + 1 : 0;
}

/* Appends the text up to the next placeholder (if `out` is not NULL), and gives where that is. */
static const char *skip_text(const char *at, GString *out)
{
    while (*at && !placeholder_length(at)) {
        size_t inner = *at == '{' ? placeholder_length(at + 1) : 0;
        bool escaped = inner && at[inner + 1] == '}';
        if (out)
            g_string_append_len(out, at + escaped, escaped ? inner : 1);
        at += escaped ? inner + 2 : 1;
    }
    return at;
}

char *placeholders_fill(const char *pattern, placeholder_fn *fill, const void *context,
                        GString *out)
{
    for (const char *at = skip_text(pattern, out); *at;) {
        size_t length = placeholder_length(at);
        g_autofree char *name = g_strndup(at + 1, length - 2);
        if (!fill(name, out, context))
            return g_steal_pointer(&name);
        at = skip_text(at + length, out);
    }
    return NULL;
}

bool placeholders_append(const cJSON *value, GString *out)
{
    if (value && cJSON_IsNumber(value))
        g_string_append_printf(out, "%.15g", value->valuedouble);
    else if (value && cJSON_IsString(value))
        g_string_append(out, value->valuestring);
    else
        return false;
    return true;
}

const char *placeholders_find(const char *pattern, const char *name)
{
    for (const char *at = skip_text(pattern, NULL); *at;) {
        size_t length = placeholder_length(at);
        if (length == strlen(name) + 2 && g_str_has_prefix(at + 1, name))
            return at;
        at = skip_text(at + length, NULL);
    }
    return NULL;
}
