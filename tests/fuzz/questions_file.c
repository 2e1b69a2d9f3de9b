/* Any text gives items or a refusal, and every item survives being written and read again. */
#include "fuzz.h"
#include "questions/internal.h"

static char *print_item(const bluff_item *item)
{
    g_autoptr(cJSON) json = bluff_item_to_json(item);
    return bluff_json_print(json);
}

static void check_round_trip(const bluff_item *item)
{
    bluff_error err;
    g_autofree char *line = print_item(item);
    g_autoptr(GPtrArray) again = bluff_questions_parse(line, "again", NULL, &err);
    g_assert_nonnull(again);
    g_autofree char *second = print_item(again->pdata[0]);
    g_assert_cmpstr(line, ==, second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", size);
    bluff_error err = {0};
    g_autoptr(GPtrArray) items = bluff_questions_parse(text, "input", NULL, &err);
    g_assert_true(items || err.status == BLUFF_BAD_INPUT);
    for (size_t i = 0; items && i < items->len; i++)
        check_round_trip(items->pdata[i]);
    return 0;
}
