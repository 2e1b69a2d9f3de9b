#include "import.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

json_scan scan_of(const char *text, size_t size, const char *name)
{
    return (json_scan){name, text, text, text + size};
}

char scan_peek(json_scan *self)
{
    while (self->at < self->end && *self->at && strchr(" \t\r\n," BYTE_ORDER_MARK, *self->at))
        self->at++;
    return self->at < self->end ? *self->at : '\0';
}

bool scan_take(json_scan *self, char mark)
{
    bool is_next = scan_peek(self) == mark;
    self->at += is_next;
    return is_next;
}

static void skip_string(json_scan *self)
{
    const char *opening = self->at++;
    for (const char *quote; (quote = memchr(self->at, '"', self->end - self->at));) {
        const char *escapes = quote;
        while (escapes > opening && escapes[-1] == '\\')
            escapes--;
        self->at = quote + 1;
        if ((quote - escapes) % 2 == 0)
            return;
    }
    self->at = self->end;
}

/* Finds where a value ends if it is valid, which is for the parser to say. */
void scan_skip(json_scan *self)
{
    scan_peek(self);
    for (size_t depth = 0; self->at < self->end;) {
        char mark = *self->at;
        bool closes = mark == '}' || mark == ']';
        if (depth == 0 && (closes || mark == ','))
            return;
        if (mark == '"')
            skip_string(self);
        else
            self->at++;
        depth += (mark == '{' || mark == '[') - closes;
        if (depth == 0 && (closes || mark == '"'))
            return;
    }
}

static size_t line_at(const json_scan *self, const char *place)
{
    size_t line = 1;
    for (const char *at = self->start; (at = memchr(at, '\n', place - at)); at++)
        line++;
    return line;
}

/* Refuses the text as damaged at the cursor. */
static bool scan_refuse(const json_scan *self, bluff_error *err)
{
    return bluff_refuse(err, "%s:%zu: %s; copy the file again, or remove this entry", self->name,
                        line_at(self, self->at),
                        self->at == self->end ? "the JSON is cut short" : "not valid JSON");
}

static cJSON *scan_value(json_scan *self, bluff_error *err)
{
    scan_peek(self);
    const char *start = self->at;
    scan_skip(self);
    size_t size = self->at - start;
    cJSON *value = bluff_json_parse_lenient(start, size, self->name, 1, err);
    /* Lines are counted only for an error. */
    if (!value && self->at == self->end)
        scan_refuse(self, err);
    else if (!value)
        cJSON_Delete(bluff_json_parse_lenient(start, size, self->name, line_at(self, start), err));
    return value;
}

char *scan_key(json_scan *self)
{
    if (scan_peek(self) != '"')
        return NULL;
    const char *start = self->at;
    skip_string(self);
    size_t size = self->at - start;
    if (size >= 2 && scan_take(self, ':'))
        return g_strndup(start + 1, size - 2);
    self->at = self->at == self->end ? self->end : start;
    return NULL;
}

cJSON *scan_object(json_scan *self, const char *const *wanted, bluff_error *err)
{
    g_autoptr(cJSON) object = cJSON_CreateObject();
    bool is_open = scan_take(self, '{');
    while (is_open) {
        g_autofree char *key = scan_key(self);
        if (!key)
            break;
        if (!g_strv_contains(wanted, key))
            scan_skip(self);
        else if (!cJSON_AddItemToObject(object, key, scan_value(self, err)))
            return NULL;
    }
    if (is_open && scan_take(self, '}'))
        return g_steal_pointer(&object);
    scan_refuse(self, err);
    return NULL;
}

bool scan_rows(json_scan *self, const char *const *wanted, row_fn *visit, void *context,
               bluff_error *err)
{
    bool is_list = scan_take(self, '[');
    while (is_list ? !scan_take(self, ']') : scan_peek(self) || self->at < self->end) {
        const char *start = self->at;
        g_autoptr(cJSON) row = scan_object(self, wanted, err);
        if (!row)
            return false;
        if (!visit(row, context, err))
            return bluff_fail_in(err, "%s:%zu", self->name, line_at(self, start));
    }
    return true;
}
