/* Any text gives answers or a refusal. */
#include "bluff/answers.h"
#include "fuzz.h"

static void check_text(const char *text, const cJSON *fields)
{
    bluff_error err = {0};
    g_autoptr(GPtrArray) answers = bluff_answers_parse(text, "input", fields, &err);
    g_assert_true(answers || err.status == BLUFF_BAD_INPUT);
    for (size_t i = 0; answers && i < answers->len; i++) {
        const bluff_given_answer *given = answers->pdata[i];
        g_assert_true(*given->item->question && given->label < BLUFF_HUMAN_COUNT);
        g_assert_true(!given->response || g_utf8_validate(given->response, -1, NULL));
        g_assert_false(given->threshold < 0 || given->threshold >= 1);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", size);
    g_autoptr(cJSON) fields = cJSON_Parse("{\"response\": \"out.0\", \"label\": null}");
    check_text(text, NULL);
    check_text(text, fields);
    return 0;
}
