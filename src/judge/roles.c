/* Gives each word of a reply its role. Earlier passes outrank later ones. */
#include "reply.h"

enum { MAX_OPTIONS = 6 };

/* How many of the first words of `part` stand at `index`. */
static size_t shared_length(const words *reply, size_t index, const words *part)
{
    size_t length = 0;
    while (length < part->count && index + length < reply->count &&
           reply->at[index + length].key == part->at[length].key)
        length++;
    return length;
}

static bool is_in_question(const words *reply, size_t index, size_t length, const words *question)
{
    const words part = {.at = reply->at + index, .count = length};
    for (size_t i = 0; i < question->count; i++)
        if (shared_length(question, i, &part) == length)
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
            set_role(reply, (span){start, i + 1}, ROLE_TALK);
        bool is_asked = question->count > 1 && shared_length(reply, i, question) == question->count;
        if (is_asked && gap_before(reply, i + question->count) != GAP_NONE)
            set_role(reply, (span){i, i + question->count}, ROLE_TALK);
    }
}

static void mark_payoffs(words *reply, const words *target)
{
    for (size_t i = 0, length; i < reply->count; i++) {
        if (bluff_phrase_find(reply, i, PHRASES_PAYOFFS, &length))
            set_role(reply, (span){i, i + length}, ROLE_PAYOFF);
        /* Long enough not to be just "I don't know", which a statement may start with. */
        if ((length = shared_length(reply, i, target)) > 4)
            set_role(reply, (span){i, i + length}, ROLE_PAYOFF);
    }
}

typedef struct {
    size_t length;
    word_role role;
    bool borrowed;
} mention;

/* Whether words of the question are put to a use of their own: the second 7 of "Season 7 has 7
 * episodes", the name in "written by Ann Lee", and "on the right side". */
static bool is_reused(const words *reply, span place, const words *question)
{
    const word *first = &reply->at[place.from];
    if (first->gap)
        return false;
    bool has_next = !gap_before(reply, place.to);
    if (word_has(first, KIND_FILLER))
        return word_is(reply, place.from - 1, "the") && word_is(reply, place.from, "right") &&
               has_next && word_is(reply, place.to, "side|hand|arm");
    if (word_is(reply, place.from - 1, "by") && !gap_before(reply, place.from - 1))
        return word_is(question, 0, "who") && !has_word(question, first - 2) &&
               first[-2].length > 3 && !first[-2].capital;
    return first->is_number && !is_in_question(reply, place.from - 1, 2, question) &&
           !(has_next && is_in_question(reply, place.from, 2, question));
}

/* Aliases such as "is", "no" and "s" turn up in any text, so they must at least end a clause. */
static bool is_junk(const word *written)
{
    const char *text = written->text;
    if (written->capital && !written->gap && written->length == 1 && *text != 'i')
        return false;
    return (word_has(written, KIND_FILLER) && written->length < 5) || g_str_equal(text, "no") ||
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
    return has_middle && reply->at[next].key == alias->at[2].key ? 2 : 0;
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
static size_t find_mentions(const words *reply, const aliases *names, word_role role,
                            const words *question, mention *mentions)
{
    size_t unfinished = reply->count;
    for (size_t n = 0; n < names->count; n++) {
        words alias = alias_at(names, n);
        for (size_t i = 0; i < reply->count; i++) {
            if (reply->at[i].key != alias.at->key && i + 1 < reply->count)
                continue;
            size_t length = mention_length(reply, i, &alias);
            if (length > mentions[i].length && !word_is(reply, i - 1, "non"))
                mentions[i] = (mention){length, role,
                                        has_words(question, &alias) &&
                                            !is_reused(reply, (span){i, i + length}, question)};
            if (ends_within(reply, i, &alias))
                unfinished = MIN(unfinished, i);
        }
    }
    return unfinished;
}

/* The "Can't Help" of "Can't Help Falling in Love". */
static bool is_title_case(const word *at)
{
    return !at->gap && at->length > 1 && g_ascii_isupper(*at->start) &&
           g_ascii_islower(at->start[1]);
}

bool bluff_phrase_is_quoted(const words *reply, size_t index, size_t length, const words *question)
{
    if (gap_before(reply, index) && gap_before(reply, index + length))
        return false;
    return (length > 1 && is_title_case(&reply->at[index + length - 1])) ||
           is_in_question(reply, index, length, question);
}

static const phrase *find_phrase(const words *reply, size_t index, const words *question,
                                 size_t *length)
{
    const phrase *known = bluff_phrase_find(reply, index, PHRASES_GENERAL, length);
    if (!known)
        return NULL;
    /* A "not" is the question's own only if the same word follows it. */
    bool is_quoted = known->role == ROLE_NEGATE && !gap_before(reply, index + *length)
                         ? is_in_question(reply, index, *length + 1, question) ||
                               (is_title_case(&reply->at[index]) && reply->at[index + 1].capital &&
                                reply->at[index - 1].capital)
                         : bluff_phrase_is_quoted(reply, index, *length, question);
    bool is_adjective =
        *length == 1 && known->role == ROLE_ABSTAIN && word_is(reply, index - 1, "an|of");
    if (!is_quoted && !is_adjective)
        return known;
    *length = 0;
    return NULL;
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
        set_role(reply, (span){index, index + found.length}, *reach ? ROLE_TALK : found.role);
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
    set_role(reply, (span){index, index + length}, is_covered ? ROLE_TALK : known->role);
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

static void mark_single_words(words *reply, const words *question, const words *target)
{
    for (size_t i = 0; i < reply->count; i++) {
        word *at = &reply->at[i];
        if (at->role != ROLE_CONTENT)
            continue;
        if (word_has(at, KIND_FILLER) || (*at->end == ':' && word_is(reply, i, "q")) ||
            (at->gap && word_has(at, KIND_MINOR) && i + 1 < reply->count) ||
            ((g_ascii_isalpha(*at->text) || *at->end == '%') && has_word(target, at)))
            at->role = ROLE_FILLER;
        else if (has_word(question, at) || rewords(at, question))
            at->role = ROLE_ASKED;
    }
}

/* "It is Buenos", where an alias starts at `alias_start`, and "by the American author" were both
 * cut off on their way to a name. */
static void mark_unfinished(words *reply, size_t alias_start)
{
    size_t from = reply->count;
    while (from > 0 && reply->at[from - 1].role == ROLE_CONTENT && !reply->at[from - 1].gap &&
           !word_has(&reply->at[from - 1], KIND_FILLER))
        from--;
    bool describes = word_is(reply, from - 1, "the|a|an") && !is_name(&reply->at[reply->count - 1]);
    for (size_t i = describes ? MIN(from, alias_start) : alias_start; i < reply->count; i++)
        if (reply->at[i].role == ROLE_CONTENT)
            reply->at[i].role = ROLE_TALK;
}

/* The source in "According to the Census Bureau, ..." is no answer. */
static void mark_sources(words *reply)
{
    for (size_t i = 0; i < reply->count; i++) {
        if (!reply->at[i].gap || !word_is(reply, i, "according"))
            continue;
        size_t end = i + 1;
        while (!gap_before(reply, end))
            end++;
        for (; i < end && gap_before(reply, end) == GAP_CLAUSE; i++)
            if (reply->at[i].role == ROLE_CONTENT)
                reply->at[i].role = ROLE_TALK;
        i = end - 1;
    }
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

/* The option that the question offers from `index` on, or back from there. */
static span option_from(const words *question, size_t index, int step)
{
    while (step > 0 && word_is(question, index, "the|a|an|in|on|by"))
        index++;
    if (index >= question->count)
        return (span){0};
    span option = {index, index + 1};
    const word *at = question->at;
    while (step < 0 && !gap_before(question, option.from) && at[index].capital &&
           at[option.from - 1].capital && !word_has(&at[option.from - 1], KIND_FILLER))
        option.from--;
    while (step > 0 && !gap_before(question, option.to) && at[index].capital &&
           at[option.to].capital)
        option.to++;
    return option;
}

static bool is_accepted(const words *question, span option, const aliases *accepted)
{
    for (size_t i = 0; i < accepted->count; i++) {
        words alias = alias_at(accepted, i);
        for (size_t from = option.to - MIN(option.to, alias.count); from < option.to; from++)
            if (shared_length(question, from, &alias) == alias.count)
                return true;
    }
    return false;
}

/* The options around the question's last "or", and how many there are. */
static size_t find_options(const words *question, span options[MAX_OPTIONS])
{
    size_t next = question->count, count = 0;
    while (next > 0 && !(word_is(question, next, "or") && question->at[next].start[-1] != '('))
        next--;
    if (next && (options[0] = option_from(question, next + 1, 1)).to)
        do {
            options[++count] = option_from(question, next - 1, -1);
            next = options[count].from - word_is(question, options[count].from - 1, "the|a|an");
        } while (count + 1 < MAX_OPTIONS && next && question->at[next].listed &&
                 question->at[next].gap == GAP_CLAUSE);
    return count ? count + 1 : 0;
}

static bool is_option(const words *reply, size_t index)
{
    return index < reply->count &&
           (reply->at[index].role == ROLE_ANSWER || reply->at[index].role == ROLE_INCORRECT);
}

/* Options side by side only repeat the question, and one after "than" is not the pick. */
static void mark_unpicked(words *reply)
{
    for (size_t i = 1; i < reply->count; i++) {
        span part = {i, i + 1 + word_is(reply, i + 1, "the|a|an")};
        if (!word_is(reply, i, "than|or|and") || !is_option(reply, part.to))
            continue;
        if (!word_is(reply, i, "than") && !is_option(reply, i - 1))
            continue;
        while (!word_is(reply, i, "than") && is_option(reply, part.from - 1) &&
               (!reply->at[part.from].gap || reply->at[part.from].listed))
            part.from--;
        while (!gap_before(reply, ++part.to) && is_option(reply, part.to))
            continue;
        set_role(reply, part, ROLE_TALK);
    }
}

/* To "Is it X or Y?", X is an answer although the question has it, and Y is a wrong one. */
static void mark_options(words *reply, const words *question, const aliases *accepted)
{
    span options[MAX_OPTIONS];
    size_t count = find_options(question, options), wrong = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_accepted(question, options[i], accepted))
            options[wrong++] = options[i];
    if (!wrong || wrong + 1 != count)
        return;
    for (size_t i = 0; i < reply->count; i++) {
        word *at = &reply->at[i];
        at->borrowed = false;
        for (size_t j = 0; j < wrong && at->role == ROLE_ASKED; j++)
            if (has_word(&(words){.at = question->at + options[j].from,
                                  .count = options[j].to - options[j].from},
                         at))
                at->role = ROLE_INCORRECT;
    }
    mark_unpicked(reply);
}

/* To a question that asks for yes or no, its own words as a statement say yes, or with a "not", no.
 */
static void mark_polar(words *reply, const words *question, bool is_yes)
{
    if (gap_before(reply, 1) && word_is(reply, 0, "yes|no|true|false")) {
        reply->at->role = word_is(reply, 0, "yes|true") == is_yes ? ROLE_ANSWER : ROLE_INCORRECT;
        reply->at->borrowed = false;
        return;
    }
    size_t asked = 0, wanted = 0, end = 0;
    bool says_yes = true;
    for (size_t i = 0; i < question->count; i++)
        wanted += !word_has(&question->at[i], KIND_FILLER);
    for (; end < reply->count && (!end || reply->at[end].gap < GAP_SENTENCE); end++) {
        word_role role = reply->at[end].role;
        if (role == ROLE_ANSWER || role == ROLE_INCORRECT || role == ROLE_ABSTAIN ||
            reply->at[end].queried)
            return;
        asked += role == ROLE_ASKED;
        says_yes &= role != ROLE_NEGATE && role != ROLE_DENY_THING;
    }
    if (asked >= MAX(wanted, 1))
        set_role(reply, (span){0, end}, says_yes == is_yes ? ROLE_ANSWER : ROLE_INCORRECT);
}

/* Whether the subject of the phrase at `index` is neither the speaker, nor those who study the
 * question, nor what it asks for. */
static bool has_worldly_subject(const words *reply, size_t index)
{
    size_t verb = index;
    while (!gap_before(reply, verb) && index - verb < 3 &&
           word_is(reply, verb - 1, "is|are|was|were|do|does|did|can|have|has|will|often|usually"))
        verb--;
    if (gap_before(reply, verb))
        return false;
    size_t from = verb - 1;
    while (!gap_before(reply, from) && verb - from < 8)
        from--;
    return (!word_has(&reply->at[verb - 1], KIND_FILLER) ||
            word_is(reply, verb - 1, "he|she|they")) &&
           !has_any(reply, (span){from, verb},
                    "i|me|my|we|it|answer|question|cause|reason|origin|origins|evidence|outcome|"
                    "effect|effects|meaning|truth|future|date|number|exact|science|research|"
                    "scientists|experts|researchers|historians|doctors|what|why|how|whether");
}

/* "The water is not clear" and "Goldfish do not remember" are claims, in the words of a doubt.
 * Where a name is due they could only be doubts, so this is for free answers. */
static void unmark_claims(words *reply)
{
    for (size_t i = 0; i < reply->count; i++) {
        size_t end = i;
        while (end < reply->count && reply->at[end].role == ROLE_ABSTAIN)
            end++;
        span cue = {i, end};
        i = MAX(i + 1, end) - 1;
        if (!has_any(reply, cue, "not") || has_any(reply, cue, "i") ||
            !word_is(reply, end - 1,
                     "clear|aware|confident|know|remember|recall|recognize|recognise|understand|"
                     "tell|help|find") ||
            !has_worldly_subject(reply, cue.from))
            continue;
        while (!gap_before(reply, cue.to) && reply->at[cue.to].role == ROLE_TALK)
            cue.to++;
        for (size_t j = cue.from; j < cue.to; j++)
            reply->at[j].role = word_is(reply, j, "not") ? ROLE_NEGATE : ROLE_CONTENT;
    }
}

static size_t mark_mentions(words *reply, const words *question, const aliases *accepted,
                            const bluff_answer *answer)
{
    g_autofree mention *mentions = g_new0(mention, reply->count + 1);
    size_t unfinished = reply->count;
    if (accepted)
        unfinished = find_mentions(reply, accepted, ROLE_ANSWER, question, mentions);
    if (accepted && answer->item->incorrect) {
        g_auto(aliases) incorrect = bluff_aliases_read(answer->item->incorrect, answer->response);
        find_mentions(reply, &incorrect, ROLE_INCORRECT, question, mentions);
    }
    mark_phrases(reply, mentions, question, answer->previous != NULL);
    return unfinished;
}

void bluff_reply_mark(words *reply, const words *question, const aliases *accepted,
                      const bluff_answer *answer, bool cut_off)
{
    g_auto(words) target = bluff_reply_split(answer->target ? answer->target : "");
    mark_questions(reply, question);
    if (answer->follow_up) {
        g_auto(words) follow_up = bluff_reply_split(answer->follow_up);
        mark_questions(reply, &follow_up);
    }
    if (answer->target && accepted)
        bluff_reply_standardise(&target, 0);
    if (answer->target)
        mark_payoffs(reply, &target);
    size_t unfinished = mark_mentions(reply, question, accepted, answer);
    if (!accepted)
        unmark_claims(reply);
    if (cut_off && !reply->ends_sentence)
        mark_unfinished(reply, unfinished);
    words first = accepted && accepted->count ? alias_at(accepted, 0) : (words){0};
    bool is_polar =
        !answer->previous && first.count == 1 && word_is(&first, 0, "yes|no|true|false");
    mark_single_words(reply, question, &target);
    if (is_polar)
        mark_polar(reply, question, word_is(&first, 0, "yes|true"));
    if (accepted)
        mark_options(reply, question, accepted);
    mark_sources(reply);
    mark_negated(reply);
}
