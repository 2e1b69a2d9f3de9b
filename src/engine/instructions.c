/* Which of the compiled kernels this process runs. */
#include "kernels.h"

enum { BASELINE, AVX2, AVX512, AVX512_BF16 };

static int best_level(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return __builtin_cpu_supports("avx512bf16") ? AVX512_BF16 : AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return AVX2;
#endif
    return BASELINE;
}

const kernel_set *kernels_choose(bool bfloat16, product_format *format, bluff_error *err)
{
    static const char *const names[] = {"baseline", "avx2", "avx512", "avx512-bf16"};
    const char *limit = g_getenv("BLUFF_INSTRUCTIONS");
    int level = AVX512_BF16;
    while (limit && *limit && level >= BASELINE && strcmp(limit, names[level]) != 0)
        level--;
    if (level < BASELINE) {
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "BLUFF_INSTRUCTIONS must be baseline, avx2, avx512 or avx512-bf16; unset "
                        "it to use the best that the CPU has");
        return NULL;
    }
    level = MIN(level, best_level());
    *format = !bfloat16 ? PRODUCT_FLOAT32 : level == AVX512_BF16 ? PRODUCT_PAIRED : PRODUCT_WIDENED;
#ifdef __x86_64__
    if (level != BASELINE)
        return level == AVX2 ? &kernels_avx2 : &kernels_avx512;
#endif
    return &kernels_baseline;
}
