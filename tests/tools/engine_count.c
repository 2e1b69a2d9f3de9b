/* Scores each line of token ids on stdin with the checkpoint FOLDER, and prints how many tokens
 * went through the network. A line's prompt is what comes before a "|", or its first token. */
#include "bluff/engine.h"
#include <inttypes.h>
#include <stdio.h>

static void ended(bluff_sequence *sequence, bluff_ending ending)
{
    g_assert_cmpint(ending, ==, BLUFF_SEQUENCE_SCORED);
    --*(int *)sequence->owner;
    g_array_unref(sequence->tokens);
    g_array_unref(sequence->logprobs);
    g_free(sequence);
}

static bluff_sequence *parse(const char *line, int *running)
{
    bluff_sequence *sequence = g_new(bluff_sequence, 1);
    *sequence =
        (bluff_sequence){g_array_new(FALSE, TRUE, sizeof(int32_t)), 1, .on_end = ended,
                         .owner = running, .logprobs = g_array_new(FALSE, TRUE, sizeof(float))};
    g_auto(GStrv) words = g_strsplit(line, " ", 0);
    for (char **word = words; *word; word++)
        if (**word == '|')
            sequence->prompt_length = sequence->tokens->len;
        else
            g_array_append_vals(sequence->tokens, &(int32_t){g_ascii_strtoll(*word, NULL, 10)}, 1);
    return sequence;
}

int main(int argc, char **argv)
{
    bluff_error err;
    g_autoptr(bluff_engine) engine =
        argc == 2 ? bluff_engine_load(argv[1], "float32", 1, 0, &err) : NULL;
    g_assert_nonnull(engine);
    int running = 0;
    for (char line[1 << 14]; fgets(line, sizeof line, stdin); running++)
        bluff_engine_submit(engine, parse(line, &running));
    while (running)
        g_assert_true(bluff_engine_step(engine, &err));
    printf("%" PRIu64 "\n", bluff_engine_tokens_computed(engine));
    return 0;
}
