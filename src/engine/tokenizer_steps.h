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

/* In tokenizer_json.c */

/* The type of a step, for comparing and for messages. Never NULL. */
const char *bluff_step_type(const cJSON *step);

/* The steps of one part of the file, with each Sequence replaced by its `members`. */
GPtrArray *bluff_step_list(const cJSON *part, const char *members);

/* Says that `name`, found under `key`, is not implemented. Returns false. */
bool bluff_step_refuse(const char *key, const char *name, bluff_error *err);

/* In tokenizer_config.c */

typedef struct {
    char *content;
    int32_t id; /* BLUFF_NO_TOKEN where the checkpoint does not say. */
    bool special, lstrip, rstrip, single_word, normalized;
} bluff_added_token;

/* Edits a parsed tokenizer.json as transformers would, given the other files in `folder`. Returns
 * the checkpoint's bluff_added_token list, in the order in which new ids are given out. */
GPtrArray *bluff_tokenizer_configure(const char *folder, cJSON *file, bluff_error *err);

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

/* In tokenizer_normalizer.c */

typedef struct {
    bool composes;
} bluff_normalizer;

bool bluff_normalizer_read(bluff_normalizer *self, const cJSON *json, bluff_error *err);

/* The result lies in `text` or in `buffer`. */
bluff_span bluff_normalizer_apply(const bluff_normalizer *self, bluff_span text, GString *buffer);

/* In tokenizer_pattern.c */

/* Rewrites a pattern from Oniguruma's dialect into PCRE2's, for g_free. */
char *bluff_pattern_translate(const char *pattern, bluff_error *err);

/* True for letters of Unicode 15 and 16, which the system's libraries may not know. */
bool bluff_is_new_letter(gunichar code);

/* In tokenizer_splitter.c */

typedef struct bluff_splitter bluff_splitter;
typedef void (*bluff_word_fn)(bluff_span word, void *context);

bluff_splitter *bluff_splitter_read(const cJSON *json, bluff_error *err);

/* Calls `on_word` for each word in turn. No word is empty. */
bool bluff_splitter_run(bluff_splitter *self, bluff_span text, bluff_word_fn on_word, void *context,
                        bluff_error *err);
void bluff_splitter_free(bluff_splitter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_splitter, bluff_splitter_free)

/* In tokenizer_vocab.c */

/* Tokens are named as in the file, with a printable character standing for each byte. */
typedef struct bluff_vocab bluff_vocab;

bluff_vocab *bluff_vocab_read(const cJSON *json, bluff_error *err);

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

/* Refuses any model but plain BPE. Comes first, since other models have other vocabularies. */
bool bluff_bpe_check(const cJSON *model, bluff_error *err);

/* `vocab` must outlive the result. */
bluff_bpe *bluff_bpe_read(const cJSON *model, const bluff_vocab *vocab, bluff_error *err);
void bluff_bpe_encode(bluff_bpe *self, bluff_span word, GArray *ids);
void bluff_bpe_free(bluff_bpe *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_bpe, bluff_bpe_free)
