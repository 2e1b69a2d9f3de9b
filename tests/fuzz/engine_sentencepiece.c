/* The input is a SentencePiece model, which is read as T5's and as Llama's. */
#include "bluff/tokenizer.h"
#include "fuzz.h"
#include <glib/gstdio.h>

static void load_as(const char *name, const char *config, const uint8_t *data, size_t size)
{
    g_autofree char *path = scratch_file(name, (const char *)data, size);
    g_free(scratch_file("tokenizer_config.json", config, -1));
    bluff_error err = {0};
    g_autoptr(bluff_tokenizer) tokenizer = bluff_tokenizer_load(scratch_folder(), &err);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    if (!tokenizer || !bluff_tokenizer_encode(tokenizer, "ab é</s> a", true, ids, &err))
        g_assert_true(err.status == BLUFF_BAD_INPUT);
    g_unlink(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    load_as("spiece.model", "{\"tokenizer_class\": \"T5Tokenizer\", \"extra_ids\": 2}", data, size);
    load_as("tokenizer.model", "{\"tokenizer_class\": \"LlamaTokenizer\"}", data, size);
    return 0;
}
