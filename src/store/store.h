/* The store's insides, for the files of this folder. */
#pragma once

#include "index.h"
#include "keeper.h"
#include "results_file.h"

/* What the replies of one cell have in common. */
typedef struct {
    GArray *caps; /* uint32_t: each max_tokens that they were asked with, the highest first. */
    bluff_tokens tokens;
} cell_summary;

struct bluff_store {
    char *path;
    file_reader *file; /* NULL before the first fold. */
    journal journal;
    row_index rows[TABLE_VERDICTS + 1];
    GHashTable *cells; /* By the low half of its hash, each cell that has replies. */
    /* Set while the replies and verdicts are not indexed, and the file's `turns` serve instead. */
    series_head *skimmed;
    bool has_failures; /* Among the replies, whether or not they count. */
    double spent;
    bool has_new_spending; /* In the journal. */
    GPtrArray *audits;     /* All their entries. */
    bool has_new_audits;
    bluff_plan *plan;
    bluff_hash manifest; /* Of the plan. */
    char **versions;     /* From its origin. */
    results_lock *lock;  /* These two are NULL for a reader. */
    keeper *keeper;
};

static inline const cell_summary *store_cell(const bluff_store *self, bluff_hash cell)
{
    g_assert(!self->skimmed);
    return g_hash_table_lookup(self->cells, GSIZE_TO_POINTER(cell.low));
}

/* What a reply is indexed by. */
static inline index_key reply_index_key(const bluff_reply_head *head)
{
    return index_key_of(bluff_hash_and_number(head->key, head->max_tokens));
}

/* Replaces the contents of `out` with a row of one of the journal's tables. */
bool store_record(bluff_store *self, table_id table, uint32_t row, GByteArray *out,
                  bluff_error *err);

/* Makes a record's entry, from its head. Fails if it is not a record of the table. */
bool store_classify(table_id table, bluff_reader record, index_entry *entry, bluff_error *err);

/* Adds a classified record to the index, where index_file_rows is yet to file it. */
void store_index(bluff_store *self, table_id table, bluff_reader record, const index_entry *entry,
                 const journal_place *place);

/* Journals and indexes a record, unless one that is stored goes before it. */
bool store_add_record(bluff_store *self, table_id table, bluff_reader record, bluff_error *err);

/* Reads the plan of the latest manifest, if there is one. */
bool store_load_plan(bluff_store *self, bluff_error *err);

/* The same as bluff_plan_outline has it, from the file. False if there is no such outline. */
bool store_load_outline(bluff_store *self);

/* Takes note of an audit's entry, or of all those in the file. */
void store_keep_audit(bluff_store *self, bluff_reader record);
bool store_load_audits(bluff_store *self, bluff_error *err);
void store_write_audits(const bluff_store *self, file_writer *writer);

/* A turn's row of `turns`, but for its model, its task and what its reply's record holds. */
turn_head store_turn_head(const bluff_conversation *conversation, int turn);

/* Adds the token count and the log-probs. */
void turn_head_add_reply(turn_head *head, bluff_reader record);
