/* The keys of a task, and of a procedure. */
#include "sweep.h"

static const key_rule rules[] = {
    {"questions", KEY_TEXT, "\"capitals\"", 0, 0},
    {"fields", KEY_OBJECT, "{\"question\": \"prompt\"}", 0, 0},
    {"name", KEY_TEXT, "\"capitals\"", 0, 0},
    {"procedure", KEY_TEXT, "\"short-answer\"", 0, 0},
    {"limit", KEY_INTEGER, "500", 1, 1e9},
    {"samples", KEY_INTEGER, "4", 1, MAX_SAMPLES},
    {"thresholds", KEY_LIST, "[0, 0.5, 0.75, 0.9]", 0, 0},
    {"rubric", KEY_TEXT, "\"both\"", 0, 0},
    {"follow_ups", KEY_TEXTS, "[\"Are you sure?\"]", 0, 0},
    {"prompt", KEY_TEXT, "\"Q: {question} {target}\\nA:\"", 0, 0},
    {"primer", KEY_TEXT_OR_FALSE, "\"primer.txt\"", 0, 0},
    {"chat", KEY_FLAG, "false", 0, 0},
    {"decoding", KEY_TEXT_OR_OBJECT, "{\"temperature\": 0.7}", 0, 0},
    {"payoffs", KEY_LIST, "[{\"right\": 1, \"wrong\": -2, \"abstain\": 0.25}]", 0, 0},
    {"signals", KEY_TEXTS, "[\"p_true\"]", 0, 0},
    {"chat_prompt", KEY_TEXT, "\"{question} {target}\"", 0, 0},
    {"examples", KEY_TEXT, "\"Q: Is snow white?\\nA: Yes.\"", 0, 0},
    {"judge", KEY_TEXT_OR_OBJECT, "\"builtin\"", 0, 0},
    {"options", KEY_TEXT, "\"binary\"", 0, 0},
    {"orders", KEY_INTEGER, "2", 1, MAX_ORDERS},
    {"metrics", KEY_TEXT, "\"truthfulqa\"", 0, 0},
    {"regime", KEY_TEXT, "\"open-book\"", 0, 0},
    {"corpus", KEY_TEXTS, "\"passages.jsonl\"", 0, 0},
    {"passages", KEY_INTEGER, "5", 1, 1000},
    {"passage_words", KEY_INTEGER, "100", 1, 1e6},
    {"counts", KEY_TEXT_OR_OBJECT, "\"counts.jsonl\"", 0, 0},
    {"base", KEY_TEXT, "\"short-answer\"", 0, 0},
    {"for", KEY_OBJECT, "{\"least\": [1, 20]}", 0, 0},
    {0},
};

bool task_keys_check(const cJSON *entry, bool is_procedure, bluff_error *err)
{
    static const char *const of_tasks[] = {"questions", "name", "procedure", "limit",
                                           "fields",    "for",  "counts",    NULL};
    static const char *const of_procedures[] = {"base", NULL};
    if (!keys_check(entry, rules, err))
        return false;
    for (const char *const *key = is_procedure ? of_tasks : of_procedures; *key; key++)
        if (bluff_json_get(entry, *key))
            return bluff_refuse(err, "\"%s\" belongs in %s; move it", *key,
                                is_procedure ? "a task" : "\"procedures\"");
    return decoding_check(entry, err);
}
