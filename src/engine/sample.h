/* Drawing a token: temperature, top-k and then top-p, in transformers' order. */
#pragma once

#include "bluff/request.h"
#include "kernels.h"

typedef struct {
    const kernel_set *kernels;
    int count;      /* The vocabulary, padded to whole tiles. */
    float *weights; /* These two have room for that many. */
    int32_t *tokens;
} sampler;

/* `largest` is the highest of the scores, and finite. The scores may be in `weights`. */
int32_t sample_token(const sampler *self, const float *scores, float largest,
                     const bluff_decoding *decoding, double uniform);
