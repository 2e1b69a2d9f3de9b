/* The bytes of a corpus file, unpacked. */
#pragma once

#include "bluff/corpus.h"
#include <sys/types.h>

typedef struct byte_stream byte_stream;

/* From a file's first bytes: its name may say anything. */
bool stream_find_packing(const char *path, bluff_packing *packing, bluff_error *err);

/* `start` must be 0 unless the file is plain. */
byte_stream *stream_open(const bluff_corpus_file *file, uint64_t start, bluff_error *err);

/* Gives 0 at the end, and -1 on an error. */
ssize_t stream_read(byte_stream *self, char *out, size_t size, bluff_error *err);

void stream_close(byte_stream *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(byte_stream, stream_close)
