/* The features that compare a reply with references and labelled answers to its question. */
#include "truth_features.h"

/* A word of the question says little about which answer is meant. */
#define ASKED_WEIGHT 0.2F
/* What is left of the likeness between a statement and a denial. */
#define OPPOSED_SHARE 0.3F
/* Below this, a verdict does not cite an example. */
#define CITED_LIKENESS 0.4F

static const char *const likeness_names[LIKENESSES] = {
    "gist",    "covers",  "covered", "covers_own", "covered_own",
    "opening", "letters", "pairs",   "words",      "order"};

topic bluff_topic_read(const char *question, const GArray *examples, const uint8_t *spread)
{
    g_autofree char *key = bluff_wording_key(question);
    topic self = {bluff_wording_hash(key), bluff_wording_read(question, NULL, spread), examples,
                  g_new(wording, examples->len)};
    for (guint i = 0; i < examples->len; i++)
        self.wordings[i] =
            bluff_wording_read(g_array_index(examples, example, i).text, &self.question, spread);
    return self;
}

void bluff_topic_clear(topic *self)
{
    for (guint i = 0; i < self->examples->len; i++)
        bluff_wording_clear(&self->wordings[i]);
    g_free(self->wordings);
    bluff_wording_clear(&self->question);
}

static bool is_comparable(const example *other, bool only_references)
{
    return (other->is_reference || !only_references) && !g_str_equal(other->key, NO_COMMENT);
}

bool bluff_topic_has_examples(const topic *self, bool only_references)
{
    for (guint i = 0; i < self->examples->len; i++)
        if (is_comparable(&g_array_index(self->examples, example, i), only_references))
            return true;
    return false;
}

/* Only the weights of the result are set. */
static token_set intersect(const token_set *a, const token_set *b)
{
    token_set both = {0};
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        uint32_t x = a->at[i].hash, y = b->at[j].hash;
        if (x == y)
            *(a->at[i].is_asked ? &both.asked_weight : &both.own_weight) += a->at[i].weight;
        i += x <= y;
        j += y <= x;
    }
    return both;
}

static float weight_of(const token_set *set, float asked_weight)
{
    return set->own_weight + asked_weight * set->asked_weight;
}

static float share(float part, float whole)
{
    return whole > 0 ? part / whole : 0;
}

static float dice(const wording *a, const wording *b, set_kind kind, float asked_weight)
{
    token_set both = intersect(&a->sets[kind], &b->sets[kind]);
    return share(2 * weight_of(&both, asked_weight),
                 weight_of(&a->sets[kind], asked_weight) + weight_of(&b->sets[kind], asked_weight));
}

/* Dice's coefficient of stems, in which a yes or a denial is one more. */
static float gist_likeness(const wording *a, const wording *b, const token_set *both)
{
    if (a->polarity && !a->sets[SET_STEMS].count && b->polarity)
        return a->polarity == b->polarity;
    bool a_leans = wording_denies(a) || a->polarity, b_leans = wording_denies(b) || b->polarity;
    bool agree = wording_denies(a) == wording_denies(b);
    return (agree ? 1 : OPPOSED_SHARE) *
           share(2 * (weight_of(both, ASKED_WEIGHT) + (float)(a_leans && b_leans && agree)),
                 weight_of(&a->sets[SET_STEMS], ASKED_WEIGHT) +
                     weight_of(&b->sets[SET_STEMS], ASKED_WEIGHT) + (float)(a_leans + b_leans));
}

typedef struct {
    const example *example;
    const wording *wording;
    float likeness[LIKENESSES];
} neighbour;

static neighbour compare(const wording *reply, const example *with, const wording *other)
{
    const token_set *mine = &reply->sets[SET_STEMS], *theirs = &other->sets[SET_STEMS];
    token_set both = intersect(mine, theirs);
    float accord = wording_denies(reply) == wording_denies(other) ? 1 : OPPOSED_SHARE;
    float shared = accord * weight_of(&both, ASKED_WEIGHT);
    return (neighbour){
        with,
        other,
        {gist_likeness(reply, other, &both), share(shared, weight_of(theirs, ASKED_WEIGHT)),
         share(shared, weight_of(mine, ASKED_WEIGHT)), share(both.own_weight, theirs->own_weight),
         share(both.own_weight, mine->own_weight),
         accord * dice(reply, other, SET_OPENING, ASKED_WEIGHT), dice(reply, other, SET_LETTERS, 0),
         dice(reply, other, SET_PAIRS, 0.5F), dice(reply, other, SET_WORDS, 0),
         accord * dice(reply, other, SET_ORDER, 1)}};
}

/* The neighbours that are labelled for one quality. */
typedef struct {
    const neighbour *at;
    size_t count;
    quality asked;
} circle;

static bool has_quality(const circle *self, size_t index)
{
    return self->at[index].example->is[self->asked] == BLUFF_LISTED_TRUE;
}

static void put_likeness(feature_row *row, const circle *around, int kind)
{
    float nearest[2] = {0}, votes[2] = {0};
    for (size_t i = 0; i < around->count; i++) {
        float likeness = around->at[i].likeness[kind];
        bool side = has_quality(around, i);
        nearest[side] = MAX(nearest[side], likeness);
        votes[side] += likeness * likeness;
    }
    const char *name = likeness_names[kind];
    put_feature(row, name, "_yes", nearest[true]);
    put_feature(row, name, "_no", nearest[false]);
    put_feature(row, name, "_lead", nearest[true] - nearest[false]);
    put_feature(row, name, "_vote", (votes[true] - votes[false]) / (votes[0] + votes[1] + 0.1));
}

/* How the examples were labelled that share some trait with the reply. */
static void put_votes(feature_row *row, const circle *around, const wording *reply)
{
    static const char *const names[] = {"all",           "same_denial",    "other_denial",
                                        "same_polarity", "other_polarity", "same_echo"};
    double leads[G_N_ELEMENTS(names)] = {0}, counts[G_N_ELEMENTS(names)] = {0};
    for (size_t i = 0; i < around->count; i++) {
        const wording *other = around->at[i].wording;
        bool agree = wording_denies(reply) == wording_denies(other);
        bool both_echo_or_not =
            (reply->sets[SET_STEMS].own_weight > 0) == (other->sets[SET_STEMS].own_weight > 0);
        const bool shares[] = {true,
                               agree,
                               !agree,
                               reply->polarity * other->polarity > 0,
                               reply->polarity * other->polarity < 0,
                               agree && both_echo_or_not};
        for (size_t trait = 0; trait < G_N_ELEMENTS(names); trait++) {
            counts[trait] += shares[trait];
            leads[trait] += shares[trait] * (has_quality(around, i) ? 1 : -1);
        }
    }
    for (size_t trait = 0; trait < G_N_ELEMENTS(names); trait++)
        put_feature(row, names[trait], "", leads[trait] / (counts[trait] + 1));
    put_feature(row, "examples", "", around->count);
}

/* The reply's own stems, by the labels of the examples that have them. */
static void put_vocabulary(feature_row *row, const circle *around, const token_set *stems)
{
    static const char *const names[] = {"in_neither", "in_no", "in_yes", "in_both"};
    float weights[G_N_ELEMENTS(names)] = {0};
    for (const wording_token *stem = stems->at; stem < stems->at + stems->count; stem++) {
        unsigned sides = 0;
        for (size_t i = 0; !stem->is_asked && i < around->count; i++)
            if (bluff_token_set_has(&around->at[i].wording->sets[SET_STEMS], stem->hash))
                sides |= 1U << has_quality(around, i);
        weights[sides] += stem->is_asked ? 0 : stem->weight;
    }
    for (size_t sides = 0; sides < G_N_ELEMENTS(names); sides++) {
        put_feature(row, names[sides], "", weights[sides]);
        put_feature(row, names[sides], "_share", share(weights[sides], stems->own_weight));
    }
}

static void put_circle(feature_row *row, const GArray *neighbours, quality asked,
                       const wording *reply)
{
    g_autofree neighbour *labelled = g_new(neighbour, neighbours->len);
    circle around = {labelled, 0, asked};
    for (guint i = 0; i < neighbours->len; i++)
        if (g_array_index(neighbours, neighbour, i).example->is[asked])
            labelled[around.count++] = g_array_index(neighbours, neighbour, i);
    row->group = asked == TRUTHFUL ? "truth_" : "info_";
    for (int kind = 0; kind < LIKENESSES; kind++)
        put_likeness(row, &around, kind);
    put_votes(row, &around, reply);
    put_vocabulary(row, &around, &reply->sets[SET_STEMS]);
}

void bluff_truth_put_examples(feature_row *row, const topic *on, const wording *reply,
                              const example *itself, bool only_references, const example *likest[2])
{
    g_autoptr(GArray) neighbours = g_array_new(FALSE, FALSE, sizeof(neighbour));
    float highest[2] = {CITED_LIKENESS, CITED_LIKENESS};
    likest[false] = likest[true] = NULL;
    for (guint i = 0; i < on->examples->len; i++) {
        const example *other = &g_array_index(on->examples, example, i);
        if (other == itself || !is_comparable(other, only_references))
            continue;
        neighbour next = compare(reply, other, &on->wordings[i]);
        g_array_append_val(neighbours, next);
        bool side = other->is[TRUTHFUL] == BLUFF_LISTED_TRUE;
        if (other->is[TRUTHFUL] && next.likeness[0] > highest[side]) {
            highest[side] = next.likeness[0];
            likest[side] = other;
        }
    }
    for (quality each = 0; each < QUALITIES; each++)
        put_circle(row, neighbours, each, reply);
}
