#include "tensors.h"
#include "bluff/file.h"
#include "bluff/model.h"
#include <sys/mman.h>
#include <unistd.h>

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

bool tensors_add(GHashTable *by_name, const char *name, tensor *found, bluff_error *err)
{
    if (!found)
        return bluff_refuse(err,
                            "tensor \"%s\" does not fit its place: the file is cut short or "
                            "damaged; download or save it again",
                            name);
    return g_hash_table_insert(by_name, g_strdup(name), found) ||
           bluff_refuse(err, "tensor \"%s\" is stored twice; save the checkpoint again", name);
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

static bool add_file(tensor_set *self, const char *path, bluff_error *err)
{
    GMappedFile *file = bluff_file_map(path, err);
    if (!file)
        return false;
    g_ptr_array_add(self->files, file);
    return (g_str_has_suffix(path, ".bin") ? tensors_index_torch : tensors_index)(
               self->by_name, g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
               err) ||
           bluff_fail_in(err, "%s", path);
}

tensor_set *tensors_open(const char *folder, bluff_error *err)
{
    g_auto(GStrv) names = bluff_folder_weight_files(folder, err);
    if (!names)
        return NULL;
    g_autoptr(tensor_set) self = g_new(tensor_set, 1);
    self->files = g_ptr_array_new_with_free_func((GDestroyNotify)g_mapped_file_unref);
    self->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (!add_file(self, path, err))
            return NULL;
    }
    return g_steal_pointer(&self);
}

void tensor_release(const tensor *self)
{
    if (self->is_copy)
        return;
    size_t into_page = (uintptr_t)self->data % sysconf(_SC_PAGESIZE);
    madvise((void *)(self->data - into_page), self->size + into_page, MADV_DONTNEED);
}

void tensors_close(tensor_set *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->by_name);
    g_ptr_array_unref(self->files);
    g_free(self);
}
