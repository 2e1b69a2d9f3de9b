/* engine_tokenize FOLDER MODE: a line for each text on stdin, which NUL ends. The line has its ids
 * ("ids"), with the prefix ("prefixed"), with the suffix too ("whole"), or in hexadecimal the text
 * that they give back ("decoded").
 * engine_tokenize FOLDER vocab COUNT: for each id from -1, whether it is special and its bytes. */
#include "bluff/tokenizer.h"
#include <stdio.h>

static void print_hex(const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        printf("%02x", (guchar)bytes[i]);
}

static void print_decoded(const bluff_tokenizer *tokenizer, const GArray *ids, size_t first)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = first, size; i < ids->len; i++) {
        int32_t id = g_array_index(ids, int32_t, i);
        const char *bytes = bluff_tokenizer_bytes(tokenizer, id, &size);
        g_string_append_len(text, bytes, bluff_tokenizer_is_special(tokenizer, id) ? 0 : size);
    }
    bluff_tokenizer_tidy(tokenizer, text);
    print_hex(text->str, text->len);
}

static bool print_ids(bluff_tokenizer *tokenizer, const char *mode, bluff_error *err)
{
    bool is_whole = g_str_equal(mode, "whole"), decodes = g_str_equal(mode, "decoded");
    bool add_prefix = is_whole || g_str_equal(mode, "prefixed");
    g_autofree char *text = NULL;
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    for (size_t room = 0; getdelim(&text, &room, '\0', stdin) > 0;) {
        /* The last id of the text before stays, to show that encoding appends. */
        size_t first = MIN(ids->len, 1);
        g_array_remove_range(ids, 0, ids->len - first);
        if (!bluff_tokenizer_encode(tokenizer, text, add_prefix, ids, err))
            return false;
        if (is_whole)
            bluff_tokenizer_add_suffix(tokenizer, ids);
        if (decodes)
            print_decoded(tokenizer, ids, first);
        for (size_t i = first; !decodes && i < ids->len; i++)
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
        print_hex(bytes, size);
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
    else if (!tokenizer || !print_ids(tokenizer, argv[2], &err))
        bluff_log("%s", err.message);
    return err.status;
}
