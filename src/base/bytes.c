#include "bluff/bytes.h"

void bluff_put(GByteArray *out, const void *data, size_t size)
{
    g_byte_array_append(out, data, size);
}

void bluff_put_u64(GByteArray *out, uint64_t value)
{
    bluff_put(out, &value, sizeof value);
}

void bluff_put_array(GByteArray *out, const void *data, size_t size)
{
    uint32_t prefix = size;
    bluff_put(out, &prefix, sizeof prefix);
    bluff_put(out, data, size);
}

void bluff_put_text(GByteArray *out, const char *text)
{
    bluff_put_array(out, text, strlen(text));
}

static bluff_reader take_part(bluff_reader *in, size_t size)
{
    if (in->broken || size > in->left) {
        *in = (bluff_reader){.broken = true};
        return *in;
    }
    bluff_reader part = {.next = in->next, .left = size};
    if (size) {
        in->next += size;
        in->left -= size;
    }
    return part;
}

void bluff_take(bluff_reader *in, void *data, size_t size)
{
    bluff_reader part = take_part(in, size);
    if (part.left)
        memcpy(data, part.next, size);
    else
        memset(data, 0, size);
}

uint64_t bluff_take_u64(bluff_reader *in)
{
    uint64_t value;
    bluff_take(in, &value, sizeof value);
    return value;
}

bluff_reader bluff_take_array(bluff_reader *in)
{
    uint32_t size;
    bluff_take(in, &size, sizeof size);
    return take_part(in, size);
}

char *bluff_take_text(bluff_reader *in)
{
    bluff_reader text = bluff_take_array(in);
    return g_strndup(text.left ? (const char *)text.next : "", text.left);
}
