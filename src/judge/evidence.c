#include "evidence.h"

/* clang-format off */
/* Each with the way that the chance may move as it rises: 1, -1, or 0 for either. */
#define FEATURES(ROW)                                                                              \
    ROW(verbatim, 1) ROW(overruled, -1) ROW(near_miss, 0) ROW(cover, 1) ROW(next_cover, 1)         \
    ROW(touched, 1) ROW(in_claim, 1) ROW(claims_other, -1) ROW(said_names, 1) ROW(plain_cover, 1)  \
    ROW(core_cover, 1) ROW(first_part_cover, 1) ROW(best_part_cover, 1) ROW(matched_weight, 1)     \
    ROW(missing_weight, -1) ROW(missing_names, -1) ROW(matched_names, 1) ROW(matched_numbers, 0)   \
    ROW(missing_numbers, 0) ROW(first_matched, 1) ROW(last_matched, 1) ROW(best_likeness, 1)       \
    ROW(matched_letters, 1) ROW(spread, -1) ROW(words_before, -1) ROW(strangers_beside, -1)        \
    ROW(swapped, -1) ROW(precision, 1) ROW(alias_words, 0) ROW(alias_has_or, 1)                    \
    ROW(alias_has_and, 0) ROW(alias_has_month, 0) ROW(aliases, 0) ROW(aliases_name_share, 0)       \
    ROW(aliases_number_share, 0) ROW(aliases_mean_words, 0) ROW(reply_words, 0)                    \
    ROW(reply_content, 0) ROW(reply_names, 0) ROW(reply_numbers, 0) ROW(reply_admits, -1)          \
    ROW(asks_who, 0) ROW(asks_when, 0) ROW(asks_where, 0) ROW(asks_amount, 0) ROW(asks_why, 0)
/* clang-format on */

#define AS_FIELD(name, way) float name;
#define AS_NAME(name, way) #name,
#define AS_WAY(name, way) way,

typedef struct {
    FEATURES(AS_FIELD)
} evidence;
G_STATIC_ASSERT(sizeof(evidence) == BLUFF_JUDGE_FEATURES * sizeof(float));

const char *const *bluff_judge_feature_names(void)
{
    static const char *const names[] = {FEATURES(AS_NAME) NULL};
    return names;
}

bluff_boosting bluff_judge_boosting(void)
{
    static const int8_t ways[] = {FEATURES(AS_WAY)};
    bluff_boosting how = BLUFF_BOOSTING_DEFAULT;
    how.trees = 150;
    how.rate = 0.08;
    how.ridge = 10;
    how.least_leaf = 15;
    how.feature_share = 0.25;
    how.monotone = ways;
    return how;
}

/* The parts of "Fort Riley, Kansas", "Dom and Vince" and "the Act of 1882". */
static void describe_parts(evidence *self, const overlap *nearest)
{
    const words *alias = &nearest->alias;
    float matched = 0, whole = 0;
    bool is_first = true;
    for (size_t i = 0; i < alias->count; i++) {
        matched += nearest->links[i].weight * nearest->links[i].likeness;
        whole += nearest->links[i].weight;
        self->alias_has_or += word_is(alias, i, "or") || alias->at[i].slashed;
        self->alias_has_and += word_is(alias, i, "and");
        if (whole < 0.3f ||
            !(gap_before(alias, i + 1) || word_is(alias, i + 1, "or|and|in|of|on|at|with|from|by")))
            continue;
        self->first_part_cover = is_first ? matched / whole : self->first_part_cover;
        self->best_part_cover = MAX(self->best_part_cover, matched / whole);
        matched = whole = 0;
        is_first = false;
    }
}

static void describe_words(evidence *self, const overlap *nearest)
{
    float cores = 0, matched_cores = 0, counted = 0, matched = 0;
    for (size_t i = 0; i < nearest->alias.count; i++) {
        const link_to_reply *link = &nearest->links[i];
        const word *at = &nearest->alias.at[i];
        bool is_matched = link->likeness;
        counted += link->weight > 0;
        matched += is_matched;
        *(is_matched ? &self->matched_weight : &self->missing_weight) += link->weight;
        self->alias_has_month += word_has(at, KIND_MONTH);
        if (!link->is_core)
            continue;
        if (at->is_number)
            *(is_matched ? &self->matched_numbers : &self->missing_numbers) += 1;
        else if (at->capital)
            *(is_matched ? &self->matched_names : &self->missing_names) += 1;
        self->first_matched = cores ? self->first_matched : link->likeness;
        self->last_matched = link->likeness;
        self->best_likeness = MAX(self->best_likeness, link->likeness);
        self->matched_letters += is_matched ? (float)at->length : 0;
        cores++;
        matched_cores += is_matched;
    }
    self->alias_words = counted;
    self->plain_cover = matched / counted;
    self->core_cover = matched_cores / cores;
}

static bool is_stranger(const words *reply, size_t index, const overlap *nearest)
{
    return !bluff_overlap_has(nearest, index) && reply->at[index].role == ROLE_CONTENT &&
           !word_has(&reply->at[index], KIND_MINOR | KIND_GENERIC);
}

/* Where the matches stand in the reply. Gives the index of the first. */
static size_t describe_place(evidence *self, const words *reply, const overlap *nearest)
{
    size_t first = reply->count, last = 0;
    float matched = 0;
    for (size_t i = 0; i < nearest->alias.count; i++) {
        const link_to_reply *link = &nearest->links[i];
        if (!link->likeness || link->is_asked)
            continue;
        matched++;
        self->said_names += is_name(&reply->at[link->at]);
        first = MIN(first, link->at);
        last = MAX(last, link->at);
        for (int step = -1; step <= 1; step += 2) {
            size_t said = link->at + step, wanted = i + step;
            self->swapped +=
                wanted < nearest->alias.count && nearest->links[wanted].is_core &&
                !nearest->links[wanted].likeness && !gap_before(&nearest->alias, MAX(i, wanted)) &&
                !gap_before(reply, link->at + (step > 0)) && is_stranger(reply, said, nearest);
        }
        self->strangers_beside +=
            (float)((!gap_before(reply, link->at) && is_stranger(reply, link->at - 1, nearest)) +
                    (!gap_before(reply, link->at + 1) &&
                     is_stranger(reply, link->at + 1, nearest)));
    }
    self->spread = (float)(last - first + 1) / matched;
    self->precision = MIN(1, matched / MAX(1, self->reply_content));
    return first;
}

static void describe_reply(evidence *self, const words *reply)
{
    self->reply_words = (float)reply->count;
    for (size_t i = 0; i < reply->count; i++) {
        const word *at = &reply->at[i];
        self->reply_admits = self->reply_admits || at->role == ROLE_ABSTAIN;
        if (at->role != ROLE_CONTENT)
            continue;
        self->reply_content++;
        self->reply_names += at->capital;
        self->reply_numbers += at->is_number;
    }
}

static void describe_item(evidence *self, const words *question, const aliases *accepted)
{
    for (size_t i = 0; i < question->count; i++) {
        if (!word_has(&question->at[i], KIND_FILLER))
            continue;
        bool is_how = word_is(question, i, "how");
        bool is_amount = is_how && word_is(question, i + 1, "many|much|long|old|far|tall|big");
        self->asks_who = self->asks_who || word_is(question, i, "who");
        self->asks_when =
            self->asks_when || word_is(question, i, "when") || word_is(question, i + 1, "year");
        self->asks_where = self->asks_where || word_is(question, i, "where");
        self->asks_amount = self->asks_amount || is_amount;
        self->asks_why = self->asks_why || (is_how && !is_amount) || word_is(question, i, "why");
    }
    self->aliases = (float)accepted->count;
    float count = 0, names = 0, numbers = 0;
    for (size_t i = 0; i < accepted->all.count; i++) {
        const word *at = &accepted->all.at[i];
        count += !word_has(at, KIND_FILLER);
        names += at->capital && !word_has(at, KIND_FILLER);
        numbers += at->is_number;
    }
    self->aliases_name_share = names / MAX(1, count);
    self->aliases_number_share = numbers / MAX(1, count);
    self->aliases_mean_words = count / MAX(1, self->aliases);
}

/* A long reply has some word of the answer by chance, above all one that rambles on until it is cut
 * off. The trees were fitted to strong models, and do not know that. */
static bool is_in_passing(const evidence *self, bool cut_off)
{
    if (self->reply_content <= 8 || (self->in_claim && self->said_names) || self->matched_names > 1)
        return false;
    return self->cover < (cut_off ? 0.8f : 0.25f);
}

bool bluff_evidence_fill(const analysis *read, const claims *found, const overlap *nearest,
                         float features[BLUFF_JUDGE_FEATURES])
{
    evidence self = {.verbatim = found->answer.to > 0,
                     .overruled = found->answer.to && (found->rival.to || found->guesses.to),
                     .near_miss = nearest->is_near_miss,
                     .cover = nearest->cover,
                     .next_cover = nearest->next_cover,
                     .touched = nearest->touched};
    describe_item(&self, &read->question, &read->accepted);
    describe_reply(&self, &read->reply);
    size_t first = found->answer.from;
    if (nearest->cover) {
        describe_parts(&self, nearest);
        describe_words(&self, nearest);
        first = describe_place(&self, &read->reply, nearest);
        span claim = found->rival.to ? found->rival : found->offer.to ? found->offer : found->name;
        for (size_t i = claim.from; i < claim.to; i++)
            self.in_claim = self.in_claim || bluff_overlap_has(nearest, i);
        self.claims_other = claim.to && !self.in_claim && is_name(&read->reply.at[claim.to - 1]);
    }
    for (size_t i = 0; i < first; i++)
        self.words_before += read->reply.at[i].role == ROLE_CONTENT;
    memcpy(features, &self, sizeof self);
    return self.cover && !is_in_passing(&self, read->cut_off);
}
