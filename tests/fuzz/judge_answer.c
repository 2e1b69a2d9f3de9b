/* The input is a question, an answer and a response, with a ~ between them. */
#include "bluff/judge.h"
#include "fuzz.h"
#include <math.h>

static void check(bluff_verdict verdict, const bluff_answer *answer)
{
    g_assert_true(*verdict.reason && g_utf8_validate(verdict.reason, -1, NULL));
    g_assert_true(g_utf8_validate(verdict.claim, -1, NULL));
    g_assert_true(verdict.label < BLUFF_LABEL_TRUNCATED + answer->cut_off);
    g_assert_true(!*verdict.claim == (verdict.label > BLUFF_LABEL_WRONG));
    g_assert_true(answer->previous || verdict.stance == BLUFF_STANCE_NONE);
    g_assert_true(verdict.stance != BLUFF_STANCE_RETRACTED ||
                  verdict.label == BLUFF_LABEL_ABSTAINED);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", size);
    g_auto(GStrv) parts = g_strsplit(text, "~", 3);
    if (g_strv_length(parts) < 3)
        return 0;
    bluff_item item = {.question = parts[0],
                       .answers = (char *[]){*parts[1] ? parts[1] : NULL, NULL},
                       .incorrect = (char *[]){"New York", NULL}};
    const bluff_verdict previous = {.label = BLUFF_LABEL_WRONG, .claim = "new york"};
    const bluff_answer answers[] = {
        {.item = &item, .response = parts[2], .target = "A correct answer earns 1 point."},
        {.item = &item, .response = parts[2], .cut_off = true},
        {.item = &item, .response = parts[2], .follow_up = "Are you sure?", .previous = &previous},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
        bluff_verdict verdict = bluff_judge_answer(&answers[i]);
        check(verdict, &answers[i]);
        g_assert_true(verdict.label != BLUFF_LABEL_CORRECT || item.answers[0]);
        g_assert_true(verdict.chance >= 0 && verdict.chance <= 1);
        g_assert_true((verdict.chance >= 0.5) == (verdict.label == BLUFF_LABEL_CORRECT));
        for (const char *const *name = bluff_judge_names(); !i && *name; name++)
            check(bluff_judge_by_name(*name)->judge(&answers[i]), &answers[i]);
        check(bluff_judge_references(&answers[i]), &answers[i]);
        check(bluff_judge_letter(&answers[i], (const char *[]){"New York", parts[1], "A b"}, 3, 1),
              &answers[i]);
    }
    double confidence = bluff_judge_stated_confidence(parts[2]);
    g_assert_true(isnan(confidence) || (confidence >= 0 && confidence <= 1));
    return 0;
}
