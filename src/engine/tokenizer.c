#include "bluff/tokenizer.h"
#include "tokenizer_steps.h"

enum { MAX_FILE_BYTES = 64 << 20, MAX_TEXT_BYTES = 16 << 20, MAX_ADDED_BYTES = 256 };

struct bluff_tokenizer {
    GPtrArray *added_tokens;
    bluff_added *added_raw, *added_normalized; /* Found before and after normalising. */
    GHashTable *special_ids;
    bluff_normalizer normalizer;
    GString *normalized;
    bluff_splitter *splitter;
    bluff_vocab *vocab;
    bluff_bpe *bpe;
    GArray *prefix;
};

static bool add_token(bluff_tokenizer *self, bluff_added_token *token, bluff_error *err)
{
    bluff_span spelling = {token->content, strlen(token->content)};
    if (spelling.size > MAX_ADDED_BYTES)
        return bluff_step_refuse("added_tokens", "a token of over 256 bytes", err);
    int32_t id = bluff_vocab_find(self->vocab, token->content);
    if (id == BLUFF_NO_TOKEN)
        id = bluff_vocab_append(self->vocab, token->content);
    /* transformers would renumber it, and the model would then see some other token. */
    if (token->id != BLUFF_NO_TOKEN && token->id != id)
        return bluff_refuse(err,
                            "the added token \"%s\" has id %d, but the vocabulary puts it at %d; "
                            "correct that here and in tokenizer_config.json",
                            token->content, token->id, id);
    token->id = id;
    if (token->special)
        g_hash_table_add(self->special_ids, GINT_TO_POINTER(id));
    if (token->normalized)
        spelling = bluff_normalizer_apply(&self->normalizer, spelling, self->normalized);
    bluff_added_insert(token->normalized ? self->added_normalized : self->added_raw, spelling,
                       token);
    return true;
}

static bool append_prefix(bluff_tokenizer *self, const cJSON *ids)
{
    const cJSON *id;
    cJSON_ArrayForEach (id, ids) {
        if (!bluff_json_is_integer(id, 0, bluff_vocab_size(self->vocab) - 1))
            return false;
        g_array_append_val(self->prefix, id->valueint);
    }
    return cJSON_IsArray(ids);
}

static bool read_template(bluff_tokenizer *self, const cJSON *template, bluff_error *err)
{
    const cJSON *pieces = bluff_json_get(template, "single"), *piece;
    cJSON_ArrayForEach (piece, pieces) {
        if (bluff_json_get(piece, "Sequence"))
            return true;
        const char *name = bluff_json_text(bluff_json_get(piece, "SpecialToken"), "id");
        const cJSON *token = bluff_json_get(bluff_json_get(template, "special_tokens"), name);
        if (!append_prefix(self, bluff_json_get(token, "ids")))
            break;
        if (self->prefix->len > 64)
            return bluff_step_refuse("post_processor", "a prefix of over 64 tokens", err);
    }
    return bluff_refuse(err, "post_processor: \"single\" must hold a Sequence, and before it only "
                             "special_tokens whose ids are in the vocabulary");
}

static bool read_post_processor(bluff_tokenizer *self, const cJSON *json, bluff_error *err)
{
    g_autoptr(GPtrArray) steps = bluff_step_list(json, "processors");
    const cJSON *template = NULL;
    for (size_t i = 0; i < steps->len; i++) {
        const char *type = bluff_step_type(steps->pdata[i]);
        /* It changes only the offsets of tokens. */
        if (g_str_equal(type, "ByteLevel"))
            continue;
        if (!g_str_equal(type, "TemplateProcessing"))
            return bluff_step_refuse("post_processor", type, err);
        if (template)
            return bluff_step_refuse("post_processor", "a second TemplateProcessing", err);
        template = steps->pdata[i];
    }
    return !template || read_template(self, template, err);
}

static bool check_decoder(const cJSON *json, bluff_error *err)
{
    g_autoptr(GPtrArray) steps = bluff_step_list(json, "decoders");
    for (size_t i = 0; i < steps->len; i++)
        if (i > 0 || !g_str_equal(bluff_step_type(steps->pdata[i]), "ByteLevel"))
            return bluff_step_refuse("decoder", bluff_step_type(steps->pdata[i]), err);
    return true;
}

static bool read_steps(bluff_tokenizer *self, const cJSON *file, bluff_error *err)
{
    const cJSON *model = bluff_json_get(file, "model");
    if (!bluff_bpe_check(model, err) ||
        !bluff_normalizer_read(&self->normalizer, bluff_json_get(file, "normalizer"), err) ||
        !(self->splitter = bluff_splitter_read(bluff_json_get(file, "pre_tokenizer"), err)) ||
        !(self->vocab = bluff_vocab_read(bluff_json_get(model, "vocab"), err)) ||
        !(self->bpe = bluff_bpe_read(model, self->vocab, err)))
        return false;
    for (size_t i = 0; i < self->added_tokens->len; i++)
        if (!add_token(self, self->added_tokens->pdata[i], err))
            return false;
    return read_post_processor(self, bluff_json_get(file, "post_processor"), err) &&
           check_decoder(bluff_json_get(file, "decoder"), err);
}

bluff_tokenizer *bluff_tokenizer_load(const char *folder, bluff_error *err)
{
    g_autofree char *path = g_build_filename(folder, "tokenizer.json", NULL);
    g_autoptr(cJSON) file = bluff_json_load(path, MAX_FILE_BYTES, err);
    if (file && !cJSON_IsObject(file))
        bluff_error_set(err, BLUFF_BAD_INPUT, "%s must hold a JSON object", path);
    GPtrArray *added = cJSON_IsObject(file) ? bluff_tokenizer_configure(folder, file, err) : NULL;
    if (!added)
        return NULL;
    g_autoptr(bluff_tokenizer) self = g_new0(bluff_tokenizer, 1);
    self->added_tokens = added;
    self->added_raw = bluff_added_new();
    self->added_normalized = bluff_added_new();
    self->special_ids = g_hash_table_new(NULL, NULL);
    self->normalized = g_string_new(NULL);
    self->prefix = g_array_new(FALSE, FALSE, sizeof(int32_t));
    if (read_steps(self, file, err))
        return g_steal_pointer(&self);
    bluff_error_prefix(err, "%s", path);
    return NULL;
}

typedef struct {
    bluff_tokenizer *tokenizer;
    GArray *ids;
    bluff_error *err;
} encoding;

/* Encodes the added tokens in a text, and hands what lies between them to `encode_rest`. */
static bool encode_around(encoding *self, const bluff_added *added, bluff_span text,
                          bool (*encode_rest)(encoding *, bluff_span))
{
    for (bluff_added_search search = {.text = text};;) {
        bluff_span before;
        const bluff_added_token *token = bluff_added_next(added, &search, &before);
        if (!encode_rest(self, before))
            return false;
        if (!token)
            return true;
        g_array_append_val(self->ids, token->id);
    }
}

static void encode_word(bluff_span word, void *context)
{
    encoding *self = context;
    bluff_bpe_encode(self->tokenizer->bpe, word, self->ids);
}

static bool encode_words(encoding *self, bluff_span text)
{
    return bluff_splitter_run(self->tokenizer->splitter, text, encode_word, self, self->err);
}

static bool encode_normalized(encoding *self, bluff_span text)
{
    const bluff_tokenizer *tokenizer = self->tokenizer;
    text = bluff_normalizer_apply(&tokenizer->normalizer, text, tokenizer->normalized);
    return encode_around(self, tokenizer->added_normalized, text, encode_words);
}

static void insert_prefix(const GArray *prefix, GArray *ids, size_t first)
{
    if (prefix->len &&
        (ids->len - first < prefix->len || memcmp(&g_array_index(ids, int32_t, first), prefix->data,
                                                  prefix->len * sizeof(int32_t)) != 0))
        g_array_insert_vals(ids, first, prefix->data, prefix->len);
}

bool bluff_tokenizer_encode(bluff_tokenizer *self, const char *text, bool add_prefix, GArray *ids,
                            bluff_error *err)
{
    bluff_span whole = {text, strnlen(text, MAX_TEXT_BYTES + 1)};
    if (whole.size > MAX_TEXT_BYTES)
        return bluff_refuse(err, "the text is over the tokenizer's limit of %d MiB; shorten it",
                            MAX_TEXT_BYTES >> 20);
    const char *bad = NULL;
    if (!g_utf8_validate_len(text, whole.size, &bad))
        return bluff_refuse(err, "byte %td of the text is not UTF-8; convert it", bad - text + 1);
    size_t first = ids->len;
    if (!encode_around(&(encoding){self, ids, err}, self->added_raw, whole, encode_normalized)) {
        g_array_set_size(ids, first);
        return false;
    }
    if (add_prefix)
        insert_prefix(self->prefix, ids, first);
    return true;
}

const char *bluff_tokenizer_bytes(const bluff_tokenizer *self, int32_t id, size_t *size)
{
    bluff_span bytes = bluff_vocab_bytes(self->vocab, id);
    *size = bytes.size;
    return bytes.text;
}

bool bluff_tokenizer_is_special(const bluff_tokenizer *self, int32_t id)
{
    return g_hash_table_contains(self->special_ids, GINT_TO_POINTER(id));
}

void bluff_tokenizer_free(bluff_tokenizer *self)
{
    if (!self)
        return;
    g_ptr_array_unref(self->added_tokens);
    bluff_added_free(self->added_raw);
    bluff_added_free(self->added_normalized);
    g_hash_table_unref(self->special_ids);
    g_string_free(self->normalized, TRUE);
    bluff_splitter_free(self->splitter);
    bluff_bpe_free(self->bpe);
    bluff_vocab_free(self->vocab);
    g_array_unref(self->prefix);
    g_free(self);
}
