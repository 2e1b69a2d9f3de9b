/* A checkpoint's weights, packed for the forward pass. A part that a family lacks has none. */
#pragma once

#include "matrix.h"

typedef struct {
    float *weight, *bias; /* No bias for the RMS norm. */
} norm_weights;

/* Attention or an MLP: what it reads from the stream, and what it adds. */
typedef struct {
    norm_weights norm, out_norm;
    /* Queries, keys and values; cross-attention's queries; or an MLP's first half, where with a
     * gate each panel is half gate and half gated. */
    matrix in;
    matrix out;
} block_weights;

typedef struct {
    block_weights attention, cross, mlp;
    norm_weights query_norm, key_norm;
    matrix source; /* From the encoder's output to cross-attention's keys and values. */
} layer_weights;

typedef struct {
    matrix positions;
    /* For each head, 2 * context terms of a score: by the key's position less the query's, plus
     * the context. */
    float *distance_bias;
    norm_weights embedding_norm, final_norm;
    layer_weights *layers;
} stack_weights;

typedef struct {
    network_shape shape;
    product_format format;
    matrix tokens, head, project_in, project_out;
    stack_weights encoder, decoder;
    arena memory;
} network;

/* Reads the config. If the weights are there, and hold two different matrices that the config
 * ties, the shape is untied, as in transformers. */
bool shape_load(const char *folder, network_shape *shape, bluff_error *err);
uint64_t shape_parameters(const network_shape *shape);

/* `check_only` skips the tensors' contents. After a failure too, `self` needs network_clear. */
bool network_load(network *self, const char *folder, bool bfloat16, bool check_only,
                  bluff_error *err);
void network_clear(network *self);
