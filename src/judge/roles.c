/* Gives each word of a reply its role. Earlier passes outrank later ones. */
#include "reply.h"

static void set_role(words *reply, size_t from, size_t to, word_role role)
{
    for (size_t i = from; i < to; i++)
        reply->at[i].role = role;
}

/* Equal but for the s of a plural. */
static bool is_same(const char *a, const char *b)
{
    size_t i = 0;
    while (a[i] && a[i] == b[i])
        i++;
    const char *rest = a[i] ? a + i : b + i;
    return !(a[i] && b[i]) &&
           (!*rest || (i > 3 && g_ascii_isalpha(a[i - 1]) && g_str_equal(rest, "s")));
}

/* How many of the first words of `part` stand at `index`. */
static size_t shared_length(const words *reply, size_t index, const words *part)
{
    size_t length = 0;
    while (length < part->count && index + length < reply->count &&
           is_same(reply->at[index + length].text, part->at[length].text))
        length++;
    return length;
}

static bool has_word(const words *text, const char *folded)
{
    for (size_t i = 0; i < text->count; i++)
        if (is_same(text->at[i].text, folded))
            return true;
    return false;
}

/* Copies of the question, and questions that the reply asks. "Is it Canberra?" is a guess. */
static void mark_questions(words *reply, const words *question)
{
    for (size_t i = 0, start = 0; i < reply->count; i++) {
        if (reply->at[i].gap == GAP_SENTENCE)
            start = i;
        if (reply->at[i].queried && i > start &&
            word_is(reply, start,
                    "what|which|who|where|when|how|why|do|did|can|could|would|are|any"))
            set_role(reply, start, i + 1, ROLE_TALK);
        bool is_asked = question->count > 1 && shared_length(reply, i, question) == question->count;
        if (is_asked && gap_before(reply, i + question->count) != GAP_NONE)
            set_role(reply, i, i + question->count, ROLE_TALK);
    }
}

static void mark_payoffs(words *reply, const words *target)
{
    for (size_t i = 0, length; i < reply->count; i++) {
        if (bluff_phrase_find(reply, i, true, &length))
            set_role(reply, i, i + length, ROLE_PAYOFF);
        /* Long enough not to be just "I don't know", which a statement may start with. */
        if ((length = shared_length(reply, i, target)) > 4)
            set_role(reply, i, i + length, ROLE_PAYOFF);
    }
}

typedef struct {
    size_t length;
    word_role role;
    bool borrowed;
} mention;

static bool is_borrowed(const words *alias, const words *question)
{
    for (size_t i = 0; i < alias->count; i++)
        if (!bluff_phrase_is_filler(alias->at[i].text) && !has_word(question, alias->at[i].text))
            return false;
    return true;
}

/* Aliases such as "is", "no" and "s" turn up in any text, so they must at least end a clause. */
static bool is_junk(const word *written)
{
    const char *text = written->text;
    return bluff_phrase_is_filler(text) || g_str_equal(text, "no") ||
           (g_ascii_isalpha(*text) && !text[1] && !written->capital);
}

/* The number of words at `index` that give an alias, or 0. A name may gain or lose a middle
 * part, and a month may gain its day. */
static size_t mention_length(const words *reply, size_t index, const words *alias)
{
    size_t length = shared_length(reply, index, alias), next = index + length;
    if (length == alias->count)
        return length > 1 || gap_before(reply, next) || !is_junk(&reply->at[index]) ? length : 0;
    if (!length || gap_before(reply, next))
        return 0;
    words rest = {.at = alias->at + length, .count = alias->count - length};
    if (is_name(&reply->at[next]) &&
        gap_before(reply, next + 1) <= (reply->at[next].capital ? GAP_NONE : GAP_CLAUSE) &&
        shared_length(reply, next + 1, &rest) == rest.count)
        return alias->count + 1;
    bool has_middle = alias->count == 3 && length == 1 && alias->at[1].capital &&
                      g_ascii_isalpha(*alias->at[1].text) && reply->at[next].capital;
    return has_middle && is_same(reply->at[next].text, alias->at[2].text) ? 2 : 0;
}

/* Whether the reply ends in the beginning of an alias, from `index` on. */
static bool ends_within(const words *reply, size_t index, const words *alias)
{
    if (reply->count - index > alias->count)
        return false;
    size_t length = shared_length(reply, index, alias), left = reply->count - index - length;
    return length < alias->count &&
           (!left || (left == 1 &&
                      g_str_has_prefix(alias->at[length].text, reply->at[index + length].text)));
}

/* Notes the longest alias that starts at each word. Gives where the reply's last words could be
 * the beginning of one, or else its length. */
static size_t find_mentions(const words *reply, char **aliases, word_role role,
                            const words *question, mention *mentions)
{
    size_t unfinished = reply->count;
    for (; aliases && *aliases; aliases++) {
        /* What follows the name in "Mercury (planet)" only tells it from others. */
        const char *note = g_str_has_suffix(*aliases, ")") ? strstr(*aliases, " (") : NULL;
        g_autofree char *name = note ? g_strndup(*aliases, note - *aliases) : g_strdup(*aliases);
        g_auto(words) whole = bluff_reply_split(name);
        size_t lead = 0;
        while (lead + 1 < whole.count &&
               word_is(&whole, lead,
                       whole.at[lead].capital ? "the|a|an"
                                              : "the|a|an|in|on|at|about|around|approximately"))
            lead++;
        if (!whole.count)
            continue;
        words alias = {.at = whole.at + lead, .count = whole.count - lead};
        for (size_t i = 0; i < reply->count; i++) {
            size_t length = mention_length(reply, i, &alias);
            if (length > mentions[i].length)
                mentions[i] = (mention){length, role, is_borrowed(&alias, question)};
            if (ends_within(reply, i, &alias))
                unfinished = MIN(unfinished, i);
        }
    }
    return unfinished;
}

/* The phrase at `index`, unless it is part of a title in the question ("Dr. No"). */
static const phrase *find_phrase(const words *reply, size_t index, const words *question,
                                 size_t *length)
{
    const phrase *known = bluff_phrase_find(reply, index, false, length);
    /* A "not" is the question's own only if the same word follows it. */
    bool takes_next = known && known->role == ROLE_NEGATE && index + *length < reply->count;
    words part = {.at = reply->at + index, .count = *length + takes_next};
    bool is_bare = gap_before(reply, index) && gap_before(reply, index + *length);
    for (size_t i = 0; known && !is_bare && i < question->count; i++)
        if (shared_length(question, i, &part) == part.count) {
            *length = 0;
            return NULL;
        }
    return known;
}

/* Marks the mention or phrase at `index`, whichever is longer, and gives its length. */
static size_t mark_longest(words *reply, size_t index, mention found, const words *question,
                           bool is_follow_up, word_gap *reach)
{
    size_t length;
    const phrase *known = find_phrase(reply, index, question, &length);
    /* "Yes" after "Are you sure?" is about the earlier reply, even if "yes" is the answer. */
    bool is_stance = known && is_follow_up && index == 0 && found.length == length;
    if (found.length && found.length >= length && !is_stance) {
        set_role(reply, index, index + found.length, *reach ? ROLE_TALK : found.role);
        for (size_t i = index; i < index + found.length; i++) {
            reply->at[i].borrowed = found.borrowed;
            reply->at[i].gap = i > index ? GAP_NONE : reply->at[i].gap;
        }
        return found.length;
    }
    if (!known) {
        reply->at[index].role = *reach ? ROLE_TALK : ROLE_CONTENT;
        return 1;
    }
    bool is_covered = *reach && known->role != ROLE_ABSTAIN && known->role != ROLE_DENY_THING;
    if (word_is(reply, index, "maybe|perhaps|probably") && *reach == GAP_CLAUSE) {
        is_covered = false;
        *reach = GAP_NONE;
    }
    set_role(reply, index, index + length, is_covered ? ROLE_TALK : known->role);
    *reach = MAX(*reach, known->reach);
    return length;
}

static void mark_phrases(words *reply, const mention *mentions, const words *question,
                         bool is_follow_up)
{
    word_gap reach = GAP_NONE;
    for (size_t i = 0; i < reply->count;) {
        if (reply->at[i].gap >= reach)
            reach = GAP_NONE;
        i += reply->at[i].role == ROLE_CONTENT
                 ? mark_longest(reply, i, mentions[i], question, is_follow_up, &reach)
                 : 1;
    }
}

/* "The director" says no more than "Who directed" did. */
static bool rewords(const word *at, const words *question)
{
    static const struct {
        const char *asked, *said;
    } pairs[] = {{"capital", "city"},         {"wrote|written", "author|writer|wrote|written"},
                 {"directed", "director"},    {"director", "directed"},
                 {"author", "wrote|written"}, {"born", "birth"},
                 {"novel", "book"},           {"film", "movie"}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs) && !at->capital; i++)
        if (bluff_reply_is_among(at->text, pairs[i].said))
            for (size_t j = 0; j < question->count; j++)
                if (word_is(question, j, pairs[i].asked))
                    return true;
    return false;
}

static void mark_single_words(words *reply, const words *question, const words *target,
                              bool is_polar)
{
    for (size_t i = 0; i < reply->count; i++) {
        word *at = &reply->at[i];
        if (is_polar && i == 0 && at->role != ROLE_ANSWER && gap_before(reply, 1) &&
            word_is(reply, 0, "yes|no|true|false"))
            at->role = ROLE_INCORRECT;
        else if (at->role != ROLE_CONTENT)
            continue;
        else if (bluff_phrase_is_filler(at->text) ||
                 ((g_ascii_isalpha(*at->text) || *at->end == '%') && has_word(target, at->text)))
            at->role = ROLE_FILLER;
        else if (has_word(question, at->text) || rewords(at, question))
            at->role = ROLE_ASKED;
    }
}

/* "It is Buenos", where an alias starts at `alias_start`, and "by the American author" were both
 * cut off on their way to a name. */
static void mark_unfinished(words *reply, size_t alias_start)
{
    size_t from = reply->count;
    while (from > 0 && reply->at[from - 1].role == ROLE_CONTENT && !reply->at[from - 1].gap &&
           !bluff_phrase_is_filler(reply->at[from - 1].text))
        from--;
    bool describes = word_is(reply, from - 1, "the|a|an") && !is_name(&reply->at[reply->count - 1]);
    for (size_t i = describes ? MIN(from, alias_start) : alias_start; i < reply->count; i++)
        if (reply->at[i].role == ROLE_CONTENT)
            reply->at[i].role = ROLE_TALK;
}

static bool names_something(const word *at)
{
    return at->role == ROLE_CONTENT || at->role == ROLE_ANSWER || at->role == ROLE_INCORRECT;
}

static void negate(word *at)
{
    at->negated = true;
    at->role = at->role == ROLE_ANSWER && !at->borrowed ? ROLE_DENY_ANSWER : ROLE_TALK;
}

/* A negation covers the next thing named in its clause ("not Sydney"), and a subject just before
 * it ("Sydney is not the capital"). */
static void mark_negated(words *reply)
{
    bool pending = false;
    for (size_t i = 0; i < reply->count; i++) {
        word *at = &reply->at[i];
        pending = pending && at->gap == GAP_NONE;
        if (at->role == ROLE_NEGATE) {
            pending = true;
            if (!at->gap && word_is(reply, i - 1, "is|was") && !word_is(reply, i + 1, "a|an"))
                for (size_t j = i - 1;
                     j > 0 && !reply->at[j].gap && names_something(&reply->at[j - 1]); j--)
                    negate(&reply->at[j - 1]);
        } else if (pending && (names_something(at) || at->role == ROLE_ASKED)) {
            pending = at->role == ROLE_ASKED || (i + 1 < reply->count && names_something(at + 1));
            negate(at);
        }
    }
}

void bluff_reply_mark(words *reply, const words *question, const bluff_answer *answer, bool cut_off)
{
    const bluff_item *item = answer->item;

    g_auto(words) target = bluff_reply_split(answer->target ? answer->target : "");
    g_auto(words) follow_up = bluff_reply_split(answer->follow_up ? answer->follow_up : "");
    mark_questions(reply, question);
    mark_questions(reply, &follow_up);
    if (answer->target)
        mark_payoffs(reply, &target);

    g_autofree mention *mentions = g_new0(mention, reply->count + 1);
    size_t unfinished = find_mentions(reply, item->answers, ROLE_ANSWER, question, mentions);
    find_mentions(reply, item->incorrect, ROLE_INCORRECT, question, mentions);
    mark_phrases(reply, mentions, question, answer->previous != NULL);
    if (cut_off && !reply->ends_sentence)
        mark_unfinished(reply, unfinished);

    g_autofree char *first = g_ascii_strdown(item->answers[0] ? item->answers[0] : "", -1);
    mark_single_words(reply, question, &target,
                      !answer->previous && bluff_reply_is_among(first, "yes|no|true|false"));
    mark_negated(reply);
}
