/* The sums over the pieces that are done, and the file that keeps them while a count is unfinished.
 * Each save replaces the file whole, so whichever of two jobs wrote it last, it is right. */
#pragma once

#include "worker.h"

typedef struct {
    char *path;
    bluff_hash facts; /* Of what is counted. */
    size_t items;
    count_totals totals;
    bluff_count *counts;
    GHashTable *done; /* The pieces' names. */
    bool is_saved;
} count_ledger;

/* Resumes from the file beside `output`. Sums of other facts are refused, not overwritten. */
bool count_ledger_open(count_ledger *self, const char *output, bluff_hash facts, size_t items,
                       bluff_error *err);

bool count_ledger_has(const count_ledger *self, bluff_hash piece);

/* Takes a piece's totals and entries. A piece that a stalled rank also did counts once. */
void count_ledger_add(count_ledger *self, bluff_hash piece, bluff_reader result);

bool count_ledger_save(count_ledger *self, bluff_error *err);

void count_ledger_clear(count_ledger *self);
