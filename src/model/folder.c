#include "folder.h"

enum { MAX_JSON_BYTES = 128 << 20, MAX_NAME_BYTES = 200 };

const char *const bluff_tokenizer_files[] = {
    BLUFF_TOKENIZER_FILE, BLUFF_VOCAB_FILE, "spiece.model", "tokenizer.model", NULL,
};

const char *const bluff_optional_files[] = {
    "generation_config.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    BLUFF_TEMPLATE_FILE,
    NULL,
};

const bluff_weight_format bluff_weight_formats[] = {
    {BLUFF_WEIGHTS_FILE, "model.safetensors.index.json", ".safetensors"},
    {"pytorch_model.bin", "pytorch_model.bin.index.json", ".bin"},
    {0},
};

bool bluff_name_is_plain(const char *name)
{
    size_t length = name ? strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-+=@") : 0;
    return length > 0 && length <= MAX_NAME_BYTES && !name[length] && name[0] != '.';
}

bool bluff_folder_has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

bool bluff_refuse_missing(const char *place, const char *name, bluff_error *err)
{
    const char *remedy = "copy or download the checkpoint again";
    if (g_str_equal(name, BLUFF_CONFIG_FILE))
        remedy = "name a checkpoint that transformers' save_pretrained wrote";
    else if (g_str_equal(name, BLUFF_TOKENIZER_FILE))
        remedy = "nor has it vocab.json, spiece.model or tokenizer.model, so save the model's "
                 "tokenizer beside it with transformers' save_pretrained, and give that folder as "
                 "\"path\"";
    else if (g_str_equal(name, BLUFF_WEIGHTS_FILE))
        remedy = "nor has it pytorch_model.bin or an index of shards, so convert other weights "
                 "with transformers (from_pretrained, then save_pretrained into a folder) and give "
                 "that folder as \"path\"";
    return bluff_refuse(err, "%s has no %s; %s", place, name, remedy);
}

static bool require(const char *folder, const char *name, bluff_error *err)
{
    return bluff_folder_has(folder, name) || bluff_refuse_missing(folder, name, err);
}

cJSON *bluff_folder_json(const char *folder, const char *name, bool required, bluff_error *err)
{
    if (!required && !bluff_folder_has(folder, name))
        return cJSON_CreateObject();
    if (!require(folder, name, err))
        return NULL;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(cJSON) json = bluff_json_load(path, MAX_JSON_BYTES, err);
    if (json && !cJSON_IsObject(json)) {
        bluff_error_set(err, BLUFF_BAD_INPUT, "%s is not a JSON object; restore the file", path);
        return NULL;
    }
    return g_steal_pointer(&json);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char **sorted_names(GHashTable *set)
{
    guint count;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(set, &count);
    qsort(names, count, sizeof *names, compare_names);
    return g_strdupv(names);
}

static bool add_shards(const cJSON *map, const char *ending, GHashTable *names, bluff_error *err)
{
    if (!cJSON_IsObject(map) || !map->child)
        return bluff_refuse(err, "\"weight_map\" is missing or empty; restore the file");
    const cJSON *entry;
    cJSON_ArrayForEach (entry, map) {
        char *name = cJSON_GetStringValue(entry);
        if (!bluff_name_is_plain(name) || !g_str_has_suffix(name, ending))
            return bluff_refuse(err,
                                "the shard of \"%.200s\" is not the plain name of a %s "
                                "file in the same folder; restore the file",
                                entry->string, ending);
        g_hash_table_add(names, name);
    }
    return true;
}

char **bluff_folder_shards(const char *folder, const bluff_weight_format *format, bluff_error *err)
{
    g_autoptr(cJSON) index = bluff_folder_json(folder, format->index, true, err);
    if (!index)
        return NULL;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    if (add_shards(bluff_json_get(index, "weight_map"), format->ending, names, err))
        return sorted_names(names);
    bluff_error_prefix(err, "%s/%s", folder, format->index);
    return NULL;
}

/* The first that a folder has. A single file goes before shards, as in transformers. */
static const bluff_weight_format *format_of(const char *folder, bool *is_sharded)
{
    for (const bluff_weight_format *format = bluff_weight_formats; format->single; format++) {
        bool has_single = bluff_folder_has(folder, format->single);
        *is_sharded = !has_single && bluff_folder_has(folder, format->index);
        if (has_single || *is_sharded)
            return format;
    }
    return bluff_weight_formats;
}

char **bluff_folder_weight_files(const char *folder, bluff_error *err)
{
    bool is_sharded = false;
    const bluff_weight_format *format = format_of(folder, &is_sharded);
    g_auto(GStrv) names = is_sharded ? bluff_folder_shards(folder, format, err)
                                     : g_strdupv((char *[]){(char *)format->single, NULL});
    for (char **name = names; name && *name; name++)
        if (!require(folder, *name, err))
            return NULL;
    return g_steal_pointer(&names);
}

const char *bluff_folder_tokenizer_file(const char *folder)
{
    if (bluff_folder_needs_vocab_json(folder))
        return BLUFF_VOCAB_FILE;
    for (const char *const *name = bluff_tokenizer_files; *name; name++)
        if (bluff_folder_has(folder, *name))
            return *name;
    return BLUFF_TOKENIZER_FILE;
}

bool bluff_folder_needs_vocab_json(const char *folder)
{
    g_autoptr(cJSON) config =
        bluff_folder_json(folder, BLUFF_CONFIG_FILE, false, &(bluff_error){0});
    return g_strcmp0(bluff_json_text(config, "model_type"), "blenderbot-small") == 0;
}

static bool add_required(const char *folder, const char *name, GHashTable *names, bluff_error *err)
{
    g_hash_table_add(names, (char *)name);
    return require(folder, name, err);
}

static bool add_tokenizer(const char *folder, GHashTable *names, bluff_error *err)
{
    const char *name = bluff_folder_tokenizer_file(folder);
    if (!g_str_equal(name, BLUFF_TOKENIZER_FILE) &&
        bluff_folder_has(folder, BLUFF_ADDED_TOKENS_FILE))
        g_hash_table_add(names, BLUFF_ADDED_TOKENS_FILE);
    return add_required(folder, name, names, err) &&
           (!g_str_equal(name, BLUFF_VOCAB_FILE) ||
            add_required(folder, BLUFF_MERGES_FILE, names, err));
}

char **bluff_folder_files(const char *folder, bluff_error *err)
{
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "%s is not a folder; check \"path\", or use \"hf\" for a model on the Hub",
                        folder);
        return NULL;
    }
    g_auto(GStrv) weights = NULL;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    if (!add_required(folder, BLUFF_CONFIG_FILE, names, err) ||
        !(weights = bluff_folder_weight_files(folder, err)) || !add_tokenizer(folder, names, err))
        return NULL;
    bool is_sharded = false;
    const bluff_weight_format *format = format_of(folder, &is_sharded);
    if (is_sharded)
        g_hash_table_add(names, (char *)format->index);
    for (char **name = weights; *name; name++)
        g_hash_table_add(names, *name);
    for (const char *const *name = bluff_optional_files; *name; name++)
        if (bluff_folder_has(folder, *name))
            g_hash_table_add(names, (char *)*name);
    return sorted_names(names);
}

/* A GGUF file in parts is named by its first. */
static char *pattern_of_parts(const char *path)
{
    g_autofree char *name = g_path_get_basename(path), *exact = g_regex_escape_string(name, -1);
    g_autoptr(GString) pattern = g_string_new(exact);
    g_string_replace(pattern, "-00001-of-", "-\\d{5}-of-", 1);
    return g_strdup_printf("^%s\\z", pattern->str);
}

#define WEIGHT_ENDINGS "safetensors|bin|gguf|pt|pth|ckpt|npz|onnx|onnx_data|engine|tensors"

char **bluff_path_model_files(const char *path, char **folder, bluff_error *err)
{
    /* A trainer's state is large, and changes no reply. */
    static const char model_files[] =
        "^(?!\\.|(optimizer|scheduler|scaler|trainer_state|training_args|rng_state)[._])"
        ".*\\.(" WEIGHT_ENDINGS "|json|model|tiktoken|txt|jinja|py)\\z";
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *pattern = is_folder ? g_strdup(model_files) : pattern_of_parts(path);
    *folder = is_folder ? g_strdup(path) : g_path_get_dirname(path);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GDir) listing = g_dir_open(*folder, 0, NULL);
    /* Without their weights, all the checkpoints of a training run would count as one model. */
    bool has_weights = false;
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_utf8_validate(name, -1, NULL) && g_regex_match_simple(pattern, name, 0, 0) &&
            bluff_folder_has(*folder, name)) {
            g_hash_table_add(names, g_strdup(name));
            has_weights |=
                !is_folder || g_regex_match_simple("\\.(" WEIGHT_ENDINGS ")\\z", name, 0, 0);
        }
    if (has_weights)
        return sorted_names(names);
    bluff_error_set(err, BLUFF_BAD_INPUT,
                    "%s is no model file, nor a folder with weights at its top; check \"path\"",
                    path);
    return NULL;
}

bool bluff_path_check_model(const char *path, bluff_error *err)
{
    g_autofree char *folder = NULL;
    g_auto(GStrv) names = bluff_path_model_files(path, &folder, err);
    return names != NULL;
}
