/* What goes to a server and what comes back. Nothing here touches a network. */
#pragma once

#include "bluff/backend.h"
#include "bluff/dialect.h"

#define SAMPLING_FIELDS (BLUFF_BIT(MIN_TOKENS) - 1)

/* Among the fields that findings refuse, this stands for just that value. */
#define NEGATIVE_TOP_K "top_k=-1"

typedef struct {
    const char *name;
    const char *sign;    /* A pattern for its host and port, or for the program that serves. */
    const char *key_env; /* Used by default, and only where `sign` matches. */
    unsigned fields;
    bool is_lab; /* It runs its own models, whose reasoning is never in the answer. */
    const char *caveat;
} provider;

/* How one model is spoken to. */
typedef struct {
    const bluff_model *model;
    const provider *provider;
    unsigned fields;
    bool reasons;
    bool opens_trace; /* Its template writes "<think>", so a reply starts inside the reasoning. */
    int no_top_k;     /* The value that turns it off. */
} wire;

/* provider.c */

const char *field_name(bluff_send_field field);

/* From a model's entry and `findings`. */
wire wire_for(const bluff_model *model, const cJSON *findings);

static inline bool wire_has(const wire *self, bluff_send_field field)
{
    return self->fields >> field & 1;
}

static inline bool wire_is(const wire *self, const char *provider_name)
{
    return g_str_equal(self->provider->name, provider_name);
}

/* Anthropic's allowance for thinking, which a token cap must exceed; 0 without one. */
int wire_thinking_budget(const bluff_model *model);

/* The variable that holds the model's key, or NULL. */
const char *wire_key_variable(const bluff_model *model);

/* Refuses an unknown "provider". */
bool provider_check_name(const bluff_model *model, bluff_error *err);

/* wire_address.c: the address and the header lines, for g_free and g_strfreev. `key` may be NULL.
 */
char *wire_address(const wire *self, const char *base_url);
char **wire_headers(const wire *self, const char *key);

/* wire_request.c. Both are for g_free. */

/* The part of a body that all requests with this decoding share; NULL is for scoring. */
char *wire_settings(const wire *self, const char *served_name, const bluff_decoding *decoding);
char *wire_body(const wire *self, const char *settings, const bluff_request *request);

/* Whether wire_settings passes stop strings on. */
bool wire_sends_stop(const wire *self, const bluff_decoding *decoding);

/* wire_reply.c: fills in a reply and its attempt from whatever came back. */
void wire_read(const wire *self, const bluff_request *request, const bluff_http_reply *http,
               bluff_reply *reply);

/* wire_echo.c */

#define SCORING_REMEDY "use vLLM, SGLang or bluff's own engine"

/* The texts to have echoed, for g_strfreev, and the sums from a body without an error. */
char **wire_scored_texts(const bluff_request *request);
void wire_read_scores(const bluff_request *request, const cJSON *body, bluff_reply *reply);

/* wire_failure.c */

void reply_fail_attempt(bluff_reply *reply, bluff_attempt_kind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* True if the exchange failed, and then says how in the reply. `body` may be NULL. */
bool wire_read_failure(const bluff_http_reply *http, const cJSON *body, bluff_reply *reply);

/* The fields among `sent` that a failure's message says the server does not take. */
unsigned wire_refused_fields(const char *message, unsigned sent);
