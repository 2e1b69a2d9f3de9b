/* Corpora, read as a stream of documents. A document is a line of text or, in JSON Lines, the
 * `text` field of a line. Files are plain or compressed, and memory follows the longest line. */
#pragma once

#include "bluff/error.h"
#include "bluff/hash.h"

typedef enum { BLUFF_PLAIN, BLUFF_GZIP, BLUFF_OTHER_PACKING } bluff_packing;

typedef struct {
    char *path;
    uint64_t size; /* On disk. */
    bluff_packing packing;
    bool is_json;
    bluff_hash stamp; /* Of its size and time of change, so not of its content. */
} bluff_corpus_file;

/* Lists the named files, and all that are not hidden under the named folders, with each folder's in
 * the order of their names. Reads the start of each, and refuses what is no corpus or is named
 * twice. The array owns its bluff_corpus_file pointers, and is never empty. */
GPtrArray *bluff_corpus_list(const char *const *paths, bluff_error *err);

/* So many bytes from a document's NUL on may be read, for the sake of vector loads. */
enum { BLUFF_DOCUMENT_PADDING = 64 };

typedef struct {
    /* Valid UTF-8 that ends at its only NUL; valid until the next call. NULL after the last. */
    const char *text;
    size_t size;
    uint64_t offset; /* Of its line, in the unpacked file. */
    uint64_t line;   /* From 1, but 0 in a range that starts later than its file. */
    bool is_mended;  /* It had NUL or bytes that are not UTF-8, which became blanks. */
} bluff_document;

typedef struct bluff_documents bluff_documents;

/* Borrows the file. */
bluff_documents *bluff_documents_open(const bluff_corpus_file *file, bluff_error *err);

/* Just the lines of a plain file that start at an offset from `start` to before `end`, each of them
 * whole. Ranges that tile a file thus give each document once. */
bluff_documents *bluff_documents_open_range(const bluff_corpus_file *file, uint64_t start,
                                            uint64_t end, bluff_error *err);

/* Skips empty lines. A damaged file or a line that is not as it should be is an error. */
bool bluff_documents_next(bluff_documents *self, bluff_document *document, bluff_error *err);

void bluff_documents_close(bluff_documents *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_documents, bluff_documents_close)
