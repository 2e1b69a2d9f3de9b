/* bfloat16 is the upper half of a float32. Two of them travel in the bits of one float. */
#pragma once

#include "tensors.h"

static inline uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* The nearest, in the upper half; of two as near, the even one. A NaN stays one. */
static inline uint32_t bfloat16_bits(float value)
{
    uint32_t bits = float_bits(value);
    bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    return (is_nan ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000;
}

static inline float bfloat16_pair(float first, float second)
{
    return float_from_bits(bfloat16_bits(first) >> 16 | bfloat16_bits(second));
}

static inline float bfloat16_half(float pair, bool second)
{
    return float_from_bits(second ? float_bits(pair) & 0xffff0000 : float_bits(pair) << 16);
}
