#include "prompt.h"
#include "answer.h"

static void clear_sequence(bluff_sequence *sequence)
{
    g_array_unref(sequence->tokens);
    g_array_unref(sequence->logprobs);
}

void encoded_request_clear(encoded_request *self)
{
    g_clear_pointer(&self->sequences, g_array_unref);
    g_clear_pointer(&self->reply, bluff_reply_free);
}

static GArray *new_tokens(void)
{
    return g_array_new(FALSE, TRUE, sizeof(int32_t));
}

static GArray *add_sequence(encoded_request *out, GArray *prompt)
{
    bluff_sequence sequence = {.tokens = g_array_copy(prompt),
                               .prompt_length = prompt->len,
                               .logprobs = g_array_new(FALSE, TRUE, sizeof(float))};
    g_array_append_val(out->sequences, sequence);
    return sequence.tokens;
}

/* A chat template writes its own special tokens. An encoder's text is whole, so it gets those that
 * end a text too, and the decoder's first token follows. */
static bool encode(const prompt_codec *codec, const bluff_request *request, const char *text,
                   GArray *tokens, bluff_error *err)
{
    if (!bluff_tokenizer_encode(codec->tokenizer, text, !request->chat, tokens, err))
        return false;
    if (codec->facts.has_encoder && !request->chat)
        bluff_tokenizer_add_suffix(codec->tokenizer, tokens);
    if (codec->facts.has_encoder && tokens->len)
        g_array_append_val(tokens, codec->facts.start_token);
    return true;
}

/* A decoder-only model's choice has the tokens that the joined text has beyond the prompt's count.
 * An encoder-decoder's is encoded alone, with no special tokens. */
static bool add_choice(const prompt_codec *codec, const bluff_request *request, const char *text,
                       size_t prompt_size, GArray *tokens, bluff_error *err)
{
    if (codec->facts.has_encoder)
        return bluff_tokenizer_encode(codec->tokenizer, text + prompt_size, false, tokens, err);
    g_autoptr(GArray) joined = new_tokens();
    if (!encode(codec, request, text, joined, err))
        return false;
    if (joined->len > tokens->len)
        g_array_append_vals(tokens, &g_array_index(joined, int32_t, tokens->len),
                            joined->len - tokens->len);
    return true;
}

/* As lm-evaluation-harness does it: the prompt's trailing blanks belong to the choice. */
static bool encode_choices(const prompt_codec *codec, const bluff_request *request,
                           const char *prompt, encoded_request *out, bluff_error *err)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(prompt));
    g_autoptr(GArray) context = new_tokens();
    if (!encode(codec, request, trimmed, context, err))
        return false;
    for (char **choice = request->choices; *choice; choice++) {
        g_autofree char *text = g_strconcat(prompt, *choice, NULL);
        if (!add_choice(codec, request, text, strlen(trimmed), add_sequence(out, context), err))
            return false;
    }
    return true;
}

static bool encode_prompt(const prompt_codec *codec, const bluff_request *request,
                          const char *prompt, encoded_request *out, bluff_error *err)
{
    g_autoptr(GArray) tokens = new_tokens();
    if (!encode(codec, request, prompt, tokens, err))
        return false;
    add_sequence(out, tokens);
    return true;
}

static bool check_sequence(const bluff_engine_facts *facts, const bluff_sequence *sequence,
                           bool scored, bluff_error *err)
{
    const GArray *tokens = sequence->tokens;
    if (sequence->prompt_length == 0 || (scored && tokens->len == sequence->prompt_length))
        return bluff_refuse(err, "the prompt or a choice has no tokens; give it some text");
    guint source = facts->has_encoder ? sequence->prompt_length - 1 : 0;
    /* The last token of a choice is predicted, not read. */
    if (MAX(source, tokens->len - source - scored) > (guint)facts->context)
        return bluff_refuse(err,
                            "the prompt does not fit: it has %u tokens, and the model's context "
                            "holds %d; shorten the prompt or the primer",
                            MAX(source, tokens->len - source), facts->context);
    for (guint i = 0; i < tokens->len; i++)
        if (g_array_index(tokens, int32_t, i) >= facts->vocabulary)
            return bluff_refuse(err,
                                "the prompt has token %d, which the tokenizer knows and the model "
                                "does not; check that the two belong together",
                                g_array_index(tokens, int32_t, i));
    return true;
}

/* A second start token costs some models much of their accuracy, and nothing else would show it. */
static bool check_start(const prompt_codec *codec, const GArray *tokens, bluff_error *err)
{
    const int32_t *ids = (const int32_t *)tokens->data;
    g_autoptr(GArray) start = new_tokens();
    if (tokens->len < 2 || ids[0] != ids[1] ||
        !bluff_tokenizer_encode(codec->tokenizer, "", true, start, err) || start->len != 1 ||
        g_array_index(start, int32_t, 0) != ids[0])
        return true;
    size_t size = 0;
    const char *name = bluff_tokenizer_bytes(codec->tokenizer, ids[0], &size);
    return bluff_refuse(err,
                        "the prompt has the start token %.*s twice; the tokenizer or the chat "
                        "template adds it, so remove it from the prompt or the primer",
                        (int)size, name);
}

static bool encode_request(const prompt_codec *codec, const bluff_request *request,
                           encoded_request *out, bluff_error *err)
{
    g_autofree char *prompt = request->chat ? bluff_chat_render(codec->chat, request->messages, err)
                                            : g_strdup(request->messages[0]);
    if (!prompt)
        return false;
    g_string_assign(out->reply->parts[BLUFF_PART_PROMPT], prompt);
    if (!request->choices && request->decoding->forced_end >= codec->facts.vocabulary)
        return bluff_refuse(err, "the model has no token %d; change \"forced_eos_token_id\"",
                            request->decoding->forced_end);
    if (!(request->choices ? encode_choices : encode_prompt)(codec, request, prompt, out, err))
        return false;
    for (guint i = 0; i < out->sequences->len; i++) {
        const bluff_sequence *sequence = &g_array_index(out->sequences, bluff_sequence, i);
        out->reply->head.prompt_tokens = sequence->prompt_length - codec->facts.has_encoder;
        if (!check_sequence(&codec->facts, sequence, request->choices != NULL, err) ||
            !check_start(codec, sequence->tokens, err))
            return false;
    }
    return true;
}

bool prompt_encode(const prompt_codec *codec, const bluff_request *request, encoded_request *out,
                   bluff_error *err)
{
    *out = (encoded_request){g_array_new(FALSE, FALSE, sizeof(bluff_sequence)), bluff_reply_new()};
    g_array_set_clear_func(out->sequences, (GDestroyNotify)clear_sequence);
    if (encode_request(codec, request, out, err))
        return true;
    if (err->status != BLUFF_BAD_INPUT)
        return false;
    bluff_reply_fail(out->reply, BLUFF_FINISH_FAILED, "%s", err->message);
    g_array_set_size(out->sequences, 0);
    return true;
}

/* The bytes that a token adds to a response: none for a control token, unless it marks a trace. */
static size_t visible_size(const prompt_codec *codec, int32_t token, const char *bytes, size_t size)
{
    bool is_special = bluff_tokenizer_is_special(codec->tokenizer, token);
    return is_special && !answer_has_tag(bytes, size) ? 0 : size;
}

bool response_extend(const prompt_codec *codec, GString *text, int32_t token, char *const *stop)
{
    size_t before = text->len, size = 0;
    const char *bytes = bluff_tokenizer_bytes(codec->tokenizer, token, &size);
    /* A control token is in the text just long enough to match a stop string that names it. */
    g_string_append_len(text, bytes, size);
    size_t cut = text->len;
    for (; *stop; stop++) {
        size_t length = strlen(*stop), from = before - MIN(before, length - 1);
        const char *found = memmem(text->str + from, text->len - from, *stop, length);
        if (found)
            cut = MIN(cut, (size_t)(found - text->str));
    }
    bool stopped = cut < text->len;
    g_string_truncate(text, MIN(cut, before + visible_size(codec, token, bytes, size)));
    return stopped;
}

void response_finish(const prompt_codec *codec, const bluff_sequence *sequence, bluff_ending ending,
                     const GString *text, bluff_reply *reply)
{
    bool stopped = ending == BLUFF_SEQUENCE_STOPPED, ended = ending == BLUFF_SEQUENCE_END_TOKEN;
    reply->head.finish = stopped ? BLUFF_FINISH_STOP
                         : ended ? BLUFF_FINISH_END
                                 : BLUFF_FINISH_LENGTH;
    reply->head.output_tokens = sequence->logprobs->len;
    g_autofree char *valid = g_utf8_make_valid(text->str, text->len);
    g_string_assign(reply->parts[BLUFF_PART_RESPONSE], valid);

    /* The end token, and tokens that lie wholly in a stop string, are no part of the response. */
    size_t covered = 0;
    for (guint i = 0; i < sequence->logprobs->len - ended && !(stopped && covered >= text->len);
         i++) {
        int32_t token = g_array_index(sequence->tokens, int32_t, sequence->prompt_length + i);
        size_t size = 0;
        const char *bytes = bluff_tokenizer_bytes(codec->tokenizer, token, &size);
        bluff_reply_add(reply, BLUFF_PART_TOKEN_IDS, &token, sizeof token);
        bluff_reply_add(reply, BLUFF_PART_TOKEN_LOGPROBS,
                        &g_array_index(sequence->logprobs, float, i), sizeof(float));
        bluff_reply_add(reply, BLUFF_PART_TOKEN_SIZES, &(uint32_t){size}, sizeof(uint32_t));
        bluff_reply_add(reply, BLUFF_PART_TOKEN_BYTES, bytes, size);
        covered += visible_size(codec, token, bytes, size);
    }
}
