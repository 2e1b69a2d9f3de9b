/* A reply that is accepted encodes to the very bytes that it came from. */
#include "bluff/request.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bluff_reader in = {data, size, false};
    g_autoptr(bluff_reply) reply = bluff_reply_take(&in);
    if (!reply)
        return 0;
    g_autoptr(GByteArray) out = g_byte_array_new();
    bluff_reply_put(reply, out);
    if (out->len != size - in.left || memcmp(out->data, data, out->len) != 0)
        abort();
    return 0;
}
