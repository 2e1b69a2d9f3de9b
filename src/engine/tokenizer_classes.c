/* The tokenizer classes of transformers 5. Most keep only a checkpoint's vocabulary and merges, and
 * put their own steps in place of those in tokenizer.json. */
#include "tokenizer_classes.h"

/* In the steps below, ` stands for a quotation mark, $SPACE for add_prefix_space, $SCHEME for the
 * prepend_scheme that follows from it, and $STRIP for the step that undoes it. */
#define BYTE_LEVEL "`pre_tokenizer`: {`type`: `ByteLevel`, `add_prefix_space`: $SPACE}"
#define NFC "`normalizer`: {`type`: `NFC`}"
#define PLAIN_BPE "`model`: {`type`: `BPE`}"
#define FALLBACK_BPE "`model`: {`type`: `BPE`, `byte_fallback`: true, `fuse_unk`: true}"
#define METASPACE "`type`: `Metaspace`, `replacement`: `" BLUFF_SPACE_MARK "`"
#define UNDO_FALLBACK                                                                              \
    "`decoder`: {`type`: `Sequence`, `decoders`: ["                                                \
    " {`type`: `Replace`, `pattern`: {`String`: `" BLUFF_SPACE_MARK "`}, `content`: ` `},"         \
    " {`type`: `ByteFallback`}, {`type`: `Fuse`}"
#define END_OF_TEXT "<|endoftext|>"

static const tokenizer_class classes[] = {
    {.name = "TokenizersBackend"},
    {.name = "PreTrainedTokenizer"},
    {.name = "GPT2Tokenizer",
     .steps = "{" PLAIN_BPE "," BYTE_LEVEL "}",
     .roles = {[ROLE_BOS] = END_OF_TEXT, [ROLE_EOS] = END_OF_TEXT, [ROLE_UNK] = END_OF_TEXT},
     .old_file = "vocab.json"},
    {.name = "GPTNeoXTokenizer",
     .steps = "{" PLAIN_BPE "," NFC "," BYTE_LEVEL ", `post_processor`: null}",
     .roles = {[ROLE_BOS] = END_OF_TEXT,
               [ROLE_EOS] = END_OF_TEXT,
               [ROLE_UNK] = END_OF_TEXT,
               [ROLE_PAD] = "<|padding|>"},
     .old_file = "vocab.json"},
    {.name = "Qwen2Tokenizer",
     .steps = "{" PLAIN_BPE "," NFC ", `pre_tokenizer`: {`type`: `Sequence`, `pretokenizers`: ["
              " {`type`: `Split`, `behavior`: `Isolated`, `pattern`: {`Regex`: `"
              "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\\\r\\\\n\\\\p{L}\\\\p{N}]?\\\\p{L}+|\\\\p{N}|"
              " ?[^\\\\s\\\\p{L}\\\\p{N}]+[\\\\r\\\\n]*|\\\\s*[\\\\r\\\\n]+|\\\\s+(?!\\\\S)|\\\\s+"
              "`}}, {`type`: `ByteLevel`, `use_regex`: false, `add_prefix_space`: $SPACE}]}}",
     .roles = {[ROLE_EOS] = END_OF_TEXT, [ROLE_UNK] = END_OF_TEXT, [ROLE_PAD] = END_OF_TEXT},
     .old_file = "vocab.json",
     .resets_special_tokens = true},
    {.name = "LlamaTokenizer",
     .steps = "{" FALLBACK_BPE "," UNDO_FALLBACK "$STRIP]},"
              " `pre_tokenizer`: {" METASPACE ", `prepend_scheme`: `$SCHEME`, `split`: false}}",
     .roles = {[ROLE_BOS] = "<s>", [ROLE_EOS] = "</s>", [ROLE_UNK] = "<unk>"},
     .old_file = "tokenizer.model",
     .adds_space = true},
    {.name = "GemmaTokenizer",
     .steps =
         "{" FALLBACK_BPE "," UNDO_FALLBACK "]}, `normalizer`:"
         " {`type`: `Replace`, `pattern`: {`String`: ` `}, `content`: `" BLUFF_SPACE_MARK "`}}",
     .roles = {[ROLE_BOS] = "<bos>",
               [ROLE_EOS] = "<eos>",
               [ROLE_UNK] = "<unk>",
               [ROLE_PAD] = "<pad>",
               [ROLE_MASK] = "<mask>"},
     .uses_unknown = true},
    {.name = "T5Tokenizer",
     .steps = "{`model`: {`type`: `Unigram`, `unk_id`: 2}, `post_processor`: null,"
              " `decoder`: {" METASPACE "}, `pre_tokenizer`: {`type`: `Sequence`,"
              " `pretokenizers`: [{`type`: `WhitespaceSplit`}, {" METASPACE "}]}}",
     .roles = {[ROLE_EOS] = "</s>", [ROLE_UNK] = "<unk>", [ROLE_PAD] = "<pad>"},
     .old_file = "spiece.model",
     .is_t5 = true},
    {.name = "BlenderbotTokenizer",
     .steps = "{" PLAIN_BPE "," BYTE_LEVEL "}",
     .roles = {"<s>", "</s>", "<unk>", "</s>", "<pad>", "<s>", "<mask>"},
     .old_file = "vocab.json",
     .adds_space = true,
     .mask_strips_left = true},
    {.name = "BlenderbotSmallTokenizer",
     .steps =
         "{`model`: {`type`: `" BLUFF_SUBWORDS "`}, `decoder`: {`type`: `" BLUFF_SUBWORDS "`}}",
     .roles = {[ROLE_BOS] = "__start__",
               [ROLE_EOS] = "__end__",
               [ROLE_UNK] = "__unk__",
               [ROLE_PAD] = "__null__"},
     .old_file = "vocab.json",
     .uses_unknown = true,
     .is_python = true},
};

static const struct {
    const char *model_type, *class_name;
    bool overrules_checkpoint;
} class_by_model[] = {
    {"", "TokenizersBackend", false},
    {"blenderbot", "BlenderbotTokenizer", false},
    {"blenderbot-small", "BlenderbotSmallTokenizer", false},
    {"gemma", "GemmaTokenizer", false},
    {"gemma2", "GemmaTokenizer", false},
    {"gemma3", "GemmaTokenizer", false},
    {"gemma3_text", "GemmaTokenizer", false},
    {"gpt2", "GPT2Tokenizer", false},
    {"gpt_neox", "GPTNeoXTokenizer", false},
    {"llama", "TokenizersBackend", false},
    {"mistral", "TokenizersBackend", true},
    {"mt5", "T5Tokenizer", false},
    {"olmo", "GPTNeoXTokenizer", false},
    {"olmo2", "TokenizersBackend", true},
    {"opt", "GPT2Tokenizer", false},
    {"qwen2", "Qwen2Tokenizer", true},
    {"qwen3", "Qwen2Tokenizer", false},
    {"t5", "T5Tokenizer", false},
};

static const char *class_name_of(const cJSON *model, const cJSON *config, bluff_error *err)
{
    const char *type = bluff_json_text(model, "model_type");
    const char *stated = bluff_json_text(config, "tokenizer_class");
    stated = stated ? stated : bluff_json_text(model, "tokenizer_class");
    for (size_t i = 0; i < G_N_ELEMENTS(class_by_model); i++)
        if (g_str_equal(class_by_model[i].model_type, type ? type : ""))
            return stated && !class_by_model[i].overrules_checkpoint ? stated
                                                                     : class_by_model[i].class_name;
    bluff_step_refuse("config.json: the tokenizer of model_type", type, err);
    return NULL;
}

static const cJSON *find_step(const cJSON *part, const char *members, const char *type)
{
    g_autoptr(GPtrArray) steps = bluff_step_list(part, members);
    for (size_t i = 0; i < steps->len; i++)
        if (g_str_equal(bluff_step_type(steps->pdata[i]), type))
            return steps->pdata[i];
    return NULL;
}

const tokenizer_class *tokenizer_class_find(const cJSON *model, const cJSON *config,
                                            const cJSON *file, bluff_error *err)
{
    const char *name = class_name_of(model, config, err);
    if (!name)
        return NULL;
    g_autofree char *plain =
        g_strndup(name, strlen(name) - (g_str_has_suffix(name, "Fast") ? 4 : 0));
    if (g_str_equal(plain, "LlamaTokenizer") &&
        find_step(bluff_json_get(file, "pre_tokenizer"), "pretokenizers", "ByteLevel"))
        return &classes[0];
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        if (g_str_equal(classes[i].name, plain))
            return &classes[i];
    bluff_step_refuse("tokenizer_config.json: tokenizer_class", name, err);
    return NULL;
}

static cJSON *parse_steps(const tokenizer_class *self, const cJSON *config)
{
    bool adds_space = bluff_json_flag(config, "add_prefix_space", self->adds_space);
    const char *scheme = bluff_json_flag(config, "legacy", false) ? "always" : "first";
    g_autoptr(GString) text = g_string_new(self->steps);
    g_string_replace(text, "$SPACE", adds_space ? "true" : "false", 0);
    g_string_replace(text, "$SCHEME", adds_space ? scheme : "never", 0);
    g_string_replace(text, "$STRIP",
                     adds_space ? ", {`type`: `Strip`, `content`: ` `, `start`: 1}" : "", 0);
    return cJSON_Parse(g_strdelimit(text->str, "`", '"'));
}

static void move_key(cJSON *from, cJSON *to, const char *key)
{
    cJSON_AddItemToObject(to, key, cJSON_DetachItemFromObjectCaseSensitive(from, key));
}

cJSON *tokenizer_class_steps(const tokenizer_class *self, const cJSON *config, const char *unknown,
                             cJSON *file)
{
    cJSON *steps = parse_steps(self, config);
    cJSON *model = cJSON_GetObjectItemCaseSensitive(steps, "model");
    cJSON *given = cJSON_GetObjectItemCaseSensitive(file, "model");
    move_key(given, model, "vocab");
    move_key(given, model, "merges");
    if (self->uses_unknown)
        bluff_json_add_text(model, "unk_token", unknown);
    if (!cJSON_HasObjectItem(steps, "post_processor"))
        move_key(file, steps, "post_processor");
    const cJSON *charsmap =
        find_step(bluff_json_get(file, "normalizer"), "normalizers", "Precompiled");
    if (self->is_t5 && charsmap)
        cJSON_AddItemToObject(steps, "normalizer", cJSON_Duplicate(charsmap, true));
    return steps;
}
