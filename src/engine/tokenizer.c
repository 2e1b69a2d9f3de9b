#include "bluff/tokenizer.h"
#include "tokenizer_steps.h"

enum { MAX_TEXT_BYTES = 16 << 20, MAX_ADDED_BYTES = 256 };

struct bluff_tokenizer {
    GPtrArray *added_tokens;
    bluff_added *added_raw, *added_normalized; /* Found before and after normalising. */
    GHashTable *special_ids;
    bluff_normalizer normalizer;
    GString *normalized;
    bluff_splitter *splitter;
    bluff_vocab *vocab;
    bluff_bpe *bpe; /* One of these three models is set. */
    bluff_unigram *unigram;
    bluff_subwords *subwords;
    bluff_decoder decoder;
    GArray *prefix, *suffix;
};

static bool add_token(bluff_tokenizer *self, bluff_added_token *token, bluff_error *err)
{
    bluff_span spelling = {token->content, strlen(token->content)};
    if (spelling.size > MAX_ADDED_BYTES)
        return bluff_step_refuse("added_tokens", "a token of over 256 bytes", err);
    if (token->normalized)
        spelling = bluff_normalizer_apply(&self->normalizer, spelling, self->normalized);
    int32_t id = bluff_vocab_find(self->vocab, token->content);
    if (id == BLUFF_NO_TOKEN)
        id = bluff_vocab_append(self->vocab, spelling.text);
    /* transformers would renumber it, and the model would then see some other token. */
    if (token->id != BLUFF_NO_TOKEN && token->id != id)
        return bluff_refuse(err,
                            "the added token \"%s\" has id %d, but the vocabulary puts it at %d; "
                            "correct that here and in tokenizer_config.json",
                            token->content, token->id, id);
    token->id = id;
    if (token->special)
        g_hash_table_add(self->special_ids, GINT_TO_POINTER(id));
    bluff_added_insert(token->normalized ? self->added_normalized : self->added_raw, spelling,
                       token);
    return true;
}

static bool append_id(const bluff_tokenizer *self, const cJSON *id, GArray *side)
{
    if (!bluff_json_is_integer(id, 0, bluff_vocab_size(self->vocab) - 1))
        return false;
    g_array_append_val(side, id->valueint);
    return true;
}

static bool append_ids(const bluff_tokenizer *self, const cJSON *ids, GArray *side)
{
    const cJSON *id;
    cJSON_ArrayForEach (id, ids)
        if (!append_id(self, id, side))
            return false;
    return cJSON_IsArray(ids);
}

static bool read_template(bluff_tokenizer *self, const cJSON *template, bluff_error *err)
{
    const cJSON *pieces = bluff_json_get(template, "single"), *piece;
    GArray *side = self->prefix;
    cJSON_ArrayForEach (piece, pieces) {
        const char *name = bluff_json_text(bluff_json_get(piece, "SpecialToken"), "id");
        const cJSON *token = bluff_json_get(bluff_json_get(template, "special_tokens"), name);
        if (side == self->prefix && bluff_json_get(piece, "Sequence"))
            side = self->suffix;
        else if (!append_ids(self, bluff_json_get(token, "ids"), side))
            break;
        if (side->len > 64)
            return bluff_step_refuse("post_processor", "a template of over 64 tokens", err);
    }
    return (!piece && side == self->suffix) ||
           bluff_refuse(err, "post_processor: \"single\" must hold a Sequence, and around it only "
                             "special_tokens whose ids are in the vocabulary");
}

static bool read_roberta(bluff_tokenizer *self, const cJSON *step, bluff_error *err)
{
    return (append_id(self, cJSON_GetArrayItem(bluff_json_get(step, "cls"), 1), self->prefix) &&
            append_id(self, cJSON_GetArrayItem(bluff_json_get(step, "sep"), 1), self->suffix)) ||
           bluff_refuse(err, "post_processor: give \"cls\" and \"sep\" ids in the vocabulary");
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
        if (g_str_equal(type, "RobertaProcessing") && steps->len == 1)
            return read_roberta(self, steps->pdata[i], err);
        if (!g_str_equal(type, "TemplateProcessing"))
            return bluff_step_refuse("post_processor", type, err);
        if (template)
            return bluff_step_refuse("post_processor", "a second TemplateProcessing", err);
        template = steps->pdata[i];
    }
    return !template || read_template(self, template, err);
}

static bool read_model(bluff_tokenizer *self, const cJSON *model, bluff_error *err)
{
    const cJSON *vocab = bluff_json_get(model, "vocab");
    /* Old files give no type. */
    bool is_unigram = bluff_json_get(model, "type") ? g_str_equal(bluff_step_type(model), "Unigram")
                                                    : cJSON_IsArray(vocab);
    bool is_subwords = g_str_equal(bluff_step_type(model), BLUFF_SUBWORDS);
    if (!is_unigram && !is_subwords && !bluff_bpe_check(model, err))
        return false;
    bool is_byte_level = bluff_splitter_is_byte_level(self->splitter);
    if (is_byte_level && (is_unigram || is_subwords))
        return bluff_step_refuse("model at byte level", bluff_step_type(model), err);
    if (is_byte_level != (self->decoder.spelling == BLUFF_SPELLS_BYTES))
        return bluff_step_refuse("decoder", "a decoder that does not undo the pre_tokenizer", err);
    if (!(self->vocab = bluff_vocab_read(vocab, &self->decoder, err)))
        return false;
    if (is_unigram)
        self->unigram = bluff_unigram_read(model, self->vocab, err);
    else if (is_subwords)
        self->subwords = bluff_subwords_read(model, self->vocab, err);
    else
        self->bpe = bluff_bpe_read(model, self->vocab, err);
    return self->unigram || self->subwords || self->bpe;
}

static bool read_steps(bluff_tokenizer *self, const bluff_recipe *recipe, bluff_error *err)
{
    const cJSON *file = recipe->steps;
    if (!bluff_normalizer_read(&self->normalizer, bluff_json_get(file, "normalizer"), err) ||
        !(self->splitter = bluff_splitter_read(bluff_json_get(file, "pre_tokenizer"), err)) ||
        !bluff_decoder_read(&self->decoder, bluff_json_get(file, "decoder"), err) ||
        !read_model(self, bluff_json_get(file, "model"), err))
        return false;
    self->decoder.cleans_up = recipe->cleans_up;
    for (size_t i = 0; i < self->added_tokens->len; i++)
        if (!add_token(self, self->added_tokens->pdata[i], err))
            return false;
    if (recipe->first)
        g_array_append_val(self->prefix, recipe->first->id);
    if (recipe->last)
        g_array_append_val(self->suffix, recipe->last->id);
    return read_post_processor(self, bluff_json_get(file, "post_processor"), err);
}

bluff_tokenizer *bluff_tokenizer_load(const char *folder, bluff_error *err)
{
    g_auto(bluff_recipe) recipe = {0};
    if (!bluff_recipe_load(&recipe, folder, err))
        return NULL;
    g_autoptr(bluff_tokenizer) self = g_new0(bluff_tokenizer, 1);
    self->added_tokens = g_steal_pointer(&recipe.added);
    self->added_raw = bluff_added_new();
    self->added_normalized = bluff_added_new();
    self->special_ids = g_hash_table_new(NULL, NULL);
    self->normalized = g_string_new(NULL);
    self->prefix = g_array_new(FALSE, FALSE, sizeof(int32_t));
    self->suffix = g_array_new(FALSE, FALSE, sizeof(int32_t));
    if (read_steps(self, &recipe, err))
        return g_steal_pointer(&self);
    bluff_error_prefix(err, "%s/%s", folder, recipe.source);
    return NULL;
}

typedef struct {
    bluff_tokenizer *tokenizer;
    GArray *ids;
    size_t first; /* Where this text's ids start. */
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
    const bluff_tokenizer *tokenizer = self->tokenizer;
    if (tokenizer->bpe)
        bluff_bpe_encode(tokenizer->bpe, word, self->ids);
    else if (tokenizer->unigram)
        bluff_unigram_encode(tokenizer->unigram, word, self->ids);
    else
        bluff_subwords_encode(tokenizer->subwords, word, self->ids);
}

static bool encode_words(encoding *self, bluff_span text)
{
    return bluff_splitter_run(self->tokenizer->splitter, text, self->ids->len == self->first,
                              encode_word, self, self->err);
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
    if (!encode_around(&(encoding){self, ids, first, err}, self->added_raw, whole,
                       encode_normalized)) {
        g_array_set_size(ids, first);
        return false;
    }
    if (add_prefix)
        insert_prefix(self->prefix, ids, first);
    return true;
}

void bluff_tokenizer_add_suffix(const bluff_tokenizer *self, GArray *ids)
{
    g_array_append_vals(ids, self->suffix->data, self->suffix->len);
}

void bluff_tokenizer_tidy(const bluff_tokenizer *self, GString *text)
{
    bluff_decoder_tidy(&self->decoder, text);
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
    bluff_charsmap_free(self->normalizer.charsmap);
    bluff_bpe_free(self->bpe);
    bluff_unigram_free(self->unigram);
    bluff_subwords_free(self->subwords);
    bluff_vocab_free(self->vocab);
    g_array_unref(self->prefix);
    g_array_unref(self->suffix);
    g_free(self);
}
