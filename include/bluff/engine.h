/* The in-process engine: it continues and scores token sequences with one checkpoint, on the CPU.
 * A sequence's result is the same, bit for bit, whatever else is in the batch or the cache, and on
 * any number of threads. */
#pragma once

#include "bluff/error.h"
#include "bluff/request.h"

typedef struct {
    uint64_t parameters; /* Without buffers or tied copies. */
    int context;         /* The most tokens in a sequence. */
    int vocabulary;
    size_t weight_bytes, cache_bytes; /* Memory for the weights, and the cache's default bound. */
    /* An encoder-decoder's prompt is the encoder's tokens and then `start_token`, with which the
     * decoder begins. Each of the two has the whole context. */
    bool has_encoder;
    int32_t start_token;
} bluff_engine_facts;

/* Reads a checkpoint folder's config, and refuses by name what the engine does not implement.
 * `dtype` is "float32" or "bfloat16": the precision of matrices and of what they multiply. */
bool bluff_engine_inspect(const char *folder, const char *dtype, bluff_engine_facts *facts,
                          bluff_error *err);

/* Checks that the folder has each tensor that its config calls for, without loading any. */
bool bluff_engine_check_weights(const char *folder, bluff_error *err);

typedef enum {
    BLUFF_SEQUENCE_SCORED,
    BLUFF_SEQUENCE_END_TOKEN, /* The last token is one that ends a text. */
    BLUFF_SEQUENCE_STOPPED,   /* By `should_stop`. */
    BLUFF_SEQUENCE_MAX_TOKENS,
    BLUFF_SEQUENCE_CONTEXT_FULL,
    BLUFF_SEQUENCE_CACHE_FULL, /* It does not fit in the cache even alone. */
    BLUFF_SEQUENCE_NOT_FINITE,
    BLUFF_SEQUENCE_ALL_BANNED, /* The decoding settings leave no token to go on with. */
} bluff_ending;

typedef struct bluff_sequence {
    GArray *tokens;       /* int32_t: the prompt, then the continuation, given or generated. */
    size_t prompt_length; /* At least 1. */
    const bluff_decoding *decoding; /* NULL scores the continuation. Stop strings are not read. */
    bluff_hash seed;
    bool urgent; /* Goes ahead of the queue, while its prefix is still cached. */

    /* What `should_stop` has made of the tokens so far, or NULL. Each beam has a copy. */
    GString *text;
    /* Called after each generated token, in a beam search with a copy of the sequence. May be NULL.
     */
    bool (*should_stop)(struct bluff_sequence *);
    /* Called once, from a step. It may free the sequence and submit others. */
    void (*on_end)(struct bluff_sequence *, bluff_ending);
    void *owner;

    GArray *logprobs; /* float: the model's own, for each token of the continuation. */
} bluff_sequence;

typedef struct bluff_engine bluff_engine;

/* `cache_bytes` bounds the KV cache; 0 takes the default. */
bluff_engine *bluff_engine_load(const char *folder, const char *dtype, int threads,
                                size_t cache_bytes, bluff_error *err);

/* Borrows the sequence until its `on_end`. Its tokens are in the vocabulary and fit the context. */
void bluff_engine_submit(bluff_engine *self, bluff_sequence *sequence);

/* Runs one batch. Fails only if the machine does. */
bool bluff_engine_step(bluff_engine *self, bluff_error *err);

/* How many more sequences would keep the next batches full. */
size_t bluff_engine_room(const bluff_engine *self);

/* Tokens that went through the network so far. Shared ones count once. */
uint64_t bluff_engine_tokens_computed(const bluff_engine *self);

/* Drops unfinished sequences without a call. Accepts NULL. */
void bluff_engine_free(bluff_engine *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_engine, bluff_engine_free)
