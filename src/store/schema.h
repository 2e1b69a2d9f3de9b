/* The results format. A record is a fixed-size head, then arrays. The journal holds records whole;
 * the results file holds each field as a column. docs/results.md describes both. */
#pragma once

#include "bluff/request.h"

enum { FORMAT_VERSION = 1 };

/* The journal stores the first four and the audits, by these numbers. */
typedef enum {
    TABLE_MANIFESTS,
    TABLE_REPLIES,
    TABLE_VERDICTS,
    TABLE_SPENDING,
    TABLE_TURNS,
    TABLE_SEGMENTS,
    TABLE_SERIES,
    TABLE_AUDITS,
    TABLE_COUNT
} table_id;

typedef enum {
    TYPE_U8,
    TYPE_U32,
    TYPE_I32,
    TYPE_U64,
    TYPE_F32,
    TYPE_F64,
    TYPE_HASH, /* Two U64. */
    TYPE_LABEL,
    TYPE_FINISH,
    TYPE_STANCE,
} column_type;

typedef struct {
    const char *name;
    column_type type;
    size_t offset; /* In the head. */
} column_spec;

enum { MAX_COLUMNS = 32 };

/* Each list ends at the first entry with no name. */
typedef struct {
    const char *name;
    size_t head_size;
    size_t block_rows; /* How many rows to read at once. */
    column_spec fixed[MAX_COLUMNS], arrays[MAX_COLUMNS];
} table_spec;

extern const table_spec tables[TABLE_COUNT];

size_t type_size(column_type type);

typedef struct {
    bluff_hash key, reply;
    double true_mass, true_ahead, chance;
    uint64_t claim_hash;
    uint8_t label, hedged, stance, restates, adds_claim, all_tied;
    uint8_t admits, has_detail, uninformative, unused[7];
} verdict_head;

/* The selection, written out, so that readers need neither the keys nor the texts. */
typedef struct {
    double threshold, true_mass, true_ahead, chance;
    double mean_logprob, sum_logprob, p_true, stated_confidence;
    uint64_t claim_hash;
    uint32_t model, task, item, arm, sample, turn, reply_row, verdict_row, output_tokens;
    uint8_t label, hedged, stance, restates, adds_claim, all_tied;
    uint8_t admits, has_detail, uninformative;
    uint8_t settled, lost_signal; /* Of its conversation. */
} turn_head;

/* A row for each series of the plan. */
typedef struct {
    uint64_t turns_end; /* Where its rows of `turns` stop. */
    uint64_t settled;   /* Units. */
} series_head;
