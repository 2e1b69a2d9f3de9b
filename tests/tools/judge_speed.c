/* Prints how many replies the built-in judge reads in a second of CPU time. The replies are JSON
 * Lines on standard input: a question's fields and `response`. */
#include "bluff/judge.h"
#include <stdio.h>
#include <time.h>

static void clear_answer(void *data)
{
    bluff_answer *answer = data;
    bluff_item_free((bluff_item *)answer->item);
    g_free((char *)answer->response);
}

int main(void)
{
    g_autoptr(GArray) answers = g_array_new(FALSE, FALSE, sizeof(bluff_answer));
    g_array_set_clear_func(answers, clear_answer);
    g_autofree char *text = NULL;
    bluff_error err;
    for (size_t size = 0; getline(&text, &size, stdin) > 0;) {
        g_autoptr(cJSON) json =
            bluff_json_parse(text, strlen(text), "standard input", answers->len + 1, &err);
        bluff_answer answer = {.item = json ? bluff_item_from_json(json, &err) : NULL};
        if (!answer.item) {
            bluff_log("%s", err.message);
            return err.status;
        }
        answer.response = g_strdup(bluff_json_text(json, "response"));
        g_array_append_val(answers, answer);
    }
    size_t judged = 0;
    clock_t start = clock();
    while (clock() - start < CLOCKS_PER_SEC)
        for (size_t i = 0; i < answers->len; i++, judged++)
            bluff_judge_answer(&g_array_index(answers, bluff_answer, i));
    printf("%g\n", (double)judged * CLOCKS_PER_SEC / (double)(clock() - start));
    return BLUFF_OK;
}
