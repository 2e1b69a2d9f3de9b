/* What a checkpoint folder holds. */
#pragma once

#include "bluff/model.h"

#define BLUFF_CONFIG_FILE "config.json"
#define BLUFF_TOKENIZER_FILE "tokenizer.json"
#define BLUFF_VOCAB_FILE "vocab.json"
#define BLUFF_MERGES_FILE "merges.txt"
#define BLUFF_ADDED_TOKENS_FILE "added_tokens.json"
#define BLUFF_TEMPLATE_FILE "chat_template.jinja"
#define BLUFF_WEIGHTS_FILE "model.safetensors"

/* A way to store weights: in one file, or in shards that an index lists. */
typedef struct {
    const char *single, *index, *ending;
} bluff_weight_format;

/* In transformers' order of preference, and ended by NULLs. */
extern const bluff_weight_format bluff_weight_formats[];

/* The files that may hold a tokenizer's vocabulary, in order of preference. NULL-terminated. */
extern const char *const bluff_tokenizer_files[];

/* The files that change replies if present. NULL-terminated. */
extern const char *const bluff_optional_files[];

/* True for a name that is safe as one part of a path and of an address. Accepts NULL. */
bool bluff_name_is_plain(const char *name);

/* True for a file or a link to one. */
bool bluff_folder_has(const char *folder, const char *name);

/* True if the config names a model whose tokenizer never reads tokenizer.json. */
bool bluff_folder_needs_vocab_json(const char *folder);

/* Refuses a model (`place` is its folder or repository) for lack of a file, with the remedy. */
bool bluff_refuse_missing(const char *place, const char *name, bluff_error *err);

/* The distinct, sorted names in a folder's index of shards, which need not be there yet. */
char **bluff_folder_shards(const char *folder, const bluff_weight_format *format, bluff_error *err);

/* The sorted names of all the files that decide replies; fails if a necessary one is missing. */
char **bluff_folder_files(const char *folder, bluff_error *err);

/* The same for a file or folder that a server loads, whatever its format. `*folder` is where the
 * files are, for g_free. */
char **bluff_path_model_files(const char *path, char **folder, bluff_error *err);
