/* Reading and writing whole files. */
#pragma once

#include "bluff/error.h"

/* Reads a text file of at most `max_bytes` as UTF-8, without its byte-order mark and with "\n" for
 * "\r\n" and "\r". Bytes that are not text are refused, with their line. For g_free. */
char *bluff_file_read_text(const char *path, size_t max_bytes, bluff_error *err);

/* Does the same to bytes in memory, in place. Both also take UTF-16 that starts with its mark. */
bool bluff_file_decode_text(const char *path, GString *bytes, bluff_error *err);

/* Maps a regular file read-only. */
GMappedFile *bluff_file_map(const char *path, bluff_error *err);

/* Replaces a file with `text` by write, fsync and rename. */
bool bluff_file_write(const char *path, const char *text, bluff_error *err);

/* Makes a file's content, or a folder's entries, survive a power cut. */
bool bluff_file_sync(const char *path, bluff_error *err);

/* `path` as seen from `folder`, for g_free. It is not tidied, since only the system knows where
 * "link/.." leads. */
char *bluff_file_resolve(const char *folder, const char *path);

/* Where a chain of links ends, for g_free. Unlike realpath(), it takes a file that is yet to be. */
char *bluff_file_follow_links(const char *path);

/* Writes all of `data` to a descriptor. False leaves the cause in errno. */
bool bluff_fd_write(int fd, const void *data, size_t size);
