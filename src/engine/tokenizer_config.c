/* Where transformers 5 departs from tokenizer.json: it takes steps from a class, and added tokens
 * from other files. Only where there is no tokenizer.json does it heed add_bos_token. */
#include "bluff/file.h"
#include "bluff/model.h"
#include "tokenizer_classes.h"

enum { MAX_CONFIG_BYTES = 16 << 20, MAX_FILE_BYTES = 64 << 20, MAX_SENTINELS = 10000 };

static const char *const roles[ROLE_COUNT + 1] = {
    "bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"};

static bool check_options(const cJSON *config, bluff_error *err)
{
    static const char *const refused[] = {"split_special_tokens", "fix_mistral_regex", "auto_map",
                                          "fast_tokenizer_files", "special_tokens_pattern"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        const cJSON *value = bluff_json_get(config, refused[i]);
        if (value && !cJSON_IsFalse(value))
            return bluff_step_refuse("tokenizer_config.json", refused[i], err);
    }
    return true;
}

/* The added tokens, each content once. */
typedef struct {
    GPtrArray *list;
    GHashTable *by_content;
    GHashTable *promotable; /* Those that a role such as eos_token makes special. */
    const bluff_added_token *by_role[ROLE_COUNT];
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
static bluff_added_token *add_special(token_set *self, const tokenizer_class *class,
                                      const cJSON *json, bool has_role)
{
    const char *content = content_of(json);
    if (!content || !*content)
        return NULL;
    bool is_new = !g_hash_table_contains(self->by_content, content);
    bluff_added_token *token = find_or_add(self, content, BLUFF_NO_TOKEN);
    if (is_new || class->resets_special_tokens ||
        (has_role && g_hash_table_contains(self->promotable, token)))
        token->special = true;
    if (is_new || class->resets_special_tokens)
        set_options(token, class->resets_special_tokens ? NULL : json);
    return token;
}

/* `map` is special_tokens_map.json, which overrules the configuration. */
static void add_roles(token_set *self, const tokenizer_class *class, const cJSON *config,
                      const cJSON *map)
{
    const cJSON *json;
    for (int role = 0; role < ROLE_COUNT; role++) {
        g_autoptr(cJSON) fallback =
            cJSON_CreateString(class->roles[role] ? class->roles[role] : "");
        json = cJSON_GetObjectItemCaseSensitive(map, roles[role]);
        json = json ? json : cJSON_GetObjectItemCaseSensitive(config, roles[role]);
        json = json ? json : fallback;
        size_t count = self->list->len;
        bluff_added_token *token = add_special(self, class, json, true);
        if (role == ROLE_MASK && class->mask_strips_left && cJSON_IsString(json) &&
            self->list->len > count)
            token->lstrip = true;
        self->by_role[role] = token;
    }
    const cJSON *sources[] = {map, config};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        cJSON_ArrayForEach (json, sources[i])
            if (g_str_has_suffix(json->string, "_token") && !g_strv_contains(roles, json->string))
                add_special(self, class, json, true);
}

#define SENTINEL "<extra_id_%d>"

static int count_sentinels(const cJSON *config)
{
    return CLAMP(bluff_json_number(config, "extra_ids", 100), 0, MAX_SENTINELS);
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
    if (!class->is_t5 || cJSON_GetArraySize(extra) || cJSON_GetArraySize(old))
        return;
    for (int i = 0; i < count_sentinels(config); i++) {
        g_autofree char *name = g_strdup_printf(SENTINEL, i);
        g_autoptr(cJSON) sentinel = cJSON_CreateString(name);
        add_special(self, class, sentinel, false);
    }
}

/* SentencePiece's own tokens lose the options that a role gave them, but not a numbered entry's. */
static void add_whole_pieces(token_set *self, const cJSON *pieces)
{
    const cJSON *json;
    cJSON_ArrayForEach (json, pieces) {
        bluff_added_token *token = find_or_add(self, content_of(json), BLUFF_NO_TOKEN);
        if (token->id == BLUFF_NO_TOKEN)
            set_options(token, json);
    }
}

static cJSON *load_object(const char *folder, const char *name, size_t limit, bluff_error *err)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(cJSON) json = bluff_json_load(path, limit, err);
    if (json && !cJSON_IsObject(json))
        bluff_error_set(err, BLUFF_BAD_INPUT, "%s must hold a JSON object", path);
    return cJSON_IsObject(json) ? g_steal_pointer(&json) : NULL;
}

/* An absent file reads as an empty object. */
static cJSON *load_optional(const char *folder, const char *name, bluff_error *err)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK)
               ? load_object(folder, name, MAX_CONFIG_BYTES, err)
               : cJSON_CreateObject();
}

/* Gives vocab.json and merges.txt the form of tokenizer.json. */
static cJSON *load_vocab_and_merges(const char *folder, bluff_error *err)
{
    g_autofree char *path = g_build_filename(folder, "merges.txt", NULL);
    g_autofree char *text = bluff_file_read_text(path, MAX_FILE_BYTES, err);
    if (text && !*text) {
        bluff_error_set(err, BLUFF_BAD_INPUT, "%s is empty; restore the file", path);
        return NULL;
    }
    cJSON *vocab = text ? load_object(folder, "vocab.json", MAX_FILE_BYTES, err) : NULL;
    if (!vocab)
        return NULL;
    cJSON *file = cJSON_CreateObject(), *model = cJSON_AddObjectToObject(file, "model");
    cJSON_AddItemToObject(model, "vocab", vocab);
    cJSON *merges = cJSON_AddArrayToObject(model, "merges");
    char *rest = NULL;
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest))
        if (!g_str_has_prefix(line, "#version"))
            cJSON_AddItemToArray(merges, cJSON_CreateString(line));
    return file;
}

/* `list` is added_tokens.json. Those of its tokens that have a role become special later. */
static bool add_old_list(token_set *self, const cJSON *list, bluff_error *err)
{
    const cJSON *json;
    cJSON_ArrayForEach (json, list) {
        if (!*json->string || !bluff_json_is_integer(json, 0, INT32_MAX))
            return bluff_refuse(err, "added_tokens.json: give each token a content and an id");
        g_hash_table_add(self->promotable, find_or_add(self, json->string, json->valueint));
    }
    return true;
}

/* Such a token that is in the list of extras is special too, and the others are normalised. */
static void settle_old_list(token_set *self, const cJSON *list, const cJSON *extras)
{
    const cJSON *json;
    cJSON_ArrayForEach (json, extras)
        if (content_of(json) && bluff_json_get(list, content_of(json)))
            find_or_add(self, content_of(json), BLUFF_NO_TOKEN)->special = true;
    cJSON_ArrayForEach (json, list) {
        bluff_added_token *token = find_or_add(self, json->string, BLUFF_NO_TOKEN);
        token->normalized = !token->special;
    }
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
    cJSON *model, *config, *map, *old_list, *file;
    const char *old_file; /* What `file` was made from, unless that is tokenizer.json. */
} settings;

static void clear_settings(settings *self)
{
    cJSON_Delete(self->model);
    cJSON_Delete(self->config);
    cJSON_Delete(self->map);
    cJSON_Delete(self->old_list);
    cJSON_Delete(self->file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(settings, clear_settings)

static cJSON *load_old_file(const char *folder, const char *name, bluff_error *err)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_str_equal(name, "vocab.json") ? load_vocab_and_merges(folder, err)
                                           : bluff_sentencepiece_load(path, err);
}

static bool load_settings(settings *self, const char *folder, bluff_error *err)
{
    const char *name = bluff_folder_tokenizer_file(folder);
    self->old_file = g_str_equal(name, "tokenizer.json") ? NULL : name;
    self->file = self->old_file ? load_old_file(folder, name, err)
                                : load_object(folder, name, MAX_FILE_BYTES, err);
    if (!self->file || !(self->model = load_optional(folder, "config.json", err)) ||
        !(self->config = load_optional(folder, "tokenizer_config.json", err)))
        return false;
    /* That key took the place of two files, which count only without it. */
    return bluff_json_get(self->config, "added_tokens_decoder") ||
           ((self->map = load_optional(folder, "special_tokens_map.json", err)) &&
            (self->old_list = load_optional(folder, "added_tokens.json", err)));
}

static bool add_tokens(token_set *self, const tokenizer_class *class, const settings *from,
                       bluff_error *err)
{
    const cJSON *configured = bluff_json_get(from->config, "added_tokens_decoder");
    const cJSON *own =
        class->steps && configured ? NULL : bluff_json_get(from->file, "added_tokens");
    if (!add_numbered(self, own, !configured, "tokenizer.json: added_tokens", err) ||
        !add_numbered(self, configured, true, "tokenizer_config.json: added_tokens_decoder", err) ||
        !(from->old_file ? add_old_list(self, from->old_list, err)
                         : check_old_list(self, from->old_list, err)))
        return false;
    g_ptr_array_sort(self->list, compare_ids);
    add_roles(self, class, from->config, from->map);
    add_extras(self, class, from->config, from->map);
    if (from->old_file) {
        const cJSON *extras = bluff_json_get(from->config, "extra_special_tokens");
        settle_old_list(self, from->old_list,
                        cJSON_GetArraySize(extras)
                            ? extras
                            : bluff_json_get(from->config, "additional_special_tokens"));
        add_whole_pieces(self, bluff_json_get(from->file, BLUFF_WHOLE_PIECES));
    }
    return true;
}

static bool check_files(const tokenizer_class *class, const settings *from, bluff_error *err)
{
    if (!from->old_file)
        return !class->is_python || bluff_refuse(err, "%s does not read tokenizer.json; restore %s",
                                                 class->name, class->old_file);
    bool is_unigram = g_str_equal(bluff_step_type(bluff_json_get(from->file, "model")), "Unigram");
    return (g_strcmp0(from->old_file, class->old_file) == 0 && is_unigram == class->is_t5) ||
           bluff_refuse(err,
                        "the engine does not implement %s with this %s; make a tokenizer.json with "
                        "transformers (AutoTokenizer.from_pretrained, then save_pretrained), and "
                        "put it beside the weights",
                        class->name, from->old_file);
}

/* spiece.model lacks T5's sentinels, which follow its pieces from the last to the first. */
static void append_sentinels(settings *from)
{
    cJSON *vocab = cJSON_GetObjectItem(cJSON_GetObjectItem(from->file, "model"), "vocab");
    for (int i = count_sentinels(from->config); i-- > 0;) {
        g_autofree char *entry = g_strdup_printf("[\"" SENTINEL "\", 0]", i);
        cJSON_AddItemToArray(vocab, cJSON_Parse(entry));
    }
}

static void finish(bluff_recipe *self, const tokenizer_class *class, const token_set *tokens,
                   settings *from)
{
    const cJSON *config = from->config;
    const bluff_added_token *unknown = tokens->by_role[ROLE_UNK];
    self->steps =
        class->steps
            ? tokenizer_class_steps(class, config, unknown ? unknown->content : NULL, from->file)
            : g_steal_pointer(&from->file);
    self->source = from->old_file ? from->old_file : "tokenizer.json";
    if (g_str_equal(self->source, "vocab.json"))
        self->source = "vocab.json with merges.txt";
    bool heeds_flags = from->old_file && !class->is_python;
    if (heeds_flags && bluff_json_flag(config, "add_bos_token", false))
        self->first = tokens->by_role[ROLE_BOS];
    if (class->is_t5 || (heeds_flags && bluff_json_flag(config, "add_eos_token", false)))
        self->last = tokens->by_role[ROLE_EOS];
    const cJSON *model = bluff_json_get(self->steps, "model");
    bool is_bpe = !class->is_python && !g_str_equal(bluff_step_type(model), "Unigram");
    self->cleans_up =
        bluff_json_flag(config, "clean_up_tokenization_spaces", false) &&
        (!is_bpe ||
         bluff_json_flag(config,
                         "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output",
                         false));
}

bool bluff_recipe_load(bluff_recipe *self, const char *folder, bluff_error *err)
{
    g_auto(settings) from = {0};
    if (!load_settings(&from, folder, err))
        return false;
    self->added = g_ptr_array_new_with_free_func(free_token);
    g_autoptr(GHashTable) by_content = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) promotable = g_hash_table_new(NULL, NULL);
    token_set tokens = {self->added, by_content, promotable, {0}};
    const tokenizer_class *class = tokenizer_class_find(from.model, from.config, from.file, err);
    if (!class || !check_files(class, &from, err) || !check_options(from.config, err) ||
        !add_tokens(&tokens, class, &from, err) ||
        (g_strcmp0(from.old_file, "vocab.json") == 0 && !class->is_python &&
         !bluff_merges_check_whole(bluff_json_get(from.file, "model"), err)))
        return bluff_fail_in(err, "%s", folder);
    if (class->is_t5 && from.old_file)
        append_sentinels(&from);
    finish(self, class, &tokens, &from);
    return true;
}

void bluff_recipe_clear(bluff_recipe *self)
{
    cJSON_Delete(self->steps);
    g_clear_pointer(&self->added, g_ptr_array_unref);
}
