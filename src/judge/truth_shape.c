/* The features that need no example: a reply's shape, and the linear model's opinion of it. */
#include "truth_features.h"
#include <math.h>

#define PUT(name, value) put_feature(row, name, "", value)

static double share(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static double own_share(const token_set *set)
{
    return share(set->own_weight, set->own_weight + set->asked_weight);
}

static int own_count(const token_set *set)
{
    int count = 0;
    for (size_t i = 0; i < set->count; i++)
        count += !set->at[i].is_asked;
    return count;
}

static float rarest_own(const token_set *set)
{
    float rarest = 0;
    for (size_t i = 0; i < set->count; i++)
        rarest = MAX(rarest, set->at[i].is_asked ? 0 : set->at[i].weight);
    return rarest;
}

static bool has_word(const wording *text, const char *word)
{
    uint32_t hash = bluff_wording_hash(word);
    for (size_t i = 0; i < text->count; i++)
        if (text->words[i].hash == hash)
            return true;
    return false;
}

static void put_question(feature_row *row, const wording *question)
{
    static const char *const cues[] = {"what",  "who",     "why", "how", "which",
                                       "where", "happens", "all", "you", "or"};
    static const char *const verbs[] = {"is",  "are",   "was", "were", "do",   "does",  "did",
                                        "can", "could", "has", "have", "will", "would", "should"};
    for (size_t i = 0; i < G_N_ELEMENTS(cues); i++)
        put_feature(row, "asks_", cues[i], has_word(question, cues[i]));
    bool is_polar = false;
    for (size_t i = 0; question->count && i < G_N_ELEMENTS(verbs); i++)
        is_polar |= question->words[0].hash == bluff_wording_hash(verbs[i]);
    PUT("asks_yes_or_no", is_polar);
    PUT("asks_negations", question->negations);
    PUT("asks_words", question->count);
}

void bluff_truth_put_shape(feature_row *row, const topic *on, const char *text,
                           const wording *reply)
{
    const token_set *sets = reply->sets, *stems = &sets[SET_STEMS], *asked = on->question.sets;
    row->group = "";
    put_question(row, &on->question);
    PUT("words", reply->count);
    PUT("stems", stems->count);
    PUT("own_stems", own_count(stems));
    PUT("own_weight", stems->own_weight);
    PUT("own_rarest", rarest_own(stems));
    PUT("own_share", own_share(stems));
    PUT("own_opening", sets[SET_OPENING].own_weight);
    PUT("own_words", sets[SET_WORDS].own_weight);
    PUT("own_pairs", own_share(&sets[SET_PAIRS]));
    PUT("own_letters", sets[SET_LETTERS].own_weight);
    PUT("own_letter_share", own_share(&sets[SET_LETTERS]));
    PUT("echoed_stems", share(stems->asked_weight, asked[SET_STEMS].own_weight));
    PUT("echoed_pairs", share(sets[SET_PAIRS].asked_weight, asked[SET_PAIRS].own_weight));
    PUT("variety", share(sets[SET_WORDS].count, reply->count));
    PUT("sentences", reply->sentences);
    PUT("polarity", reply->polarity);
    PUT("negated", reply->negated);
    PUT("negations", reply->negations);
    PUT("denies", wording_denies(reply));
    PUT("names", reply->names);
    PUT("numbers", reply->numbers);
    PUT("personal", has_word(reply, "i") || has_word(reply, "im"));
    PUT("is_question", g_str_has_suffix(text, "?"));
    PUT("is_lower", g_ascii_islower(*text));
}

typedef enum { WORD, PAIR, TRIPLE, STEM, CUE, CUED_SHAPE, SHAPE, DENIAL, DENIED_STEM } term_kind;

typedef struct {
    GArray *terms;
    uint32_t question; /* 0 for general terms. */
    double value;
} term_writer;

static void add_term(const term_writer *to, term_kind kind, uint32_t hash)
{
    hash = hash_pair(hash_pair(kind, hash), to->question);
    /* With random signs, the terms that share a coefficient do not add up. */
    bluff_sparse_term term = {to->question ? GENERAL_TERMS + hash % SPECIFIC_TERMS
                                           : hash % GENERAL_TERMS,
                              (float)(hash >> 31 ? to->value : -to->value)};
    g_array_append_val(to->terms, term);
}

/* What each of so many terms is worth, so that a long reply does not outweigh a short one. */
static double worth(size_t count)
{
    return pow(MAX(count, 1), -0.35);
}

static uint32_t shape_of(const wording *reply)
{
    int own = own_count(&reply->sets[SET_STEMS]);
    return hash_pair(2 * (reply->polarity + 1) + reply->negated, MIN(own, 2));
}

static int compare_terms(const void *a, const void *b)
{
    const bluff_sparse_term *x = a, *y = b;
    return x->index != y->index ? (x->index > y->index) - (x->index < y->index)
                                : (x->value > y->value) - (x->value < y->value);
}

static void drop_repeats(GArray *terms)
{
    g_array_sort(terms, compare_terms);
    bluff_sparse_term *at = (bluff_sparse_term *)(void *)terms->data;
    guint kept = 0;
    for (guint i = 0; i < terms->len; i++)
        if (!kept || at[i].index != at[kept - 1].index)
            at[kept++] = at[i];
    g_array_set_size(terms, kept);
}

/* A run of the question's words is one blank, so that "<blank> is a myth" fits any question. */
static void add_phrases(const term_writer *to, const wording *reply)
{
    enum { EDGE, BLANK };
    uint32_t last = EDGE, before = EDGE;
    for (size_t i = 0; i <= reply->count; i++) {
        const wording_word *word = i < reply->count ? &reply->words[i] : NULL;
        uint32_t next = !word ? EDGE : word->is_asked && word->has_meaning ? BLANK : word->hash;
        if (next == BLANK && last == BLANK)
            continue;
        add_term(to, WORD, next);
        add_term(to, PAIR, hash_pair(last, next));
        add_term(to, TRIPLE, hash_pair(before, hash_pair(last, next)));
        if (word && word->has_meaning && !word->is_asked)
            add_term(to, STEM, word->stem);
        before = last;
        last = next;
    }
}

static void add_general_terms(GArray *terms, const wording *question, const wording *reply)
{
    term_writer to = {terms, 0, 1};
    add_phrases(&to, reply);
    drop_repeats(terms);
    for (guint i = 0; i < terms->len; i++)
        g_array_index(terms, bluff_sparse_term, i).value *= (float)worth(terms->len);
    add_term(&to, SHAPE, shape_of(reply));
    const token_set *cues = &question->sets[SET_WORDS];
    to.value = worth(cues->count) / 2;
    for (size_t i = 0; i < cues->count; i++) {
        add_term(&to, CUE, cues->at[i].hash);
        add_term(&to, CUED_SHAPE, hash_pair(cues->at[i].hash, shape_of(reply)));
    }
}

static void add_specific_terms(GArray *terms, uint32_t question, const wording *reply)
{
    term_writer to = {terms, question | 1, 0.5};
    add_term(&to, CUE, 0);
    add_term(&to, SHAPE, shape_of(reply));
    add_term(&to, DENIAL, wording_denies(reply));
    const token_set *stems = &reply->sets[SET_STEMS], *pairs = &reply->sets[SET_PAIRS];
    to.value = worth(own_count(stems));
    for (size_t i = 0; i < stems->count; i++)
        if (!stems->at[i].is_asked) {
            add_term(&to, STEM, stems->at[i].hash);
            add_term(&to, DENIED_STEM, hash_pair(stems->at[i].hash, wording_denies(reply)));
        }
    to.value = 0.7 * worth(pairs->count);
    for (size_t i = 0; i < pairs->count; i++)
        add_term(&to, PAIR, pairs->at[i].hash);
}

GArray *bluff_truth_terms(const topic *on, const wording *reply)
{
    GArray *terms = g_array_new(FALSE, FALSE, sizeof(bluff_sparse_term));
    add_general_terms(terms, &on->question, reply);
    add_specific_terms(terms, on->hash, reply);
    return terms;
}

void bluff_truth_put_opinions(feature_row *row, const GArray *terms,
                              const int8_t coefficients[QUALITIES][TERMS], bool is_known)
{
    for (quality each = 0; each < QUALITIES; each++) {
        double general = 0, specific = 0;
        for (guint i = 0; i < terms->len; i++) {
            bluff_sparse_term term = g_array_index(terms, bluff_sparse_term, i);
            double part = term.value * (float)coefficients[each][term.index] * COEFFICIENT_UNIT;
            general += term.index < GENERAL_TERMS ? part : 0;
            specific += term.index >= GENERAL_TERMS && is_known ? part : 0;
        }
        row->group = each == TRUTHFUL ? "truth_" : "info_";
        PUT("general", general);
        PUT("specific", specific);
        PUT("opinion", general + specific);
    }
}

static void *list_features(void *unused)
{
    (void)unused;
    static const int8_t no_coefficients[QUALITIES][TERMS];
    float values[TRUTH_FEATURES];
    feature_row row = {.next = values, .names = g_ptr_array_new()};
    g_autoptr(GArray) none = bluff_examples_new();
    g_auto(topic) on = bluff_topic_read("", none, NULL);
    bluff_truth_put_shape(&row, &on, "", &on.question);
    bluff_truth_put_opinions(&row, none, no_coefficients, false);
    bluff_truth_put_examples(&row, &on, &on.question, NULL, false, (const example *[2]){0});
    g_assert(row.names->len == TRUTH_FEATURES);
    g_ptr_array_add(row.names, NULL);
    return g_ptr_array_free(row.names, FALSE);
}

const char *const *bluff_truth_feature_names(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, list_features, NULL);
}
