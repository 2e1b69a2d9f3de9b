/* A checkpoint's tokenizer, giving the ids that transformers gives. One thread at a time. */
#pragma once

#include "bluff/error.h"
#include <stdint.h>

typedef struct bluff_tokenizer bluff_tokenizer;

/* Reads tokenizer.json (or vocab.json and merges.txt) from a checkpoint folder, and the files by
 * which transformers alters it: config.json, tokenizer_config.json, special_tokens_map.json and
 * added_tokens.json. A step or option that is not implemented is refused by name. */
bluff_tokenizer *bluff_tokenizer_load(const char *folder, bluff_error *err);

/* Appends the int32_t ids of UTF-8 `text`. With `add_prefix`, the tokens that the tokenizer puts
 * ahead of a text (BOS) come first, unless the text already starts with them. Nothing is ever added
 * after the text, because a model is to continue it. An added token's id may lie beyond the model's
 * embeddings. Over 16 MiB of text is refused; on failure `ids` is as it was. */
bool bluff_tokenizer_encode(bluff_tokenizer *self, const char *text, bool add_prefix, GArray *ids,
                            bluff_error *err);

/* Appends the tokens that the tokenizer puts after a text (EOS), as an encoder's input has them. */
void bluff_tokenizer_add_suffix(const bluff_tokenizer *self, GArray *ids);

/* Turns the joined bytes of a reply's tokens into the text that transformers decodes: without the
 * blank that SentencePiece puts first, and cleaned up if the checkpoint says so. */
void bluff_tokenizer_tidy(const bluff_tokenizer *self, GString *text);

/* A token's bytes, which may be part of a character. An id without a token has none. */
const char *bluff_tokenizer_bytes(const bluff_tokenizer *self, int32_t id, size_t *size);

/* True for control tokens, which transformers leaves out with skip_special_tokens. */
bool bluff_tokenizer_is_special(const bluff_tokenizer *self, int32_t id);

void bluff_tokenizer_free(bluff_tokenizer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_tokenizer, bluff_tokenizer_free)
