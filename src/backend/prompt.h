/* Between a request's text and a checkpoint's tokens. */
#pragma once

#include "bluff/chat.h"
#include "bluff/engine.h"
#include "bluff/tokenizer.h"

typedef struct {
    bluff_tokenizer *tokenizer;
    bluff_chat *chat;
    bluff_engine_facts facts;
} prompt_codec;

/* A request as tokens: one sequence to continue, or one to score for each choice. */
typedef struct {
    GArray *sequences;  /* bluff_sequence, with its tokens, prompt length and room for log-probs. */
    bluff_reply *reply; /* With the prompt. Failed, with no sequence, if it cannot be served. */
} encoded_request;

/* After an error too, `out` needs encoded_request_clear. */
bool prompt_encode(const prompt_codec *codec, const bluff_request *request, encoded_request *out,
                   bluff_error *err);
void encoded_request_clear(encoded_request *self);

/* Adds a generated token to the text so far. If that completes a stop string, cuts the text where
 * the string starts and gives true. */
bool response_extend(const prompt_codec *codec, GString *text, int32_t token, char *const *stop);

/* Fills in a reply from `text` and the generated tokens that make it up. */
void response_finish(const prompt_codec *codec, const bluff_sequence *sequence, bluff_ending ending,
                     const GString *text, bluff_reply *reply);
