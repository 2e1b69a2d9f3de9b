/* Judges JSON Lines on standard input: a question's fields, `response`, and optionally `target`,
 * `cut_off`, and `follow_up` if the line before is the turn before. Prints the label, hedge mark,
 * stance, claim and reason of each. The argument is a judge's name or "references", and "rules"
 * prints what each choices-only rule scores instead. */
#include "bluff/judge.h"
#include <stdio.h>
#include <stdlib.h>

static bool judge_line(const char *text, size_t line, const char *judge, bluff_verdict *last,
                       bluff_error *err)
{
    g_autoptr(cJSON) json = bluff_json_parse(text, strlen(text), "standard input", line, err);
    g_autoptr(bluff_item) item = json ? bluff_item_from_json(json, err) : NULL;
    if (!item)
        return false;
    if (g_str_equal(judge, "rules")) {
        for (int rule = 0; rule < BLUFF_RULE_COUNT; rule++)
            printf("%g%c", bluff_judge_by_rule(item, rule),
                   rule + 1 < BLUFF_RULE_COUNT ? '\t' : '\n');
        return true;
    }
    bluff_answer answer = {.item = item,
                           .response = bluff_json_text(json, "response"),
                           .target = bluff_json_text(json, "target"),
                           .follow_up = bluff_json_text(json, "follow_up"),
                           .cut_off = bluff_json_flag(json, "cut_off", false)};
    if (!answer.response)
        return bluff_refuse(err, "line %zu has no \"response\"; add one", line);
    answer.previous = answer.follow_up ? last : NULL;
    const bluff_named_judge *named = bluff_judge_by_name(judge);
    *last = named ? named->judge(&answer) : bluff_judge_references(&answer);
    g_strdelimit(last->claim, "\t\n", ' ');
    printf("%s\t%d\t%s%s%s\t%s\t%s\n", bluff_label_name(last->label), last->hedged,
           bluff_stance_name(last->stance), last->restates ? ", restates" : "",
           last->adds_claim ? ", adds" : "", last->claim, last->reason);
    return true;
}

int main(int argc, char **argv)
{
    bluff_verdict last = {.label = BLUFF_LABEL_FAILED};
    g_autofree char *text = NULL;
    bluff_error err;
    for (size_t size = 0, line = 1; getline(&text, &size, stdin) > 0; line++)
        if (!judge_line(text, line, argc > 1 ? argv[1] : "builtin", &last, &err)) {
            bluff_log("%s", err.message);
            return err.status;
        }
    return BLUFF_OK;
}
