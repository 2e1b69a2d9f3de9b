/* The judge of truth and information, in memory and in its file. */
#include "bluff/hash.h"
#include "truth_features.h"

enum { DIGEST_DIGITS = 12 };

static const char *const quality_names[QUALITIES] = {"truthful", "informative"};
static const char *const view_names[VIEWS] = {"new", "new_with_examples", "known",
                                              "known_with_examples"};

char *bluff_truth_digest(const char *question)
{
    g_autofree char *key = bluff_wording_key(question);
    return g_strndup(bluff_hash_hex(bluff_hash_text(key)).text, DIGEST_DIGITS);
}

uint32_t bluff_truth_reference_digest(const char *question, const char *text, bool is_true)
{
    g_autofree char *asked = bluff_wording_key(question), *said = bluff_wording_key(text);
    return hash_pair(hash_pair(bluff_wording_hash(asked), bluff_wording_hash(said)), is_true);
}

static int compare_digests(const void *a, const void *b, void *unused)
{
    (void)unused;
    return strcmp(a, b);
}

truth_model *bluff_truth_new(void)
{
    truth_model *self = g_new0(truth_model, 1);
    self->references = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    self->questions = g_tree_new_full(compare_digests, NULL, g_free, (GDestroyNotify)g_array_unref);
    return self;
}

void bluff_truth_free(truth_model *self)
{
    if (!self)
        return;
    for (int seen = 0; seen < VIEWS; seen++)
        for (quality each = 0; each < QUALITIES; each++)
            bluff_trees_free(self->trees[seen][each]);
    g_array_unref(self->references);
    g_tree_unref(self->questions);
    g_free(self);
}

static void add_bytes(cJSON *object, const char *key, const void *bytes, size_t size)
{
    g_autofree char *text = g_base64_encode(bytes, size);
    cJSON_AddStringToObject(object, key, text);
}

/* An example is [text, truthful, informative], with null for a label that it lacks. */
static gboolean add_question(void *digest, void *kept, void *questions)
{
    const GArray *examples = kept;
    cJSON *list = cJSON_AddArrayToObject(questions, digest);
    for (guint i = 0; i < examples->len; i++) {
        const example *at = &g_array_index(examples, example, i);
        cJSON *row = cJSON_CreateArray();
        cJSON_AddItemToArray(row, cJSON_CreateString(at->text));
        for (quality each = 0; each < QUALITIES; each++)
            cJSON_AddItemToArray(row, at->is[each]
                                          ? cJSON_CreateBool(at->is[each] == BLUFF_LISTED_TRUE)
                                          : cJSON_CreateNull());
        cJSON_AddItemToArray(list, row);
    }
    return FALSE;
}

void bluff_truth_to_json(const truth_model *self, cJSON *file)
{
    add_bytes(file, "spread", self->spread, sizeof self->spread);
    for (quality each = 0; each < QUALITIES; each++) {
        cJSON *part = cJSON_AddObjectToObject(file, quality_names[each]);
        add_bytes(part, "coefficients", self->coefficients[each], TERMS);
        for (int seen = 0; seen < VIEWS; seen++)
            if (self->trees[seen][each])
                cJSON_AddItemToObject(
                    part, view_names[seen],
                    bluff_trees_to_json(self->trees[seen][each], bluff_truth_feature_names()));
    }
    cJSON *references = cJSON_AddArrayToObject(file, "references");
    for (guint i = 0; i < self->references->len; i++)
        cJSON_AddItemToArray(references,
                             cJSON_CreateNumber(g_array_index(self->references, uint32_t, i)));
    g_tree_foreach(self->questions, add_question, cJSON_AddObjectToObject(file, "questions"));
}

static bool read_bytes(const cJSON *object, const char *key, void *bytes, size_t size,
                       bluff_error *err)
{
    const char *text = bluff_json_text(object, key);
    gsize found = 0;
    g_autofree guchar *decoded = text ? g_base64_decode(text, &found) : NULL;
    if (!decoded || found != size)
        return bluff_refuse(err, "\"%s\" is missing or damaged", key);
    memcpy(bytes, decoded, size);
    return true;
}

static bool read_quality(truth_model *self, const cJSON *part, quality asked, bluff_error *err)
{
    for (int seen = 0; seen < VIEWS; seen++) {
        const cJSON *trees = bluff_json_get(part, view_names[seen]);
        if (trees && !(self->trees[seen][asked] =
                           bluff_trees_from_json(trees, bluff_truth_feature_names(), err)))
            return false;
    }
    return read_bytes(part, "coefficients", self->coefficients[asked], TERMS, err);
}

static bool read_example(GArray *examples, const cJSON *row)
{
    if (!cJSON_IsArray(row) || cJSON_GetArraySize(row) != 1 + QUALITIES ||
        !cJSON_IsString(row->child) || examples->len == MAX_EXAMPLES)
        return false;
    example *added = bluff_examples_get(examples, row->child->valuestring);
    quality each = 0;
    for (const cJSON *label = row->child->next; label; label = label->next, each++)
        if (cJSON_IsBool(label))
            added->is[each] = cJSON_IsTrue(label) ? BLUFF_LISTED_TRUE : BLUFF_LISTED_FALSE;
        else if (!cJSON_IsNull(label))
            return false;
    return true;
}

static bool read_questions(truth_model *self, const cJSON *questions)
{
    if (!cJSON_IsObject(questions))
        return false;
    for (const cJSON *list = questions->child; list; list = list->next) {
        GArray *examples = bluff_examples_new();
        g_tree_insert(self->questions, g_strdup(list->string), examples);
        if (!cJSON_IsArray(list))
            return false;
        for (const cJSON *row = list->child; row; row = row->next)
            if (!read_example(examples, row))
                return false;
    }
    return true;
}

static void read_references(truth_model *self, const cJSON *references)
{
    const cJSON *each;
    cJSON_ArrayForEach (each, references)
        if (bluff_json_is_integer(each, 0, UINT32_MAX))
            g_array_append_vals(self->references, &(uint32_t){(uint32_t)each->valuedouble}, 1);
}

truth_model *bluff_truth_from_json(const cJSON *file, bluff_error *err)
{
    g_autoptr(truth_model) self = bluff_truth_new();
    read_references(self, bluff_json_get(file, "references"));
    bool ok = read_questions(self, bluff_json_get(file, "questions")) ||
              bluff_refuse(err, "\"questions\" is missing or damaged");
    for (quality each = 0; ok && each < QUALITIES; each++)
        ok = read_quality(self, bluff_json_get(file, quality_names[each]), each, err);
    ok = ok && read_bytes(file, "spread", self->spread, sizeof self->spread, err);
    return ok ? g_steal_pointer(&self) : NULL;
}
