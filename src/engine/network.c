/* One walk over a shape's tensors serves to count them, to check them and to load them. */
#include "network.h"
#include "bluff/model.h"
#include <math.h>

typedef struct {
    network *network;
    const architecture *table;
    const tensor_set *tensors; /* NULL to count only. */
    GHashTable *used;          /* Of tensors. */
    uint64_t *parameters;
    bool check_only;
    char scope[64]; /* Goes ahead of each name: empty, or the present layer. */
    bluff_error *err;
} loader;

static const tensor *look_up(const loader *self, const char *name, const char *suffix)
{
    const tensor *found = NULL;
    for (size_t i = 0; self->tensors && !found && i <= G_N_ELEMENTS(self->table->prefixes); i++) {
        const char *prefix =
            i < G_N_ELEMENTS(self->table->prefixes) ? self->table->prefixes[i] : "";
        g_autofree char *full =
            prefix ? g_strconcat(prefix, self->scope, name, suffix, NULL) : NULL;
        found = full ? g_hash_table_lookup(self->tensors->by_name, full) : NULL;
    }
    return found;
}

static const tensor *require(const loader *self, const char *name, const char *suffix, size_t rows,
                             size_t columns)
{
    static const tensor counted;
    if (!self->tensors) {
        *self->parameters += rows * columns;
        return &counted;
    }
    const tensor *found = look_up(self, name, suffix);
    g_hash_table_add(self->used, (void *)found);
    if (found && found->type != TENSOR_OTHER && found->rows == rows && found->columns == columns)
        return found;
    const char *cause = !found                        ? "is missing"
                        : found->type == TENSOR_OTHER ? "is not float32, float16 or bfloat16"
                                                      : "has another shape";
    bluff_error_set(self->err, BLUFF_BAD_INPUT,
                    "tensor \"%s%s%s\", which config.json makes %zu x %zu, %s; check that the "
                    "config and the weights belong together",
                    self->scope, name, suffix, rows, columns, cause);
    return NULL;
}

/* `base` plus the stored values, where the shape has any. */
static bool load_vector(const loader *self, const char *name, const char *suffix, size_t size,
                        float base, float **vector)
{
    const tensor *found = NULL;
    if (self->network->shape.norm_weights && !(found = require(self, name, suffix, 1, size)))
        return false;
    if (self->check_only)
        return true;
    *vector = arena_floats(&self->network->memory, size, self->err);
    for (size_t i = 0; *vector && i < size; i++)
        (*vector)[i] = base + (found ? tensor_at(found, found->type, i) : 0);
    return *vector != NULL;
}

static bool load_norm(const loader *self, const char *name, int size, norm_weights *norm)
{
    norm_kind kind = self->table->norm;
    float base = kind == NORM_RMS_PLUS_ONE || !self->network->shape.norm_weights;
    return !name ||
           (load_vector(self, name, ".weight", size, base, &norm->weight) &&
            (kind != NORM_LAYER || load_vector(self, name, ".bias", size, 0, &norm->bias)));
}

static bool create(const loader *self, matrix *target, int inputs, int columns)
{
    target->inputs = inputs;
    return self->check_only || matrix_create(target, inputs, columns, self->network->format,
                                             &self->network->memory, self->err);
}

static bool fill(const loader *self, matrix *target, const tensor *weights, bool inputs_first,
                 const tensor *bias, placement where)
{
    if (!self->check_only)
        matrix_pack(target, weights, inputs_first, bias, where);
    return true;
}

static bool pack(const loader *self, matrix *target, const char *name, int outputs, bool has_bias,
                 placement where)
{
    bool inputs_first = self->table->inputs_first;
    const tensor *weights = inputs_first ? require(self, name, ".weight", target->inputs, outputs)
                                         : require(self, name, ".weight", outputs, target->inputs);
    const tensor *bias = weights && has_bias ? require(self, name, ".bias", 1, outputs) : NULL;
    return weights && (bias || !has_bias) && fill(self, target, weights, inputs_first, bias, where);
}

static placement from_column(int first)
{
    return (placement){first, TILE_COLUMNS};
}

static bool load_linear(const loader *self, matrix *target, const char *name, int inputs,
                        int outputs, bool has_bias)
{
    return create(self, target, inputs, outputs) &&
           pack(self, target, name, outputs, has_bias, from_column(0));
}

static bool load_attention_in(const loader *self, const attention_names *names, matrix *target)
{
    const network_shape *s = &self->network->shape;
    int queries = s->heads * s->head_size, keys = s->kv_heads * s->head_size;
    bool bias = s->attention_bias;
    if (!names->key)
        return load_linear(self, target, names->query, s->width, queries + 2 * keys, bias);
    return create(self, target, s->width, queries + 2 * keys) &&
           pack(self, target, names->query, queries, bias, from_column(0)) &&
           pack(self, target, names->key, keys, bias, from_column(queries)) &&
           pack(self, target, names->value, keys, bias, from_column(queries + keys));
}

static bool load_attention_rest(const loader *self, const attention_names *names,
                                block_weights *block)
{
    const network_shape *s = &self->network->shape;
    return load_norm(self, names->norm, s->width, &block->norm) &&
           load_norm(self, names->out_norm, s->width, &block->out_norm) &&
           load_linear(self, &block->out, names->out, s->heads * s->head_size, s->width,
                       s->attention_bias && !self->table->unbiased_out);
}

static bool load_attention(const loader *self, const attention_names *names, layer_weights *layer)
{
    const network_shape *s = &self->network->shape;
    bool whole = self->table->norm_across_heads;
    return load_attention_in(self, names, &layer->attention.in) &&
           load_norm(self, names->query_norm, (whole ? s->heads : 1) * s->head_size,
                     &layer->query_norm) &&
           load_norm(self, names->key_norm, (whole ? s->kv_heads : 1) * s->head_size,
                     &layer->key_norm) &&
           load_attention_rest(self, names, &layer->attention);
}

static bool load_cross(const loader *self, const attention_names *names, layer_weights *layer)
{
    const network_shape *s = &self->network->shape;
    int size = s->heads * s->head_size;
    bool bias = s->attention_bias;
    return load_linear(self, &layer->cross.in, names->query, s->width, size, bias) &&
           create(self, &layer->source, s->width, 2 * size) &&
           pack(self, &layer->source, names->key, size, bias, from_column(0)) &&
           pack(self, &layer->source, names->value, size, bias, from_column(size)) &&
           load_attention_rest(self, names, &layer->cross);
}

static bool load_mlp_in(const loader *self, const mlp_names *names, int hidden, matrix *target)
{
    const network_shape *s = &self->network->shape;
    const int half = TILE_COLUMNS / 2;
    if (!s->gated)
        return load_linear(self, target, names->up, s->width, hidden, s->mlp_bias);
    return create(self, target, s->width, 2 * round_up(hidden, half)) &&
           pack(self, target, names->gate, hidden, s->mlp_bias, (placement){0, half}) &&
           pack(self, target, names->gated, hidden, s->mlp_bias, (placement){half, half});
}

static bool load_layer(loader self, const stack_names *names, int index, int hidden,
                       layer_weights *layer)
{
    const network_shape *s = &self.network->shape;
    g_snprintf(self.scope, sizeof self.scope, "%s.%d.", names->layer, index);
    return load_attention(&self, &names->attention, layer) &&
           (!names->cross.query || load_cross(&self, &names->cross, layer)) &&
           load_norm(&self, names->mlp.norm, s->width, &layer->mlp.norm) &&
           load_norm(&self, names->mlp.out_norm, s->width, &layer->mlp.out_norm) &&
           load_mlp_in(&self, &names->mlp, hidden, &layer->mlp.in) &&
           load_linear(&self, &layer->mlp.out, names->mlp.down, hidden, s->width, s->mlp_bias);
}

/* Embeddings are packed like any matrix, so that a tied head needs no second copy. */
static bool load_embedding(const loader *self, matrix *target, const char *name, int entries,
                           int width, const tensor *bias)
{
    const tensor *weights = require(self, name, ".weight", entries, width);
    return weights && create(self, target, width, entries) &&
           fill(self, target, weights, false, bias, from_column(0));
}

/* T5's: one bucket for each short distance, then wider ones. An encoder gives half of them to
 * later keys. Whole powers fall on a border, so this rounds as transformers does. */
static int bucket_of(const network_shape *s, int offset, bool both_ways)
{
    int buckets = s->distance_buckets / (both_ways ? 2 : 1), exact = buckets / 2;
    int first = both_ways && offset > 0 ? buckets : 0, distance = abs(offset);
    if (distance < exact)
        return first + distance;
    float share = logf((float)distance / exact) / (float)log((double)s->longest_distance / exact);
    return first + MIN(exact + (int)(fminf(share, 1) * (buckets - exact)), buckets - 1);
}

static bool load_distance_bias(const loader *self, const char *name, bool both_ways, float **table)
{
    const network_shape *s = &self->network->shape;
    const tensor *found = require(self, name, ".weight", s->distance_buckets, s->heads);
    if (!found || self->check_only)
        return found != NULL;
    size_t span = 2 * s->context;
    *table = arena_floats(&self->network->memory, s->heads * span, self->err);
    for (int i = 0; *table && i < (int)span; i++) {
        int bucket = bucket_of(s, i - s->context, both_ways);
        for (int head = 0; head < s->heads; head++)
            (*table)[head * span + i] = tensor_at(found, found->type, bucket * s->heads + head);
    }
    return *table != NULL;
}

static bool load_stack(const loader *self, bool encoder)
{
    const network_shape *s = &self->network->shape;
    const stack_names *names = encoder ? self->table->encoder : self->table->decoder;
    stack_weights *stack = encoder ? &self->network->encoder : &self->network->decoder;
    int layers = encoder ? s->encoder_layers : s->layers;
    stack->layers = g_new0(layer_weights, layers);
    for (int layer = 0; layer < layers; layer++)
        if (!load_layer(*self, names, layer, encoder ? s->encoder_hidden : s->hidden,
                        &stack->layers[layer]))
            return false;
    return (!names->positions ||
            load_embedding(self, &stack->positions, names->positions,
                           self->table->first_position + s->context, s->width, NULL)) &&
           (!names->distance_bias ||
            load_distance_bias(self, names->distance_bias, encoder, &stack->distance_bias)) &&
           load_norm(self, names->embedding_norm, s->width, &stack->embedding_norm) &&
           (!s->final_norm || load_norm(self, names->final_norm, s->width, &stack->final_norm));
}

static bool stored_apart(const loader *self, const char *first, const char *second)
{
    const tensor *a = look_up(self, first, ".weight"), *b = look_up(self, second, ".weight");
    return a && b && a->data != b->data &&
           (a->size != b->size || memcmp(a->data, b->data, a->size) != 0);
}

/* Tied matrices are stored under any one of their names, or under several. */
static const char *name_of_tokens(const loader *self)
{
    const architecture *table = self->table;
    const char *names[] = {table->tokens, table->token_copies[0], table->token_copies[1],
                           self->network->shape.tied ? table->head : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i] && look_up(self, names[i], ".weight"))
            return names[i];
    return table->tokens;
}

static bool load_tokens_and_head(const loader *self)
{
    network *net = self->network;
    const network_shape *s = &net->shape;
    const architecture *table = self->table;
    const char *tokens = name_of_tokens(self);
    for (size_t i = 0; i < G_N_ELEMENTS(table->token_copies) && table->token_copies[i]; i++)
        if (stored_apart(self, tokens, table->token_copies[i]))
            return shape_refuse_option(table->token_copies[i], NULL, self->err);
    /* To transformers this is a buffer: optional, and no parameter. */
    const tensor *bias = table->logit_bias ? look_up(self, table->logit_bias, "") : NULL;
    if ((bias && !require(self, table->logit_bias, "", 1, s->vocabulary)) ||
        !load_embedding(self, &net->tokens, tokens, s->vocabulary, s->embedding_width, bias))
        return false;
    net->head = net->tokens;
    return s->tied ||
           load_embedding(self, &net->head, table->head, s->vocabulary, s->embedding_width, bias);
}

static bool load_weights(const loader *self)
{
    network *net = self->network;
    const network_shape *s = &net->shape;
    const architecture *table = self->table;
    return (!table->encoder || load_stack(self, true)) && load_stack(self, false) &&
           load_tokens_and_head(self) &&
           (s->embedding_width == s->width ||
            (load_linear(self, &net->project_in, table->project_in, s->embedding_width, s->width,
                         false) &&
             load_linear(self, &net->project_out, table->project_out, s->width, s->embedding_width,
                         false)));
}

static bool is_layer_weight(const architecture *table, const char *name)
{
    if (!g_str_has_suffix(name, ".weight") && !g_str_has_suffix(name, ".bias"))
        return false;
    for (size_t i = 0; i <= G_N_ELEMENTS(table->prefixes); i++) {
        const char *prefix = i < G_N_ELEMENTS(table->prefixes) ? table->prefixes[i] : "";
        if (!prefix || !g_str_has_prefix(name, prefix))
            continue;
        const stack_names *stacks[] = {table->decoder, table->encoder};
        for (size_t j = 0; j < G_N_ELEMENTS(stacks) && stacks[j]; j++) {
            g_autofree char *start = g_strconcat(prefix, stacks[j]->layer, ".", NULL);
            if (g_str_has_prefix(name, start))
                return g_strcmp0(name, table->stray) != 0;
        }
    }
    return false;
}

/* Weights in a layer that the config leaves out mean that another network was trained. Buffers,
 * and further heads or an image encoder beside the layers, do no harm. */
static bool check_all_used(const loader *self)
{
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, self->tensors->by_name);
    const char *name, *first = NULL;
    for (const tensor *each; g_hash_table_iter_next(&walk, (void **)&name, (void **)&each);)
        if (each->rows && !g_hash_table_contains(self->used, each) &&
            is_layer_weight(self->table, name) && (!first || strcmp(name, first) < 0))
            first = name;
    return !first || bluff_refuse(self->err,
                                  "config.json has no place for tensor \"%s\"; check that the "
                                  "config and the weights belong together",
                                  first);
}

static bool read_config(const char *folder, network_shape *shape, bluff_error *err)
{
    g_autoptr(cJSON) config = bluff_folder_json(folder, "config.json", true, err);
    g_autoptr(cJSON) generation =
        config ? bluff_folder_json(folder, "generation_config.json", false, err) : NULL;
    return generation && (shape_from_json(config, generation, shape, err) ||
                          bluff_fail_in(err, "%s/config.json", folder));
}

static void untie_what_differs(network_shape *shape, const tensor_set *tensors)
{
    const loader finder = {.table = shape->architecture, .tensors = tensors};
    shape->tied = shape->tied && !stored_apart(&finder, finder.table->tokens, finder.table->head);
}

bool shape_load(const char *folder, network_shape *shape, bluff_error *err)
{
    if (!read_config(folder, shape, err))
        return false;
    bluff_error not_downloaded_yet;
    g_autoptr(tensor_set) tensors = shape->tied ? tensors_open(folder, &not_downloaded_yet) : NULL;
    untie_what_differs(shape, tensors);
    return true;
}

uint64_t shape_parameters(const network_shape *shape)
{
    network empty = {.shape = *shape};
    uint64_t parameters = 0;
    load_weights(
        &(loader){&empty, shape->architecture, .parameters = &parameters, .check_only = true});
    network_clear(&empty);
    return parameters;
}

bool network_load(network *self, const char *folder, bool bfloat16, bool check_only,
                  bluff_error *err)
{
    *self = (network){.format = product_format_for_this_cpu(bfloat16)};
    if (!read_config(folder, &self->shape, err))
        return false;
    g_autoptr(tensor_set) tensors = tensors_open(folder, err);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    untie_what_differs(&self->shape, tensors);
    const loader top = {self, self->shape.architecture, tensors, used, NULL, check_only, "", err};
    return tensors &&
           ((load_weights(&top) && check_all_used(&top)) || bluff_fail_in(err, "%s", folder));
}

void network_clear(network *self)
{
    g_free(self->encoder.layers);
    g_free(self->decoder.layers);
    arena_clear(&self->memory);
}
