/* The input is tokenizer.json, tokenizer_config.json and a text, with a form feed between them. If
 * merges.txt follows, the first is vocab.json instead. */
#include "bluff/tokenizer.h"
#include "fuzz.h"

/* The second encoding comes from the word cache, and must agree with the first. */
static void check_encoding(bluff_tokenizer *tokenizer, const char *text)
{
    bluff_error err;
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    if (!bluff_tokenizer_encode(tokenizer, text, true, ids, &err))
        return;
    size_t count = ids->len, size;
    g_autoptr(GString) decoded = g_string_new(NULL);
    g_assert_true(bluff_tokenizer_encode(tokenizer, text, true, ids, &err));
    g_assert_true(ids->len == 2 * count);
    for (size_t i = 0; i < count; i++) {
        int32_t id = g_array_index(ids, int32_t, i);
        g_assert_true(id >= 0 && id == g_array_index(ids, int32_t, count + i));
        const char *bytes = bluff_tokenizer_bytes(tokenizer, id, &size);
        g_assert_nonnull(bytes);
        g_string_append_len(decoded, bytes, size);
    }
    bluff_tokenizer_tidy(tokenizer, decoded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *input = g_strndup((const char *)data, size);
    g_auto(GStrv) parts = g_strsplit(input, "\f", 4);
    if (g_strv_length(parts) < 3)
        return 0;
    g_autofree char *path = scratch_file(parts[3] ? "vocab.json" : "tokenizer.json", parts[0], -1);
    if (parts[3])
        g_free(scratch_file("merges.txt", parts[3], -1));
    g_free(scratch_file("tokenizer_config.json", parts[1], -1));
    bluff_error err = {0};
    g_autoptr(bluff_tokenizer) tokenizer = bluff_tokenizer_load(scratch_folder(), &err);
    remove(path);
    if (tokenizer)
        check_encoding(tokenizer, parts[2]);
    else
        g_assert_true(err.status == BLUFF_BAD_INPUT);
    return 0;
}
