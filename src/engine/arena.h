/* Zeroed memory on huge pages, released all at once. A page costs nothing until it is touched. */
#pragma once

#include "bluff/error.h"

typedef struct {
    GArray *blocks;
    size_t used; /* Of the last block. */
} arena;

/* Aligned for any vector. NULL, with the error set, when memory runs out. */
float *arena_floats(arena *self, size_t count, bluff_error *err);

void arena_clear(arena *self);

static inline size_t round_up(size_t value, size_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}
