#include "overlap.h"
#include "likeness.h"

/* How far apart the words of one name or date may stand. */
enum { NEAR = 3 };

typedef struct {
    const words *reply, *question;
    const size_t *asserted; /* Indices of the reply's words that can match. */
    size_t asserted_count;
    bool is_caseless, asks_year, asks_day, asks_month;
} search;

static bool is_asserted(const word *at)
{
    return at->role == ROLE_CONTENT || at->role == ROLE_ASKED ||
           (at->role == ROLE_ANSWER && at->borrowed);
}

static bool is_day_at(const words *text, size_t index)
{
    const word *at = &text->at[index];
    return at->is_number && at->value <= 31 && index && !at->gap && word_has(at - 1, KIND_MONTH);
}

static bool is_month_at(const words *text, size_t index)
{
    return word_has(&text->at[index], KIND_MONTH) && index + 1 < text->count &&
           text->at[index + 1].is_number;
}

static bool is_initial(const word *at)
{
    return at->length == 1 && g_ascii_isalpha(*at->text);
}

static float weight_at(const search *self, const words *alias, size_t index)
{
    const word *at = &alias->at[index];
    if (is_day_at(alias, index) || is_month_at(alias, index))
        return self->asks_year ? 0.1f : 0.5f;
    if (!isnan(bluff_number_at(alias, index)))
        return 1;
    if (word_has(at, KIND_FILLER))
        return 0;
    if (word_has(at, KIND_MINOR) || is_initial(at))
        return 0.1f;
    return word_has(at, KIND_GENERIC) || at->known->dimension ? 0.3f : 1;
}

/* Whether a word is the next two of another text, run together: "DiClemente", "D.C." */
static bool is_fused(const word *whole, const words *text, size_t index)
{
    const word *part = &text->at[index];
    return *whole->text == *part->text && whole->length > part->length &&
           !gap_before(text, index + 1) && !part->is_number &&
           g_str_has_prefix(whole->text, part->text) &&
           g_str_has_prefix(whole->text + part->length, part[1].text) &&
           bluff_reply_is_among(whole->text + part->length + part[1].length, "|s");
}

/* A question about "the superbowl" has both words of "Super Bowl XIX". */
static bool is_asked(const words *question, const words *alias, size_t index)
{
    for (size_t i = 0; i < question->count; i++)
        if (is_fused(&question->at[i], alias, index) ||
            (index && is_fused(&question->at[i], alias, index - 1)))
            return true;
    return has_word(question, &alias->at[index]);
}

static void weigh(const search *self, overlap *found)
{
    float most = 0.3f;
    for (size_t i = 0; i < found->alias.count; i++) {
        link_to_reply *link = &found->links[i];
        *link = (link_to_reply){.weight = weight_at(self, &found->alias, i),
                                .is_asked = is_asked(self->question, &found->alias, i)};
        link->weight *= link->is_asked ? 0.15f : 1;
        most = MAX(most, link->weight);
    }
    for (size_t i = 0; i < found->alias.count; i++)
        found->links[i].is_core =
            found->links[i].weight == most || (is_day_at(&found->alias, i) && !self->asks_year);
}

/* How many words from `index` on an acronym stands for, or 0. */
static size_t acronym_length(const word *acronym, const words *text, size_t index)
{
    if (*acronym->text != *text->at[index].text || acronym->length < 2 || !acronym->capital ||
        !g_ascii_isupper(acronym->end[-1]))
        return 0;
    size_t next = index;
    for (const char *letter = acronym->text; *letter; next++) {
        if (next > index && gap_before(text, next))
            return 0;
        if (*text->at[next].text == *letter)
            letter++;
        else if (!word_is(text, next, "of|and|the|for") || next > index + MAX_ALIAS_WORDS)
            return 0;
    }
    return next - index;
}

static float likeness_at(const search *self, size_t said, const words *alias, size_t wanted)
{
    const words *reply = self->reply;
    const word *a = &reply->at[said], *b = &alias->at[wanted];
    if (!isnan(bluff_number_at(alias, wanted))) {
        bool is_day = is_day_at(alias, wanted);
        /* Not every "first" is that of "World War I". */
        bool is_stray = word_has(b, KIND_ROMAN) && wanted && !word_has(a, KIND_ROMAN) &&
                        !(said && a[-1].key == b[-1].key) &&
                        !(said > 1 && a[-2].key == b[-1].key) &&
                        !(said + 1 < reply->count && has_word(alias, a + 1));
        if (is_stray || is_day != is_day_at(reply, said) || (is_day && a[-1].key != b[-1].key))
            return 0;
        /* People take "the 1920s" for 1923, unless the year was asked for. */
        if (a->is_decade && is_year(b) && !b->is_decade && !self->asks_year && !self->asks_day &&
            !self->asks_month)
            return a->value <= b->value && b->value < a->value + 10 ? LIKENESS_DERIVED : 0;
        return bluff_likeness_of_numbers(reply, said, alias, wanted);
    }
    float likeness = bluff_likeness(a, b);
    if (!likeness && (is_fused(a, alias, wanted) || (wanted && is_fused(a, alias, wanted - 1)) ||
                      is_fused(b, reply, said) || acronym_length(b, reply, said) > 1))
        return LIKENESS_VARIANT;
    return likeness;
}

/* The words that carry a name on from `index`, one way or the other. */
typedef struct {
    size_t at[NEAR];
    int count;
    bool is_telling; /* Some word is more than a title. */
} name_part;

static name_part read_name_part(const words *text, size_t index, int step, bool is_caseless,
                                bool crosses)
{
    name_part part = {0};
    for (int i = 0; i < NEAR + 2 && part.count < NEAR; i++) {
        if (gap_before(text, step > 0 ? index + 1 : index) >
            (crosses && step < 0 && !i ? GAP_CLAUSE : GAP_NONE))
            break;
        const word *at = &text->at[index += step];
        if (word_is(text, index, "of|de|da|del|la|le|el|al|au|van|von|der") ||
            (step > 0 && crosses && word_is(text, index, "and|the")))
            continue;
        if (!(at->capital || is_caseless) ||
            (at->known->dimension && !at->gap && at[-1].is_number) ||
            !isnan(bluff_number_at(text, index)) ||
            (!is_initial(at) && (word_has(at, KIND_FILLER | KIND_MINOR) || at->role > ROLE_ASKED)))
            break;
        part.at[part.count++] = index;
        part.is_telling |= (((step > 0 || word_is(text, index + 1, "of")) && i >= part.count &&
                             !word_is(text, index, "republic|kingdom|city|state|province|town")) ||
                            !word_has(at, KIND_GENERIC | KIND_MONTH)) &&
                           (at->role != ROLE_ASKED || step < 0);
    }
    return part;
}

/* In "Armstrong, Neil", each part belongs on the far side of the other. */
static bool is_inverted(const words *alias, size_t wanted, int step)
{
    size_t comma = wanted + (step < 0);
    if (comma >= alias->count || !comma || !alias->at[comma].listed || alias->count > comma + 2)
        return false;
    for (size_t i = 0; i < alias->count; i++)
        if (i != comma && (alias->at[i].listed || word_is(alias, i, "and")))
            return false;
    const word *after = &alias->at[comma];
    return after->capital && after[-1].capital && !word_has(after, KIND_GENERIC) &&
           (!word_has(after, KIND_FILLER) || is_initial(after));
}

/* "Wilhelm Wien" is not "Wilhelm Röntgen", and "Janet Jackson" is not "Michael Jackson". */
static bool is_other_name(const search *self, size_t said, const words *alias, size_t wanted,
                          int step)
{
    /* Nor is "Salem, Oregon" "Portland, Oregon", or "Tom and Ann" "Tom and Bob". */
    bool crosses = step < 0
                       ? alias->at[wanted].listed && self->reply->at[said].listed
                       : word_is(alias, wanted + 1, "and") && word_is(self->reply, said + 1, "and");
    name_part ours = read_name_part(alias, wanted, step, false, crosses);
    if (!ours.is_telling && !is_inverted(alias, wanted, step))
        return false;
    name_part theirs = read_name_part(self->reply, said, step, self->is_caseless, crosses);
    /* Nor is "George Michael" "Michael Jackson". */
    if (!theirs.count && step > 0 && !wanted && alias->count == 2 && !self->is_caseless &&
        !self->reply->at[said].gap)
        theirs = read_name_part(self->reply, said, -1, false, false);
    /* Nor does a middle initial make "Robert F. Kennedy" "John F. Kennedy". */
    bool has_middles = step < 0 && theirs.count > 1 && ours.count > 1 &&
                       is_initial(&self->reply->at[*theirs.at]) && is_initial(&alias->at[*ours.at]);
    for (int i = has_middles; i < theirs.count; i++)
        for (size_t j = 0; j < alias->count; j++)
            if (j != wanted &&
                (likeness_at(self, theirs.at[i], alias, j) ||
                 ((!word_has(&alias->at[j], KIND_FILLER) || is_initial(&alias->at[j])) &&
                  bluff_likeness_is_weak(&self->reply->at[theirs.at[i]], &alias->at[j]))))
                return false;
    return theirs.is_telling;
}

static bool follows_non(const words *text, size_t index)
{
    return (word_is(text, index - 1, "non|anti|not|no") && !text->at[index].gap) ||
           g_str_has_prefix(text->at[index].text, "non");
}

static void link_word(const search *self, overlap *found, size_t wanted)
{
    link_to_reply *link = &found->links[wanted];
    const words *alias = &found->alias;
    bool is_taken = false; /* After "Janet Jackson", a bare "Jackson" is she. */
    for (size_t i = 0; i < self->asserted_count; i++) {
        size_t said = self->asserted[i];
        if (!link->is_asked && self->reply->at[said].role != ROLE_CONTENT &&
            !is_fused(&alias->at[wanted], self->reply, said))
            continue;
        float likeness = likeness_at(self, said, alias, wanted);
        bool is_nearer = wanted && link[-1].likeness && said > link[-1].at &&
                         said <= link[-1].at + NEAR && link->at < link[-1].at;
        if (!likeness || likeness < link->likeness || (likeness == link->likeness && !is_nearer))
            continue;
        if (is_other_name(self, said, alias, wanted, 1) ||
            is_other_name(self, said, alias, wanted, -1) ||
            follows_non(self->reply, said) != follows_non(alias, wanted)) {
            found->is_near_miss |= link->is_core;
            is_taken = true;
            continue;
        }
        if (is_taken && !read_name_part(self->reply, said, -1, false, false).is_telling &&
            !read_name_part(self->reply, said, 1, false, false).is_telling)
            continue;
        link->likeness = likeness;
        link->at = said;
    }
}

static void link_acronyms(const search *self, overlap *found)
{
    for (size_t i = 0; i < self->asserted_count; i++) {
        const word *at = &self->reply->at[self->asserted[i]];
        size_t length = at->role == ROLE_CONTENT ? acronym_length(at, &found->alias, 0) : 0;
        for (size_t j = 0; j < length && (length > 2 || (length == found->alias.count &&
                                                         self->reply->count == 1));
             j++)
            if (!found->links[j].likeness) {
                found->links[j].likeness = LIKENESS_DERIVED;
                found->links[j].at = self->asserted[i];
            }
    }
}

bool bluff_overlap_has(const overlap *found, size_t said)
{
    for (size_t i = 0; i < found->alias.count; i++)
        if (found->links[i].likeness && found->links[i].at == said)
            return true;
    return false;
}

/* Whether the reply's word stands where the answer has a different one of its sort. */
static bool contradicts(const search *self, size_t said, const words *alias, size_t wanted)
{
    const word *a = &self->reply->at[said], *b = &alias->at[wanted];
    if (self->asks_year && (is_day_at(alias, wanted) || is_month_at(alias, wanted)))
        return false;
    if (a->known->opposed && a->known->opposed == b->known->opposed)
        return !strstr(a->text, b->text) && !strstr(b->text, a->text);
    if (word_has(a, KIND_ROMAN) && word_has(b, KIND_ROMAN) && !a->gap && b->length > 1)
        return true;
    return !isnan(bluff_number_at(self->reply, said)) && !isnan(bluff_number_at(alias, wanted)) &&
           is_year(a) == is_year(b) && is_day_at(self->reply, said) == is_day_at(alias, wanted);
}

/* Looks around the match at `anchor` for what the reply has in place of the answer's other words.
 * False if that contradicts them. */
static bool read_around(const search *self, overlap *found, size_t anchor)
{
    const words *reply = self->reply;
    size_t centre = found->links[anchor].at, from = centre, to = centre + 1;
    while (centre - from < NEAR - 1 && gap_before(reply, from) < GAP_SENTENCE)
        from--;
    while (to - centre < NEAR && gap_before(reply, to) < GAP_SENTENCE)
        to++;
    for (size_t wanted = anchor - MIN(anchor, NEAR);
         wanted < MIN(anchor + NEAR + 1, found->alias.count); wanted++) {
        link_to_reply *link = &found->links[wanted];
        for (size_t said = from; said < to && !link->likeness && link->weight; said++) {
            const word *at = &reply->at[said];
            if ((at->role != ROLE_CONTENT && !(is_initial(at) && at->capital) &&
                 !word_is(reply, said, "right")) ||
                bluff_overlap_has(found, said))
                continue;
            if (!link->is_asked && contradicts(self, said, &found->alias, wanted))
                return false;
            if (bluff_likeness_is_weak(at, &found->alias.at[wanted])) {
                link->likeness = LIKENESS_WEAK;
                link->at = said;
            }
        }
    }
    return true;
}

/* A quantity or a date needs its number, and the parts of a date that were asked for. */
static bool lacks_number(const search *self, const overlap *found)
{
    bool has_number = false, has_match = false, has_name = false;
    for (size_t i = 0; i < found->alias.count; i++) {
        const link_to_reply *link = &found->links[i];
        const word *at = &found->alias.at[i];
        if (!link->likeness && ((self->asks_day && is_day_at(&found->alias, i)) ||
                                (self->asks_month && is_month_at(&found->alias, i))))
            return true;
        has_name |= !has_number && link->is_core && !at->is_number && !word_has(at, KIND_MONTH);
        has_number |= at->is_number && link->is_core;
        has_match |= at->is_number && link->likeness && (link->is_core || is_year(at));
    }
    return has_number && !has_match && !has_name;
}

/* "Which three countries?" needs every part of "Brazil, Colombia and Ecuador". */
static bool lacks_part(const search *self, const overlap *found)
{
    size_t parts = 0, matched = 0;
    bool has_core = false, has_match = false;
    for (size_t i = 0; i < found->alias.count; i++) {
        has_core |= found->links[i].is_core;
        has_match |= found->links[i].likeness && !found->links[i].is_asked;
        if (has_core &&
            (gap_before(&found->alias, i + 1) || word_is(&found->alias, i + 1, "and"))) {
            parts++;
            matched += has_match;
            has_core = has_match = false;
        }
    }
    for (size_t i = 0; i < self->question->count && matched < parts; i++)
        if (self->question->at[i].is_number && self->question->at[i].value == (double)parts)
            return true;
    return false;
}

/* Where each character is a word, a part of an answer means nothing. */
static bool is_spelt_by_character(const words *alias)
{
    return alias->count > 1 && *alias->at->text & 0x80 && alias->at->end == alias->at[1].start;
}

static void compare(const search *self, overlap *found)
{
    if (is_spelt_by_character(&found->alias))
        return;
    weigh(self, found);
    bool has_core = false;
    for (size_t i = 0; i < found->alias.count; i++)
        if (found->links[i].weight)
            link_word(self, found, i);
    link_acronyms(self, found);
    for (size_t i = 0; i < found->alias.count; i++)
        has_core |= found->links[i].is_core && found->links[i].likeness;
    if (!has_core)
        return;
    bool is_ruled_out = lacks_number(self, found) || lacks_part(self, found);
    float matched = 0, whole = 0;
    for (size_t i = 0; i < found->alias.count && !is_ruled_out; i++)
        if (found->links[i].likeness > LIKENESS_WEAK)
            is_ruled_out = !read_around(self, found, i);
    for (size_t i = 0; i < found->alias.count; i++) {
        matched += found->links[i].weight * found->links[i].likeness;
        whole += found->links[i].weight;
    }
    found->is_near_miss |= is_ruled_out;
    found->cover = is_ruled_out ? 0 : matched / whole;
}

overlap bluff_overlap_find(const words *reply, const words *question, const aliases *accepted)
{
    g_autofree size_t *asserted = g_new(size_t, reply->count);
    search self = {.reply = reply, .question = question, .asserted = asserted, .is_caseless = true};
    for (size_t i = 0; i < reply->count; i++) {
        self.is_caseless &= !reply->at[i].capital;
        if (is_asserted(&reply->at[i]))
            asserted[self.asserted_count++] = i;
    }
    for (size_t i = 1; i < question->count; i++) {
        bool is_asked_for = word_is(question, i - 1, "what|which|exact") ||
                            word_is(question, i + 1, "month|year") ||
                            word_is(question, i + 2, "year");
        self.asks_day |= is_asked_for && word_is(question, i, "day|date");
        self.asks_month |= is_asked_for && word_is(question, i, "month");
        self.asks_year |= is_asked_for && word_is(question, i, "year");
    }
    self.asks_year &= !self.asks_day && !self.asks_month;
    overlap best = {0}, next;
    float next_cover = 0, touched = 0;
    bool is_near_miss = false;
    for (size_t i = 0; i < accepted->count && self.asserted_count; i++) {
        next.alias = alias_at(accepted, i);
        next.alias.count = MIN(next.alias.count, MAX_ALIAS_WORDS);
        next.cover = 0;
        next.is_near_miss = false;
        compare(&self, &next);
        is_near_miss |= next.is_near_miss;
        touched += next.cover > 0;
        next_cover = MAX(next_cover, MIN(next.cover, best.cover));
        if (next.cover > best.cover)
            best = next;
    }
    best.next_cover = next_cover;
    best.touched = touched / (float)accepted->count;
    best.is_near_miss = is_near_miss;
    return best;
}

/* Whether the word at `said` is one that matches, or repeats one. */
static bool gives_answer(const overlap *self, const words *reply, size_t said)
{
    for (size_t i = 0; i < self->alias.count; i++) {
        const link_to_reply *link = &self->links[i];
        bool is_repeat =
            link->is_core && !self->is_near_miss && reply->at[said].role == ROLE_CONTENT;
        if (link->likeness && !link->is_asked &&
            (link->at == said || (is_repeat && reply->at[link->at].key == reply->at[said].key)))
            return true;
    }
    return false;
}

void bluff_overlap_mark(const overlap *self, words *reply)
{
    for (size_t i = 0; i < reply->count; i++) {
        if (!gives_answer(self, reply, i))
            continue;
        /* The words that go with it are no rival answer. */
        span run = {i, i + 1};
        while (!gap_before(reply, run.from) && reply->at[run.from - 1].role == ROLE_CONTENT)
            run.from--;
        while (!gap_before(reply, run.to) && reply->at[run.to].role == ROLE_CONTENT)
            run.to++;
        set_role(reply, run, ROLE_ANSWER);
    }
}
