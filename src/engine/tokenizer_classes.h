/* What each tokenizer class of transformers does beyond reading tokenizer.json. */
#pragma once

#include "tokenizer_steps.h"

enum { ROLE_BOS, ROLE_EOS, ROLE_UNK, ROLE_SEP, ROLE_PAD, ROLE_CLS, ROLE_MASK, ROLE_COUNT };

typedef struct {
    const char *name;
    const char *steps; /* Stand in for the file's. NULL keeps those, and its added tokens. */
    const char *roles[ROLE_COUNT]; /* The special tokens, unless the checkpoint names others. */
    const char *old_file;          /* What it can read in place of tokenizer.json. */
    bool adds_space;               /* The default of add_prefix_space. */
    bool uses_unknown;
    bool resets_special_tokens;
    bool mask_strips_left;
    bool is_t5;     /* Keeps the file's charsmap, has sentinel tokens, and ends a text with EOS. */
    bool is_python; /* Does not use the `tokenizers` library, and puts nothing around a text. */
} tokenizer_class;

/* The class that transformers picks, from config.json, tokenizer_config.json and tokenizer.json. */
const tokenizer_class *tokenizer_class_find(const cJSON *model, const cJSON *config,
                                            const cJSON *file, bluff_error *err);

/* A new tokenizer.json with the class's steps, into which it moves the parts of `file` that stay.
 */
cJSON *tokenizer_class_steps(const tokenizer_class *self, const cJSON *config, const char *unknown,
                             cJSON *file);
