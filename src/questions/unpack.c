/* From a file on disk, compressed or not, to its text. The content shows the kind, not the name. */
#include "bluff/unpack.h"
#include "bluff/file.h"
#include "internal.h"
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <zlib.h>

typedef struct archive archive_reader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive_reader, archive_read_free)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gzFile, gzclose, NULL)

enum { PIECE_BYTES = 1 << 16 };

/* Without `bytes`, it only counts. Each stage does that first, so that a small file which unpacks
 * to a huge one is refused without taking the memory. */
typedef struct {
    GString *bytes;
    size_t size;
} sink;

static bool append(sink *out, const char *piece, size_t size, const char *path, bluff_error *err)
{
    out->size += size;
    if (out->size > BLUFF_MAX_QUESTION_BYTES)
        return bluff_refuse(err,
                            "%s is over the limit of %d MiB, unpacked, for a question file; split "
                            "it, or remove columns",
                            path, BLUFF_MAX_QUESTION_BYTES >> 20);
    if (out->bytes)
        g_string_append_len(out->bytes, piece, size);
    return true;
}

bool bluff_refuse_damaged(const char *path, const char *cause, bluff_error *err)
{
    return bluff_refuse(
        err, "%s cannot be unpacked (%s); copy or download it again, or unpack it yourself", path,
        cause ? cause : "damaged");
}

bool bluff_refuse_unreadable(const char *path, bluff_error *err)
{
    return bluff_refuse(err, "%s: %s; check the path", path, g_strerror(errno));
}

ssize_t bluff_gzip_read(gzFile file, const char *path, char *out, size_t size, bluff_error *err)
{
    int got = gzread(file, out, size), code = Z_OK;
    /* After every read, since zlib 1.3.2 forgets at the next that the file was cut. */
    gzerror(file, &code);
    if (code == Z_OK)
        return got;
    if (code == Z_ERRNO)
        bluff_refuse_unreadable(path, err);
    else
        bluff_refuse_damaged(path, code == Z_BUF_ERROR ? "cut short" : NULL, err);
    return -1;
}

/* zlib passes other files through. libarchive reads gzip too, but does not check its CRC. */
static bool read_through_gzip(const char *path, sink *out, bluff_error *err)
{
    g_auto(gzFile) file = gzopen(path, "rbe");
    if (!file)
        return bluff_refuse_unreadable(path, err);
    char piece[PIECE_BYTES];
    ssize_t size;
    while ((size = bluff_gzip_read(file, path, piece, sizeof piece, err)) > 0)
        if (!append(out, piece, size, path, err))
            return false;
    return size == 0;
}

/* macOS adds a hidden twin of each file that it packs. */
static bool is_content(struct archive_entry *entry, const char *name)
{
    g_autofree char *base = g_path_get_basename(name);
    return archive_entry_filetype(entry) == AE_IFREG && *base != '.';
}

static bool refuse_workbook(const char *path, bluff_error *err)
{
    return bluff_refuse(
        err, "%s is a workbook, which bluff does not read; save the sheet as \"CSV UTF-8\"", path);
}

static bool read_only_member(archive_reader *reader, const char *path, sink *out, bluff_error *err)
{
    size_t count = 0;
    struct archive_entry *entry;
    int code;
    /* A warning here is about the spelling of a member's name. */
    while ((code = archive_read_next_header(reader, &entry)) == ARCHIVE_OK ||
           code == ARCHIVE_WARN) {
        const char *name = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "?";
        if (g_str_has_prefix(name, "xl/") || g_str_equal(name, "mimetype"))
            return refuse_workbook(path, err);
        if (!is_content(entry, name) || ++count > 1)
            continue;
        char piece[PIECE_BYTES];
        for (la_ssize_t size; (size = archive_read_data(reader, piece, sizeof piece)) != 0;)
            if (!(size > 0 ? append(out, piece, size, path, err)
                           : bluff_refuse_damaged(path, archive_error_string(reader), err)))
                return false;
    }
    if (code != ARCHIVE_EOF)
        return bluff_refuse_damaged(path, archive_error_string(reader), err);
    return count == 1 ||
           bluff_refuse(err, "%s holds %zu files; unpack it, and name the one with the questions",
                        path, count);
}

static bool unpack(const GString *packed, const char *path, sink *out, bluff_error *err)
{
    g_autoptr(archive_reader) reader = archive_read_new();
    archive_read_support_filter_bzip2(reader);
    archive_read_support_filter_xz(reader);
    archive_read_support_filter_zstd(reader);
    archive_read_support_format_zip(reader);
    archive_read_support_format_tar(reader);
    archive_read_support_format_raw(reader);
    if (archive_read_open_memory(reader, packed->str, packed->len) != ARCHIVE_OK)
        return bluff_refuse_damaged(path, archive_error_string(reader), err);
    return read_only_member(reader, path, out, err);
}

static bool check_readable_kind(const char *path, const char *start, bluff_error *err)
{
    if (g_str_has_prefix(start, "PAR1\x15"))
        return bluff_refuse(
            err,
            "%s is Parquet, which bluff does not read; convert it with: python -c \"import pandas, "
            "sys; pandas.read_parquet(sys.argv[1]).to_json('questions.jsonl', orient='records', "
            "lines=True)\" FILE",
            path);
    return !g_str_has_prefix(start, "\xd0\xcf\x11\xe0") || refuse_workbook(path, err);
}

static bool read_packed(const char *path, GString *packed, bluff_error *err)
{
    bool can_read_twice = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    return (!can_read_twice || read_through_gzip(path, &(sink){0}, err)) &&
           read_through_gzip(path, &(sink){.bytes = packed}, err);
}

static bool read_unpacked(const GString *packed, const char *path, GString *text, bluff_error *err)
{
    return !packed->len || (unpack(packed, path, &(sink){0}, err) &&
                            unpack(packed, path, &(sink){.bytes = text}, err));
}

char *bluff_unpack_text(const char *path, bluff_error *err)
{
    g_autoptr(GString) packed = g_string_new(NULL), text = g_string_new(NULL);
    if (!read_packed(path, packed, err) || !read_unpacked(packed, path, text, err) ||
        !check_readable_kind(path, text->str, err) || !bluff_file_decode_text(path, text, err))
        return NULL;
    return g_string_free(g_steal_pointer(&text), FALSE);
}
