#include "journal.h"
#include "bluff/file.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SEGMENT_SUFFIX ".segment"

/* The first three bytes never occur in UTF-8 text. */
#define MARK "\xf5\xb1\xff"
enum { MARK_SIZE = 3, MAX_SEGMENTS = 1 << 16 };

/* Goes ahead of each record. */
typedef struct {
    char mark[MARK_SIZE];
    uint8_t version : 4, table : 4;
    uint32_t size;
    uint64_t checksum; /* Of the above and the record. */
} frame;

static uint64_t checksum_of(frame header, const void *record)
{
    uint64_t start;
    memcpy(&start, &header, sizeof start);
    return bluff_hash_and_number(bluff_hash_bytes(record, header.size), start).low;
}

static segment *segment_at(const journal *self, size_t index)
{
    return &g_array_index(self->segments, segment, index);
}

static void note_number(journal *self, const char *name)
{
    self->last_number = MAX(self->last_number, g_ascii_strtoull(name, NULL, 10));
}

static int compare_segments(gconstpointer a, gconstpointer b)
{
    return strcmp(((const segment *)a)->name, ((const segment *)b)->name);
}

static bool open_segment(journal *self, const char *name, int flags, bluff_error *err)
{
    g_autofree char *path = g_build_filename(self->folder, name, NULL);
    if (self->segments->len == MAX_SEGMENTS)
        return bluff_fail(err, "%s has too many segments; write to new results", self->folder);
    int fd = open(path, flags | O_CLOEXEC, 0666);
    /* One that vanished has just been folded, into the file that is opened next. */
    if (fd < 0)
        return (errno == ENOENT && !(flags & O_CREAT)) ||
               bluff_fail(err, "cannot open %s: %s", path, g_strerror(errno));
    segment added = {g_strdup(name), fd, false};
    g_array_append_val(self->segments, added);
    note_number(self, name);
    return true;
}

bool journal_open(journal *self, const char *folder, bluff_error *err)
{
    *self = (journal){g_strdup(folder), g_array_new(FALSE, FALSE, sizeof(segment)), .own_fd = -1,
                      .pending = g_byte_array_new()};
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &cause);
    if (!listing)
        return cause->code == G_FILE_ERROR_NOENT || bluff_refuse(err, "%s", cause->message);
    for (const char *name; (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, SEGMENT_SUFFIX) && !open_segment(self, name, O_RDONLY, err))
            return false;
    g_array_sort(self->segments, compare_segments);
    return true;
}

void journal_close(journal *self)
{
    if (!self->folder)
        return;
    for (guint i = 0; i < self->segments->len; i++) {
        close(segment_at(self, i)->fd);
        g_free(segment_at(self, i)->name);
    }
    g_array_unref(self->segments);
    g_byte_array_unref(self->pending);
    g_free(self->folder);
}

void journal_mark_folded(journal *self, const char *name)
{
    note_number(self, name);
    for (guint i = 0; i < self->segments->len; i++)
        segment_at(self, i)->folded |= strcmp(segment_at(self, i)->name, name) == 0;
}

static bool read_frame(const char *at, const char *end, frame *header)
{
    if ((size_t)(end - at) < sizeof *header)
        return false;
    memcpy(header, at, sizeof *header);
    return header->size <= end - at - sizeof *header &&
           header->checksum == checksum_of(*header, at + sizeof *header);
}

/* A crash tears only the tail, so a whole record after a bad one means damage. */
static bool has_later_record(const char *at, const char *end)
{
    frame header;
    while (++at < end && (at = memmem(at, end - at, MARK, MARK_SIZE)))
        if (read_frame(at, end, &header))
            return true;
    return false;
}

static bool scan_segment(journal *self, size_t index, record_fn *visit, void *context,
                         bluff_error *err)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) file =
        g_mapped_file_new_from_fd(segment_at(self, index)->fd, FALSE, &cause);
    if (!file)
        return bluff_fail(err, "%s", cause->message);
    if (g_mapped_file_get_length(file) == 0)
        return true;
    const char *start = g_mapped_file_get_contents(file), *at = start;
    const char *end = start + g_mapped_file_get_length(file);
    for (frame header; read_frame(at, end, &header); at += sizeof header + header.size) {
        if (header.version != FORMAT_VERSION)
            return bluff_refuse(err, "it has results format %d; upgrade bluff", header.version);
        bluff_reader record = {(const uint8_t *)at + sizeof header, header.size, false};
        if (!visit(header.table, record, (journal_place){index, at - start}, context, err))
            return false;
    }
    return !has_later_record(at, end) ||
           bluff_fail(err,
                      "damaged at byte %td; restore this file, or cut it to that size with "
                      "`truncate -s` and run again to redo the rest",
                      at - start);
}

bool journal_scan(journal *self, record_fn *visit, void *context, bluff_error *err)
{
    for (guint i = 0; i < self->segments->len; i++)
        if (!segment_at(self, i)->folded && !scan_segment(self, i, visit, context, err))
            return bluff_fail_in(err, "%s/%s", self->folder, segment_at(self, i)->name);
    return true;
}

/* The random part keeps a results file from mistaking another history's segment for its own. */
static bool create_segment(journal *self, bluff_error *err)
{
    g_autofree char *name = g_strdup_printf("%06u-%08x%08x" SEGMENT_SUFFIX, self->last_number + 1,
                                            g_random_int(), g_random_int());
    g_autofree char *parent = g_path_get_dirname(self->folder);
    if (mkdir(self->folder, 0777) != 0 && errno != EEXIST)
        return bluff_fail(err, "cannot create %s: %s", self->folder, g_strerror(errno));
    if (!open_segment(self, name, O_RDWR | O_CREAT | O_EXCL, err))
        return false;
    g_atomic_int_set(&self->own_fd, segment_at(self, self->segments->len - 1)->fd);
    return bluff_file_sync(self->folder, err) && bluff_file_sync(parent, err);
}

bool journal_append(journal *self, table_id table, bluff_reader record, journal_place *place,
                    bluff_error *err)
{
    if (self->own_fd < 0 && !create_segment(self, err))
        return false;
    *place = (journal_place){self->segments->len - 1, self->written + self->pending->len};
    frame header = {.version = FORMAT_VERSION, .table = table, .size = record.left};
    memcpy(header.mark, MARK, MARK_SIZE);
    header.checksum = checksum_of(header, record.next);
    bluff_put(self->pending, &header, sizeof header);
    bluff_put(self->pending, record.next, record.left);
    return true;
}

static bool cannot_write(const journal *self, bluff_error *err)
{
    return bluff_fail(err, "cannot write to %s: %s; mend that, and the same command resumes",
                      self->folder, g_strerror(errno));
}

bool journal_flush(journal *self, bluff_error *err)
{
    if (!bluff_fd_write(self->own_fd, self->pending->data, self->pending->len))
        return cannot_write(self, err);
    self->written += self->pending->len;
    g_byte_array_set_size(self->pending, 0);
    return true;
}

bool journal_sync(journal *self, bluff_error *err)
{
    int fd = g_atomic_int_get(&self->own_fd);
    return fd < 0 || fdatasync(fd) == 0 || cannot_write(self, err);
}

bool journal_read(const journal *self, journal_place place, GByteArray *out, bluff_error *err)
{
    const segment *from = segment_at(self, place.segment);
    /* One call gets most records whole. */
    struct {
        frame header;
        uint8_t start[1024];
    } first;
    ssize_t got = pread(from->fd, &first, sizeof first, place.offset) - (ssize_t)sizeof(frame);
    bool read = got >= 0;
    if (read) {
        ssize_t have = MIN(got, first.header.size), rest = first.header.size - have;
        bluff_put(g_byte_array_set_size(out, 0), first.start, have);
        g_byte_array_set_size(out, first.header.size);
        read = (!rest ||
                pread(from->fd, out->data + have, rest, place.offset + sizeof first) == rest) &&
               first.header.checksum == checksum_of(first.header, out->data);
    }
    return read || bluff_fail(err, "%s/%s changed while it was being read; try again", self->folder,
                              from->name);
}

void journal_remove(journal *self)
{
    for (guint i = 0; i < self->segments->len; i++) {
        g_autofree char *path = g_build_filename(self->folder, segment_at(self, i)->name, NULL);
        unlink(path);
    }
    rmdir(self->folder);
}
