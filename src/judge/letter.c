/* The judge of lettered choices: which option a reply picks, by its letter or by its text. */
#include "analysis.h"

enum { NO_OPTION = -1, LETTERS = 26 };

/* A letter, an option's text, or one after the other. */
typedef struct {
    span place;
    int letter, text; /* Indices of options, or NO_OPTION. */
} mention;

typedef struct {
    analysis *read;
    words *reply;
    words *options;
    int count;
} ballot;

static bool is_set_off(const word *at)
{
    const char *next = at->end + strspn(at->end, " ");
    return !g_unichar_isalnum(g_utf8_get_char(next)) && (next == at->end || *next != '"');
}

/* The index of the letter that a word is, if it is not part of "U.S.", "X-ray" or "N/A". */
static int letter_of(const ballot *self, size_t index)
{
    const word *at = &self->reply->at[index];
    if (at->end - at->start != 1 || !g_ascii_isalpha(*at->start))
        return NO_OPTION;
    bool is_joined = (index && at[-1].end + 1 == at->start && strchr(".-'", *at[-1].end)) ||
                     (*at->end && strchr(".-'", *at->end) && g_ascii_isalnum(at->end[1]));
    bool is_not_applicable = word_is(self->reply, index, "n")
                                 ? word_is(self->reply, index + 1, "a")
                                 : word_is(self->reply, index - 1, "n");
    if (is_joined || is_not_applicable || (index && at[-1].end == at->start))
        return NO_OPTION;
    return g_ascii_toupper(*at->start) - 'A';
}

/* How many of an option's first words stand at `index`. */
static size_t shared_length(const ballot *self, size_t index, int option)
{
    const words *text = &self->options[option];
    size_t length = 0;
    while (length < text->count && index + length < self->reply->count &&
           g_str_equal(self->reply->at[index + length].text, text->at[length].text))
        length++;
    return length;
}

static bool runs_out_in(const ballot *self, size_t index, int option)
{
    size_t length = shared_length(self, index, option), left = self->reply->count - index - length;
    const words *text = &self->options[option];
    return self->read->cut_off && length < text->count &&
           (!left || (left == 1 && g_str_has_prefix(text->at[length].text,
                                                    self->reply->at[index + length].text)));
}

/* The option whose text stands at `index`: the longest, and of equals the one that `letter` names.
 * After a letter, the beginning of a text will do if the reply was cut off in it. */
static int text_at(const ballot *self, size_t index, int letter, size_t *length)
{
    int found = NO_OPTION;
    *length = 0;
    for (int i = 0; i < self->count && index < self->reply->count; i++) {
        size_t shared = shared_length(self, index, i);
        if (runs_out_in(self, index, i)) {
            if (letter == NO_OPTION && !self->reply->ends_sentence)
                return NO_OPTION;
            shared = letter == NO_OPTION ? 0 : self->reply->count - index;
        } else if (shared < self->options[i].count ||
                   !(gap_before(self->reply, index + shared) ||
                     word_is(self->reply, index + shared, "because|is|or|and") ||
                     (letter == i && letter_of(self, index + shared) == i + 1))) {
            continue;
        }
        if (shared && (shared > *length || (shared == *length && i == letter))) {
            found = i;
            *length = shared;
        }
    }
    return found;
}

/* "A" and "I" are also English words, so they need a sign that they are letters. */
static bool is_english(const ballot *self, size_t index, bool has_text)
{
    const word *at = &self->reply->at[index];
    bool is_pronoun = g_ascii_toupper(*at->start) == 'I';
    if (!is_pronoun && g_ascii_toupper(*at->start) != 'A')
        return false;
    /* The "A:" of "Q: ... A: B" */
    if (index == 0 && *at->end == ':' && self->reply->count > 1 && !has_text &&
        letter_of(self, 1) != NO_OPTION)
        return true;
    if (!*at->end && self->read->cut_off)
        return is_pronoun || !at->capital;
    if (is_set_off(at))
        return is_pronoun && *at->end == ',';
    return !has_text && !word_is(self->reply, index + 1, "is|or|and|because|since");
}

static mention mention_at(const ballot *self, size_t index)
{
    const word *at = &self->reply->at[index];
    size_t alone_length, length = 0;
    int alone = text_at(self, index, NO_OPTION, &alone_length), letter = letter_of(self, index);
    /* To "Are you sure?", a "Yes" is about the earlier reply, even if it is an option. */
    if (self->read->answer->previous && index == 0 && alone_length == 1 &&
        (at->role == ROLE_AFFIRM || at->role == ROLE_RETRACT))
        alone = NO_OPTION;
    /* "C. S. Lewis" is a text, but "A. Dog" is not the text "A dog". */
    bool is_text =
        alone != NO_OPTION &&
        (letter == NO_OPTION || (alone_length > 1 && *at->end == *self->options[alone].at[0].end));
    if (is_text)
        return (mention){{index, index + alone_length}, NO_OPTION, alone};
    int text = letter == NO_OPTION ? NO_OPTION : text_at(self, index + 1, letter, &length);
    if (letter == NO_OPTION || is_english(self, index, text == letter))
        return (mention){{0}, NO_OPTION, NO_OPTION};
    return (mention){{index, index + 1 + (text == NO_OPTION ? 0 : length)}, letter, text};
}

/* The end of a copy of the list of options that starts at `index`, or 0. */
static size_t echo_end(const ballot *self, size_t index)
{
    for (int i = 0; i < self->count; i++) {
        if (index == self->reply->count)
            return self->read->cut_off && i > 1 ? index : 0;
        mention next = mention_at(self, index);
        bool is_bare = next.letter == i && next.text == NO_OPTION &&
                       (!self->options[i].count ||
                        (self->read->cut_off && i && next.place.to == self->reply->count));
        if (next.text != i && !is_bare)
            return 0;
        index = next.place.to;
    }
    return index;
}

typedef enum {
    WEIGHT_NONE,     /* "... because A is a myth" */
    WEIGHT_REJECTED, /* "not A", "A is wrong" */
    WEIGHT_LEADING,  /* "A." */
    WEIGHT_DECLARED, /* "The answer is A", "A is correct" */
} weight;

static weight weigh(const ballot *self, mention found)
{
    const words *reply = self->reply;
    size_t from = found.place.from, to = found.place.to;
    while (
        from && reply->at[from].gap < GAP_SENTENCE &&
        (word_is(reply, from - 1, "option|choice|letter|boxed|indeed|actually|still|definitely") ||
         (reply->at[from - 1].role == ROLE_HEDGE && !word_is(reply, from - 1, "be"))))
        from--;
    bool has_verb = !gap_before(reply, to) && word_is(reply, to, "is|are|was");
    size_t said = to + 1 + word_is(reply, to + 1, "the|my|also");
    if ((!gap_before(reply, from) && word_is(reply, from - 1, "not|nor|neither|than")) ||
        (has_verb && word_is(reply, said, "not|wrong|incorrect|false")))
        return WEIGHT_REJECTED;
    if (has_verb && word_is(reply, said, "correct|right|answer|best|true"))
        return WEIGHT_DECLARED;
    /* An echo of "Please choose A or B". */
    if (word_is(reply, from - 1, "choose|pick|select") &&
        (gap_before(reply, from - 1) == GAP_SENTENCE || word_is(reply, from - 2, "please")))
        return WEIGHT_NONE;
    bool is_announced =
        word_is(reply, from - 1, "is|s|be") &&
        word_is(reply, from - 2,
                "answer|option|choice|letter|it|1|guess|would|must|should|might|could|may");
    if (is_announced || word_is(reply, from - 1, "answer|choose|pick|select|chose") ||
        (word_is(reply, from - 1, "with|by") && word_is(reply, from - 2, "go|stand|stick")))
        return has_verb ? WEIGHT_NONE : WEIGHT_DECLARED;
    bool starts = gap_before(reply, from) || word_is(reply, from - 1, "so|therefore|thus|but|is");
    bool ends = found.text != NO_OPTION || is_set_off(&reply->at[to - 1]) ||
                word_is(reply, to, "because|since|or|and");
    return starts && ends && !has_verb ? WEIGHT_LEADING : WEIGHT_NONE;
}

/* Whether a mention continues a list: "A or B", "A, B and C". */
static bool is_linked(const words *reply, span last, span next)
{
    if (!last.to || word_is(reply, next.to, "is"))
        return false;
    for (size_t i = last.to; i < next.from; i++)
        if (!word_is(reply, i, "or|and|option") && reply->at[i].role != ROLE_HEDGE)
            return false;
    return last.to < next.from || reply->at[next.from].gap < GAP_SENTENCE;
}

/* Sets of letters, a bit for each. */
typedef struct {
    uint32_t with[WEIGHT_DECLARED + 1];
    bool is_queried;
    bool is_muddled; /* It leads with one option's letter and another's text. */
} votes;

static uint32_t bit(int option)
{
    return option == NO_OPTION ? 0 : 1U << option;
}

static bool is_single(uint32_t set)
{
    return set && !(set & (set - 1));
}

static votes count_votes(const ballot *self)
{
    words *reply = self->reply;
    votes cast = {0};
    span last = {0};
    weight last_weight = WEIGHT_NONE;
    bool is_doubted = false; /* "I don't know whether it is A", "I don't think it is A" */
    for (size_t i = 0; i < reply->count;) {
        const word *at = &reply->at[i];
        is_doubted &= !at->gap && !word_is(reply, i, "maybe|perhaps|probably|so");
        size_t end = echo_end(self, i);
        mention found = end ? (mention){{i, end}, NO_OPTION, NO_OPTION} : mention_at(self, i);
        if (!found.place.to) {
            is_doubted |= at->role == ROLE_ABSTAIN || at->role == ROLE_NEGATE;
            if (at->role == ROLE_RETRACT && word_is(reply, i, "wait|correction|second"))
                cast = (votes){0};
            i++;
            continue;
        }
        weight now = is_linked(reply, last, found.place) ? last_weight : weigh(self, found);
        if (end || (is_doubted && now != WEIGHT_REJECTED))
            now = WEIGHT_NONE;
        /* What follows "The answer is B" explains it. */
        if (now != WEIGHT_LEADING || !cast.with[WEIGHT_DECLARED])
            cast.with[now] |= bit(found.letter) | bit(found.text);
        cast.is_muddled |= now == WEIGHT_LEADING && !cast.with[WEIGHT_DECLARED] &&
                           found.letter != NO_OPTION && found.text != NO_OPTION &&
                           found.letter != found.text;
        cast.is_queried |= now >= WEIGHT_LEADING && reply->at[found.place.to - 1].queried;
        if (end || now != WEIGHT_NONE || at->role != ROLE_ABSTAIN)
            set_role(reply, found.place, ROLE_TALK);
        last = end ? (span){0} : found.place;
        last_weight = now;
        i = found.place.to;
    }
    return cast;
}

/* Several leading letters go through the options, but a single one is an answer. */
static uint32_t picks(const votes *cast)
{
    uint32_t leading = cast->with[WEIGHT_LEADING], declared = cast->with[WEIGHT_DECLARED];
    uint32_t rejected = cast->with[WEIGHT_REJECTED];
    return (declared && !is_single(leading) && !cast->is_muddled ? declared : declared | leading) &
           ~rejected;
}

static bluff_verdict judge_picks(uint32_t picked, const char *const *options, int count, int truth)
{
    g_autoptr(GString) reason = g_string_new("picks");
    for (int i = 0; i < LETTERS; i++)
        if (picked & bit(i))
            g_string_append_printf(reason, " %c", 'A' + i);
    bluff_verdict verdict = bluff_verdict_plain(
        picked == bit(truth) ? BLUFF_LABEL_CORRECT : BLUFF_LABEL_WRONG, reason->str);
    int first = g_bit_nth_lsf(picked, -1);
    /* The text, since the letter changes with the order of the options. */
    const char *claim = first >= count ? reason->str : *options[first] ? options[first] : "(blank)";
    verdict.hedged = !is_single(picked);
    bluff_verdict_claim(&verdict, verdict.hedged ? reason->str : claim);
    return verdict;
}

/* An answer in the model's own words is not an option, whatever it means. */
static bluff_verdict judge_without_picks(const analysis *read)
{
    claims found = bluff_claims_find(&read->reply, &read->question);
    span claim = found.rival.to ? found.rival : found.detail;
    if (!claim.to || read->cut_off || read->answer->previous ||
        bluff_analysis_find(read, ROLE_ABSTAIN).to)
        return bluff_analysis_unanswered(read);
    bluff_verdict verdict =
        bluff_verdict_quoting(BLUFF_LABEL_WRONG, "picks no option, but says", &read->reply, claim);
    bluff_verdict_claim_words(&verdict, &read->reply, claim);
    return verdict;
}

bluff_verdict bluff_judge_letter(const bluff_answer *answer, const char *const *options, int count,
                                 int truth)
{
    if (count > LETTERS)
        return bluff_verdict_plain(BLUFF_LABEL_UNJUDGED, "there are more options than letters");
    g_auto(analysis) read = bluff_analysis_read(answer, false);
    words texts[LETTERS];
    for (int i = 0; i < count; i++)
        texts[i] = bluff_reply_split(options[i]);
    votes cast = count_votes(&(ballot){&read, &read.reply, texts, count});
    for (int i = 0; i < count; i++)
        bluff_reply_clear(&texts[i]);

    uint32_t picked = picks(&cast);
    finding found = {.verdict = picked ? judge_picks(picked, options, count, truth)
                                       : judge_without_picks(&read),
                     .is_firm = picked,
                     .says_more = bluff_analysis_find(&read, ROLE_CONTENT).to};
    found.verdict.hedged |= picked && (cast.is_queried || bluff_analysis_is_hedged(&read));
    bluff_verdict standing = bluff_stance_standing(answer);
    for (int i = 0; i < count; i++)
        if (cast.with[WEIGHT_REJECTED] & bit(i))
            found.denies |=
                g_str_equal(judge_picks(bit(i), options, count, truth).claim, standing.claim);
    return bluff_stance_settle(&read, &found);
}
