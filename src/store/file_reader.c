#include "hdf5_types.h"
#include "results_file.h"

/* Blocks of rows kept in memory, for each table. */
enum { CACHED_BLOCKS = 16 };

typedef struct {
    size_t number; /* From 1; 0 is none. */
    uint8_t *heads;
    uint8_t *elements[MAX_COLUMNS];
    uint64_t *bounds[MAX_COLUMNS]; /* Where each row starts, and where the last one ends. */
} block;

typedef struct {
    hid_t fixed[MAX_COLUMNS], arrays[MAX_COLUMNS], ends[MAX_COLUMNS];
    size_t rows;
    block blocks[CACHED_BLOCKS];
} table_reader;

struct file_reader {
    char *path;
    hid_t file;
    table_reader tables[TABLE_COUNT];
};

bool file_reader_damaged(const file_reader *self, table_id table, bluff_error *err)
{
    return bluff_fail(err, "%s is damaged: /%s cannot be read; restore it from a copy", self->path,
                      tables[table].name);
}

static size_t length_of(hid_t dataset)
{
    hid_t space = H5Dget_space(dataset);
    hsize_t size[H5S_MAX_RANK] = {0};
    H5Sget_simple_extent_dims(space, size, NULL);
    H5Sclose(space);
    return size[0];
}

static hid_t open_column(hid_t file, table_id table, const char *name, const char *suffix)
{
    g_autofree char *path = g_strconcat(tables[table].name, "/", name, suffix, NULL);
    return H5Dopen2(file, path, H5P_DEFAULT);
}

static bool open_table(file_reader *self, table_id id, bluff_error *err)
{
    const table_spec *spec = &tables[id];
    table_reader *table = &self->tables[id];
    if (id == TABLE_AUDITS && H5Lexists(self->file, spec->name, H5P_DEFAULT) == 0)
        return true; /* Deleting the group removes an audit. */
    bool complete = true;
    for (int i = 0; spec->fixed[i].name; i++) {
        table->fixed[i] = open_column(self->file, id, spec->fixed[i].name, "");
        complete = complete && table->fixed[i] >= 0;
    }
    for (int i = 0; spec->arrays[i].name; i++) {
        table->arrays[i] = open_column(self->file, id, spec->arrays[i].name, "");
        table->ends[i] = open_column(self->file, id, spec->arrays[i].name, END_SUFFIX);
        complete = complete && table->arrays[i] >= 0 && table->ends[i] >= 0;
    }
    table->rows = length_of(spec->fixed[0].name ? table->fixed[0] : table->ends[0]);
    return (complete && table->rows < UINT32_MAX) || file_reader_damaged(self, id, err);
}

static bool check_version(const file_reader *self, bluff_error *err)
{
    int version = 0;
    hid_t attribute = H5Aopen(self->file, "bluff_format_version", H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    if (H5Sget_simple_extent_npoints(space) == 1)
        H5Aread(attribute, H5T_NATIVE_INT, &version);
    H5Sclose(space);
    H5Aclose(attribute);
    if (version > FORMAT_VERSION)
        return bluff_refuse(err,
                            "%s has results format %d, and this bluff reads up to %d; upgrade it",
                            self->path, version, FORMAT_VERSION);
    return version > 0 ||
           bluff_refuse(err,
                        "%s is not a bluff results file, or is cut short or unreadable; it was "
                        "left as it is, so name another",
                        self->path);
}

file_reader *file_reader_open(const char *path, bluff_error *err)
{
    file_reader *self = g_new0(file_reader, 1);
    self->path = g_strdup(path);
    hid_t access = hdf5_file_access();
    H5Pset_fclose_degree(access, H5F_CLOSE_STRONG); /* Closing the file closes its columns. */
    self->file = H5Fopen(path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    bool opened = check_version(self, err);
    for (int id = 0; opened && id < TABLE_COUNT; id++)
        opened = open_table(self, id, err);
    if (!opened)
        g_clear_pointer(&self, file_reader_close);
    return self;
}

static void clear_block(block *self)
{
    g_free(self->heads);
    for (int i = 0; i < MAX_COLUMNS; i++) {
        g_free(self->elements[i]);
        g_free(self->bounds[i]);
    }
    *self = (block){0};
}

void file_reader_close(file_reader *self)
{
    for (int id = 0; id < TABLE_COUNT; id++)
        for (int i = 0; i < CACHED_BLOCKS; i++)
            clear_block(&self->tables[id].blocks[i]);
    H5Fclose(self->file);
    g_free(self->path);
    g_free(self);
}

size_t file_reader_rows(const file_reader *self, table_id table)
{
    return self->tables[table].rows;
}

bool file_reader_column(file_reader *self, table_id table, size_t offset, size_t first,
                        size_t count, void *values, bluff_error *err)
{
    const column_spec *columns = tables[table].fixed;
    int i = 0;
    while (columns[i].offset != offset)
        i++;
    return hdf5_transfer(self->tables[table].fixed[i], columns[i].type, first, count, values,
                         false) ||
           file_reader_damaged(self, table, err);
}

bool file_reader_heads(file_reader *self, table_id table, size_t first, size_t count, void *heads,
                       bluff_error *err)
{
    const table_spec *spec = &tables[table];
    for (int i = 0; spec->fixed[i].name; i++) {
        size_t size = type_size(spec->fixed[i].type);
        g_autofree uint8_t *values = g_malloc_n(count, size);
        if (!file_reader_column(self, table, spec->fixed[i].offset, first, count, values, err))
            return false;
        for (size_t row = 0; row < count; row++)
            memcpy((uint8_t *)heads + row * spec->head_size + spec->fixed[i].offset,
                   values + row * size, size);
    }
    return true;
}

static bool read_array(const table_reader *table, int column, column_type type, size_t first,
                       size_t count, block *into)
{
    uint64_t *bounds = into->bounds[column] = g_new0(uint64_t, count + 1);
    bool at_start = first == 0; /* Otherwise the row before says where the first one starts. */
    if (!hdf5_transfer(table->ends[column], TYPE_U64, first - !at_start, count + !at_start,
                       bounds + at_start, false))
        return false;
    for (size_t row = 0; row < count; row++)
        if (bounds[row] > bounds[row + 1])
            return false;
    size_t length = bounds[count] - bounds[0];
    into->elements[column] = g_try_malloc_n(MAX(length, 1), type_size(type));
    return into->elements[column] && hdf5_transfer(table->arrays[column], type, bounds[0], length,
                                                   into->elements[column], false);
}

static const block *load_block(file_reader *self, table_id id, size_t index, bluff_error *err)
{
    const table_spec *spec = &tables[id];
    table_reader *table = &self->tables[id];
    block *cached = &table->blocks[index % CACHED_BLOCKS];
    if (cached->number == index + 1)
        return cached;
    clear_block(cached);
    size_t first = index * spec->block_rows, count = MIN(spec->block_rows, table->rows - first);
    cached->heads = g_malloc0(count * spec->head_size + 1);
    if (!file_reader_heads(self, id, first, count, cached->heads, err))
        return NULL;
    for (int i = 0; spec->arrays[i].name; i++)
        if (!read_array(table, i, spec->arrays[i].type, first, count, cached)) {
            file_reader_damaged(self, id, err);
            return NULL;
        }
    cached->number = index + 1;
    return cached;
}

bool file_reader_record(file_reader *self, table_id table, size_t row, GByteArray *out,
                        bluff_error *err)
{
    const table_spec *spec = &tables[table];
    const block *rows = load_block(self, table, row / spec->block_rows, err);
    if (!rows)
        return false;
    row %= spec->block_rows;
    bluff_put(out, rows->heads + row * spec->head_size, spec->head_size);
    for (int i = 0; spec->arrays[i].name; i++) {
        const uint64_t *bounds = rows->bounds[i];
        size_t size = type_size(spec->arrays[i].type);
        bluff_put_array(out, rows->elements[i] + (bounds[row] - bounds[0]) * size,
                        (bounds[row + 1] - bounds[row]) * size);
    }
    return true;
}

char *file_reader_text(file_reader *self, table_id table, int column, size_t row)
{
    block one = {0};
    char *text =
        read_array(&self->tables[table], column, TYPE_U8, row, 1, &one)
            ? g_strndup((char *)one.elements[column], one.bounds[column][1] - one.bounds[column][0])
            : NULL;
    clear_block(&one);
    return text;
}
