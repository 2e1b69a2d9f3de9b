/* What torch.save writes: a pickled dictionary of tensors, each a view of a storage that lies
 * outside the pickle. Since PyTorch 1.6 these are the members of a zip archive. Before that, the
 * storages followed five pickles. */
#include "pickle.h"
#include "tensors.h"
#include <archive.h>
#include <archive_entry.h>

#define REBUILD_TENSOR "torch._utils._rebuild_tensor_v2"
#define REBUILD_PARAMETER "torch._utils._rebuild_parameter"

/* Tensors that share a storage are copied one by one, so copies may outweigh the file. */
enum { MAX_COPIES_PER_BYTE = 8 };

typedef struct archive zip_reader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_reader, archive_read_free)

typedef struct {
    const char *name;
    tensor_type type;
    size_t element_size;
} storage_class;

static const storage_class storage_classes[] = {
    {"torch.FloatStorage", TENSOR_F32, 4},     {"torch.HalfStorage", TENSOR_F16, 2},
    {"torch.BFloat16Storage", TENSOR_BF16, 2}, {"torch.DoubleStorage", TENSOR_OTHER, 8},
    {"torch.LongStorage", TENSOR_OTHER, 8},    {"torch.IntStorage", TENSOR_OTHER, 4},
    {"torch.ShortStorage", TENSOR_OTHER, 2},   {"torch.CharStorage", TENSOR_OTHER, 1},
    {"torch.ByteStorage", TENSOR_OTHER, 1},    {"torch.BoolStorage", TENSOR_OTHER, 1},
};

static const storage_class *class_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(storage_classes); i++)
        if (g_str_equal(storage_classes[i].name, name))
            return &storage_classes[i];
    return NULL;
}

static bool is_allowed(const char *name)
{
    static const char *const others[] = {"collections.OrderedDict", REBUILD_TENSOR,
                                         REBUILD_PARAMETER, NULL};
    return class_named(name) || g_strv_contains(others, name);
}

typedef struct {
    const char *data;
    size_t size;
} region;

typedef struct {
    pickle_reader pickles;
    const pickle_value *dictionary;
    GHashTable *storages; /* From key to region. */
    size_t room_for_copies;
} torch_file;

static void torch_file_clear(torch_file *self)
{
    pickle_reader_clear(&self->pickles);
    g_hash_table_unref(self->storages);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(torch_file, torch_file_clear)

static bool add_storage(torch_file *self, const char *key, region place, bluff_error *err)
{
    return g_hash_table_insert(self->storages, g_strdup(key), g_memdup2(&place, sizeof place)) ||
           pickle_refuse_damaged(err);
}

/* A reference is ("storage", class, key, device, count), and in the old layout also None. */
static const storage_class *read_reference(const pickle_value *reference, const char **key)
{
    const pickle_value *class = pickle_item(reference, 1, PICKLE_NAME);
    const pickle_value *name = pickle_item(reference, 2, PICKLE_TEXT);
    if (!class || !name ||
        pickle_length(reference) != (pickle_item(reference, 5, PICKLE_NONE) ? 6 : 5))
        return NULL;
    *key = name->text;
    return class_named(class->text);
}

/* libarchive hands over a member that is not compressed as one block of the memory that it reads.
 */
static bool locate_member(zip_reader *zip, struct archive_entry *entry, region file, region *place,
                          bluff_error *err)
{
    const void *block = file.data;
    size_t size = 0;
    if (archive_entry_size(entry) &&
        archive_read_data_block(zip, &block, &size, &(la_int64_t){0}) != ARCHIVE_OK)
        return pickle_refuse_damaged(err);
    size_t offset = (uintptr_t)block - (uintptr_t)file.data;
    if (offset > file.size)
        return bluff_refuse(err, "the archive is compressed, which torch.save never does; use the "
                                 "original file, or load and save it in PyTorch");
    *place = (region){block, size};
    return (la_int64_t)size == archive_entry_size(entry) || pickle_refuse_damaged(err);
}

/* Every member lies in one folder, of any name. */
static bool add_member(torch_file *self, const char *path, region place, bluff_error *err)
{
    const char *name = path && strchr(path, '/') ? strchr(path, '/') + 1 : "";
    if (g_str_has_prefix(name, "data/"))
        return add_storage(self, name + strlen("data/"), place, err);
    if (g_str_equal(name, "byteorder") && (place.size != 6 || memcmp(place.data, "little", 6) != 0))
        return bluff_refuse(err, "it is not little-endian; load and save it in PyTorch");
    if (!g_str_equal(name, "data.pkl"))
        return true;
    if (self->dictionary)
        return pickle_refuse_damaged(err);
    self->pickles.next = place.data;
    self->pickles.end = place.data + place.size;
    self->dictionary = pickle_read(&self->pickles, err);
    return self->dictionary != NULL;
}

static bool read_zip(torch_file *self, region file, bluff_error *err)
{
    g_autoptr(zip_reader) zip = archive_read_new();
    archive_read_support_format_zip_seekable(zip);
    /* Checking would read all the weights merely to list them. PyTorch does not check either. */
    archive_read_set_format_option(zip, "zip", "ignorecrc32", "1");
    int code = archive_read_open_memory(zip, file.data, file.size);
    struct archive_entry *entry;
    while (code == ARCHIVE_OK && (code = archive_read_next_header(zip, &entry)) == ARCHIVE_OK) {
        region place = {0};
        if (!locate_member(zip, entry, file, &place, err) ||
            !add_member(self, archive_entry_pathname(entry), place, err))
            return false;
    }
    return (code == ARCHIVE_EOF && self->dictionary) || pickle_refuse_damaged(err);
}

/* From each storage's key to its class, which only the references tell. */
static GHashTable *classes_by_key(const pickle_reader *pickles)
{
    GHashTable *classes = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < pickles->values->len; i++) {
        const pickle_value *value = pickles->values->pdata[i];
        const char *key = NULL;
        const storage_class *class =
            value->kind == PICKLE_REFERENCE ? read_reference(value, &key) : NULL;
        if (class)
            g_hash_table_insert(classes, (void *)key, (void *)class);
    }
    return classes;
}

/* The pickles are a magic number, a version, a note on the machine, the dictionary, and the keys of
 * the storages in their order. Each storage starts with its count of elements. */
static bool read_legacy(torch_file *self, region file, bluff_error *err)
{
    self->pickles.next = file.data;
    self->pickles.end = file.data + file.size;
    const pickle_value *keys = NULL;
    for (int i = 0; i < 5; i++) {
        self->dictionary = keys;
        if (!(keys = pickle_read(&self->pickles, err)))
            return false;
    }
    g_autoptr(GHashTable) classes = classes_by_key(&self->pickles);
    const char *next = self->pickles.next, *end = self->pickles.end;
    for (size_t i = 0; i < pickle_length(keys); i++) {
        const pickle_value *key = pickle_item(keys, i, PICKLE_TEXT);
        const storage_class *class = key ? g_hash_table_lookup(classes, key->text) : NULL;
        uint64_t count;
        if (!class || (size_t)(end - next) < sizeof count)
            return pickle_refuse_damaged(err);
        memcpy(&count, next, sizeof count);
        next += sizeof count;
        if (count > (end - next) / class->element_size)
            return pickle_refuse_damaged(err);
        if (!add_storage(self, key->text, (region){next, count * class->element_size}, err))
            return false;
        next += count * class->element_size;
    }
    return true;
}

static bool read_layout(torch_file *self, region file, bluff_error *err)
{
    static const char magic[] = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.";
    enum { HEAD_BYTES = 24 };
    if (file.size >= HEAD_BYTES && memcmp(file.data, "PK\3\4", 4) == 0)
        return read_zip(self, file, err);
    if (file.size >= HEAD_BYTES && memmem(file.data, HEAD_BYTES, magic, strlen(magic)))
        return read_legacy(self, file, err);
    return bluff_refuse(err, "not a file of torch.save (a Git LFS pointer, perhaps); download or "
                             "save it again");
}

static bool read_count(const pickle_value *list, size_t index, size_t limit, size_t *count)
{
    const pickle_value *value = pickle_item(list, index, PICKLE_INTEGER);
    *count = value ? value->integer : 0;
    return value && *count <= limit;
}

/* Where a tensor's elements lie, in elements from its first. */
typedef struct {
    size_t element_size, row_step, column_step;
} spacing;

/* The arguments are (storage, offset, shape, strides, requires_grad, hooks). A seventh would be
 * flags that change the values. */
static bool read_view(const torch_file *self, const pickle_value *call, tensor *out, spacing *steps)
{
    const char *key = NULL;
    const storage_class *class = read_reference(pickle_item(call, 0, PICKLE_REFERENCE), &key);
    const region *storage = class ? g_hash_table_lookup(self->storages, key) : NULL;
    const pickle_value *shape = pickle_item(call, 2, PICKLE_LIST);
    const pickle_value *strides = pickle_item(call, 3, PICKLE_LIST);
    size_t rank = pickle_length(shape), offset;
    if (!storage || !shape || pickle_length(call) != 6 || pickle_length(strides) != rank)
        return false;
    *out = (tensor){.type = class->type, .data = storage->data};
    if (out->type == TENSOR_OTHER || rank < 1 || rank > 2)
        return true;
    size_t count = storage->size / class->element_size, rows = 1, columns;
    *steps = (spacing){.element_size = class->element_size};
    if (!read_count(call, 1, count, &offset) || !read_count(shape, rank - 1, INT32_MAX, &columns) ||
        !read_count(strides, rank - 1, INT32_MAX, &steps->column_step) ||
        (rank == 2 && (!read_count(shape, 0, INT32_MAX, &rows) ||
                       !read_count(strides, 0, INT32_MAX, &steps->row_step))))
        return false;
    if (!rows || !columns)
        return true;
    *out = (tensor){class->type, rows, columns, storage->data + offset * class->element_size,
                    .size = rows * columns * class->element_size};
    return (rows - 1) * steps->row_step + (columns - 1) * steps->column_step < count - offset;
}

static bool is_row_major(const tensor *view, spacing steps)
{
    return (view->columns <= 1 || steps.column_step == 1) &&
           (view->rows <= 1 || steps.row_step == view->columns);
}

/* Checkpoints that came from TensorFlow or JAX keep their matrices transposed. The copy lies behind
 * the tensor, in its allocation. */
static tensor *copy_in_order(const tensor *view, spacing steps)
{
    enum { BAND = 64 };
    tensor *copy = g_malloc(sizeof *copy + view->size);
    char *to = (char *)(copy + 1);
    *copy = (tensor){view->type, view->rows, view->columns, to, view->size, .is_copy = true};
    for (size_t first = 0; first < view->columns; first += BAND)
        for (size_t row = 0; row < view->rows; row++)
            for (size_t column = first; column < MIN(first + BAND, view->columns); column++) {
                size_t from = row * steps.row_step + column * steps.column_step;
                size_t index = row * view->columns + column;
                if (steps.element_size == 4)
                    memcpy(to + index * 4, view->data + from * 4, 4);
                else
                    memcpy(to + index * 2, view->data + from * 2, 2);
            }
    return copy;
}

/* NULL if the call makes no tensor, or one that does not fit its storage. */
static tensor *rebuild(torch_file *self, const pickle_value *call)
{
    if (g_str_equal(call->text, REBUILD_PARAMETER))
        call = pickle_item(call, 0, PICKLE_CALL);
    tensor view;
    spacing steps = {0};
    if (!call || !g_str_equal(call->text, REBUILD_TENSOR) || !read_view(self, call, &view, &steps))
        return NULL;
    if (is_row_major(&view, steps))
        return g_memdup2(&view, sizeof view);
    if (view.size > self->room_for_copies)
        return NULL;
    self->room_for_copies -= view.size;
    return copy_in_order(&view, steps);
}

bool tensors_index_torch(GHashTable *by_name, const char *data, size_t size, bluff_error *err)
{
    g_auto(torch_file) self = {
        .pickles = {.allows = is_allowed},
        .storages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .room_for_copies = size * MAX_COPIES_PER_BYTE,
    };
    if (!read_layout(&self, (region){data, size}, err))
        return false;
    guint before = g_hash_table_size(by_name);
    bool is_dictionary = self.dictionary && self.dictionary->kind == PICKLE_DICT;
    for (size_t i = 0; is_dictionary && i < pickle_length(self.dictionary); i += 2) {
        const pickle_value *name = pickle_item(self.dictionary, i, PICKLE_TEXT);
        const pickle_value *call = pickle_item(self.dictionary, i + 1, PICKLE_CALL);
        if (name && call && !tensors_add(by_name, name->text, rebuild(&self, call), err))
            return false;
    }
    return g_hash_table_size(by_name) > before ||
           bluff_refuse(err, "it has no named tensors at its top, where a trainer's file has "
                             "dictionaries; write the model with save_pretrained");
}
