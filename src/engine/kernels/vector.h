/* Vectors as wide as the instruction set being compiled for. Fused multiply-adds are explicit and
 * contraction is off, so that unrolling a loop another way cannot change a bit. */
#pragma once

#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
#define multiply_add _mm512_fmadd_ps
#elif defined(__FMA__)
#include <immintrin.h>
#define LANES 8
#define multiply_add _mm256_fmadd_ps
#else
#define LANES 4
#define multiply_add(a, b, c) ((a) * (b) + (c))
#endif

#ifdef SANITIZED /* With checks in every copy of a loop, the compiler takes a minute. */
#define INLINE static inline
#define UNROLL
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 8")
#endif

typedef float floats __attribute__((vector_size(LANES * 4)));
typedef int32_t ints __attribute__((vector_size(LANES * 4)));
typedef uint32_t words __attribute__((vector_size(LANES * 4)));

INLINE floats load(const float *from)
{
    floats value;
    memcpy(&value, from, sizeof value);
    return value;
}

INLINE void store(float *to, floats value)
{
    memcpy(to, &value, sizeof value);
}

INLINE floats splat(float value)
{
    return value - (floats){0};
}

INLINE floats choose(ints mask, floats if_set, floats otherwise)
{
    return (floats)((mask & (ints)if_set) | (~mask & (ints)otherwise));
}

INLINE float sum_lanes(floats value)
{
    float sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += value[lane];
    return sum;
}

/* exp(x) as 2^n exp(r), with |r| <= ln(2) / 2 and exp(r) by its series: good to about 1e-7. Below
 * e^-60 it gives 0, which keeps slow subnormal numbers out of later products. */
INLINE floats exponential(floats x)
{
    static const float series[] = {1 / 720.f, 1 / 120.f, 1 / 24.f, 1 / 6.f, 1 / 2.f, 1, 1};
    const float rounder = 0x1.8p23f; /* Adding it leaves n in the low bits. */
    ints vanishes = x < -60.f;
    x = choose(vanishes, splat(0), choose(x > 60.f, splat(60), x));
    floats shifted = multiply_add(x, splat(1.44269504f), splat(rounder)), n = shifted - rounder;
    floats r = multiply_add(n, splat(-0.693145752f), x); /* ln(2), in two parts. */
    r = multiply_add(n, splat(-1.42860677e-6f), r);
    floats sum = splat(1 / 5040.f);
    UNROLL
    for (int i = 0; i < 7; i++)
        sum = multiply_add(sum, r, splat(series[i]));
    floats power = (floats)((((ints)shifted + 127) & 0xff) << 23);
    return choose(vanishes, splat(0), sum * power);
}
