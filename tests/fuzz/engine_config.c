/* Any config.json is refused, or gives sizes that the forward pass can use. */
#include "engine/network.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bluff_error err;
    network_shape shape;
    g_autoptr(cJSON) config = bluff_json_parse((const char *)data, size, "config", 1, &err);
    if (!config || !shape_from_json(config, NULL, &shape, &err))
        return 0;
    g_assert_true(shape_parameters(&shape) > 0 && shape.heads % shape.kv_heads == 0);
    for (int i = 0; i < shape.end_token_count; i++)
        g_assert_cmpint(shape.end_tokens[i], <, shape.vocabulary);
    return 0;
}
