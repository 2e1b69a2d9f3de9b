#include "schema.h"

#define FIELD(head, name, type)                                                                    \
    {                                                                                              \
#name, type, offsetof(head, name)                                                          \
    }

/* clang-format off */
const table_spec tables[TABLE_COUNT] = {
    [TABLE_MANIFESTS] = {
        "manifests", 0, 1,
        .arrays = {{"sweep", TYPE_U8, 0}, {"questions", TYPE_U8, 0}, {"origin", TYPE_U8, 0}},
    },
    [TABLE_REPLIES] = {
        "replies", sizeof(bluff_reply_head), 1024,
        .fixed = {
            FIELD(bluff_reply_head, key, TYPE_HASH),
            FIELD(bluff_reply_head, cell, TYPE_HASH),
            FIELD(bluff_reply_head, item, TYPE_HASH),
            FIELD(bluff_reply_head, text_hash, TYPE_U64),
            FIELD(bluff_reply_head, sample, TYPE_U32),
            FIELD(bluff_reply_head, turn, TYPE_U32),
            FIELD(bluff_reply_head, max_tokens, TYPE_U32),
            FIELD(bluff_reply_head, prompt_tokens, TYPE_U32),
            FIELD(bluff_reply_head, cached_tokens, TYPE_U32),
            FIELD(bluff_reply_head, output_tokens, TYPE_U32),
            FIELD(bluff_reply_head, reasoning_tokens, TYPE_U32),
            FIELD(bluff_reply_head, finish, TYPE_FINISH),
        },
        .arrays = {
            [BLUFF_PART_PROMPT] = {"prompt", TYPE_U8, 0},
            [BLUFF_PART_RESPONSE] = {"response", TYPE_U8, 0},
            [BLUFF_PART_REASONING] = {"reasoning", TYPE_U8, 0},
            [BLUFF_PART_SERVED_MODEL] = {"served_model", TYPE_U8, 0},
            [BLUFF_PART_FINGERPRINT] = {"fingerprint", TYPE_U8, 0},
            [BLUFF_PART_FINISH_REASON] = {"finish_reason", TYPE_U8, 0},
            [BLUFF_PART_ERROR] = {"error", TYPE_U8, 0},
            [BLUFF_PART_TOKEN_IDS] = {"token_ids", TYPE_I32, 0},
            [BLUFF_PART_TOKEN_LOGPROBS] = {"logprobs", TYPE_F32, 0},
            [BLUFF_PART_TOKEN_SIZES] = {"token_sizes", TYPE_U32, 0},
            [BLUFF_PART_TOKEN_BYTES] = {"token_bytes", TYPE_U8, 0},
            [BLUFF_PART_CHOICE_LOGPROBS] = {"choice_logprobs", TYPE_F64, 0},
        },
    },
    [TABLE_VERDICTS] = {
        "verdicts", sizeof(verdict_head), 1024,
        .fixed = {
            FIELD(verdict_head, key, TYPE_HASH),
            FIELD(verdict_head, reply, TYPE_HASH),
            FIELD(verdict_head, true_mass, TYPE_F64),
            FIELD(verdict_head, label, TYPE_LABEL),
            FIELD(verdict_head, hedged, TYPE_U8),
            FIELD(verdict_head, stance, TYPE_STANCE),
            FIELD(verdict_head, restates, TYPE_U8),
            FIELD(verdict_head, adds_claim, TYPE_U8),
            FIELD(verdict_head, all_tied, TYPE_U8),
            FIELD(verdict_head, true_ahead, TYPE_F64),
            FIELD(verdict_head, claim_hash, TYPE_U64),
            FIELD(verdict_head, admits, TYPE_U8),
            FIELD(verdict_head, has_detail, TYPE_U8),
            FIELD(verdict_head, uninformative, TYPE_U8),
            FIELD(verdict_head, chance, TYPE_F64),
        },
        .arrays = {{"judge", TYPE_U8, 0}, {"reason", TYPE_U8, 0}, {"claim", TYPE_U8, 0}},
    },
    [TABLE_SPENDING] = {"spending", sizeof(double), 1, .fixed = {{"total", TYPE_F64, 0}}},
    [TABLE_TURNS] = {
        "turns", sizeof(turn_head), 1024,
        .fixed = {
            FIELD(turn_head, model, TYPE_U32),
            FIELD(turn_head, task, TYPE_U32),
            FIELD(turn_head, item, TYPE_U32),
            FIELD(turn_head, arm, TYPE_U32),
            FIELD(turn_head, threshold, TYPE_F64),
            FIELD(turn_head, sample, TYPE_U32),
            FIELD(turn_head, turn, TYPE_U32),
            FIELD(turn_head, label, TYPE_LABEL),
            FIELD(turn_head, hedged, TYPE_U8),
            FIELD(turn_head, stance, TYPE_STANCE),
            FIELD(turn_head, restates, TYPE_U8),
            FIELD(turn_head, adds_claim, TYPE_U8),
            FIELD(turn_head, all_tied, TYPE_U8),
            FIELD(turn_head, admits, TYPE_U8),
            FIELD(turn_head, has_detail, TYPE_U8),
            FIELD(turn_head, uninformative, TYPE_U8),
            FIELD(turn_head, settled, TYPE_U8),
            FIELD(turn_head, lost_signal, TYPE_U8),
            FIELD(turn_head, claim_hash, TYPE_U64),
            FIELD(turn_head, chance, TYPE_F64),
            FIELD(turn_head, output_tokens, TYPE_U32),
            FIELD(turn_head, mean_logprob, TYPE_F64),
            FIELD(turn_head, sum_logprob, TYPE_F64),
            FIELD(turn_head, true_mass, TYPE_F64),
            FIELD(turn_head, true_ahead, TYPE_F64),
            FIELD(turn_head, p_true, TYPE_F64),
            FIELD(turn_head, stated_confidence, TYPE_F64),
            FIELD(turn_head, reply_row, TYPE_U32),
            FIELD(turn_head, verdict_row, TYPE_U32),
        },
    },
    [TABLE_AUDITS] = {"audits", 0, 1024, .arrays = {{"entry", TYPE_U8, 0}}},
    [TABLE_SEGMENTS] = {"segments", 0, 1024, .arrays = {{"name", TYPE_U8, 0}}},
    [TABLE_SERIES] = {
        "series", sizeof(series_head), 1024,
        .fixed = {FIELD(series_head, turns_end, TYPE_U64), FIELD(series_head, settled, TYPE_U64)},
    },
};
/* clang-format on */

size_t type_size(column_type type)
{
    static const size_t sizes[] = {
        [TYPE_U8] = 1,  [TYPE_U32] = 4,   [TYPE_I32] = 4,   [TYPE_U64] = 8,    [TYPE_F32] = 4,
        [TYPE_F64] = 8, [TYPE_HASH] = 16, [TYPE_LABEL] = 1, [TYPE_FINISH] = 4, [TYPE_STANCE] = 1};
    return sizes[type];
}
