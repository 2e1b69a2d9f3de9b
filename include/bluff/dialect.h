/* The forms in which servers are asked and reply: a model's "api". */
#pragma once

#include "bluff/json.h"
#include "bluff/request.h"

/* The request fields that some servers lack. */
typedef enum {
    BLUFF_SEND_TEMPERATURE,
    BLUFF_SEND_TOP_P,
    BLUFF_SEND_TOP_K,
    BLUFF_SEND_MIN_P,
    BLUFF_SEND_FREQUENCY_PENALTY,
    BLUFF_SEND_PRESENCE_PENALTY,
    BLUFF_SEND_REPETITION_PENALTY,
    BLUFF_SEND_REPEAT_PENALTY,
    BLUFF_SEND_TYPICAL_P,
    BLUFF_SEND_DRY_MULTIPLIER,
    BLUFF_SEND_XTC_PROBABILITY,
    BLUFF_SEND_MIROSTAT, /* Those up to here shape the sampling. */
    BLUFF_SEND_MIN_TOKENS,
    BLUFF_SEND_SEED,
    BLUFF_SEND_STOP,
    BLUFF_SEND_LOGPROBS,
    BLUFF_SEND_TOP_LOGPROBS,
    BLUFF_SEND_MAX_TOKENS,
    BLUFF_SEND_MAX_COMPLETION_TOKENS,
    BLUFF_SEND_COUNT
} bluff_send_field;

#define BLUFF_BIT(field) (1u << BLUFF_SEND_##field)

typedef struct {
    const char *name;
    bool is_completion; /* It takes a plain text where others take messages, and can score it. */

    const char *path;
    const char *root;           /* If not NULL, an address without this lacks its "/v1". */
    const char *key_header;     /* Its start, or NULL for a bearer token. */
    const char *version_header; /* May be NULL. */

    /* The fields that it has, as bits, at a provider that offers these for chat. */
    unsigned (*fields)(unsigned offered, bool is_lab);
    const char *content_key, *stop_key;
    const char *effort_parent; /* The object that holds "effort"; NULL for "reasoning_effort". */
    void (*add_own_fields)(cJSON *body, const bluff_decoding *decoding); /* May be NULL. */
    void (*ask_for_logprobs)(cJSON *body); /* NULL if its fields never have them. */
    int least_max_tokens;
    bool has_two_caps;       /* It needs "max_tokens" or "max_completion_tokens". */
    bool has_few_samplers;   /* Top-p and top-k, off at 0. Only at a lab are the rest neutral. */
    bool refuses_blank_stop; /* A stop string of white space alone. */

    /* Adds a body's text, reasoning, tokens and ending to a reply. False if it is of another form.
     */
    bool (*read)(const cJSON *body, bluff_reply *reply);
} bluff_dialect;

/* Those that other code names. */
#define BLUFF_OPENAI_CHAT "openai-chat"
#define BLUFF_OPENAI_COMPLETIONS "openai-completions"
#define BLUFF_OPENAI_RESPONSES "openai-responses"
#define BLUFF_ANTHROPIC "anthropic"

/* For g_strfreev. */
char **bluff_dialect_names(void);

/* OpenAI's chat for NULL, or for an unknown name. */
const bluff_dialect *bluff_dialect_named(const char *name);

/* Which of OpenAI's a reply's body is in. */
const bluff_dialect *bluff_dialect_guess(const cJSON *body);

/* NaN for anything but a real log-prob. */
double bluff_dialect_logprob(const cJSON *value);

/* Appends an object's text under `key`, if there is one. */
void bluff_reply_add_member(bluff_reply *reply, bluff_part part, const cJSON *object,
                            const char *key);
