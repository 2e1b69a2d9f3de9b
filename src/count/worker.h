/* A rank's side of `bluff count`. The brief is the counter's description. A lease's payload is a
 * count_piece and its file's path. A result is the piece's number, and then an error's status and
 * message, or else 0, a count_totals, and a count_entry for each item that was mentioned. */
#pragma once

#include "bluff/cluster.h"
#include "bluff/counter.h"

typedef struct {
    uint64_t start, end, file_size;
    uint32_t packing, is_json;
} count_piece;

typedef struct {
    uint64_t documents, bytes, mended;
} count_totals;

typedef struct {
    uint64_t item;
    bluff_count count;
} count_entry;

bluff_work_fn count_work;
