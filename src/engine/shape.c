/* Reads config.json through an architecture's table entry. */
#include "rope.h"
#include <math.h>

enum { MAX_HEADS = 1 << 10, MAX_WIDTH = 1 << 18, MAX_TOKENS = 1 << 24 };

#define USE_A_SERVER "bluff can start a server for this model instead (\"serve\" in its entry)"

bool shape_refuse_option(const char *key, const cJSON *value, bluff_error *err)
{
    g_autofree char *text = value ? bluff_json_print(value) : g_strdup("this value");
    return bluff_refuse(err, "the engine does not implement \"%s\": %.200s; " USE_A_SERVER, key,
                        text);
}

static bool find_architecture(const cJSON *config, network_shape *shape, bluff_error *err)
{
    const char *type = bluff_json_text(config, "model_type");
    g_autoptr(GString) known = g_string_new(NULL);
    for (const architecture *each = architectures; each->model_type; each++) {
        if (g_strcmp0(type, each->model_type) == 0) {
            shape->architecture = each;
            return true;
        }
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", each->model_type);
    }
    return bluff_refuse(
        err, "the engine does not implement \"model_type\": \"%s\" (it has %s); " USE_A_SERVER,
        type ? type : "", known->str);
}

static bool check_fixed(const cJSON *config, const char *key, const char *allowed, bluff_error *err)
{
    const cJSON *value = bluff_json_get(config, key);
    g_autofree char *text = value ? bluff_json_print(value) : NULL;
    return !text || strcmp(text, allowed) == 0 || shape_refuse_option(key, value, err);
}

static bool check_fixed_options(const cJSON *config, const architecture *table, bluff_error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table->fixed) && table->fixed[i].key; i++)
        if (!check_fixed(config, table->fixed[i].key, table->fixed[i].value, err))
            return false;
    /* With these, a checkpoint of any family is not the plain architecture. */
    return check_fixed(config, "quantization_config", "null", err) &&
           check_fixed(config, "auto_map", "null", err) &&
           check_fixed(config, "pruned_heads", "{}", err) &&
           check_fixed(config, "per_layer_config", "{}", err) &&
           check_fixed(config, "is_causal", "true", err) &&
           check_fixed(config, "use_bidirectional_attention", "false", err) &&
           (table->window.key || check_fixed(config, "sliding_window", "null", err));
}

/* Finds null too, which often means something else than a missing key. */
static const cJSON *find(const cJSON *config, const char *key)
{
    return key && cJSON_IsObject(config) ? cJSON_GetObjectItemCaseSensitive(config, key) : NULL;
}

static bool read_whole(const cJSON *config, config_number number, int derived, int low, int high,
                       int *whole, bluff_error *err)
{
    const cJSON *value = find(config, number.key);
    *whole = number.fallback && !value ? (int)number.fallback : derived;
    if (value && !cJSON_IsNull(value))
        *whole = bluff_json_is_integer(value, low, high) ? value->valueint : low - 1;
    return (*whole >= low && *whole <= high) ||
           bluff_refuse(err, "\"%s\" must be a whole number from %d to %d",
                        number.key ? number.key : "the size of a head", low, high);
}

static bool read_size(const cJSON *config, config_number number, int derived, int limit, int *size,
                      bluff_error *err)
{
    return read_whole(config, number, derived, 1, limit, size, err);
}

/* Null turns the option off, which reads as 0. */
static bool read_positive(const cJSON *config, config_number number, float *real, bluff_error *err)
{
    const cJSON *value = find(config, number.key);
    bool fits = cJSON_IsNumber(value) && value->valuedouble >= 1e-30 && value->valuedouble <= 1e30;
    *real = fits ? value->valuedouble : value ? 0 : number.fallback;
    return fits || !value || cJSON_IsNull(value) ||
           bluff_refuse(err, "\"%s\" must be a positive number", number.key);
}

static bool read_flag(const cJSON *config, config_number flag, bool *set, bluff_error *err)
{
    const cJSON *value = find(config, flag.key);
    *set = value ? cJSON_IsTrue(value) : flag.fallback != 0;
    return !value || cJSON_IsBool(value) || cJSON_IsNull(value) ||
           bluff_refuse(err, "\"%s\" must be true or false", flag.key);
}

static bool read_sizes(const cJSON *config, network_shape *s, bluff_error *err)
{
    const architecture *table = s->architecture;
    if ((table->encoder &&
         !read_size(config, table->encoder_layers, 0, MAX_LAYERS, &s->encoder_layers, err)) ||
        !read_size(config, table->layers, s->encoder_layers, MAX_LAYERS, &s->layers, err) ||
        !read_size(config, table->width, 0, MAX_WIDTH, &s->width, err) ||
        !read_size(config, table->embedding_width, s->width, MAX_WIDTH, &s->embedding_width, err) ||
        !read_size(config, table->heads, 0, MAX_HEADS, &s->heads, err) ||
        !read_size(config, table->kv_heads, s->heads, MAX_HEADS, &s->kv_heads, err) ||
        !read_size(config, table->head_size, s->width / s->heads, MAX_HEAD_SIZE, &s->head_size,
                   err) ||
        !read_size(config, table->hidden, 4 * s->width, 4 * MAX_WIDTH, &s->hidden, err) ||
        !read_size(config, table->encoder_hidden, s->hidden, 4 * MAX_WIDTH, &s->encoder_hidden,
                   err) ||
        !read_size(config, table->context, 0, table->encoder ? MAX_SOURCE_TOKENS : MAX_TOKENS,
                   &s->context, err) ||
        !read_size(config, table->vocabulary, 0, MAX_TOKENS, &s->vocabulary, err))
        return false;
    return s->heads % s->kv_heads == 0 ||
           bluff_refuse(err, "%d heads cannot share %d key heads evenly", s->heads, s->kv_heads);
}

static bool read_options(const cJSON *config, network_shape *s, bluff_error *err)
{
    const architecture *table = s->architecture;
    bool no_final_norm, scaled_embedding;
    float query_scalar;
    if (!read_flag(config, table->attention_bias, &s->attention_bias, err) ||
        !read_flag(config, table->mlp_bias, &s->mlp_bias, err) ||
        !read_flag(config, table->tied, &s->tied, err) ||
        !read_flag(config, table->parallel, &s->parallel, err) ||
        !read_flag(config, table->norm_first, &s->norm_first, err) ||
        !read_flag(config, table->norm_weights, &s->norm_weights, err) ||
        !read_flag(config, table->no_final_norm, &no_final_norm, err) ||
        !read_flag(config, table->scaled_embedding, &scaled_embedding, err) ||
        !read_positive(config, table->epsilon, &s->epsilon, err) ||
        !read_positive(config, table->clip, &s->clip, err) ||
        !read_positive(config, table->score_cap, &s->score_cap, err) ||
        !read_positive(config, table->logit_cap, &s->logit_cap, err) ||
        !read_positive(config, table->query_scalar, &query_scalar, err))
        return false;
    s->gated = !table->decoder->mlp.up;
    s->norm_weights = s->norm_weights || table->norm != NORM_LAYER;
    s->final_norm = s->norm_first && !no_final_norm;
    s->embedding_scale = scaled_embedding ? sqrtf(s->width) : 1;
    s->query_scale = 1 / sqrtf(query_scalar ? query_scalar : s->head_size);
    s->state_scale = 1;
    return true;
}

/* `implied` is the activation's name if the config has none under the family's key. */
static bool read_activation(const cJSON *config, const char *implied, network_shape *shape,
                            bluff_error *err)
{
    static const struct {
        const char *name;
        activation activation;
    } known[] = {{"silu", ACTIVATION_SILU},
                 {"swish", ACTIVATION_SILU},
                 {"gelu_new", ACTIVATION_GELU_TANH},
                 {"gelu_fast", ACTIVATION_GELU_TANH},
                 {"gelu_pytorch_tanh", ACTIVATION_GELU_TANH},
                 {"gelu", ACTIVATION_GELU},
                 {"relu", ACTIVATION_RELU}};
    const char *key = shape->architecture->activation_key;
    const cJSON *value = bluff_json_get(config, key);
    const char *name = value ? cJSON_GetStringValue(value) : implied;
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_strcmp0(name, known[i].name) == 0) {
            shape->activation = known[i].activation;
            return true;
        }
    /* Only T5's other key can imply an unknown one. */
    value = value ? value : bluff_json_get(config, "feed_forward_proj");
    return shape_refuse_option(value->string, value, err);
}

/* T5 names its gate and activation in one string, and scales its last state if the head is tied.
 * transformers writes each conclusion under a key of its own, which then wins. */
static bool read_t5_options(const cJSON *config, network_shape *s, bluff_error *err)
{
    const architecture *table = s->architecture;
    const cJSON *given = bluff_json_get(config, "feed_forward_proj");
    const char *kind = !given ? "relu" : cJSON_IsString(given) ? given->valuestring : "";
    bool gated = g_str_has_prefix(kind, "gated-"), scaled;
    const char *implied =
        g_str_equal(kind, "gated-gelu") ? "gelu_new" : kind + (gated ? strlen("gated-") : 0);
    s->tied = bluff_json_flag(config, table->tied.key, true);
    if (!read_activation(config, implied, s, err) ||
        !read_flag(config, (config_number){"is_gated_act", gated}, &s->gated, err) ||
        !read_flag(config, (config_number){"scale_decoder_outputs", s->tied}, &scaled, err))
        return false;
    s->state_scale = scaled ? 1 / sqrtf(s->width) : 1;
    return read_whole(config, table->distance_buckets, 0, 4, 1 << 16, &s->distance_buckets, err) &&
           read_whole(config, table->longest_distance, 0, s->distance_buckets / 2 + 1, MAX_TOKENS,
                      &s->longest_distance, err);
}

static bool read_layer_types(const cJSON *types, network_shape *s, bluff_error *err)
{
    if (!cJSON_IsArray(types) || cJSON_GetArraySize(types) != s->layers)
        return bluff_refuse(err, "\"layer_types\" must list each of the %d layers", s->layers);
    int layer = 0;
    for (const cJSON *each = types->child; each; each = each->next, layer++) {
        const char *type = cJSON_GetStringValue(each);
        s->slides[layer] = s->window && g_strcmp0(type, "sliding_attention") == 0;
        if (!s->slides[layer] && g_strcmp0(type, "full_attention") != 0)
            return shape_refuse_option("layer_types", each, err);
    }
    return true;
}

static bool read_windows(const cJSON *config, network_shape *s, bluff_error *err)
{
    const architecture *table = s->architecture;
    bool used;
    int first, period;
    if (!read_flag(config, table->use_window, &used, err) ||
        (used && !cJSON_IsNull(find(config, table->window.key)) &&
         !read_size(config, table->window, 0, MAX_TOKENS, &s->window, err)) ||
        !read_whole(config, table->first_sliding_layer, 0, 0, MAX_TOKENS, &first, err) ||
        !read_size(config, table->window_period, MAX_TOKENS, MAX_TOKENS, &period, err))
        return false;
    if (table->window_period.fallback && !s->window)
        return shape_refuse_option(table->window.key, find(config, table->window.key), err);
    for (int layer = first; s->window && layer < s->layers; layer++)
        s->slides[layer] = (layer + 1) % period != 0;
    const cJSON *types = bluff_json_get(config, "layer_types");
    return !types || read_layer_types(types, s, err);
}

/* The encoder borrows the decoder's place in the cache, so their heads must be alike. */
static bool read_encoder(const cJSON *config, const cJSON *generation_config, network_shape *s,
                         bluff_error *err)
{
    const architecture *table = s->architecture;
    int heads;
    if (!read_size(config, table->encoder_heads, s->heads, MAX_HEADS, &heads, err))
        return false;
    if (heads != s->heads)
        return shape_refuse_option(table->encoder_heads.key, find(config, table->encoder_heads.key),
                                   err);
    /* transformers scores with the one file's start token, and generates with the other's. */
    const char *key = table->start_token.key;
    const cJSON *holder = bluff_json_get(config, key) ? config : generation_config;
    return read_whole(holder, table->start_token, 0, 0, s->vocabulary - 1, &s->start_token, err) &&
           (bluff_json_number(generation_config, key, s->start_token) == s->start_token ||
            bluff_refuse(err, "generation_config.json has another \"%s\"; make them agree", key));
}

static bool add_end_token(network_shape *shape, const cJSON *id, bluff_error *err)
{
    if (!bluff_json_is_integer(id, -1, MAX_TOKENS) ||
        shape->end_token_count == G_N_ELEMENTS(shape->end_tokens))
        return bluff_refuse(err, "\"eos_token_id\" must be a token id, or a list of up to 16");
    if (id->valueint >= 0 && id->valueint < shape->vocabulary)
        shape->end_tokens[shape->end_token_count++] = id->valueint;
    return true;
}

static bool read_end_tokens(const cJSON *config, const cJSON *generation_config,
                            network_shape *shape, bluff_error *err)
{
    const cJSON *ids = bluff_json_get(generation_config, "eos_token_id"), *id;
    ids = ids ? ids : bluff_json_get(config, "eos_token_id");
    int assumed = shape->architecture->end_token;
    if (!ids && !find(config, "eos_token_id") && assumed && assumed < shape->vocabulary)
        shape->end_tokens[shape->end_token_count++] = assumed;
    if (ids && !cJSON_IsArray(ids))
        return add_end_token(shape, ids, err);
    cJSON_ArrayForEach (id, ids)
        if (!add_end_token(shape, id, err))
            return false;
    return true;
}

bool shape_from_json(const cJSON *config, const cJSON *generation_config, network_shape *shape,
                     bluff_error *err)
{
    *shape = (network_shape){0};
    if (!find_architecture(config, shape, err))
        return false;
    const architecture *table = shape->architecture;
    const cJSON *text = table->text_config ? bluff_json_get(config, table->text_config) : config;
    return check_fixed_options(config, table, err) && check_fixed_options(text, table, err) &&
           read_sizes(text, shape, err) && read_options(text, shape, err) &&
           (table->t5_options ? read_t5_options(text, shape, err)
                              : read_activation(text, table->activation, shape, err)) &&
           read_windows(text, shape, err) && rope_read(text, shape, err) &&
           (!table->encoder || read_encoder(text, generation_config, shape, err)) &&
           read_end_tokens(bluff_json_get(config, "eos_token_id") ? config : text,
                           generation_config, shape, err);
}

bool shape_is_end_token(const network_shape *shape, int32_t token)
{
    for (int i = 0; i < shape->end_token_count; i++)
        if (shape->end_tokens[i] == token)
            return true;
    return false;
}
