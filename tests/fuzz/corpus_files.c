/* Any file is refused, or gives the same documents whole as in two ranges. */
#include "bluff/corpus.h"
#include "fuzz.h"

static bool add_range(GString *texts, const bluff_corpus_file *file, uint64_t start, uint64_t end)
{
    bluff_error err;
    g_autoptr(bluff_documents) documents = bluff_documents_open_range(file, start, end, &err);
    bluff_document document;
    while (documents && bluff_documents_next(documents, &document, &err)) {
        if (!document.text)
            return true;
        g_assert_true(g_utf8_validate_len(document.text, document.size, NULL));
        g_string_append_len(texts, document.text, (gssize)document.size + 1);
    }
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *path = scratch_file("corpus", data, size);
    bluff_error err;
    g_autoptr(GPtrArray) files = bluff_corpus_list((const char *[]){path, NULL}, &err);
    if (!files)
        return 0;
    const bluff_corpus_file *file = files->pdata[0];
    g_autoptr(GString) whole = g_string_new(NULL), parts = g_string_new(NULL);
    if (!add_range(whole, file, 0, UINT64_MAX) || file->packing != BLUFF_PLAIN || size < 2)
        return 0;
    size_t cut = 1 + data[size - 1] % (size - 1);
    g_assert_true(add_range(parts, file, 0, cut) && add_range(parts, file, cut, size));
    g_assert_true(g_string_equal(whole, parts));
    return 0;
}
