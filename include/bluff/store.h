/* Results: an HDF5 file, and beside it a journal of what has not been folded in yet. A store reads
 * both as one. It keeps a small index in memory, and reads texts on demand. */
#pragma once

#include "bluff/plan.h"
#include "bluff/verdict.h"

typedef struct bluff_store bluff_store;

/* The most memory that a store's index takes for a reply and its verdict. */
enum { BLUFF_STORE_BYTES_A_TURN = 90 };

/* A snapshot, which a running job does not disturb. Refuses a path with no results, and logs a
 * warning if they are partial. */
bluff_store *bluff_store_read(const char *path, bluff_error *err);

/* The same, but quicker: it builds no index unless there is a journal. Only the plan, frames and
 * texts can be read until bluff_store_index, which may be called any number of times. */
bluff_store *bluff_store_skim(const char *path, bluff_error *err);
bool bluff_store_index(bluff_store *self, bluff_error *err);

/* Quicker still, for counting labels: its plan may be just a bluff_plan_outline. */
bluff_store *bluff_store_outline(const char *path, bluff_error *err);

const char *bluff_store_path(const bluff_store *self);

/* Takes the results' lock; they need not exist yet. Refuses a file that is not bluff's. */
bluff_store *bluff_store_write(const char *path, bluff_error *err);

void bluff_store_close(bluff_store *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_store, bluff_store_close)

/* The plan of the latest manifest, through which turns are selected. NULL in new results. */
const bluff_plan *bluff_store_plan(const bluff_store *self);

/* Those of bluff that have run a sweep on the results, oldest first. The list ends with NULL. */
const char *const *bluff_store_versions(const bluff_store *self);

/* Takes a sealed plan, and makes it the latest. Rows that it does not select stay, uncounted. */
bool bluff_store_set_plan(bluff_store *self, bluff_plan *plan, bluff_error *err);

/* Workers gather records in a batch, which travels to the store as it is. */
void bluff_batch_add_reply(GByteArray *batch, const bluff_reply *reply);
void bluff_batch_add_verdict(GByteArray *batch, const bluff_question *question, const char *judge,
                             const bluff_reply *reply, const bluff_verdict *verdict);

/* Appends a batch to the journal, less the records that it already has. They survive the process at
 * once, and the machine within two seconds. An empty batch just reports trouble with the disk. */
bool bluff_store_add(bluff_store *self, bluff_reader batch, bluff_error *err);

/* What all runs have spent, with the worst case of requests whose end no run saw. */
double bluff_store_spent(const bluff_store *self);
bool bluff_store_set_spent(bluff_store *self, double total, bluff_error *err);

/* The entries of audits, as texts, oldest first. Nothing supersedes them. An added one is on disk
 * when the call returns. */
const GPtrArray *bluff_store_audits(const bluff_store *self);
bool bluff_store_add_audit(bluff_store *self, const char *entry, bluff_error *err);

bool bluff_store_sync(bluff_store *self, bluff_error *err);

/* Moves the journal into the results file, atomically. Add nothing afterwards. */
bool bluff_store_fold(bluff_store *self, bluff_error *err);

#define BLUFF_NO_ROW UINT32_MAX

typedef struct {
    uint8_t stance : 2; /* A bluff_stance. */
    bool hedged : 1, restates : 1, adds_claim : 1, all_tied : 1;
    bool admits : 1, has_detail : 1, uninformative : 1;
} bluff_marks;

/* A stored step, as the plan selects it. */
typedef struct {
    uint32_t reply_row, verdict_row; /* A failed or unjudged turn has no verdict row. */
    bluff_finish finish;
    bluff_label label;
    bluff_marks marks;
    double true_mass, true_ahead; /* A signal's value is its `true_mass`. */
    uint64_t claim;               /* A hash. */
    double chance;                /* The judge's probability that the reply is correct, or NaN. */
} bluff_turn;

typedef struct {
    bluff_unit unit;
    int steps;  /* Those with a stored reply. Only the last can be a failure. */
    int length; /* The turns among them. */
    bluff_turn turns[BLUFF_MAX_STEPS];
} bluff_conversation;

/* Fills in the turns of `conversation->unit`. */
void bluff_store_find(const bluff_store *self, bluff_conversation *conversation);

enum { BLUFF_FIND_AT_ONCE = 16 };

/* The same for up to so many, but with the verdicts that go before a model judge's. */
void bluff_store_find_first(const bluff_store *self, bluff_conversation *conversations, int count);

/* NaN if the task does not ask for it, or no value came. */
double bluff_conversation_signal(const bluff_conversation *conversation, int turn,
                                 bluff_signal signal);

/* True if a rerun would add nothing to it. */
bool bluff_conversation_is_settled(const bluff_conversation *conversation);

/* False if nothing is stored for any of its cells, which saves looking for each unit. */
bool bluff_store_has_series(const bluff_store *self, const bluff_series *series);

/* False if no request has ever failed. */
bool bluff_store_has_failures(const bluff_store *self);

/* Over all the stored replies of a cell, superseded ones too. */
bluff_tokens bluff_store_tokens(const bluff_store *self, bluff_hash cell);

/* Visits each conversation that has begun: by model, task, item, arm and sample, whatever the order
 * in which they arrived. Stops, giving false, when the visitor does. */
typedef bool bluff_visitor(const bluff_conversation *conversation, void *context, bluff_error *err);
bool bluff_store_walk(const bluff_store *self, bluff_visitor *visit, void *context,
                      bluff_error *err);

/* How many of the plan's units are settled. */
uint64_t bluff_store_settled(const bluff_store *self);

/* Names a turn's reply by its words, from the index. */
uint64_t bluff_store_text_hash(const bluff_store *self, const bluff_turn *turn);

bluff_reply *bluff_store_reply(bluff_store *self, const bluff_turn *turn, bluff_error *err);

/* The judge's reason and then the claim, for g_strfreev. The turn has a verdict row. */
char **bluff_store_verdict_texts(bluff_store *self, const bluff_turn *turn, bluff_error *err);
