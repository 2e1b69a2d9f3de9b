/* Any file of weights is refused, or each of its tensors can be read whole. */
#include "engine/tensors.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bluff_error err;
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    /* A failure leaves those that were read before it. */
    tensors_index(by_name, (const char *)data, size, &err);
    tensors_index_torch(by_name, (const char *)data, size, &err);
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, by_name);
    for (const tensor *each; g_hash_table_iter_next(&walk, NULL, (void **)&each);)
        for (size_t i = 0; i < each->rows * each->columns; i++) {
            volatile float value = tensor_at(each, each->type, i);
            (void)value;
        }
    return 0;
}
