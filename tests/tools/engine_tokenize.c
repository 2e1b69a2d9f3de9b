/* engine_tokenize FOLDER ids|prefixed: a line of ids for each text on stdin; NUL ends a text.
 * engine_tokenize FOLDER vocab COUNT: for each id from -1, whether it is special and its bytes. */
#include "bluff/tokenizer.h"
#include <stdio.h>

static bool print_ids(bluff_tokenizer *tokenizer, bool add_prefix, bluff_error *err)
{
    g_autofree char *text = NULL;
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    for (size_t room = 0; getdelim(&text, &room, '\0', stdin) > 0;) {
        /* The last id of the text before stays, to show that encoding appends. */
        size_t first = MIN(ids->len, 1);
        g_array_remove_range(ids, 0, ids->len - first);
        if (!bluff_tokenizer_encode(tokenizer, text, add_prefix, ids, err))
            return false;
        for (size_t i = first; i < ids->len; i++)
            printf("%d ", g_array_index(ids, int32_t, i));
        putchar('\n');
    }
    return true;
}

static void print_vocab(const bluff_tokenizer *tokenizer, int32_t count)
{
    for (int32_t id = -1; id < count; id++) {
        size_t size;
        const char *bytes = bluff_tokenizer_bytes(tokenizer, id, &size);
        printf("%d ", bluff_tokenizer_is_special(tokenizer, id));
        for (size_t i = 0; i < size; i++)
            printf("%02x", (guchar)bytes[i]);
        putchar('\n');
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return BLUFF_BAD_INPUT;
    bluff_error err = {0};
    g_autoptr(bluff_tokenizer) tokenizer = bluff_tokenizer_load(argv[1], &err);
    if (tokenizer && argc > 3)
        print_vocab(tokenizer, g_ascii_strtoll(argv[3], NULL, 10));
    else if (!tokenizer || !print_ids(tokenizer, g_str_equal(argv[2], "prefixed"), &err))
        bluff_log("%s", err.message);
    return err.status;
}
