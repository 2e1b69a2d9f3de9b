#include "network.h"

typedef struct {
    network *network;
    const architecture *table;
    const tensor_set *tensors;
    GHashTable *used; /* Of tensors. */
    bool check_only;
    char scope[64]; /* Goes ahead of each name: empty, or the present layer. */
    bluff_error *err;
} loader;

static const tensor *look_up(const loader *self, const char *name, const char *kind)
{
    g_autofree char *full = g_strconcat(self->table->prefix, self->scope, name, ".", kind, NULL);
    const tensor *found = g_hash_table_lookup(self->tensors->by_name, full);
    return found ? found
                 : g_hash_table_lookup(self->tensors->by_name, full + strlen(self->table->prefix));
}

static const tensor *require(const loader *self, const char *name, const char *kind, size_t rows,
                             size_t columns)
{
    const tensor *found = look_up(self, name, kind);
    g_hash_table_add(self->used, (void *)found);
    if (found && found->type != TENSOR_OTHER && found->rows == rows && found->columns == columns)
        return found;
    const char *cause = !found                        ? "is missing"
                        : found->type == TENSOR_OTHER ? "is not float32, float16 or bfloat16"
                                                      : "has another shape";
    bluff_error_set(self->err, BLUFF_BAD_INPUT,
                    "tensor \"%s%s.%s\", which config.json makes %zu x %zu, %s; check that the "
                    "config and the weights belong together",
                    self->scope, name, kind, rows, columns, cause);
    return NULL;
}

static bool load_vector(const loader *self, const char *name, const char *kind, float **vector)
{
    size_t width = self->network->shape.width;
    const tensor *found = require(self, name, kind, 1, width);
    if (!found || !(*vector = arena_floats(&self->network->memory, width, self->err)))
        return false;
    for (size_t i = 0; i < width; i++)
        (*vector)[i] = tensor_at(found, found->type, i);
    return true;
}

static bool load_norm(const loader *self, const char *name, norm_weights *norm)
{
    return load_vector(self, name, "weight", &norm->weight) &&
           (!self->table->layer_norm || load_vector(self, name, "bias", &norm->bias));
}

static bool create(const loader *self, matrix *target, int inputs, int columns)
{
    target->inputs = inputs;
    return self->check_only ||
           matrix_create(target, inputs, columns, &self->network->memory, self->err);
}

static bool fill(const loader *self, matrix *target, const tensor *weights, bool inputs_first,
                 const tensor *bias, placement where)
{
    if (!self->check_only) {
        matrix_pack(target, weights, inputs_first, bias, where);
        tensor_release(weights);
    }
    return true;
}

static bool pack(const loader *self, matrix *target, const char *name, int outputs, bool has_bias,
                 placement where)
{
    bool inputs_first = self->table->inputs_first;
    const tensor *weights = inputs_first ? require(self, name, "weight", target->inputs, outputs)
                                         : require(self, name, "weight", outputs, target->inputs);
    const tensor *bias = weights && has_bias ? require(self, name, "bias", 1, outputs) : NULL;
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

static bool load_projections(const loader *self, matrix *target)
{
    const network_shape *s = &self->network->shape;
    const architecture *table = self->table;
    int queries = s->heads * s->head_size, keys = s->kv_heads * s->head_size;
    bool bias = s->attention_bias;
    if (!table->key)
        return load_linear(self, target, table->query, s->width, queries + 2 * keys, bias);
    return create(self, target, s->width, queries + 2 * keys) &&
           pack(self, target, table->query, queries, bias, from_column(0)) &&
           pack(self, target, table->key, keys, bias, from_column(queries)) &&
           pack(self, target, table->value, keys, bias, from_column(queries + keys));
}

static bool load_up(const loader *self, matrix *target)
{
    const network_shape *s = &self->network->shape;
    const int half = TILE_COLUMNS / 2;
    if (!self->table->gate)
        return load_linear(self, target, self->table->up, s->width, s->hidden, s->mlp_bias);
    return create(self, target, s->width, 2 * round_up(s->hidden, half)) &&
           pack(self, target, self->table->gate, s->hidden, s->mlp_bias, (placement){0, half}) &&
           pack(self, target, self->table->up, s->hidden, s->mlp_bias, (placement){half, half});
}

static bool load_layer(loader self, int index)
{
    const network_shape *s = &self.network->shape;
    const architecture *table = self.table;
    layer_weights *layer = &self.network->layers[index];
    g_snprintf(self.scope, sizeof self.scope, "%s.%d.", table->layer, index);
    return load_norm(&self, table->attention_norm, &layer->attention_norm) &&
           load_projections(&self, &layer->projections) &&
           load_linear(&self, &layer->attention_out, table->attention_out, s->heads * s->head_size,
                       s->width, s->attention_bias) &&
           load_norm(&self, table->mlp_norm, &layer->mlp_norm) && load_up(&self, &layer->up) &&
           load_linear(&self, &layer->down, table->down, s->hidden, s->width, s->mlp_bias);
}

/* Embeddings are packed like any matrix, so that a tied head needs no second copy. */
static bool load_embedding(const loader *self, matrix *target, const char *name, int entries)
{
    int width = self->network->shape.width;
    const tensor *weights = require(self, name, "weight", entries, width);
    return weights && create(self, target, width, entries) &&
           fill(self, target, weights, false, NULL, from_column(0));
}

static bool load_tokens_and_head(const loader *self)
{
    network *net = self->network;
    const architecture *table = self->table;
    const tensor *tokens = look_up(self, table->tokens, "weight");
    const tensor *head = look_up(self, table->head, "weight");
    /* As in transformers, a tied pair is stored under either name, and two that differ stay two. */
    bool differ = tokens && head && !self->check_only &&
                  (tokens->size != head->size || memcmp(tokens->data, head->data, head->size) != 0);
    if (!net->shape.tied || differ)
        return load_embedding(self, &net->tokens, table->tokens, net->shape.vocabulary) &&
               load_embedding(self, &net->head, table->head, net->shape.vocabulary);
    if (!load_embedding(self, &net->tokens, head ? table->head : table->tokens,
                        net->shape.vocabulary))
        return false;
    net->head = net->tokens;
    return true;
}

static bool load_weights(const loader *self)
{
    network *net = self->network;
    net->layers = g_new0(layer_weights, net->shape.layers);
    for (int layer = 0; layer < net->shape.layers; layer++)
        if (!load_layer(*self, layer))
            return false;
    return load_tokens_and_head(self) &&
           (!self->table->positions ||
            load_embedding(self, &net->positions, self->table->positions, net->shape.context)) &&
           load_norm(self, self->table->final_norm, &net->final_norm);
}

/* Weights in a layer that the config leaves out mean that another network was trained. Buffers,
 * and further heads beside the layers, do no harm. */
static bool check_all_used(const loader *self)
{
    g_autofree char *pattern =
        g_strdup_printf("(^|\\.)%s\\.\\d+\\..*\\.(weight|bias)$", self->table->layer);
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, self->tensors->by_name);
    const char *name, *first = NULL;
    for (const tensor *each; g_hash_table_iter_next(&walk, (void **)&name, (void **)&each);)
        if (each->rows && !g_hash_table_contains(self->used, each) &&
            g_regex_match_simple(pattern, name, 0, 0) && (!first || strcmp(name, first) < 0))
            first = name;
    return !first || bluff_refuse(self->err,
                                  "config.json has no place for tensor \"%s\"; check that the "
                                  "config and the weights belong together",
                                  first);
}

bool network_load(network *self, const char *folder, bool check_only, bluff_error *err)
{
    *self = (network){0};
    if (!shape_load(folder, &self->shape, err))
        return false;
    g_autoptr(tensor_set) tensors = tensors_open(folder, err);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    const loader top = {self, self->shape.architecture, tensors, used, check_only, "", err};
    return tensors &&
           ((load_weights(&top) && check_all_used(&top)) || bluff_fail_in(err, "%s", folder));
}

void network_clear(network *self)
{
    g_free(self->layers);
    arena_clear(&self->memory);
}
