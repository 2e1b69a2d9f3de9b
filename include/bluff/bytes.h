/* The encoding of journal records and of messages between ranks: fixed-size values as the machine
 * holds them, and arrays behind their size in bytes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "stored data and checkpoints are little-endian");

void bluff_put(GByteArray *out, const void *data, size_t size);
void bluff_put_u64(GByteArray *out, uint64_t value);
void bluff_put_array(GByteArray *out, const void *data, size_t size);
void bluff_put_text(GByteArray *out, const char *text);

/* Reading past the end gives zeros and sets `broken`, so that a caller checks once, at the end. */
typedef struct {
    const uint8_t *next;
    size_t left;
    bool broken;
} bluff_reader;

static inline bluff_reader bluff_reader_of(const GByteArray *bytes)
{
    return (bluff_reader){bytes->data, bytes->len, false};
}

void bluff_take(bluff_reader *in, void *data, size_t size);
uint64_t bluff_take_u64(bluff_reader *in);

/* A reader over the next array, which it borrows. */
bluff_reader bluff_take_array(bluff_reader *in);

/* A copy for g_free; never NULL. */
char *bluff_take_text(bluff_reader *in);
