#include "bluff/file.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Reads in pieces, since a pipe has no size to check beforehand. */
static bool read_bytes(const char *path, size_t max_bytes, GString *bytes, bluff_error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return bluff_refuse(err, "%s: %s; check the path", path, g_strerror(errno));
    struct stat info;
    bool too_large = fstat(fileno(file), &info) == 0 && (size_t)info.st_size > max_bytes;
    char piece[1 << 16];
    for (size_t size; !too_large && (size = fread(piece, 1, sizeof piece, file)) > 0;) {
        g_string_append_len(bytes, piece, size);
        too_large = bytes->len > max_bytes;
    }
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause)
        return bluff_refuse(err, "%s: %s; check the path", path, g_strerror(cause));
    if (too_large)
        return bluff_refuse(err, "%s is over the limit of %zu MiB for such a file; check the path",
                            path, max_bytes >> 20);
    return true;
}

static bool check_utf8(const char *path, const GString *text, bluff_error *err)
{
    const char *end = NULL;
    if (g_utf8_validate_len(text->str, text->len, &end))
        return true;
    size_t line = 1;
    for (const char *at = text->str; at < end; at++)
        line += *at == '\n';
    return bluff_refuse(err,
                        "%s:%zu: byte 0x%02x is not UTF-8 text; save the file as UTF-8 (in Excel, "
                        "as \"CSV UTF-8\"), or convert it with `iconv -f %s -t UTF-8`",
                        path, line, (guchar)*end, *end ? "WINDOWS-1252" : "UTF-16LE");
}

static bool convert_utf16(const char *path, GString *bytes, bluff_error *err)
{
    if (!g_str_has_prefix(bytes->str, "\xff\xfe") && !g_str_has_prefix(bytes->str, "\xfe\xff"))
        return true;
    gsize read = 0, size = 0;
    g_autofree char *text =
        g_convert(bytes->str, bytes->len, "UTF-8", "UTF-16", &read, &size, NULL);
    if (!text || read != bytes->len)
        return bluff_refuse(
            err, "%s starts as UTF-16 but is not that throughout; save the file as UTF-8", path);
    g_string_append_len(g_string_truncate(bytes, 0), text, size);
    return true;
}

static void drop_mark_and_returns(GString *text)
{
    size_t kept = 0;
    for (size_t i = g_str_has_prefix(text->str, "\xef\xbb\xbf") ? 3 : 0; i < text->len; i++)
        if (text->str[i] != '\r' || text->str[i + 1] != '\n')
            text->str[kept++] = text->str[i] == '\r' ? '\n' : text->str[i];
    g_string_truncate(text, kept);
}

bool bluff_file_decode_text(const char *path, GString *bytes, bluff_error *err)
{
    if (!convert_utf16(path, bytes, err) || !check_utf8(path, bytes, err))
        return false;
    drop_mark_and_returns(bytes);
    return true;
}

char *bluff_file_read_text(const char *path, size_t max_bytes, bluff_error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!read_bytes(path, max_bytes, text, err) || !bluff_file_decode_text(path, text, err))
        return NULL;
    return g_string_free(g_steal_pointer(&text), FALSE);
}

GMappedFile *bluff_file_map(const char *path, bluff_error *err)
{
    g_autoptr(GError) cause = NULL;
    GMappedFile *file = g_mapped_file_new(path, FALSE, &cause);
    if (!file)
        bluff_error_set(err, BLUFF_BAD_INPUT, "%s", cause->message);
    return file;
}

bool bluff_file_write(const char *path, const char *text, bluff_error *err)
{
    g_autoptr(GError) cause = NULL;
    int flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    return g_file_set_contents_full(path, text, -1, flags, 0666, &cause) ||
           bluff_fail(err, "%s", cause->message);
}

bool bluff_file_sync(const char *path, bluff_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    /* Some network file systems cannot sync a folder, and answer EINVAL. */
    int cause = fd >= 0 && (fsync(fd) == 0 || errno == EINVAL) ? 0 : errno;
    if (fd >= 0)
        close(fd);
    return !cause || bluff_fail(err, "cannot sync %s: %s", path, g_strerror(cause));
}

char *bluff_file_resolve(const char *folder, const char *path)
{
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

char *bluff_file_follow_links(const char *path)
{
    enum { MAX_LINKS = 40 };
    char *current = g_strdup(path);
    for (int links = 0; links < MAX_LINKS; links++) {
        g_autofree char *target = g_file_read_link(current, NULL);
        if (!target)
            break;
        g_autofree char *folder = g_path_get_dirname(current);
        g_free(current);
        current = bluff_file_resolve(folder, target);
    }
    return current;
}

bool bluff_fd_write(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)data + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += MAX(written, 0);
    }
    return true;
}
