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
    g_autoptr(cJSON) json = bluff_json_parse(line, strlen(line), "again", 1, &err);
    g_autoptr(bluff_item) again = bluff_item_from_json(json, &err);
    g_assert_nonnull(again);
    g_autofree char *second = print_item(again);
    g_assert_cmpstr(line, ==, second);
}

static void check_text(const char *text, const cJSON *fields)
{
    bluff_error err = {0};
    g_autoptr(GPtrArray) items = bluff_questions_parse(text, "input", fields, &err);
    g_assert_true(items || err.status == BLUFF_BAD_INPUT);
    for (size_t i = 0; items && i < items->len; i++)
        check_round_trip(items->pdata[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", size);
    g_autoptr(cJSON) fields =
        cJSON_Parse("{\"question\": \"prompt.0\", \"answers\": \"gold.text\", \"id\": null}");
    check_text(text, NULL);
    check_text(text, fields);
    return 0;
}
