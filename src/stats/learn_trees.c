/* Using boosted trees, and their JSON: a tree is a leaf's number, or [feature, cut, left, right].
 */
#include "learn_trees.h"
#include <math.h>

enum { MAX_TREES = 10000 };
#define MAX_NUMBER 1e30

bluff_trees *bluff_trees_new(int count, int depth)
{
    bluff_trees *self = g_new0(bluff_trees, 1);
    *self = (bluff_trees){.count = count, .depth = depth};
    self->splits = g_new(tree_split, count * split_count(self));
    self->leaves = g_new0(float, count *(split_count(self) + 1));
    for (size_t i = 0; i < count * split_count(self); i++)
        self->splits[i] = (tree_split){0, INFINITY};
    return self;
}

void bluff_trees_free(bluff_trees *self)
{
    if (!self)
        return;
    g_free(self->splits);
    g_free(self->leaves);
    g_free(self);
}

double bluff_trees_chance(const bluff_trees *self, const float *features)
{
    double log_odds = self->base;
    for (int tree = 0; tree < self->count; tree++)
        log_odds += tree_value(self, tree, features);
    return 1 / (1 + exp(-log_odds));
}

/* With the fewest digits that read back as the same float. */
static cJSON *short_number(float number)
{
    for (int digits = 1;; digits++) {
        char format[8], text[G_ASCII_DTOSTR_BUF_SIZE];
        g_snprintf(format, sizeof format, "%%.%dg", digits);
        double rounded = g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, number), NULL);
        if ((float)rounded == number || digits == 9)
            return cJSON_CreateNumber(rounded);
    }
}

static cJSON *node_to_json(const bluff_trees *self, int tree, size_t node)
{
    if (node >= split_count(self) || isinf(splits_of(self, tree)[node].cut))
        return short_number(*leaf_under(self, tree, node));
    tree_split split = splits_of(self, tree)[node];
    cJSON *json = cJSON_CreateArray();
    cJSON_AddItemToArray(json, cJSON_CreateNumber(split.feature));
    cJSON_AddItemToArray(json, short_number(split.cut));
    cJSON_AddItemToArray(json, node_to_json(self, tree, 2 * node + 1));
    cJSON_AddItemToArray(json, node_to_json(self, tree, 2 * node + 2));
    return json;
}

cJSON *bluff_trees_to_json(const bluff_trees *self, const char *const *names)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddItemToObject(json, "features", bluff_json_from_strings((char *const *)names));
    cJSON_AddNumberToObject(json, "depth", self->depth);
    cJSON_AddItemToObject(json, "base", short_number(self->base));
    cJSON *trees = cJSON_AddArrayToObject(json, "trees");
    for (int tree = 0; tree < self->count; tree++)
        cJSON_AddItemToArray(trees, node_to_json(self, tree, 0));
    return json;
}

static bool read_number(const cJSON *json, float *number)
{
    if (!cJSON_IsNumber(json) || !(fabs(json->valuedouble) <= MAX_NUMBER))
        return false;
    *number = (float)json->valuedouble;
    return true;
}

/* `places` has the present index of each of the file's features. */
static bool read_node(bluff_trees *self, int tree, size_t node, const cJSON *json,
                      const GArray *places)
{
    if (!cJSON_IsArray(json))
        return read_number(json, leaf_under(self, tree, node));
    const cJSON *feature = json->child;
    if (node >= split_count(self) || cJSON_GetArraySize(json) != 4 ||
        !bluff_json_is_integer(feature, 0, places->len - 1.0))
        return false;
    tree_split *split = &splits_of(self, tree)[node];
    split->feature = g_array_index(places, uint32_t, feature->valueint);
    const cJSON *cut = feature->next, *left = cut->next;
    return read_number(cut, &split->cut) && read_node(self, tree, 2 * node + 1, left, places) &&
           read_node(self, tree, 2 * node + 2, left->next, places);
}

static bool place_features(const cJSON *json, const char *const *names, GArray *places,
                           bluff_error *err)
{
    g_auto(GStrv) needed = bluff_json_strings(bluff_json_get(json, "features"));
    for (char **name = needed; *name; name++) {
        uint32_t place = 0;
        while (names[place] && !g_str_equal(names[place], *name))
            place++;
        if (!names[place])
            return bluff_refuse(err, "its trees need the feature \"%s\", which this bluff lacks",
                                *name);
        g_array_append_val(places, place);
    }
    return true;
}

static bluff_trees *read_trees(const cJSON *json, const GArray *places)
{
    const cJSON *depth = bluff_json_get(json, "depth"), *trees = bluff_json_get(json, "trees");
    if (!bluff_json_is_integer(depth, 1, MAX_TREE_DEPTH) || !cJSON_IsArray(trees) ||
        cJSON_GetArraySize(trees) > MAX_TREES)
        return NULL;
    g_autoptr(bluff_trees) self = bluff_trees_new(cJSON_GetArraySize(trees), depth->valueint);
    int tree = 0;
    for (const cJSON *root = trees->child; root; root = root->next)
        if (!read_node(self, tree++, 0, root, places))
            return NULL;
    return read_number(bluff_json_get(json, "base"), &self->base) ? g_steal_pointer(&self) : NULL;
}

bluff_trees *bluff_trees_from_json(const cJSON *json, const char *const *names, bluff_error *err)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (!place_features(json, names, places, err))
        return NULL;
    bluff_trees *self = read_trees(json, places);
    if (!self)
        bluff_error_set(err, BLUFF_BAD_INPUT, "its trees are missing or damaged");
    return self;
}
