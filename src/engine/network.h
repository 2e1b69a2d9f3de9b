/* A checkpoint's weights, packed for the forward pass. */
#pragma once

#include "matrix.h"

typedef struct {
    float *weight, *bias; /* No bias for the RMS norm. */
} norm_weights;

typedef struct {
    norm_weights attention_norm, mlp_norm;
    matrix projections; /* Queries, then keys, then values. */
    matrix attention_out;
    matrix up; /* With a gate, each panel is half gate and half up. */
    matrix down;
} layer_weights;

typedef struct {
    network_shape shape;
    matrix tokens, positions, head;
    norm_weights final_norm;
    layer_weights *layers;
    arena memory;
} network;

/* `check_only` skips the matrices' contents. After a failure too, `self` needs network_clear. */
bool network_load(network *self, const char *folder, bool check_only, bluff_error *err);
void network_clear(network *self);
