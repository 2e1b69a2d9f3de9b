/* Content hashes: XXH3, 128 bits. They name work and detect damage; they resist no adversary. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t high, low;
} bluff_hash;

typedef struct {
    char text[33];
} bluff_hex;

bluff_hash bluff_hash_bytes(const void *data, size_t size);
bluff_hash bluff_hash_text(const char *text);

/* As bluff_hash_bytes, for a whole mapped file, of which it keeps little in memory. */
bluff_hash bluff_hash_mapped(const char *data, size_t size);

/* Each gives a hash of `first` followed by one more value. NULL text differs from "". */
bluff_hash bluff_hash_and(bluff_hash first, bluff_hash second);
bluff_hash bluff_hash_and_text(bluff_hash first, const char *text);
bluff_hash bluff_hash_and_number(bluff_hash first, uint64_t number);

/* Of two values in either order. */
static inline bluff_hash bluff_hash_sum(bluff_hash a, bluff_hash b)
{
    return (bluff_hash){a.high + b.high, a.low + b.low};
}

/* The order of an object's keys makes no difference, except within a list. Accepts NULL. */
struct cJSON;
bluff_hash bluff_hash_json(const struct cJSON *json);

static inline bool bluff_hash_equal(bluff_hash a, bluff_hash b)
{
    return a.high == b.high && a.low == b.low;
}

bluff_hex bluff_hash_hex(bluff_hash hash);

/* False unless `text` is 32 hexadecimal digits. Accepts NULL. */
bool bluff_hash_parse(const char *text, bluff_hash *hash);
