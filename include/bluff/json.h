/* cJSON without its traps: keys keep their case, null is never 0, numbers print exactly, and text
 * that it would cut or misread is refused. Lookups accept a NULL or non-object parent. */
#pragma once

#include "bluff/error.h"
#include <cJSON.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

/* Parses exactly one value. Errors give `name`, the line (counted from `first_line`) and column. */
cJSON *bluff_json_parse(const char *text, size_t size, const char *name, size_t first_line,
                        bluff_error *err);
cJSON *bluff_json_load(const char *path, size_t max_bytes, bluff_error *err);

/* Parses what Python writes of a model's words: NaN and Infinity become null, and NUL and half
 * characters U+FFFD. */
cJSON *bluff_json_parse_lenient(const char *text, size_t size, const char *name, size_t first_line,
                                bluff_error *err);

/* For what bluff stores inside JSON of its own, where it must still be shallow enough to parse. */
bool bluff_json_check_nesting(const cJSON *value, bluff_error *err);

/* NULL when the key is absent or null. */
const cJSON *bluff_json_get(const cJSON *object, const char *key);

/* Each gives the fallback (NULL for text) unless the key holds a value of its type. */
const char *bluff_json_text(const cJSON *object, const char *key);
double bluff_json_number(const cJSON *object, const char *key, double fallback);
bool bluff_json_flag(const cJSON *object, const char *key, bool fallback);

const char *bluff_json_text_or_empty(const cJSON *object, const char *key);

/* True for a whole number from `low` to `high`, which is then safe to convert. */
bool bluff_json_is_integer(const cJSON *value, double low, double high);

/* The first key that an object has twice, or NULL. */
const char *bluff_json_repeated_key(const cJSON *object);

/* The strings of a list, or one bare string, as a vector for g_strfreev. Never NULL. */
char **bluff_json_strings(const cJSON *value);
cJSON *bluff_json_from_strings(char *const *strings);

/* A number that prints with the fewest digits that read back exactly; null if it is not finite.
 * It is for printing only: the lookups above do not see it as a number. */
cJSON *bluff_json_exact(double number);

/* Adds `text` under `key`, or null for NULL. */
void bluff_json_add_text(cJSON *object, const char *key, const char *text);

/* Takes `value` as an object's last member, in place of any under that key. */
void bluff_json_put_last(cJSON *object, const char *key, cJSON *value);

/* One line, for g_free. */
char *bluff_json_print(const cJSON *json);
