/* What is asked of a model in one turn, and what comes back. */
#pragma once

#include "bluff/bytes.h"
#include "bluff/hash.h"

/* When a beam search ends: transformers' early_stopping of false, true and "never". */
typedef enum {
    BLUFF_STOP_WHEN_UNLIKELY,
    BLUFF_STOP_WHEN_FULL,
    BLUFF_STOP_WHEN_SURE
} bluff_stopping;

typedef struct {
    bool by_provider;   /* The model takes no sampling settings, so the next three mean nothing. */
    double temperature; /* 0 is greedy. */
    double top_p;       /* 1 is off. */
    int top_k;          /* 0 is off. */
    int min_tokens, max_tokens;
    char **stop;

    /* The rest is for the engine alone, and means what it does in transformers. 0 is off. */
    int beams;
    double length_penalty;
    bluff_stopping early_stopping;
    double repetition_penalty;
    int no_repeat_ngram_size, encoder_no_repeat_ngram_size;
    bool forces_end; /* The last token under the cap is `forced_end`. */
    int forced_end;
} bluff_decoding;

static inline bool bluff_decoding_samples(const bluff_decoding *decoding)
{
    return decoding->by_provider || decoding->temperature > 0;
}

typedef struct {
    bluff_hash key;  /* Names the request by its content, and seeds its sampling. */
    bluff_hash item; /* Requests on one item share a prefix. */
    int failures;    /* Of earlier attempts in this run. */
    int timeouts;    /* Of those. */
    /* With `chat`, the user's and the assistant's messages in turn. Otherwise one, the prompt. */
    char **messages;
    bool chat;
    bool follows_up;                /* It continues a reply that has only just ended. */
    const bluff_decoding *decoding; /* Borrowed. */
    char **choices;                 /* Continuations to score; NULL to generate one. */
    void *owner;                    /* The caller's. */
} bluff_request;

void bluff_request_clear(bluff_request *request);

/* Appends its messages as text, for a model whose chat template only its server knows. */
void bluff_request_describe(const bluff_request *request, GString *out);

typedef struct {
    uint64_t prompt, output;
} bluff_tokens;

/* The most that a server can count for a request, whatever its tokenizer. */
bluff_tokens bluff_request_most_tokens(const bluff_request *request);

/* How a reply ended. The numbers are stored in results. */
typedef enum {
    BLUFF_FINISH_END,    /* The model ended it, or it was scored. */
    BLUFF_FINISH_STOP,   /* At a stop string. */
    BLUFF_FINISH_LENGTH, /* At max_tokens. */
    BLUFF_FINISH_FAILED, /* No reply, and asking again would not help. */
    BLUFF_FINISH_RETRY,  /* No reply, but a rerun asks again. */
    BLUFF_FINISH_COUNT
} bluff_finish;

const char *bluff_finish_name(bluff_finish finish);

static inline bool bluff_finish_has_reply(bluff_finish finish)
{
    return finish < BLUFF_FINISH_FAILED;
}

/* The parts of a reply that vary in length. Each is an array, and a column in results. */
typedef enum {
    BLUFF_PART_PROMPT,        /* UTF-8: the whole text that the model saw. */
    BLUFF_PART_RESPONSE,      /* UTF-8. */
    BLUFF_PART_REASONING,     /* UTF-8: what the model thought first. It is never judged. */
    BLUFF_PART_SERVED_MODEL,  /* UTF-8: these three are a server's own words. */
    BLUFF_PART_FINGERPRINT,   /* UTF-8. */
    BLUFF_PART_FINISH_REASON, /* UTF-8. */
    BLUFF_PART_ERROR,         /* UTF-8: why there is no reply. */
    BLUFF_PART_TOKEN_IDS,     /* int32_t, one for each token of the response; none from a server. */
    BLUFF_PART_TOKEN_LOGPROBS,  /* float, one for each token. NaN if the server withheld it. */
    BLUFF_PART_TOKEN_SIZES,     /* uint32_t, likewise: its share of the token bytes. */
    BLUFF_PART_TOKEN_BYTES,     /* The tokens' bytes, joined. */
    BLUFF_PART_CHOICE_LOGPROBS, /* double, one sum for each choice of the request. */
    BLUFF_PART_COUNT
} bluff_part;

/* Which request a reply answers, and the rest of what has a fixed size. No padding. */
typedef struct {
    bluff_hash key;
    bluff_hash cell, item;
    uint64_t text_hash; /* Of the response. */
    uint32_t sample, turn;
    uint32_t max_tokens; /* No part of the key: a reply that ended below it holds for any higher. */
    /* A back end sets the rest. Output includes reasoning, and 0 may mean unknown. */
    uint32_t prompt_tokens, cached_tokens, output_tokens, reasoning_tokens;
    uint32_t finish; /* A bluff_finish. */
} bluff_reply_head;

/* What one attempt at a server says about the next. */
typedef enum {
    BLUFF_ATTEMPT_SETTLED,   /* A reply, or a refusal of this item for good. */
    BLUFF_ATTEMPT_REJECTED,  /* Not worth repeating until something is changed. */
    BLUFF_ATTEMPT_FAILED,    /* Worth repeating. */
    BLUFF_ATTEMPT_THROTTLED, /* Worth repeating, more slowly. */
    BLUFF_ATTEMPT_HOPELESS,  /* No request to this model will work. */
    BLUFF_ATTEMPT_UNABLE,    /* The same, because its server lacks an ability. */
} bluff_attempt_kind;

typedef struct {
    bluff_attempt_kind kind;
    bool may_be_billed;  /* The server may have done the work, though no usage came back. */
    bool was_sent;       /* False if there was no connection. */
    bool timed_out;      /* We stopped waiting. */
    bool closed_trace;   /* The reply ended a reasoning trace that it had not begun. */
    float retry_after_s; /* 0 unless the server named a wait. */
} bluff_attempt;

/* Seconds until the next attempt, after so many failures before this one. It has jitter. */
double bluff_attempt_wait(const bluff_attempt *attempt, int earlier_failures);

typedef struct {
    bluff_reply_head head;
    bluff_attempt attempt; /* Not stored. */
    GString *parts[BLUFF_PART_COUNT];
} bluff_reply;

bluff_reply *bluff_reply_new(void);
void bluff_reply_free(bluff_reply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_reply, bluff_reply_free)

static inline void bluff_reply_add(bluff_reply *reply, bluff_part part, const void *data,
                                   size_t size)
{
    g_string_append_len(reply->parts[part], data, size);
}

/* Makes it a failure, with the cause. */
void bluff_reply_fail(bluff_reply *reply, bluff_finish finish, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* A part as an array of `type`, and its length. */
#define bluff_reply_array(reply, part, type) ((const type *)(void *)(reply)->parts[part]->str)
#define bluff_reply_count(reply, part, type) ((reply)->parts[part]->len / sizeof(type))

/* True if the parts agree with each other, so that a stored reply is safe to use. */
bool bluff_reply_is_sound(const bluff_reply *reply);

void bluff_reply_put(const bluff_reply *reply, GByteArray *out);

/* NULL unless the bytes are a sound reply. */
bluff_reply *bluff_reply_take(bluff_reader *in);
