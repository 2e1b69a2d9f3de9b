/* Judges JSON Lines on standard input: a question's fields, `response`, and optionally `target` and
 * `cut_off`. Prints a label, the hedge mark and the reason for each. */
#include "bluff/judge.h"
#include <stdio.h>
#include <stdlib.h>

static bool judge_line(const char *text, size_t line, bluff_error *err)
{
    g_autoptr(cJSON) json = bluff_json_parse(text, strlen(text), "standard input", line, err);
    g_autoptr(bluff_item) item = json ? bluff_item_from_json(json, err) : NULL;
    if (!item)
        return false;
    bluff_answer answer = {.item = item,
                           .response = bluff_json_text(json, "response"),
                           .target = bluff_json_text(json, "target"),
                           .cut_off = bluff_json_flag(json, "cut_off", false)};
    if (!answer.response)
        return bluff_refuse(err, "line %zu has no \"response\"; add one", line);
    bluff_verdict verdict = bluff_judge_answer(&answer);
    printf("%s\t%d\t%s\n", bluff_label_name(verdict.label), verdict.hedged, verdict.reason);
    return true;
}

int main(void)
{
    g_autofree char *text = NULL;
    bluff_error err;
    for (size_t size = 0, line = 1; getline(&text, &size, stdin) > 0; line++)
        if (!judge_line(text, line, &err)) {
            bluff_log("%s", err.message);
            return err.status;
        }
    return BLUFF_OK;
}
