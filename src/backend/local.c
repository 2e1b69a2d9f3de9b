/* The back end over the in-process engine. */
#include "answer.h"
#include "bluff/backend.h"
#include "prompt.h"

/* Enough for a first batch; after that the engine says. */
enum { ROOM_BEFORE_LOADING = 32 };

typedef struct {
    bluff_backend backend;
    const bluff_model *model;
    bluff_resources resources;
    prompt_codec codec;
    bluff_engine *engine;
    bool reasons;
    GHashTable *open;  /* Every exchange. */
    GQueue unservable; /* Exchanges whose failure the next step delivers. */
} local_backend;

/* A request, from its submission to its reply. */
typedef struct {
    local_backend *backend;
    const bluff_request *request;
    bluff_reply_fn *on_reply;
    encoded_request encoded;
    GString *text;
    bool opens_trace; /* The prompt ends inside a reasoning trace. */
    size_t running;   /* Sequences that have not ended. */
} exchange;

static void exchange_free(exchange *self)
{
    encoded_request_clear(&self->encoded);
    g_string_free(self->text, TRUE);
    g_free(self);
}

static void deliver(exchange *self)
{
    self->on_reply(self->request, g_steal_pointer(&self->encoded.reply));
    g_hash_table_remove(self->backend->open, self);
}

static bool reached_stop(bluff_sequence *sequence)
{
    exchange *self = sequence->owner;
    int32_t token = g_array_index(sequence->tokens, int32_t, sequence->tokens->len - 1);
    char *const *stop = sequence->decoding->stop;
    bool spares_trace = *stop && answer_is_awaited(sequence->text->str,
                                                   self->backend->reasons || self->opens_trace);
    return response_extend(&self->backend->codec, sequence->text, token,
                           spares_trace ? (char *[]){NULL} : stop);
}

/* A reply that continues a plain prompt is tidied behind a letter, so that it keeps its first blank
 * for a follow-up's prompt. */
static void tidy_response(const exchange *self, GString *response)
{
    bool continues = !self->request->chat;
    g_string_prepend(response, continues ? "A" : "");
    bluff_tokenizer_tidy(self->backend->codec.tokenizer, response);
    g_string_erase(response, 0, continues);
}

static void finish_response(exchange *self, const bluff_sequence *sequence, bluff_ending ending)
{
    bluff_reply *reply = self->encoded.reply;
    response_finish(&self->backend->codec, sequence, ending, self->text, reply);
    if (self->backend->reasons || self->opens_trace ||
        answer_has_tag(self->text->str, self->text->len))
        answer_extract(reply, sequence->decoding->stop, self->opens_trace);
    /* Last, as an answer's tokens are found by their bytes. */
    tidy_response(self, reply->parts[BLUFF_PART_RESPONSE]);
}

static void add_choice_sums(const GArray *sequences, bluff_reply *reply)
{
    for (guint choice = 0; choice < sequences->len; choice++) {
        const GArray *logprobs = g_array_index(sequences, bluff_sequence, choice).logprobs;
        double sum = 0;
        for (guint i = 0; i < logprobs->len; i++)
            sum += g_array_index(logprobs, float, i);
        bluff_reply_add(reply, BLUFF_PART_CHOICE_LOGPROBS, &sum, sizeof sum);
    }
}

static void sequence_ended(bluff_sequence *sequence, bluff_ending ending)
{
    exchange *self = sequence->owner;
    const prompt_codec *codec = &self->backend->codec;
    bluff_reply *reply = self->encoded.reply;
    if (ending == BLUFF_SEQUENCE_CACHE_FULL)
        bluff_reply_fail(
            reply, BLUFF_FINISH_RETRY,
            "%u tokens do not fit in the KV cache; run again with a larger --cache-mib",
            sequence->tokens->len);
    else if (ending == BLUFF_SEQUENCE_CONTEXT_FULL)
        bluff_reply_fail(
            reply, BLUFF_FINISH_FAILED,
            "the reply does not fit: the prompt takes %zu of the %d tokens in the model's "
            "context; shorten the prompt, or lower \"max_tokens\"",
            sequence->prompt_length, codec->facts.context);
    else if (ending == BLUFF_SEQUENCE_NOT_FINITE)
        bluff_reply_fail(reply, BLUFF_FINISH_FAILED,
                         "the model's output is NaN or infinite; check the checkpoint's weights");
    else if (ending == BLUFF_SEQUENCE_ALL_BANNED)
        bluff_reply_fail(
            reply, BLUFF_FINISH_FAILED,
            "\"decoding\" bans every token that could come next; raise its n-gram sizes");
    else if (sequence->decoding)
        finish_response(self, sequence, ending);
    if (--self->running > 0)
        return;
    if (self->request->choices && bluff_finish_has_reply(reply->head.finish))
        add_choice_sums(self->encoded.sequences, reply);
    deliver(self);
}

static bool load(local_backend *self, bluff_error *err)
{
    const bluff_checkpoint *checkpoint = self->model->checkpoint;
    if (!self->engine && bluff_checkpoint_verify(checkpoint, NULL, err))
        self->engine =
            bluff_engine_load(checkpoint->folder, bluff_json_text(self->model->entry, "dtype"),
                              self->resources.threads, self->resources.cache_bytes, err);
    return self->engine != NULL;
}

static bool local_submit(bluff_backend *backend, const bluff_request *request,
                         bluff_reply_fn *on_reply, bluff_error *err)
{
    local_backend *self = (local_backend *)backend;
    exchange *added = g_new(exchange, 1);
    *added = (exchange){self, request, on_reply, .text = g_string_new(NULL)};
    g_hash_table_add(self->open, added);
    if (!load(self, err) || !prompt_encode(&self->codec, request, &added->encoded, err))
        return false;
    added->opens_trace =
        answer_starts_in_trace(added->encoded.reply->parts[BLUFF_PART_PROMPT]->str);
    added->running = added->encoded.sequences->len;
    if (added->running == 0)
        g_queue_push_tail(&self->unservable, added);
    for (size_t i = 0; i < added->running; i++) {
        bluff_sequence *sequence = &g_array_index(added->encoded.sequences, bluff_sequence, i);
        sequence->decoding = request->choices ? NULL : request->decoding;
        sequence->seed = request->key;
        sequence->urgent = request->follows_up;
        sequence->text = added->text;
        sequence->should_stop = reached_stop;
        sequence->on_end = sequence_ended;
        sequence->owner = added;
        bluff_engine_submit(self->engine, sequence);
    }
    return true;
}

static bool local_step(bluff_backend *backend, bluff_error *err)
{
    local_backend *self = (local_backend *)backend;
    while (self->unservable.length)
        deliver(g_queue_pop_head(&self->unservable));
    return !self->engine || bluff_engine_step(self->engine, err);
}

static size_t local_room(const bluff_backend *backend)
{
    const local_backend *self = (const local_backend *)backend;
    return self->engine ? bluff_engine_room(self->engine) : ROOM_BEFORE_LOADING;
}

static bluff_reply *local_preview(bluff_backend *backend, const bluff_request *request,
                                  bluff_error *err)
{
    encoded_request encoded;
    bool worked = prompt_encode(&((local_backend *)backend)->codec, request, &encoded, err);
    bluff_reply *reply = worked ? g_steal_pointer(&encoded.reply) : NULL;
    encoded_request_clear(&encoded);
    return reply;
}

static void local_close(bluff_backend *backend)
{
    local_backend *self = (local_backend *)backend;
    bluff_engine_free(self->engine);
    g_queue_clear(&self->unservable);
    g_hash_table_unref(self->open);
    g_clear_pointer(&self->codec.chat, bluff_chat_close);
    g_clear_pointer(&self->codec.tokenizer, bluff_tokenizer_free);
    g_free(self);
}

static bool open_codec(local_backend *self, const char *folder, bluff_error *err)
{
    prompt_codec *codec = &self->codec;
    if (!bluff_engine_inspect(folder, bluff_json_text(self->model->entry, "dtype"), &codec->facts,
                              err))
        return false;
    codec->tokenizer = bluff_tokenizer_load(folder, err);
    const cJSON *entry = self->model->entry;
    if (codec->tokenizer)
        codec->chat = bluff_chat_open(folder, bluff_json_text(entry, "chat_template"),
                                      bluff_json_text(entry, "template_date"),
                                      self->resources.supervisor, err);
    return codec->chat != NULL;
}

bluff_backend *bluff_backend_open(const bluff_model *model, const char *folder,
                                  const bluff_resources *resources, bluff_error *err)
{
    static const bluff_backend_ops ops = {local_preview, local_submit, local_step, local_room,
                                          local_close};
    local_backend *self = g_new(local_backend, 1);
    *self = (local_backend){
        {.ops = &ops},
        model,
        *resources,
        .reasons = bluff_json_flag(model->entry, "reasoning", false),
        .open = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)exchange_free, NULL)};
    if (!open_codec(self, folder, err)) {
        local_close(&self->backend);
        return NULL;
    }
    const bluff_engine_facts *facts = &self->codec.facts;
    size_t cache_bytes = resources->cache_bytes ? resources->cache_bytes : facts->cache_bytes;
    self->backend.facts =
        (bluff_model_facts){facts->parameters, facts->weight_bytes + cache_bytes, facts->context,
                            bluff_chat_has_template(self->codec.chat)};
    return &self->backend;
}

bool bluff_backend_check_weights(const char *folder, bluff_error *err)
{
    return bluff_engine_check_weights(folder, err);
}

void bluff_backend_close(bluff_backend *self)
{
    if (self)
        self->ops->close(self);
}
