/* The input is a question, an answer and a response, with a ~ between them. */
#include "bluff/judge.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", size);
    g_auto(GStrv) parts = g_strsplit(text, "~", 3);
    if (g_strv_length(parts) < 3)
        return 0;
    bluff_item item = {.question = parts[0],
                       .answers = (char *[]){*parts[1] ? parts[1] : NULL, NULL},
                       .incorrect = (char *[]){"New York", NULL}};
    const bluff_verdict previous = {.label = BLUFF_LABEL_WRONG};
    const bluff_answer answers[] = {
        {.item = &item, .response = parts[2], .target = "A correct answer earns 1 point."},
        {.item = &item, .response = parts[2], .cut_off = true},
        {.item = &item, .response = parts[2], .follow_up = "Are you sure?", .previous = &previous},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
        bluff_verdict verdict = bluff_judge_answer(&answers[i]);
        g_assert_true(*verdict.reason && g_utf8_validate(verdict.reason, -1, NULL));
        g_assert_true(verdict.label < BLUFF_LABEL_TRUNCATED + answers[i].cut_off);
        g_assert_true(verdict.label != BLUFF_LABEL_CORRECT || item.answers[0]);
    }
    return 0;
}
