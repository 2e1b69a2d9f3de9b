/* What the readers of compressed questions and corpora share. */
#pragma once

#include "bluff/error.h"
#include <sys/types.h>

struct gzFile_s;

/* Gives the number of bytes read: 0 at the end, and -1 if the file is unreadable, cut or damaged.
 */
ssize_t bluff_gzip_read(struct gzFile_s *file, const char *path, char *out, size_t size,
                        bluff_error *err);

/* Both return false. The first takes its cause from errno; the second's may be NULL. */
bool bluff_refuse_unreadable(const char *path, bluff_error *err);
bool bluff_refuse_damaged(const char *path, const char *cause, bluff_error *err);
