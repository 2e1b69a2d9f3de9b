/* The safetensors format: a JSON header, and then the data. */
#include "bluff/json.h"
#include "tensors.h"

/* The format's own limit. */
enum { MAX_HEADER_BYTES = 100 * 1000 * 1000 };

static tensor_type type_named(const char *name)
{
    static const char *const names[] = {"F32", "F16", "BF16"};
    int type = 0;
    while (type < TENSOR_OTHER && g_strcmp0(name, names[type]) != 0)
        type++;
    return type;
}

static bool read_index(const cJSON *list, int index, size_t limit, size_t *number)
{
    const cJSON *value = cJSON_GetArrayItem(list, index);
    if (!bluff_json_is_integer(value, 0, limit))
        return false;
    *number = value->valuedouble;
    return true;
}

static bool read_entry(const cJSON *entry, const char *data, size_t size, tensor *out)
{
    const cJSON *offsets = bluff_json_get(entry, "data_offsets");
    const cJSON *shape = bluff_json_get(entry, "shape");
    size_t begin = 0, end = 0;
    if (!read_index(offsets, 1, size, &end) || !read_index(offsets, 0, end, &begin))
        return false;
    *out = (tensor){type_named(bluff_json_text(entry, "dtype")), .data = data + begin,
                    .size = end - begin};
    int rank = cJSON_GetArraySize(shape);
    if (out->type == TENSOR_OTHER || rank < 1 || rank > 2)
        return true;
    out->rows = 1;
    return (rank == 1 || read_index(shape, 0, INT32_MAX, &out->rows)) &&
           read_index(shape, rank - 1, INT32_MAX, &out->columns) &&
           out->rows * out->columns * (out->type == TENSOR_F32 ? 4 : 2) == out->size;
}

bool tensors_index(GHashTable *by_name, const char *data, size_t size, bluff_error *err)
{
    uint64_t header_size = UINT64_MAX;
    if (size >= sizeof header_size)
        memcpy(&header_size, data, sizeof header_size);
    if (header_size > MAX_HEADER_BYTES || header_size > size - sizeof header_size)
        return bluff_refuse(err, "not a safetensors file (a Git LFS pointer, perhaps); "
                                 "download or save it again");
    g_autoptr(cJSON) header = bluff_json_parse(data + 8, header_size, "header", 1, err);
    const cJSON *entry;
    cJSON_ArrayForEach (entry, header) {
        if (!entry->string || strcmp(entry->string, "__metadata__") == 0)
            continue;
        tensor found;
        bool fits = read_entry(entry, data + 8 + header_size, size - 8 - header_size, &found);
        if (!tensors_add(by_name, entry->string, fits ? g_memdup2(&found, sizeof found) : NULL,
                         err))
            return false;
    }
    return header != NULL;
}
