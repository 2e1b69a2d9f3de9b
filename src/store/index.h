/* The rows of one table, and for each key the row that counts. It is open addressing over row
 * numbers: a GHashTable of entries would take twice the memory, for tens of millions of turns. */
#pragma once

#include "bluff/store.h"
#include "journal.h"

/* Enough of a hash that four billion rows collide once in ten billion sweeps. */
typedef struct {
    uint64_t low;
    uint32_t high;
} __attribute__((packed)) index_key;

static inline index_key index_key_of(bluff_hash hash)
{
    return (index_key){hash.low, (uint32_t)hash.high};
}

typedef struct {
    index_key key;
    union {
        uint64_t text_hash; /* Of a reply. */
        double true_mass;   /* Of a verdict that has one. */
        uint64_t claim;     /* Of any other. */
    };
    uint8_t code : 5;     /* A reply's finish, or a verdict's label. */
    uint8_t standing : 2; /* Of the rows with one key, the first with the highest counts. */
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
    uint32_t *slots; /* 0, or row + 1 with some bits of its key above. */
    size_t slot_count;
    uint32_t filed; /* Rows that the slots cover. */
} row_index;

void index_init(row_index *self, table_id table);
void index_clear(row_index *self);

/* The row that counts for a key, or BLUFF_NO_ROW. */
uint32_t index_find(const row_index *self, index_key key);

bool index_would_count(const row_index *self, const index_entry *entry);

/* A key's slot is seldom in the cache, so those who know their next keys can have it fetched. */
static inline void index_expect(const row_index *self, index_key key)
{
    __builtin_prefetch(&self->slots[key.low & (self->slot_count - 1)]);
}

/* Adds a row, with its place unless it is in the results file. */
void index_add(row_index *self, const index_entry *entry, const journal_place *place);

/* Lets the added rows be found. Many at once are far quicker than one by one. */
void index_file_rows(row_index *self);

static inline const index_entry *index_at(const row_index *self, uint32_t row)
{
    return (const index_entry *)(self->entries->data + row * self->entry_size);
}
