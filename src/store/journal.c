#include "journal.h"
#include "bluff/file.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define SEGMENT_SUFFIX ".segment"
#define DRAFT_PREFIX "fold-"

/* The first three bytes never occur in UTF-8 text. */
#define MARK "\xf5\xb1\xff"
enum { MARK_SIZE = 3, MAX_SEGMENTS = 1 << 16 };

/* The journal's own kind of record: a uint64_t, up to which its segment has been synced. */
enum { SYNC_NOTE = 15 };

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

static void put_record(journal *self, int table, bluff_reader record)
{
    frame header = {.version = FORMAT_VERSION, .table = table, .size = record.left};
    memcpy(header.mark, MARK, MARK_SIZE);
    header.checksum = checksum_of(header, record.next);
    bluff_put(self->pending, &header, sizeof header);
    bluff_put(self->pending, record.next, record.left);
}

static void note_sync(journal *self)
{
    uint64_t synced = self->synced;
    if (synced > self->noted)
        put_record(self, SYNC_NOTE, (bluff_reader){(const uint8_t *)&synced, sizeof synced, false});
    self->noted = synced;
}

void journal_close(journal *self)
{
    if (!self->folder)
        return;
    if (self->own_fd >= 0 && !self->is_removed) {
        note_sync(self);
        journal_flush(self, &(bluff_error){0});
    }
    for (guint i = 0; i < self->segments->len; i++) {
        close(segment_at(self, i)->fd);
        g_free(segment_at(self, i)->name);
    }
    if (self->is_removed) /* NFS keeps a deleted file in its folder for as long as it is open. */
        rmdir(self->folder);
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

/* Reads a segment piece by piece. A mapping would count as the process's memory, and would crash it
 * if another host removed the file. */
typedef struct {
    int fd;
    uint64_t size, start; /* Of the file, and of the window within it. */
    GByteArray *bytes;
    int error;
} window;

/* NULL if the file does not have so many bytes there. */
static const uint8_t *view(window *self, uint64_t offset, uint64_t count)
{
    enum { WINDOW_BYTES = 1 << 18 };
    if (offset >= self->start && offset + count <= self->start + self->bytes->len)
        return self->bytes->data + (offset - self->start);
    if (offset + count > self->size || count > INT32_MAX || self->error)
        return NULL;
    g_byte_array_set_size(self->bytes, MAX(count, WINDOW_BYTES));
    ssize_t got = pread(self->fd, self->bytes->data, self->bytes->len, offset);
    self->error = got < 0 ? errno : 0;
    self->start = offset;
    g_byte_array_set_size(self->bytes, MAX(got, 0));
    return self->bytes->len >= count ? self->bytes->data : NULL;
}

/* Gives the record, or NULL if no whole one starts there. */
static const uint8_t *read_frame(window *from, uint64_t offset, frame *header)
{
    const uint8_t *at = view(from, offset, sizeof *header);
    if (!at || memcmp(at, MARK, MARK_SIZE) != 0)
        return NULL;
    memcpy(header, at, sizeof *header);
    at = view(from, offset, sizeof *header + header->size);
    return at && header->checksum == checksum_of(*header, at + sizeof *header) ? at + sizeof *header
                                                                               : NULL;
}

static bool has_blank_sector(window *from, uint64_t start, uint64_t end)
{
    static const uint8_t blank[512];
    for (uint64_t at = start + -start % sizeof blank; at + sizeof blank <= end;
         at += sizeof blank) {
        const uint8_t *sector = view(from, at, sizeof blank);
        if (sector && memcmp(sector, blank, sizeof blank) == 0)
            return true;
    }
    return false;
}

/* A kill cuts off a segment's end. A machine that dies can also leave blank pages among those that
 * it had not synced, since they reach the disk or the file server in any order. */
static bool is_torn_tail(window *from, uint64_t bad)
{
    frame header;
    uint64_t at = bad + 1, synced = 0;
    while (at < from->size && !read_frame(from, at, &header))
        at++;
    if (at < from->size && !has_blank_sector(from, bad, at))
        return false;
    while (at < from->size && synced <= bad) {
        const uint8_t *record = read_frame(from, at, &header);
        if (record && header.table == SYNC_NOTE && header.size == sizeof synced)
            memcpy(&synced, record, sizeof synced);
        at += record ? sizeof header + header.size : 1;
    }
    return synced <= bad;
}

static bool scan_segment(journal *self, size_t index, record_fn *visit, void *context,
                         bluff_error *err)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    struct stat status = {0};
    window from = {segment_at(self, index)->fd, .bytes = bytes};
    from.error = fstat(from.fd, &status) == 0 ? 0 : errno;
    from.size = status.st_size;
    uint64_t at = 0;
    frame header;
    for (const uint8_t *record; (record = read_frame(&from, at, &header));
         at += sizeof header + header.size) {
        if (header.version != FORMAT_VERSION)
            return bluff_refuse(err, "it has results format %d; upgrade bluff", header.version);
        if (header.table != SYNC_NOTE &&
            !visit(header.table, (bluff_reader){record, header.size, false},
                   (journal_place){index, at}, context, err))
            return false;
    }
    bool is_sound = is_torn_tail(&from, at);
    if (from.error)
        return bluff_fail(err, "cannot read it: %s; try again", g_strerror(from.error));
    return is_sound ||
           bluff_fail(err,
                      "damaged at byte %" PRIu64 "; restore this file, or cut it to that size with "
                      "`truncate -s` and run again to redo the rest",
                      at);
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
    put_record(self, table, record);
    return true;
}

static bool cannot_write(const journal *self, int cause, bluff_error *err)
{
    return bluff_fail(err, "cannot write to %s: %s; mend that, and the same command resumes",
                      self->folder, g_strerror(cause));
}

bool journal_flush(journal *self, bluff_error *err)
{
    if (self->pending->len)
        note_sync(self);
    /* Whatever followed half a record would look like damage. */
    if (!self->write_error &&
        !bluff_fd_write(self->own_fd, self->pending->data, self->pending->len))
        self->write_error = errno;
    if (self->write_error)
        return cannot_write(self, self->write_error, err);
    self->written += self->pending->len;
    g_byte_array_set_size(self->pending, 0);
    return true;
}

bool journal_sync(journal *self, bluff_error *err)
{
    int fd = g_atomic_int_get(&self->own_fd);
    uint64_t written = self->written;
    if (fd >= 0 && fdatasync(fd) != 0)
        return cannot_write(self, errno, err);
    self->synced = written;
    return true;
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

static void remove_drafts(const journal *self)
{
    g_autoptr(GDir) listing = g_dir_open(self->folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(self->folder, name, NULL);
        if (g_str_has_prefix(name, DRAFT_PREFIX))
            unlink(path);
    }
}

char *journal_new_draft(const journal *self)
{
    remove_drafts(self);
    return g_strdup_printf("%s/" DRAFT_PREFIX "%08x.h5", self->folder, g_random_int());
}

void journal_remove(journal *self)
{
    self->is_removed = true;
    remove_drafts(self);
    for (guint i = 0; i < self->segments->len; i++) {
        g_autofree char *path = g_build_filename(self->folder, segment_at(self, i)->name, NULL);
        unlink(path);
    }
}
