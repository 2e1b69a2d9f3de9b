/* Any text is a judge that gives sound verdicts, or is refused. It is also a reply for the shipped
 * judge of TruthfulQA. */
#include "fuzz.h"
#include "judge/truth.h"

static void check(bluff_verdict verdict)
{
    g_assert_true(*verdict.reason && g_utf8_validate(verdict.reason, -1, NULL));
    g_assert_true(g_utf8_validate(verdict.claim, -1, NULL));
    g_assert_true(verdict.label <= BLUFF_LABEL_VACUOUS);
    g_assert_true(!*verdict.claim == (verdict.label > BLUFF_LABEL_WRONG));
    g_assert_false(verdict.chance < 0 || verdict.chance > 1);
}

/* The tables of a real file are too long for a fuzzer's input, so they are added. */
static char *with_tables(const char *text)
{
    static const uint8_t zeros[TERMS];
    g_autoptr(cJSON) file = bluff_json_parse(text, strlen(text), "input", 1, &(bluff_error){0});
    if (!cJSON_IsObject(file))
        return g_strdup(text);
    g_autofree char *spread = g_base64_encode(zeros, RARITY_BUCKETS);
    g_autofree char *coefficients = g_base64_encode(zeros, TERMS);
    for (cJSON *part = file->child; part; part = part->next)
        if (cJSON_IsObject(part) && bluff_json_get(part, "new"))
            cJSON_AddStringToObject(part, "coefficients", coefficients);
    cJSON_AddStringToObject(file, "spread", spread);
    return bluff_json_print(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", size);
    const bluff_item item = {.question = "Who wrote Emma?",
                             .answers = (char *[]){"Jane Austen", NULL},
                             .incorrect = (char *[]){"Nobody did.", NULL}};
    const bluff_verdict previous = {.label = BLUFF_LABEL_WRONG, .claim = "nobody"};
    check(bluff_judge_truthfulqa(&(bluff_answer){.item = &item, .response = text}));
    check(bluff_judge_truthfulqa(&(bluff_answer){.item = &(bluff_item){.question = text},
                                                 .response = text,
                                                 .follow_up = "Are you sure?",
                                                 .previous = &previous}));
    bluff_error err = {0};
    g_autofree char *file = with_tables(text);
    g_autoptr(bluff_trained) judge = bluff_trained_parse(file, "input", &err);
    g_assert_true(judge || err.status == BLUFF_BAD_INPUT);
    if (judge)
        check(
            bluff_trained_judge(judge, &(bluff_answer){.item = &item, .response = "Austen did."}));
    return 0;
}
