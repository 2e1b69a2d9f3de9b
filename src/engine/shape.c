/* Reads config.json through an architecture's table entry. */
#include "architecture.h"
#include "bluff/model.h"

enum { MAX_LAYERS = 1 << 10, MAX_HEADS = 1 << 10, MAX_WIDTH = 1 << 18, MAX_TOKENS = 1 << 24 };

static bool refuse_option(const char *key, const cJSON *value, bluff_error *err)
{
    g_autofree char *text = bluff_json_print(value);
    return bluff_refuse(err, "the engine does not implement \"%s\": %.200s; use another checkpoint",
                        key, text);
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
    return bluff_refuse(err, "the engine does not implement \"model_type\": \"%s\"; use one of %s",
                        type ? type : "", known->str);
}

static bool check_fixed_options(const cJSON *config, const architecture *table, bluff_error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table->fixed) && table->fixed[i].key; i++) {
        const cJSON *value = bluff_json_get(config, table->fixed[i].key);
        g_autofree char *text = value ? bluff_json_print(value) : NULL;
        if (text && strcmp(text, table->fixed[i].value) != 0)
            return refuse_option(table->fixed[i].key, value, err);
    }
    /* Both mean that the weights are not those of the plain architecture. */
    static const char *const unwanted[] = {"quantization_config", "auto_map"};
    for (size_t i = 0; i < G_N_ELEMENTS(unwanted); i++)
        if (bluff_json_get(config, unwanted[i]))
            return refuse_option(unwanted[i], bluff_json_get(config, unwanted[i]), err);
    return true;
}

static const cJSON *find(const cJSON *config, config_number number)
{
    return number.key ? bluff_json_get(config, number.key) : NULL;
}

static bool read_size(const cJSON *config, config_number number, int derived, int limit, int *size,
                      bluff_error *err)
{
    const cJSON *value = find(config, number);
    *size = number.fallback ? (int)number.fallback : derived;
    if (value)
        *size = bluff_json_is_integer(value, 1, limit) ? value->valueint : 0;
    return (*size > 0 && *size <= limit) ||
           bluff_refuse(err, "\"%s\" must be a whole number from 1 to %d",
                        number.key ? number.key : "the size of a head", limit);
}

static bool read_sizes(const cJSON *config, network_shape *s, bluff_error *err)
{
    const architecture *table = s->architecture;
    if (!read_size(config, table->layers, 0, MAX_LAYERS, &s->layers, err) ||
        !read_size(config, table->width, 0, MAX_WIDTH, &s->width, err) ||
        !read_size(config, table->heads, 0, MAX_HEADS, &s->heads, err) ||
        !read_size(config, table->kv_heads, s->heads, MAX_HEADS, &s->kv_heads, err) ||
        !read_size(config, table->head_size, s->width / s->heads, 1024, &s->head_size, err) ||
        !read_size(config, table->hidden, 4 * s->width, 4 * MAX_WIDTH, &s->hidden, err) ||
        !read_size(config, table->context, 0, MAX_TOKENS, &s->context, err) ||
        !read_size(config, table->vocabulary, 0, MAX_TOKENS, &s->vocabulary, err))
        return false;
    return s->heads % s->kv_heads == 0 ||
           bluff_refuse(err, "%d heads cannot share %d key heads evenly", s->heads, s->kv_heads);
}

static bool read_flag(const cJSON *config, config_number flag)
{
    return flag.key ? bluff_json_flag(config, flag.key, flag.fallback) : flag.fallback;
}

static bool read_activation(const cJSON *config, network_shape *shape, bluff_error *err)
{
    /* GELU's are twice sqrt(2 / pi), and 0.044715 of that. */
    static const struct {
        const char *name;
        activation activation;
    } known[] = {{"silu", {1, 0}},
                 {"swish", {1, 0}},
                 {"gelu_new", {1.5957691216f, 0.0713548163f}},
                 {"gelu_pytorch_tanh", {1.5957691216f, 0.0713548163f}}};
    const char *key = shape->architecture->activation_key;
    const cJSON *value = bluff_json_get(config, key);
    const char *name = value ? cJSON_GetStringValue(value) : shape->architecture->activation;
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_strcmp0(name, known[i].name) == 0) {
            shape->activation = known[i].activation;
            return true;
        }
    return refuse_option(key, value, err);
}

static bool is_plain_rope(const cJSON *settings)
{
    const cJSON *each;
    cJSON_ArrayForEach (each, settings)
        if (g_strcmp0(each->string, "rope_theta") != 0 &&
            g_strcmp0(cJSON_GetStringValue(each), "default") != 0)
            return false;
    return cJSON_IsObject(settings);
}

static bool read_rope(const cJSON *config, network_shape *shape, bluff_error *err)
{
    config_number theta = shape->architecture->rope_theta;
    if (!theta.key)
        return true;
    shape->rope_theta = bluff_json_number(config, theta.key, theta.fallback);
    /* transformers 4 writes the first of these, and 5 the second. */
    static const char *const keys[] = {"rope_scaling", "rope_parameters"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const cJSON *settings = bluff_json_get(config, keys[i]);
        if (settings && !is_plain_rope(settings))
            return refuse_option(keys[i], settings, err);
        shape->rope_theta = bluff_json_number(settings, "rope_theta", shape->rope_theta);
    }
    return (shape->rope_theta > 0 && shape->head_size % 2 == 0) ||
           bluff_refuse(err, "rotary positions need a positive theta and an even head size");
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
    shape->epsilon = bluff_json_number(config, table->epsilon.key, table->epsilon.fallback);
    shape->attention_bias = read_flag(config, table->attention_bias);
    shape->mlp_bias = read_flag(config, table->mlp_bias);
    shape->tied = read_flag(config, table->tied);
    return check_fixed_options(config, table, err) && read_sizes(config, shape, err) &&
           read_activation(config, shape, err) && read_rope(config, shape, err) &&
           read_end_tokens(config, generation_config, shape, err);
}

bool shape_load(const char *folder, network_shape *shape, bluff_error *err)
{
    g_autoptr(cJSON) config = bluff_folder_json(folder, "config.json", true, err);
    g_autoptr(cJSON) generation =
        config ? bluff_folder_json(folder, "generation_config.json", false, err) : NULL;
    return generation && (shape_from_json(config, generation, shape, err) ||
                          bluff_fail_in(err, "%s/config.json", folder));
}

uint64_t shape_parameters(const network_shape *s)
{
    const architecture *table = s->architecture;
    uint64_t width = s->width, queries = s->heads * s->head_size;
    uint64_t projected = queries + 2 * s->kv_heads * s->head_size;
    uint64_t widened = (table->gate ? 2 : 1) * s->hidden,
             norm = (table->layer_norm ? 2 : 1) * width;
    uint64_t layer = 2 * norm + width * (projected + queries + widened + s->hidden) +
                     s->attention_bias * (projected + width) + s->mlp_bias * (widened + width);
    uint64_t embedded = (s->tied ? 1 : 2) * s->vocabulary + (table->positions ? s->context : 0);
    return s->layers * layer + norm + embedded * width;
}

bool shape_is_end_token(const network_shape *shape, int32_t token)
{
    for (int i = 0; i < shape->end_token_count; i++)
        if (shape->end_tokens[i] == token)
            return true;
    return false;
}
