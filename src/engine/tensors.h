/* A checkpoint's tensors, read in place from its mapped files. */
#pragma once

#include "bluff/error.h"
#include <stdint.h>
#include <string.h>

typedef enum { TENSOR_F32, TENSOR_F16, TENSOR_BF16, TENSOR_OTHER } tensor_type;

/* A vector has one row. Tensors of a higher rank have none: no architecture reads one. */
typedef struct {
    tensor_type type;
    size_t rows, columns;
    const char *data; /* Not aligned. */
    size_t size;
    bool is_copy; /* Its data is not in a mapped file. */
} tensor;

typedef struct {
    GPtrArray *files;
    GHashTable *by_name;
} tensor_set;

tensor_set *tensors_open(const char *folder, bluff_error *err);

/* Adds the tensors of one file, of safetensors or of torch.save, to a table of names. They borrow
 * `data`. */
bool tensors_index(GHashTable *by_name, const char *data, size_t size, bluff_error *err);
bool tensors_index_torch(GHashTable *by_name, const char *data, size_t size, bluff_error *err);

/* For those two. Takes `found`, which is NULL if the file's account of it makes no sense. */
bool tensors_add(GHashTable *by_name, const char *name, tensor *found, bluff_error *err);

/* Lets go of a tensor's pages, so that loading does not hold the checkpoint twice. */
void tensor_release(const tensor *self);

void tensors_close(tensor_set *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tensor_set, tensors_close)

static inline float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* `type` is the tensor's. Callers in loops pass a constant, which removes the branches. */
static inline float tensor_at(const tensor *self, tensor_type type, size_t index)
{
    float value;
    uint16_t half;
    if (type == TENSOR_F32) {
        memcpy(&value, self->data + index * sizeof value, sizeof value);
        return value;
    }
    memcpy(&half, self->data + index * sizeof half, sizeof half);
    uint32_t bits = half;
    if (type != TENSOR_F16)
        return float_from_bits(bits << 16);
    /* Shifted into place, a half is too small by 2^112, subnormal or not. */
    uint32_t shifted = (bits & 0x8000) << 16 | (bits & 0x7fff) << 13;
    bool finite = (bits & 0x7c00) != 0x7c00;
    return float_from_bits(finite ? shifted : shifted | 0x7f800000) * 0x1p112f;
}
