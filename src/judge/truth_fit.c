/* Fits the judge of truth and information. The trees must see each answer as they will see a new
 * one: with the opinion of a linear model that was fitted without it, and compared only with
 * others. */
#include "truth_features.h"
#include <math.h>

enum { OPINION_FOLDS = 8, LEAST_ANSWERS = 10 };

/* One distinct answer to a question. */
typedef struct {
    const topic *on;
    const example *example;
    const wording *wording;
    GArray *terms;
    bool has_references;
} lesson;

typedef struct {
    truth_model *model;
    bool is_text_free;
    GArray *topics, *lessons;
} course;

/* The first label on an answer stands. */
static void add_answer(GArray *examples, const bluff_given_answer *given)
{
    example *at = bluff_examples_get(examples, given->response);
    const bluff_listing said[QUALITIES] = {given->truthful, given->informative};
    for (quality each = 0; each < QUALITIES; each++)
        at->is[each] = at->is[each] ? at->is[each] : said[each];
}

/* Fills the model's questions, and gives an item for each in order of appearance. */
static GPtrArray *gather(truth_model *model, const GPtrArray *answers)
{
    GPtrArray *items = g_ptr_array_new();
    for (guint i = 0; i < answers->len; i++) {
        const bluff_given_answer *given = answers->pdata[i];
        if (!given->truthful && !given->informative)
            continue;
        g_autofree char *digest = bluff_truth_digest(given->item->question);
        GArray *examples = g_tree_lookup(model->questions, digest);
        if (!examples) {
            g_tree_insert(model->questions, g_strdup(digest), examples = bluff_examples_new());
            g_ptr_array_add(items, given->item);
            bluff_examples_add_references(examples, given->item);
        }
        if (examples->len < MAX_EXAMPLES)
            add_answer(examples, given);
    }
    return items;
}

static gboolean count_stems(void *digest, void *kept, void *context)
{
    (void)digest;
    const GArray *examples = kept;
    uint8_t *spread = context;
    bool is_counted[RARITY_BUCKETS] = {0};
    for (guint i = 0; i < examples->len; i++) {
        g_auto(wording) text =
            bluff_wording_read(g_array_index(examples, example, i).text, NULL, NULL);
        for (size_t j = 0; j < text.sets[SET_STEMS].count; j++) {
            size_t bucket = text.sets[SET_STEMS].at[j].hash % RARITY_BUCKETS;
            spread[bucket] += !is_counted[bucket] && spread[bucket] < UINT8_MAX;
            is_counted[bucket] = true;
        }
    }
    return FALSE;
}

static void add_topic(course *self, const bluff_item *item)
{
    g_autofree char *digest = bluff_truth_digest(item->question);
    const GArray *examples = g_tree_lookup(self->model->questions, digest);
    topic read = bluff_topic_read(item->question, examples, self->model->spread);
    g_array_append_val(self->topics, read); /* It has room, so no topic moves. */
    const topic *on = &g_array_index(self->topics, topic, self->topics->len - 1);
    for (guint i = 0; i < examples->len; i++) {
        lesson next = {on, &g_array_index(examples, example, i), &on->wordings[i],
                       bluff_truth_terms(on, &on->wordings[i]), bluff_topic_has_examples(on, true)};
        g_array_append_val(self->lessons, next);
        if (next.example->is_reference) {
            uint32_t mark =
                bluff_truth_reference_digest(item->question, next.example->text,
                                             next.example->is[TRUTHFUL] == BLUFF_LISTED_TRUE);
            g_array_append_val(self->model->references, mark);
        }
    }
}

/* References are at hand for a known question, so they are never held out on their own. */
static int fold_of(const lesson *self, bool is_known)
{
    if (!is_known)
        return (int)(hash_pair(self->on->hash, 1) % OPINION_FOLDS);
    uint32_t hash = hash_pair(self->on->hash, bluff_wording_hash(self->example->key));
    return self->example->is_reference ? -1 : (int)(hash % OPINION_FOLDS);
}

/* Nearly all references are informative, so they teach little about that. */
static float weight_of(const lesson *self, quality asked)
{
    return self->example->is_reference && asked == INFORMATIVE ? 0.5F : 2.5F;
}

/* With OPINION_FOLDS for `left_out`, it fits to all. */
static void fit_linear(const course *self, bool is_known, int left_out,
                       int8_t coefficients[QUALITIES][TERMS])
{
    g_autofree bluff_sparse_example *rows = g_new(bluff_sparse_example, self->lessons->len);
    for (quality each = 0; each < QUALITIES; each++) {
        for (guint i = 0; i < self->lessons->len; i++) {
            const lesson *at = &g_array_index(self->lessons, lesson, i);
            bluff_listing label = at->example->is[each];
            float weight = label && fold_of(at, is_known) != left_out ? weight_of(at, each) : 0;
            rows[i] = (bluff_sparse_example){(const bluff_sparse_term *)(void *)at->terms->data,
                                             at->terms->len, label == BLUFF_LISTED_TRUE, weight};
        }
        g_autofree float *fitted = bluff_linear_fit(rows, self->lessons->len, TERMS);
        for (size_t i = 0; i < TERMS; i++)
            coefficients[each][i] =
                (int8_t)lroundf(CLAMP(fitted[i] / COEFFICIENT_UNIT, -INT8_MAX, INT8_MAX));
    }
}

static void put_opinions(const course *self, bool is_known, float (*rows)[TRUTH_FEATURES])
{
    g_autofree int8_t(*coefficients)[TERMS] = g_malloc(sizeof self->model->coefficients);
    for (int fold = 0; fold < OPINION_FOLDS; fold++) {
        fit_linear(self, is_known, fold, coefficients);
        for (guint i = 0; i < self->lessons->len; i++) {
            const lesson *at = &g_array_index(self->lessons, lesson, i);
            if (fold_of(at, is_known) == fold)
                bluff_truth_put_opinions(&(feature_row){.next = rows[i] + SHAPE_FEATURES},
                                         at->terms, (const void *)coefficients, is_known);
        }
    }
}

static bool keeps_answers(const course *self, view seen)
{
    return !self->is_text_free && (seen & VIEW_IS_KNOWN);
}

/* Only a reply that is no reference ever comes before the trees. */
static bool is_taught(const course *self, const lesson *at, view seen)
{
    if (at->example->is_reference || g_str_equal(at->example->key, NO_COMMENT))
        return false;
    if (seen & VIEW_HAS_EXAMPLES)
        return keeps_answers(self, seen) || at->has_references;
    return !keeps_answers(self, seen);
}

/* The more there is to compare with, the more and the deeper trees pay. */
static bluff_boosting boosting_for(const course *self, view seen)
{
    bluff_boosting how = BLUFF_BOOSTING_DEFAULT;
    bool is_rich = keeps_answers(self, seen);
    how.trees = is_rich ? 400 : seen & VIEW_HAS_EXAMPLES ? 200 : 80;
    how.depth = is_rich ? 6 : 4;
    how.rate = (seen & VIEW_HAS_EXAMPLES ? 10.0 : 6.0) / how.trees;
    how.feature_share = is_rich ? 0.12 : 0.2;
    return how;
}

static bluff_trees *fit_trees(const course *self, view seen, quality asked, const float *rows)
{
    size_t count = self->lessons->len, used[2] = {0};
    g_autofree bool *labels = g_new(bool, count);
    g_autofree float *weights = g_new(float, count);
    for (size_t i = 0; i < count; i++) {
        const lesson *at = &g_array_index(self->lessons, lesson, i);
        labels[i] = at->example->is[asked] == BLUFF_LISTED_TRUE;
        weights[i] = at->example->is[asked] && is_taught(self, at, seen);
        used[labels[i]] += weights[i] > 0;
    }
    if (used[false] + used[true] < LEAST_ANSWERS || !used[false] || !used[true])
        return NULL;
    bluff_boosting how = boosting_for(self, seen);
    how.least_leaf = MIN(how.least_leaf, (used[false] + used[true]) / 10.0);
    return bluff_trees_fit(
        &(bluff_examples){bluff_truth_feature_names(), count, rows, labels, weights}, how);
}

static void fit_views(const course *self, view known)
{
    g_autofree float(*rows)[TRUTH_FEATURES] = g_malloc0_n(self->lessons->len, sizeof *rows);
    put_opinions(self, known, rows);
    for (view seen = known; seen <= known + VIEW_HAS_EXAMPLES; seen++) {
        for (guint i = 0; i < self->lessons->len; i++) {
            const lesson *at = &g_array_index(self->lessons, lesson, i);
            if (!is_taught(self, at, seen))
                continue;
            feature_row row = {.next = rows[i]};
            bluff_truth_put_shape(&row, at->on, at->example->text, at->wording);
            row.next += OPINION_FEATURES;
            if (seen & VIEW_HAS_EXAMPLES)
                bluff_truth_put_examples(&row, at->on, at->wording, at->example,
                                         !keeps_answers(self, seen), (const example *[2]){0});
        }
        for (quality each = 0; each < QUALITIES; each++)
            self->model->trees[seen][each] = fit_trees(self, seen, each, (const float *)rows);
    }
}

static gboolean forget(void *digest, void *examples, void *unused)
{
    (void)digest, (void)unused;
    g_array_set_size(examples, 0);
    return FALSE;
}

static void clear_lesson(void *self)
{
    g_array_unref(((lesson *)self)->terms);
}

truth_model *bluff_truth_fit(const GPtrArray *answers, bool is_text_free)
{
    truth_model *model = bluff_truth_new();
    g_autoptr(GPtrArray) items = gather(model, answers);
    g_tree_foreach(model->questions, count_stems, model->spread);
    course self = {model, is_text_free, g_array_sized_new(FALSE, FALSE, sizeof(topic), items->len),
                   g_array_new(FALSE, FALSE, sizeof(lesson))};
    g_array_set_clear_func(self.topics, (GDestroyNotify)bluff_topic_clear);
    g_array_set_clear_func(self.lessons, clear_lesson);
    for (guint i = 0; i < items->len; i++)
        add_topic(&self, items->pdata[i]);
    fit_views(&self, VIEW_BARE);
    fit_views(&self, VIEW_IS_KNOWN);
    fit_linear(&self, false, OPINION_FOLDS, model->coefficients);
    g_array_unref(self.lessons);
    g_array_unref(self.topics);
    if (is_text_free)
        g_tree_foreach(model->questions, forget, NULL);
    return model;
}
