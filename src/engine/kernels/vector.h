/* Vectors as wide as the instruction set being compiled for. Fused multiply-adds are explicit and
 * contraction is off, so that unrolling a loop another way cannot change a bit. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
#define multiply_add _mm512_fmadd_ps
#define larger _mm512_max_ps
#define smaller _mm512_min_ps
#elif defined(__FMA__)
#include <immintrin.h>
#define LANES 8
#define multiply_add _mm256_fmadd_ps
#define larger _mm256_max_ps
#define smaller _mm256_min_ps
#else
#define LANES 4
#define multiply_add(a, b, c) ((a) * (b) + (c))
/* As on x86, a NaN on either side gives the second. */
#define larger(a, b) choose((a) > (b), a, b)
#define smaller(a, b) choose((a) < (b), a, b)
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

/* Folding in halves makes the chain of steps short. */
INLINE float fold_lanes(floats value, bool to_largest)
{
    float lanes[LANES];
    store(lanes, value);
    UNROLL
    for (int half = LANES / 2; half > 0; half /= 2) {
        UNROLL
        for (int i = 0; i < half; i++) {
            float other = lanes[half + i];
            lanes[i] = !to_largest ? lanes[i] + other : lanes[i] > other ? lanes[i] : other;
        }
    }
    return lanes[0];
}

INLINE float sum_lanes(floats value)
{
    return fold_lanes(value, false);
}

/* exp(x) as 2^n exp(r), with |r| <= ln(2) / 2 and exp(r) by its series: good to about 1e-7. Below
 * e^-60 it gives 0, which keeps slow subnormal numbers out of later products. */
INLINE floats exponential(floats x)
{
    const float rounder = 0x1.8p23f; /* Adding it leaves n in the low bits. */
    x = larger(splat(-61), smaller(splat(60), x));
    floats shifted = multiply_add(x, splat(1.44269504f), splat(rounder)), n = shifted - rounder;
    floats r = multiply_add(n, splat(-0.693145752f), x); /* ln(2), in two parts. */
    r = multiply_add(n, splat(-1.42860677e-6f), r);
    /* In pairs of terms, as one long chain of steps would keep the CPU waiting. */
    floats square = r * r;
    floats low = multiply_add(r, splat(1 / 6.f), splat(1 / 2.f));
    floats middle = multiply_add(r, splat(1 / 120.f), splat(1 / 24.f));
    floats high = multiply_add(r, splat(1 / 5040.f), splat(1 / 720.f));
    floats rest = multiply_add(multiply_add(high, square, middle), square, low);
    floats sum = 1.f + multiply_add(rest, square, r);
    floats power = (floats)(((words)shifted + 127) << 23);
    return choose(x < -60.f, splat(0), sum * power);
}
