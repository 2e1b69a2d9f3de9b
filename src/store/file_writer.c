#include "hdf5_types.h"
#include "results_file.h"

enum { CHUNK_BYTES = 1 << 17, GZIP_LEVEL = 1 };

typedef struct {
    hid_t dataset;
    column_type type;
    uint8_t *pending; /* A chunk, of which `used` bytes are filled. */
    size_t used;
    size_t written; /* Rows. */
} column;

struct file_writer {
    char *path;
    hid_t file;
    struct {
        column fixed[MAX_COLUMNS], arrays[MAX_COLUMNS], ends[MAX_COLUMNS];
    } tables[TABLE_COUNT];
    GPtrArray *columns; /* All of the above that are in use. */
    bool failed;
};

/* Every filter here is one that plain h5py reads. The checksum turns damage into an error. */
static void create_column(file_writer *self, hid_t group, const char *name, column_type type,
                          column *created)
{
    const hsize_t empty[] = {0, 2}, most[] = {H5S_UNLIMITED, 2};
    const hsize_t chunk[] = {CHUNK_BYTES / type_size(type), 2};
    hid_t space = H5Screate_simple(hdf5_rank(type), empty, most), element = hdf5_type(type);
    hid_t options = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(options, hdf5_rank(type), chunk);
    /* No two keys are alike, so compressing them only takes time. Every table reads the labels. */
    if (!g_strv_contains((const char *[]){"key", "reply", "label", NULL}, name)) {
        H5Pset_shuffle(options);
        H5Pset_deflate(options, GZIP_LEVEL);
    }
    H5Pset_fletcher32(options);
    *created = (column){H5Dcreate2(group, name, element, space, H5P_DEFAULT, options, H5P_DEFAULT),
                        type, g_malloc(CHUNK_BYTES), 0, 0};
    self->failed |= created->dataset < 0;
    g_ptr_array_add(self->columns, created);
    H5Pclose(options);
    H5Tclose(element);
    H5Sclose(space);
}

static void create_table(file_writer *self, table_id id)
{
    const table_spec *spec = &tables[id];
    hid_t group = H5Gcreate2(self->file, spec->name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    for (int i = 0; spec->fixed[i].name; i++)
        create_column(self, group, spec->fixed[i].name, spec->fixed[i].type,
                      &self->tables[id].fixed[i]);
    for (int i = 0; spec->arrays[i].name; i++) {
        g_autofree char *end = g_strconcat(spec->arrays[i].name, END_SUFFIX, NULL);
        create_column(self, group, spec->arrays[i].name, spec->arrays[i].type,
                      &self->tables[id].arrays[i]);
        create_column(self, group, end, TYPE_U64, &self->tables[id].ends[i]);
    }
    H5Gclose(group);
}

file_writer *file_writer_open(const char *path)
{
    file_writer *self = g_new0(file_writer, 1);
    self->path = g_strdup(path);
    self->columns = g_ptr_array_new();
    hid_t access = hdf5_file_access(), scalar = H5Screate(H5S_SCALAR);
    /* In earlier formats, the lengths and places of datasets have no checksum. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    H5Pset_cache(access, 0, 0, 0, 0); /* No chunk is touched twice. */
    self->file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t version = H5Acreate2(self->file, "bluff_format_version", H5T_NATIVE_INT, scalar,
                               H5P_DEFAULT, H5P_DEFAULT);
    self->failed = H5Awrite(version, H5T_NATIVE_INT, &(int){FORMAT_VERSION}) < 0;
    H5Aclose(version);
    H5Sclose(scalar);
    H5Pclose(access);
    for (int id = 0; id < TABLE_COUNT; id++)
        create_table(self, id);
    return self;
}

static void write_pending(file_writer *self, column *target)
{
    size_t rows = target->used / type_size(target->type);
    const hsize_t size[] = {target->written + rows, 2};
    self->failed =
        self->failed || H5Dset_extent(target->dataset, size) < 0 ||
        !hdf5_transfer(target->dataset, target->type, target->written, rows, target->pending, true);
    target->written += rows;
    target->used = 0;
}

/* Whole chunks are written, so that none is compressed twice. */
static void append(file_writer *self, column *target, const void *data, size_t size)
{
    for (const uint8_t *next = data, *end = size ? next + size : next; next != end;) {
        size_t part = MIN((size_t)(end - next), CHUNK_BYTES - target->used);
        memcpy(target->pending + target->used, next, part);
        target->used += part;
        next += part;
        if (target->used == CHUNK_BYTES)
            write_pending(self, target);
    }
}

void file_writer_append(file_writer *self, table_id table, bluff_reader record)
{
    const table_spec *spec = &tables[table];
    uint8_t head[MAX_COLUMNS * sizeof(bluff_hash)];
    bluff_take(&record, head, spec->head_size);
    for (int i = 0; spec->fixed[i].name; i++)
        append(self, &self->tables[table].fixed[i], head + spec->fixed[i].offset,
               type_size(spec->fixed[i].type));
    for (int i = 0; spec->arrays[i].name; i++) {
        column *elements = &self->tables[table].arrays[i];
        bluff_reader array = bluff_take_array(&record);
        append(self, elements, array.next, array.left - array.left % type_size(elements->type));
        uint64_t end = elements->written + elements->used / type_size(elements->type);
        append(self, &self->tables[table].ends[i], &end, sizeof end);
    }
    self->failed |= record.broken;
}

bool file_writer_close(file_writer *self, bluff_error *err)
{
    for (guint i = 0; i < self->columns->len; i++) {
        column *each = self->columns->pdata[i];
        write_pending(self, each);
        self->failed |= H5Dclose(each->dataset) < 0;
        g_free(each->pending);
    }
    bool written =
        (H5Fclose(self->file) >= 0 && !self->failed) ||
        bluff_fail(err, "cannot write %s; free some disk space and run again", self->path);
    g_ptr_array_unref(self->columns);
    g_free(self->path);
    g_free(self);
    return written;
}
