#include "stream.h"
#include "bluff/unpack.h"
#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

enum { PACKED_BYTES = 128 << 10 };

/* libarchive reads gzip too, but does not check its CRC. */
struct byte_stream {
    const char *path;
    int fd; /* -1 once zlib has taken it. */
    gzFile gzip;
    struct archive *other;
};

bool stream_find_packing(const char *path, bluff_packing *packing, bluff_error *err)
{
    /* zstd, the skippable frame with which pzstd starts, xz and bzip2. */
    static const char *const others = "^(\\x28\\xb5\\x2f\\xfd|[\\x50-\\x5f]\\x2a\\x4d\\x18|"
                                      "\\xfd7zXZ|BZh[1-9]1AY&SY)";
    char start[16] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read =
        (fd >= 0 && read(fd, start, sizeof start - 1) >= 0) || bluff_refuse_unreadable(path, err);
    if (fd >= 0)
        close(fd);
    *packing = g_str_has_prefix(start, "\x1f\x8b")                   ? BLUFF_GZIP
               : g_regex_match_simple(others, start, G_REGEX_RAW, 0) ? BLUFF_OTHER_PACKING
                                                                     : BLUFF_PLAIN;
    return is_read;
}

static bool open_other(byte_stream *self, bluff_error *err)
{
    struct archive *reader = self->other = archive_read_new();
    archive_read_support_filter_zstd(reader);
    archive_read_support_filter_xz(reader);
    archive_read_support_filter_bzip2(reader);
    archive_read_support_format_raw(reader);
    archive_read_support_format_empty(reader);
    struct archive_entry *entry;
    int code = archive_read_open_fd(reader, self->fd, PACKED_BYTES);
    if (code == ARCHIVE_OK)
        code = archive_read_next_header(reader, &entry);
    if (code == ARCHIVE_EOF) { /* It packs an empty file. */
        g_clear_pointer(&self->other, archive_read_free);
        return lseek(self->fd, 0, SEEK_END) >= 0 || bluff_refuse_unreadable(self->path, err);
    }
    return code == ARCHIVE_OK ||
           bluff_refuse_damaged(self->path, archive_error_string(reader), err);
}

static bool start_reading(byte_stream *self, bluff_packing packing, uint64_t start,
                          bluff_error *err)
{
    if (self->fd < 0 || lseek(self->fd, (off_t)start, SEEK_SET) < 0)
        return bluff_refuse_unreadable(self->path, err);
    if (packing != BLUFF_GZIP)
        return packing == BLUFF_PLAIN || open_other(self, err);
    if (!(self->gzip = gzdopen(self->fd, "rb")))
        return bluff_refuse_unreadable(self->path, err);
    self->fd = -1;
    gzbuffer(self->gzip, PACKED_BYTES);
    return true;
}

byte_stream *stream_open(const bluff_corpus_file *file, uint64_t start, bluff_error *err)
{
    g_autoptr(byte_stream) self = g_new0(byte_stream, 1);
    self->path = file->path;
    self->fd = open(file->path, O_RDONLY | O_CLOEXEC);
    return start_reading(self, file->packing, start, err) ? g_steal_pointer(&self) : NULL;
}

ssize_t stream_read(byte_stream *self, char *out, size_t size, bluff_error *err)
{
    if (self->gzip)
        return bluff_gzip_read(self->gzip, self->path, out, size, err);
    ssize_t got = self->other ? archive_read_data(self->other, out, size)
                              : TEMP_FAILURE_RETRY(read(self->fd, out, size));
    if (got >= 0)
        return got;
    if (self->other)
        bluff_refuse_damaged(self->path, archive_error_string(self->other), err);
    else
        bluff_refuse_unreadable(self->path, err);
    return -1;
}

void stream_close(byte_stream *self)
{
    g_clear_pointer(&self->gzip, gzclose);
    g_clear_pointer(&self->other, archive_read_free);
    if (self->fd >= 0)
        close(self->fd);
    g_free(self);
}
