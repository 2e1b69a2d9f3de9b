#include "bluff/hash.h"
#include "bluff/json.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

bluff_hash bluff_hash_bytes(const void *data, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(size ? data : "", size);
    return (bluff_hash){hash.high64, hash.low64};
}

bluff_hash bluff_hash_mapped(const char *data, size_t size)
{
    enum { PIECE = 8 << 20 };
    XXH3_state_t state;
    XXH3_128bits_reset(&state);
    for (size_t done = 0; done < size; done += PIECE) {
        XXH3_128bits_update(&state, data + done, MIN(PIECE, size - done));
        madvise((void *)(data + done), MIN(PIECE, size - done), MADV_DONTNEED);
    }
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    return (bluff_hash){hash.high64, hash.low64};
}

bluff_hash bluff_hash_text(const char *text)
{
    return bluff_hash_bytes(text, strlen(text));
}

bluff_hash bluff_hash_and(bluff_hash first, bluff_hash second)
{
    const bluff_hash both[] = {first, second};
    return bluff_hash_bytes(both, sizeof both);
}

bluff_hash bluff_hash_and_text(bluff_hash first, const char *text)
{
    return bluff_hash_and(first, text ? bluff_hash_text(text) : (bluff_hash){0});
}

bluff_hash bluff_hash_and_number(bluff_hash first, uint64_t number)
{
    return bluff_hash_and(first, (bluff_hash){0, number});
}

bluff_hash bluff_hash_json(const cJSON *json)
{
    bluff_hash sum = {0};
    if (!cJSON_IsObject(json)) {
        g_autofree char *printed = json ? bluff_json_print(json) : NULL;
        return printed ? bluff_hash_text(printed) : sum;
    }
    const cJSON *member;
    cJSON_ArrayForEach (member, json)
        sum = bluff_hash_sum(sum, bluff_hash_and_text(bluff_hash_json(member), member->string));
    return sum;
}

bluff_hex bluff_hash_hex(bluff_hash hash)
{
    bluff_hex hex;
    snprintf(hex.text, sizeof hex.text, "%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
    return hex;
}

bool bluff_hash_parse(const char *text, bluff_hash *hash)
{
    if (!text || strspn(text, "0123456789abcdef") != 32 || text[32])
        return false;
    char high[17] = {0};
    memcpy(high, text, 16);
    *hash = (bluff_hash){strtoull(high, NULL, 16), strtoull(text + 16, NULL, 16)};
    return true;
}
