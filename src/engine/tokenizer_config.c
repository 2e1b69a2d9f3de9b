/* Where transformers 5 departs from tokenizer.json. Some of its tokenizer classes keep only the
 * file's vocabulary, merges and post-processor, and all take added tokens from other files. It
 * ignores add_bos_token, so the post-processor alone decides on BOS. */
#include "tokenizer_steps.h"

enum { MAX_CONFIG_BYTES = 16 << 20 };

static const char *const roles[] = {"bos_token", "eos_token", "unk_token",  "sep_token",
                                    "pad_token", "cls_token", "mask_token", NULL};

typedef struct {
    const char *name;
    const char *steps; /* Stand in for the file's. NULL keeps those, and its added tokens. */
    const char *end_of_text_roles[4]; /* Are <|endoftext|> unless the checkpoint names them. */
    bool resets_special_tokens;
} tokenizer_class;

static const tokenizer_class classes[] = {
    {.name = "TokenizersBackend"},
    {.name = "PreTrainedTokenizer"},
    /* Keeps the file's steps if they are byte-level, and no others are accepted. */
    {.name = "LlamaTokenizer"},
    {.name = "GPT2Tokenizer",
     .steps = "{\"pre_tokenizer\": {\"type\": \"ByteLevel\"}}",
     .end_of_text_roles = {"bos_token", "eos_token", "unk_token"}},
    {.name = "Qwen2Tokenizer",
     .steps = "{\"normalizer\": {\"type\": \"NFC\"},"
              " \"pre_tokenizer\": {\"type\": \"Sequence\", \"pretokenizers\": ["
              "  {\"type\": \"Split\", \"behavior\": \"Isolated\", \"pattern\": {\"Regex\": \""
              "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\\\r\\\\n\\\\p{L}\\\\p{N}]?\\\\p{L}+|\\\\p{N}|"
              " ?[^\\\\s\\\\p{L}\\\\p{N}]+[\\\\r\\\\n]*|\\\\s*[\\\\r\\\\n]+|\\\\s+(?!\\\\S)|\\\\s+"
              "\"}}, {\"type\": \"ByteLevel\", \"use_regex\": false}]}}",
     .end_of_text_roles = {"eos_token", "unk_token", "pad_token"},
     .resets_special_tokens = true},
};

static const struct {
    const char *model_type, *class_name;
    bool overrules_checkpoint;
} class_by_model[] = {
    {"", "TokenizersBackend", false},  {"llama", "TokenizersBackend", false},
    {"gpt2", "GPT2Tokenizer", false},  {"mistral", "TokenizersBackend", true},
    {"qwen2", "Qwen2Tokenizer", true}, {"qwen3", "Qwen2Tokenizer", false},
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

static const tokenizer_class *find_class(const char *name, bluff_error *err)
{
    g_autofree char *plain =
        g_strndup(name, strlen(name) - (g_str_has_suffix(name, "Fast") ? 4 : 0));
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        if (g_str_equal(classes[i].name, plain))
            return &classes[i];
    bluff_step_refuse("tokenizer_config.json: tokenizer_class", name, err);
    return NULL;
}

static bool check_options(const cJSON *config, bluff_error *err)
{
    static const char *const refused[] = {"split_special_tokens", "fix_mistral_regex", "auto_map",
                                          "fast_tokenizer_files"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        const cJSON *value = bluff_json_get(config, refused[i]);
        if (value && !cJSON_IsFalse(value))
            return bluff_step_refuse("tokenizer_config.json", refused[i], err);
    }
    return true;
}

static void replace_steps(cJSON *file, const tokenizer_class *class, const cJSON *config)
{
    static const char *const parts[] = {"normalizer", "pre_tokenizer", "decoder"};
    g_autoptr(cJSON) steps = cJSON_Parse(class->steps);
    g_autoptr(GPtrArray) splits =
        bluff_step_list(bluff_json_get(steps, "pre_tokenizer"), "pretokenizers");
    cJSON_AddBoolToObject(splits->pdata[splits->len - 1], "add_prefix_space",
                          bluff_json_flag(config, "add_prefix_space", false));
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        cJSON_DeleteItemFromObjectCaseSensitive(file, parts[i]);
        cJSON_AddItemToObject(file, parts[i], cJSON_DetachItemFromObject(steps, parts[i]));
    }
    cJSON *model = cJSON_GetObjectItemCaseSensitive(file, "model");
    cJSON_DeleteItemFromObjectCaseSensitive(model, "ignore_merges");
    cJSON_DeleteItemFromObjectCaseSensitive(model, "unk_token");
}

/* The added tokens, each content once. */
typedef struct {
    GPtrArray *list;
    GHashTable *by_content;
    GHashTable *promotable; /* Those that a role such as eos_token makes special. */
} token_set;

static void free_token(void *token)
{
    g_free(((bluff_added_token *)token)->content);
    g_free(token);
}

/* A token is given as a string, or as an object with options. */
static const char *content_of(const cJSON *json)
{
    return cJSON_IsString(json) ? cJSON_GetStringValue(json) : bluff_json_text(json, "content");
}

static bluff_added_token *find_or_add(token_set *self, const char *content, int32_t id)
{
    bluff_added_token *token = g_hash_table_lookup(self->by_content, content);
    if (token)
        return token;
    token = g_new(bluff_added_token, 1);
    *token = (bluff_added_token){.content = g_strdup(content), .id = id};
    g_ptr_array_add(self->list, token);
    g_hash_table_insert(self->by_content, token->content, token);
    return token;
}

static void set_options(bluff_added_token *token, const cJSON *json)
{
    token->special = token->special || bluff_json_flag(json, "special", false);
    token->lstrip = bluff_json_flag(json, "lstrip", false);
    token->rstrip = bluff_json_flag(json, "rstrip", false);
    token->single_word = bluff_json_flag(json, "single_word", false);
    token->normalized = bluff_json_flag(json, "normalized", !token->special);
}

/* Reads a list of tokens that hold their ids, or an object whose keys are the ids. */
static bool add_numbered(token_set *self, const cJSON *tokens, bool promotable, const char *place,
                         bluff_error *err)
{
    const cJSON *json;
    cJSON_ArrayForEach (json, tokens) {
        const char *content = bluff_json_text(json, "content");
        gint64 id = BLUFF_NO_TOKEN;
        if (json->string)
            g_ascii_string_to_signed(json->string, 10, 0, INT32_MAX, &id, NULL);
        else if (bluff_json_is_integer(bluff_json_get(json, "id"), 0, INT32_MAX))
            id = bluff_json_get(json, "id")->valueint;
        if (!content || !*content || id == BLUFF_NO_TOKEN)
            return bluff_refuse(err, "%s: give each token a content and an id", place);
        bluff_added_token *token = find_or_add(self, content, id);
        set_options(token, json);
        if (promotable)
            g_hash_table_add(self->promotable, token);
    }
    return true;
}

static int compare_ids(const void *a, const void *b)
{
    return (*(bluff_added_token *const *)a)->id - (*(bluff_added_token *const *)b)->id;
}

/* A token that the configuration calls special, and that keeps its options if it has any yet. */
static void add_special(token_set *self, const tokenizer_class *class, const cJSON *json,
                        bool has_role)
{
    const char *content = content_of(json);
    if (!content || !*content)
        return;
    bool is_new = !g_hash_table_contains(self->by_content, content);
    bluff_added_token *token = find_or_add(self, content, BLUFF_NO_TOKEN);
    if (is_new || class->resets_special_tokens ||
        (has_role && g_hash_table_contains(self->promotable, token)))
        token->special = true;
    if (is_new || class->resets_special_tokens)
        set_options(token, class->resets_special_tokens ? NULL : json);
}

/* `map` is special_tokens_map.json, which overrules the configuration. */
static void add_roles(token_set *self, const tokenizer_class *class, const cJSON *config,
                      const cJSON *map)
{
    g_autoptr(cJSON) end_of_text = cJSON_CreateString("<|endoftext|>");
    const cJSON *json;
    for (const char *const *role = roles; *role; role++) {
        json = cJSON_GetObjectItemCaseSensitive(map, *role);
        json = json ? json : cJSON_GetObjectItemCaseSensitive(config, *role);
        if (!json && g_strv_contains(class->end_of_text_roles, *role))
            json = end_of_text;
        add_special(self, class, json, true);
    }
    const cJSON *sources[] = {map, config};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        cJSON_ArrayForEach (json, sources[i])
            if (g_str_has_suffix(json->string, "_token") && !g_strv_contains(roles, json->string))
                add_special(self, class, json, true);
}

/* The list has an old and a new name, and under the new one it may be an object of roles. */
static void add_extras(token_set *self, const tokenizer_class *class, const cJSON *config,
                       const cJSON *map)
{
    const cJSON *extra = bluff_json_get(config, "extra_special_tokens"), *json;
    const cJSON *old = bluff_json_get(config, "additional_special_tokens");
    const cJSON *lists[] = {extra, bluff_json_get(map, "extra_special_tokens"),
                            old ? old : bluff_json_get(map, "additional_special_tokens")};
    bool old_is_overruled = cJSON_IsArray(extra) && extra->child;
    for (size_t i = 0; i < G_N_ELEMENTS(lists) - old_is_overruled; i++)
        cJSON_ArrayForEach (json, lists[i])
            add_special(self, class, json, json->string != NULL);
}

/* An absent file reads as an empty object. */
static cJSON *load_optional(const char *folder, const char *name, bluff_error *err)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
        return cJSON_CreateObject();
    g_autoptr(cJSON) json = bluff_json_load(path, MAX_CONFIG_BYTES, err);
    if (json && !cJSON_IsObject(json))
        bluff_error_set(err, BLUFF_BAD_INPUT, "%s must hold a JSON object", path);
    return cJSON_IsObject(json) ? g_steal_pointer(&json) : NULL;
}

static bool check_old_list(const token_set *self, const cJSON *list, bluff_error *err)
{
    const cJSON *json;
    cJSON_ArrayForEach (json, list)
        if (!g_hash_table_contains(self->by_content, json->string))
            return bluff_refuse(err,
                                "added_tokens.json: \"%.200s\" is not in tokenizer.json; save the "
                                "tokenizer again with transformers",
                                json->string);
    return true;
}

typedef struct {
    cJSON *model, *config, *map, *old_list;
} settings;

static void clear_settings(settings *self)
{
    cJSON_Delete(self->model);
    cJSON_Delete(self->config);
    cJSON_Delete(self->map);
    cJSON_Delete(self->old_list);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(settings, clear_settings)

static bool load_settings(settings *self, const char *folder, bluff_error *err)
{
    if (!(self->model = load_optional(folder, "config.json", err)) ||
        !(self->config = load_optional(folder, "tokenizer_config.json", err)))
        return false;
    /* That key took the place of two files, which count only without it. */
    return bluff_json_get(self->config, "added_tokens_decoder") ||
           ((self->map = load_optional(folder, "special_tokens_map.json", err)) &&
            (self->old_list = load_optional(folder, "added_tokens.json", err)));
}

static bool add_tokens(token_set *self, const tokenizer_class *class, const cJSON *file,
                       const settings *from, bluff_error *err)
{
    const cJSON *configured = bluff_json_get(from->config, "added_tokens_decoder");
    const cJSON *own = class->steps && configured ? NULL : bluff_json_get(file, "added_tokens");
    if (!add_numbered(self, own, !configured, "tokenizer.json: added_tokens", err) ||
        !add_numbered(self, configured, true, "tokenizer_config.json: added_tokens_decoder", err) ||
        !check_old_list(self, from->old_list, err))
        return false;
    g_ptr_array_sort(self->list, compare_ids);
    add_roles(self, class, from->config, from->map);
    add_extras(self, class, from->config, from->map);
    return true;
}

GPtrArray *bluff_tokenizer_configure(const char *folder, cJSON *file, bluff_error *err)
{
    g_auto(settings) from = {0};
    if (!load_settings(&from, folder, err))
        return NULL;
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(free_token);
    g_autoptr(GHashTable) by_content = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) promotable = g_hash_table_new(NULL, NULL);
    const char *name = class_name_of(from.model, from.config, err);
    const tokenizer_class *class = name ? find_class(name, err) : NULL;
    if (!class || !check_options(from.config, err) ||
        !add_tokens(&(token_set){list, by_content, promotable}, class, file, &from, err)) {
        bluff_error_prefix(err, "%s", folder);
        return NULL;
    }
    if (class->steps)
        replace_steps(file, class, from.config);
    return g_steal_pointer(&list);
}
