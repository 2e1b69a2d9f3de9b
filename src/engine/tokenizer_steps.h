/* The steps from text to ids, in order: find added tokens, normalise, split into words, merge. Each
 * reads its own part of tokenizer.json, and behaves as in the `tokenizers` library. */
#pragma once

#include "bluff/json.h"
#include <stdint.h>

typedef struct {
    const char *text;
    size_t size;
} bluff_span;

enum { BLUFF_NO_TOKEN = -1 };

/* SentencePiece's stand-in for a space. */
#define BLUFF_SPACE_MARK "\u2581"

/* The type of BlenderBot-small's model and decoder, which the `tokenizers` library lacks. */
#define BLUFF_SUBWORDS "Subwords"

/* In tokenizer_json.c */

/* The type of a step, for comparing and for messages. Never NULL. */
const char *bluff_step_type(const cJSON *step);

/* The steps of one part of the file, with each Sequence replaced by its `members`. */
GPtrArray *bluff_step_list(const cJSON *part, const char *members);

/* True for a Replace step from one fixed string to another. */
bool bluff_step_replaces(const cJSON *step, const char *from, const char *to);

/* That of a Metaspace step, old or new. Never NULL. */
const char *bluff_step_prepend_scheme(const cJSON *step);

/* Says that `name`, found under `key`, is not implemented. Returns false. */
bool bluff_step_refuse(const char *key, const char *name, bluff_error *err);

/* In tokenizer_config.c */

typedef struct {
    char *content;
    int32_t id; /* BLUFF_NO_TOKEN where the checkpoint does not say. */
    bool special, lstrip, rstrip, single_word, normalized;
} bluff_added_token;

/* A tokenizer as transformers puts it together from a checkpoint's files. */
typedef struct {
    cJSON *steps;       /* In the form of tokenizer.json. */
    GPtrArray *added;   /* Of bluff_added_token, in the order in which new ids are given out. */
    const char *source; /* The files that the vocabulary came from, for messages. */
    const bluff_added_token *first, *last; /* Go around a text, if not NULL. */
    bool cleans_up;
} bluff_recipe;

/* Clear the recipe whether or not this succeeds. */
bool bluff_recipe_load(bluff_recipe *self, const char *folder, bluff_error *err);
void bluff_recipe_clear(bluff_recipe *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bluff_recipe, bluff_recipe_clear)

/* In tokenizer_sentencepiece.c */

/* The key under which the result below lists the pieces that are matched whole. */
#define BLUFF_WHOLE_PIECES "whole_pieces"

/* Reads spiece.model or tokenizer.model, and gives it the form of tokenizer.json. */
cJSON *bluff_sentencepiece_load(const char *path, bluff_error *err);

/* In tokenizer_added.c */

typedef struct bluff_added bluff_added;

/* A search through one text. Start it with `text` set and the rest zero. */
typedef struct {
    bluff_span text;
    size_t searched, taken, spaces_end;
} bluff_added_search;

bluff_added *bluff_added_new(void);

/* Makes `spelling` stand for `token`, which must outlive the set. */
void bluff_added_insert(bluff_added *self, bluff_span spelling, const bluff_added_token *token);

/* Gives the next token and the text before it; at the end, NULL and the text that is left. */
const bluff_added_token *bluff_added_next(const bluff_added *self, bluff_added_search *search,
                                          bluff_span *before);
void bluff_added_free(bluff_added *self);

/* In tokenizer_charsmap.c */

typedef struct bluff_charsmap bluff_charsmap;

bluff_charsmap *bluff_charsmap_read(const char *base64, bluff_error *err);

/* The result lies in `buffer`. */
bluff_span bluff_charsmap_apply(const bluff_charsmap *self, bluff_span text, GString *buffer);
void bluff_charsmap_free(bluff_charsmap *self);

/* In tokenizer_normalizer.c */

typedef struct {
    bluff_charsmap *charsmap; /* The owner frees it. */
    bool composes, prepends_mark, marks_spaces;
} bluff_normalizer;

bool bluff_normalizer_read(bluff_normalizer *self, const cJSON *json, bluff_error *err);

/* The result lies in `text` or in `buffer`. */
bluff_span bluff_normalizer_apply(const bluff_normalizer *self, bluff_span text, GString *buffer);

/* Appends `text` with BLUFF_SPACE_MARK for each space. */
void bluff_append_marked(GString *out, bluff_span text);

/* In tokenizer_pattern.c */

/* Rewrites a pattern from Oniguruma's dialect into PCRE2's, for g_free. */
char *bluff_pattern_translate(const char *pattern, bluff_error *err);

/* True for letters of Unicode 15 and 16, which the system's libraries may not know. */
bool bluff_is_new_letter(gunichar code);

/* In tokenizer_splitter.c */

typedef struct bluff_splitter bluff_splitter;
typedef void (*bluff_word_fn)(bluff_span word, void *context);

bluff_splitter *bluff_splitter_read(const cJSON *json, bluff_error *err);

bool bluff_splitter_is_byte_level(const bluff_splitter *self);

/* Calls `on_word` for each word in turn. No word is empty. `is_first`: no token precedes `text`. */
bool bluff_splitter_run(bluff_splitter *self, bluff_span text, bool is_first, bluff_word_fn on_word,
                        void *context, bluff_error *err);
void bluff_splitter_free(bluff_splitter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_splitter, bluff_splitter_free)

/* In tokenizer_decoder.c */

typedef struct {
    enum {
        BLUFF_SPELLS_BYTES,    /* A printable character stands for each byte. */
        BLUFF_SPELLS_PIECES,   /* As SentencePiece does, with BLUFF_SPACE_MARK. */
        BLUFF_SPELLS_SUBWORDS, /* A space follows each token that does not end in "@@". */
    } spelling;
    bool has_byte_tokens, strips_blank, cleans_up;
} bluff_decoder;

bool bluff_decoder_read(bluff_decoder *self, const cJSON *json, bluff_error *err);

/* Sets `bytes` to what a token's name spells. The byte-level alphabet is the vocabulary's task. */
void bluff_decoder_spell(const bluff_decoder *self, const char *name, GString *bytes);
void bluff_decoder_tidy(const bluff_decoder *self, GString *text);

/* In tokenizer_vocab.c */

/* Tokens are named as in the file. */
typedef struct bluff_vocab bluff_vocab;

/* Reads an object of ids, or a list of entries that start with a name. Borrows `decoder`. */
bluff_vocab *bluff_vocab_read(const cJSON *json, const bluff_decoder *decoder, bluff_error *err);
bool bluff_vocab_is_byte_level(const bluff_vocab *self);

/* Both give BLUFF_NO_TOKEN for what the vocabulary lacks. */
int32_t bluff_vocab_find(const bluff_vocab *self, const char *name);
int32_t bluff_vocab_find_bytes(const bluff_vocab *self, bluff_span bytes);

/* Gives the next id to `text`. The two functions above do not find it. */
int32_t bluff_vocab_append(bluff_vocab *self, const char *text);
int32_t bluff_vocab_size(const bluff_vocab *self);
bluff_span bluff_vocab_bytes(const bluff_vocab *self, int32_t id);
void bluff_vocab_free(bluff_vocab *self);

/* In tokenizer_bpe.c */

typedef struct bluff_bpe bluff_bpe;

/* Refuses any model but BPE. Comes first, since other models have other vocabularies. */
bool bluff_bpe_check(const cJSON *model, bluff_error *err);

/* Refuses a model whose merges, as "a b", stop short of its vocabulary. */
bool bluff_merges_check_whole(const cJSON *model, bluff_error *err);

/* `vocab` must outlive the result. */
bluff_bpe *bluff_bpe_read(const cJSON *model, const bluff_vocab *vocab, bluff_error *err);
void bluff_bpe_encode(bluff_bpe *self, bluff_span word, GArray *ids);
void bluff_bpe_free(bluff_bpe *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_bpe, bluff_bpe_free)

/* In tokenizer_unigram.c and tokenizer_subwords.c: the other two models. Both borrow `vocab`. */

typedef struct bluff_unigram bluff_unigram;

bluff_unigram *bluff_unigram_read(const cJSON *model, const bluff_vocab *vocab, bluff_error *err);
void bluff_unigram_encode(const bluff_unigram *self, bluff_span word, GArray *ids);
void bluff_unigram_free(bluff_unigram *self);

typedef struct bluff_subwords bluff_subwords;

bluff_subwords *bluff_subwords_read(const cJSON *model, const bluff_vocab *vocab, bluff_error *err);
void bluff_subwords_encode(const bluff_subwords *self, bluff_span text, GArray *ids);
void bluff_subwords_free(bluff_subwords *self);
