/* Any bytes give a value or a refusal, and a value survives being printed for a terminal. */
#include "bluff/json.h"
#include "bluff/text.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bluff_error err = {0};
    g_autoptr(cJSON) json = bluff_json_parse((const char *)data, size, "input", 1, &err);
    if (!json) {
        g_assert_true(err.status == BLUFF_BAD_INPUT && g_str_has_prefix(err.message, "input:"));
        return 0;
    }
    g_autofree char *printed = bluff_json_print(json);
    g_autofree char *safe = bluff_text_printable_json(printed);
    g_autofree char *safer = bluff_text_printable(safe, FALSE);
    g_assert_cmpstr(safe, ==, safer);
    g_autoptr(cJSON) plain = bluff_json_parse(printed, strlen(printed), "plain", 1, &err);
    g_autoptr(cJSON) escaped = bluff_json_parse(safe, strlen(safe), "escaped", 1, &err);
    g_assert_true(plain && escaped);
    g_autofree char *first = bluff_json_print(plain), *second = bluff_json_print(escaped);
    g_assert_cmpstr(first, ==, second);
    return 0;
}
