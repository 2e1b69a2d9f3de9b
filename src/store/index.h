/* The rows of one table, and for each key the row that counts. It is open addressing over row
 * numbers: a GHashTable of entries would take twice the memory, for tens of millions of turns. */
#pragma once

#include "bluff/store.h"
#include "journal.h"

typedef struct {
    bluff_hash key;
    union {
        uint64_t text_hash; /* Of a reply. */
        double true_mass;   /* Of a verdict that has one. */
        uint64_t claim;     /* Of any other. */
    };
    uint8_t code : 7; /* A reply's finish, or a verdict's label. */
    bool has_mass : 1;
    /* Only a verdict's entry goes on. */
    bluff_marks marks;
    union {
        double true_ahead; /* With a mass. */
        double chance;     /* Without one. */
    };
} __attribute__((packed)) index_entry;

typedef struct {
    GArray *entries;
    size_t entry_size;
    GArray *places;  /* For the rows after the results file's, which are in the journal. */
    uint32_t *slots; /* Row + 1, or 0. */
    size_t slot_count;
} row_index;

void index_init(row_index *self, table_id table);
void index_clear(row_index *self);

/* The row that counts for a key, or BLUFF_NO_ROW. */
uint32_t index_find(const row_index *self, bluff_hash key);

/* Adds a row, with its place unless it is in the results file. */
void index_add(row_index *self, const index_entry *entry, const journal_place *place, bool counts);

static inline const index_entry *index_at(const row_index *self, uint32_t row)
{
    return (const index_entry *)(self->entries->data + row * self->entry_size);
}
