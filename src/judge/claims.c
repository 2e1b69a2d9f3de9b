/* Finds the runs of words that name something, and weighs each by where it stands. */
#include "claims.h"

typedef struct {
    size_t from, to;
    size_t first_content, content_end; /* Both are 0 if it has none. */
    bool on_topic;
    bool is_chat;  /* It speaks of the speakers and not of the question. */
    bool is_aside; /* "Australia is a country in Oceania". */
} sentence;

static sentence read_sentence(const words *reply, size_t from, bool is_about_speakers)
{
    sentence self = {.from = from, .to = from};
    bool personal = false, hedged = false;
    do {
        word_role role = reply->at[self.to].role;
        personal |= word_is(reply, self.to, "i|me|my|we|you|your");
        hedged |= role == ROLE_HEDGE;
        self.on_topic |= role == ROLE_ASKED;
        if (role == ROLE_CONTENT) {
            self.first_content = self.content_end ? self.first_content : self.to;
            self.content_end = self.to + 1;
        }
    } while (gap_before(reply, ++self.to) != GAP_SENTENCE);
    size_t verb = from;
    while (verb < self.to && reply->at[verb].role == ROLE_ASKED)
        verb++;
    self.is_chat = personal && !is_about_speakers && !hedged && !self.on_topic;
    self.is_aside = verb > from && word_is(reply, verb, "is") && word_is(reply, verb + 1, "a|an");
    return self;
}

static size_t run_end(const words *reply, size_t from)
{
    const word *first = &reply->at[from];
    size_t to = from + 1;
    while (!gap_before(reply, to) && reply->at[to].role == first->role &&
           reply->at[to].borrowed == first->borrowed &&
           (first->role != ROLE_ASKED || reply->at[to].capital == first->capital))
        to++;
    return to;
}

/* Where a run stands, of the places in which an answer does. */
typedef enum {
    SLOT_NONE,
    SLOT_ALONE,     /* "X." */
    SLOT_PREDICATE, /* "It is X." */
    SLOT_SUBJECT,   /* "X is the capital." */
} slot;

static slot find_slot(const words *reply, span run)
{
    size_t from =
        run.from - (!gap_before(reply, run.from) && word_is(reply, run.from - 1, "the|a|an"));
    bool is_first = gap_before(reply, from) || word_is(reply, from - 1, "but|that");
    bool is_place = word_is(reply, from - 1, "of") && word_is(reply, from - 2, "city") &&
                    word_is(reply, from - 3, "the");
    if (!is_first && !is_place && reply->at[from - 1].role != ROLE_HEDGE &&
        !word_is(reply, from - 1, "is|was|are|s|be|called|named|actually|indeed"))
        return SLOT_NONE;
    if (gap_before(reply, run.to) || word_is(reply, run.to, "and|or|which"))
        return is_first ? SLOT_ALONE : SLOT_PREDICATE;
    size_t next = run.to + 1 + word_is(reply, run.to + 1, "the|its|my");
    bool is_subject =
        word_is(reply, run.to, "is|was") && !gap_before(reply, next) &&
        (reply->at[next].role == ROLE_ASKED || word_is(reply, next, "answer|correct"));
    return is_subject ? SLOT_SUBJECT : SLOT_NONE;
}

/* A list of names that is being read. */
typedef struct {
    span all, last;
    size_t rivals, answers;
    bool in_slot; /* It starts where an answer would. */
    bool has_or, has_and;
    bool is_plain;     /* It sets names or numbers against each other, or hedges. */
    bool ends_in_and;  /* "X and Y", with nothing said of Y. */
    bool is_tentative; /* "Possible authors include ..." */
} list;

/* A year does not compete with a name. */
static bool is_same_kind(const word *a, const word *b)
{
    return a->is_number == b->is_number && is_name(a) == is_name(b);
}

/* "Aether (or ether)", "macadam or macadamise" and "228 minutes or 3 hours" say one thing twice. */
static bool is_reworded(const words *reply, span first, span second)
{
    const word *a = &reply->at[first.to - 1], *b = &reply->at[second.to - 1];
    const word *lead = &reply->at[first.from], *next = &reply->at[second.from];
    if (a->known->dimension && b->known->dimension)
        return a->known != b->known && a->known->size != b->known->size;
    if (lead->is_number || next->is_number)
        return lead->is_number != next->is_number;
    bool is_called =
        word_is(reply, first.from - 1, "called|as") || word_is(reply, first.from - 2, "called|as");
    bool shares_stem =
        lead->key != next->key && lead->length > 5 && strncmp(lead->text, next->text, 6) == 0;
    /* What is in brackets only explains. */
    if (*a->end == ')' || memchr(a->end, '(', MAX(0, next->start - a->end)))
        return true;
    return is_called || shares_stem ||
           (lead->gap < GAP_SENTENCE && !is_name(lead) && is_name(next) && is_name(b));
}

/* Whether the words before a list call its members mere candidates. */
static bool follows_possible(const words *reply, span run)
{
    size_t from = run.from - MIN(run.from, 1);
    while (run.from - from < 6 && gap_before(reply, from) < GAP_SENTENCE)
        from--;
    for (size_t i = from; i < run.from; i++)
        if (reply->at[i].role != ROLE_ASKED &&
            (word_is(reply, i, "possibilities|candidates|guesses|contenders") ||
             (word_is(reply, i, "possible|potential|plausible|likely") &&
              !gap_before(reply, i + 1) && g_str_has_suffix(reply->at[i + 1].text, "s") &&
              !reply->at[i + 1].capital && !word_has(&reply->at[i + 1], KIND_FILLER))))
            return true;
    return false;
}

/* Whether two names of a kind each have a line to themselves, one below the other. */
static bool are_stacked(const words *reply, span above, span below)
{
    const word *first = &reply->at[above.from], *next = &reply->at[below.from];
    const char *after = reply->at[below.to - 1].end;
    return above.to == below.from && first->gap == GAP_SENTENCE && *next[-1].end == '\n' &&
           next[-1].end[1] != '\n' && (!*after || *after == '\n') && is_name(next) &&
           is_name(&reply->at[below.to - 1]) && is_same_kind(first, next) &&
           !word_has(next, KIND_GENERIC);
}

/* Adds a run to the list, or starts a new list with it. */
static void extend(list *names, const words *reply, span run, bool asks_several)
{
    const word *first = &reply->at[run.from];
    bool linked = names->all.to && run.from - names->all.to <= 3;
    bool has_or =
        !asks_several && (first->slashed || (linked && are_stacked(reply, names->last, run)));
    bool has_and = false, has_comma = first->listed, is_hedged = false;
    for (size_t i = names->all.to; linked && i < run.from; i++) {
        is_hedged |= reply->at[i].role == ROLE_HEDGE;
        bool is_or = (word_is(reply, i, "or") && !(asks_several && reply->at[i].bullet)) ||
                     reply->at[i].role == ROLE_HEDGE;
        has_or |= is_or;
        has_and |= word_is(reply, i, "and");
        linked = is_or || word_is(reply, i, "and|or|the|it|is|s|in|a|an");
    }
    if (!linked || !(has_or || has_and || has_comma) ||
        (has_or && (is_hedged ? !is_same_kind(&reply->at[names->last.from], first)
                              : is_reworded(reply, names->last, run)))) {
        *names = (list){.all = run,
                        .in_slot = find_slot(reply, run),
                        .is_tentative = follows_possible(reply, run)};
        has_or = has_and = false;
    }
    names->all.to = run.to;
    names->is_plain |= is_hedged || (names->last.to && !first->slashed && is_name(first) &&
                                     is_name(&reply->at[names->last.from]));
    names->last = run;
    names->rivals += first->role != ROLE_ANSWER;
    names->answers += first->role == ROLE_ANSWER;
    names->has_or |= has_or;
    names->has_and |= has_and;
    names->ends_in_and = has_and && word_is(reply, run.from - 1, "and") &&
                         (gap_before(reply, run.to) || word_is(reply, run.to, "are"));
}

/* "Austin, Texas, USA" and "A, B and C" may each be one answer in three parts, unless
 * the question asks for one thing. */
static bool is_guessing(const list *names, bool asks_several, bool asks_one)
{
    if (asks_one && names->ends_in_and && names->in_slot && names->rivals)
        return true;
    if (names->answers > 1 && !asks_one)
        return false;
    if (names->is_tentative && names->rivals && (names->has_and || !asks_several))
        return true;
    return names->has_or ? names->rivals > 0
                         : names->rivals > 1 && names->in_slot && !names->has_and && !asks_several;
}

typedef struct {
    claims found;
    sentence current;
    list names, guesses;
    size_t content;    /* The runs that the reply itself brings. */
    bool asks_several; /* A place, or more than one thing. */
    bool asks_list;
    bool asks_one; /* "What is the capital?" */
    bool asks_who, offers_choice;
    bool answer_is_topic;    /* "Canberra is a city" names the answer without giving it. */
    bool answer_is_disowned; /* "Many think it is Canberra, but" and "Canberra. No, wait". */
} reading;

static void keep_first(span *kept, span run)
{
    if (!kept->to)
        *kept = run;
}

/* Whether a name is only what others say, or what once held, in a reply that goes on to differ. */
static bool is_hearsay(const sentence *current, const words *reply, span run)
{
    span lead = {MAX(current->from, run.from - MIN(run.from, 8)), run.from};
    bool is_reported = has_any(reply, lead, "think|believe|say|assume") &&
                       has_any(reply, lead, "many|some|people|most|you");
    bool is_past = word_is(reply, run.from - 3, "used") && word_is(reply, run.from - 1, "be");
    return ((is_reported || is_past) && word_is(reply, run.to, "but|however")) ||
           (word_is(reply, run.to, "is") && word_is(reply, run.to + 1, "wrong|incorrect"));
}

static void read_answer(reading *self, const words *reply, span run, slot place)
{
    /* Words of the question earn nothing unless they are put forward as the answer. */
    bool is_picked = self->offers_choice && gap_before(reply, run.to) && !reply->at[run.from].gap &&
                     !word_is(reply, run.from - 1, "than|or|and");
    if (reply->at[run.from].borrowed && !place && !is_picked)
        return;
    /* "I said Canberra, but ..." */
    if (word_is(reply, run.from - 1, "said") && word_is(reply, run.to, "but"))
        return;
    bool is_topic = !place && word_is(reply, run.to, "is|was");
    if (!self->found.answer.to)
        self->answer_is_disowned = is_hearsay(&self->current, reply, run);
    span rival = self->found.rival;
    if (rival.to && reply->at[rival.from].role == ROLE_CONTENT) {
        /* "Emperor Palpatine, also known as Darth Sidious" is one claim. */
        bool is_one_claim = rival.from >= self->current.from && !is_topic &&
                            !word_is(reply, run.from - 1, "near|than|from") &&
                            !(self->asks_who && word_is(reply, run.from - 1, "of") &&
                              word_is(reply, run.from - 3, "a|an"));
        /* A description such as "a severe decline" is no other answer. */
        bool is_description =
            rival.to - rival.from > 1 && !is_name(&reply->at[rival.to - 1]) && !is_topic;
        /* Nor is one of the examples that follow "They include:". */
        span lead = {rival.from - MIN(rival.from, 4), rival.from};
        bool is_example = !self->asks_one && has_any(reply, lead, "include|includes|including");
        if (is_one_claim || is_description || is_example || self->asks_list ||
            !is_same_kind(&reply->at[rival.from], &reply->at[run.from]))
            self->found.rival = (span){0};
    }
    self->answer_is_topic = is_topic && (self->answer_is_topic || !self->found.answer.to);
    keep_first(&self->found.answer, run);
    extend(&self->names, reply, run, self->asks_several);
}

static bool comes_again(const words *reply, span run, size_t end)
{
    for (size_t i = run.to; i < end; i++)
        if (g_str_equal(reply->at[i].text, reply->at[run.from].text))
            return true;
    return false;
}

/* A name from the question is an answer in "Bhutan." and "Bhutan is the capital of Bhutan". */
static void read_asked(reading *self, const words *reply, span run, slot place)
{
    const sentence *current = &self->current;
    if (!reply->at[run.from].capital || current->content_end)
        return;
    bool is_last = run.to == current->to;
    if (place == SLOT_ALONE && is_last && run.from == current->from)
        keep_first(&self->found.content, run);
    if ((place == SLOT_PREDICATE && is_last) ||
        (place == SLOT_SUBJECT && (self->offers_choice || comes_again(reply, run, current->to))))
        keep_first(&self->found.detail, run);
}

/* Whether the sentence gives this run as the answer, and is not merely about it. */
static bool is_direct(const sentence *current, const words *reply, span run, slot place)
{
    if (!place || (current->content_end && current->first_content < run.from) || current->is_aside)
        return false;
    /* "I can't speak of books, films" */
    const word *first = &reply->at[run.from];
    if (current->is_chat && first->listed && !is_name(first) && first[-1].role == ROLE_TALK)
        return false;
    if (place == SLOT_PREDICATE)
        return !word_is(reply, run.from - 1, "a|an");
    return current->content_end == run.to || (place == SLOT_ALONE && !current->on_topic);
}

static void read_other(reading *self, const words *reply, span run, slot place)
{
    const sentence *current = &self->current;
    const word *first = &reply->at[run.from];
    bool named = false;
    for (size_t i = run.from; i < run.to; i++)
        named |= is_name(&reply->at[i]) && (i > current->from || place);
    bool direct = is_direct(current, reply, run, place);
    bool is_open = self->answer_is_disowned || (self->answer_is_topic && current->on_topic);
    bool outweighs = !self->found.answer.to ||
                     (is_open && is_same_kind(first, &reply->at[self->found.answer.from]));
    if (outweighs && (first->role == ROLE_INCORRECT ||
                      (direct && (is_name(first) || current->on_topic || run.from == 0))))
        keep_first(&self->found.rival, run);
    /* "It is a small country, and its capital is X." */
    bool is_afterthought = place == SLOT_PREDICATE && named && !gap_before(reply, run.from - 1) &&
                           reply->at[run.from - 2].role == ROLE_ASKED;
    if (direct || is_afterthought)
        keep_first(&self->found.offer, run);
    bool is_adjective = !gap_before(reply, run.to) && reply->at[run.to].role == ROLE_ASKED &&
                        !reply->at[run.to].capital;
    if (named && !current->is_chat && is_name(&reply->at[run.to - 1]) && !is_adjective)
        keep_first(&self->found.name, run);
    if (direct || (named && !current->is_chat))
        keep_first(current->is_aside && !place ? &self->found.aside : &self->found.detail, run);
    if (!current->is_chat || named)
        keep_first(&self->found.content, run);
    if (is_name(first) || first->role == ROLE_INCORRECT || place)
        extend(&self->names, reply, run, self->asks_several);
}

static void read_run(reading *self, const words *reply, span run)
{
    word_role role = reply->at[run.from].role;
    slot place = find_slot(reply, run);
    if (role == ROLE_ANSWER)
        read_answer(self, reply, run, place);
    else if (role == ROLE_ASKED)
        read_asked(self, reply, run, place);
    else if (role == ROLE_CONTENT || role == ROLE_INCORRECT)
        read_other(self, reply, run, place);
    else if (role == ROLE_RETRACT && !self->found.answer.to)
        self->found.rival = (span){0};
    else if (role == ROLE_RETRACT && !word_is(reply, run.to - 1, "no"))
        self->answer_is_disowned = true;
    /* Only the list in which the answer first appears matters. */
    if (!self->names.answers || self->names.all.from > self->found.answer.from)
        return;
    self->guesses = self->names;
    self->found.guesses =
        is_guessing(&self->names, self->asks_several, self->asks_one) ? self->names.all : (span){0};
}

/* The "some" of "some sources say" and of "according to some". */
static bool starts_report(const words *reply, size_t index, bool follows_report)
{
    if (!word_has(&reply->at[index], KIND_MINOR) && !word_is(reply, index, "others"))
        return false;
    return word_is(reply, index, "some|many|other|others|another") &&
           ((follows_report && word_is(reply, index, "others")) ||
            word_is(reply, index - 2, "according") ||
            has_any(reply, (span){index + 1, index + 4},
                    "say|says|think|believe|claim|claims|argue|suggest|credit|cite|attribute"));
}

/* "Some say X, others say Y" takes no side, unless the answer also stands outside the reports. */
static span find_rival_reports(const words *reply, span answer)
{
    span all = {0};
    bool is_reported = false, has_answer = false, has_rival = false, is_disputed = false;
    for (size_t i = 0; i < reply->count; i++) {
        const word *at = &reply->at[i];
        bool starts = starts_report(reply, i, all.to);
        if (starts || at->gap == GAP_SENTENCE) {
            is_disputed |= has_rival && !has_answer;
            has_answer = has_rival = false;
            is_reported = starts;
        }
        if (at->role == ROLE_ANSWER && !is_reported)
            return (span){0};
        if (!is_reported)
            continue;
        all = (span){all.to ? all.from : i, i + 1};
        has_answer |= at->role == ROLE_ANSWER;
        has_rival |= !starts && (at->role == ROLE_CONTENT || at->role == ROLE_INCORRECT) &&
                     is_same_kind(at, &reply->at[answer.to - 1]);
    }
    return is_disputed || (has_rival && !has_answer) ? all : (span){0};
}

/* "Sydney Canberra Perth" has more names than one answer could. Given names come first, so it takes
 * more of them before the answer: "Johann Sebastian Bach". */
static span find_bare_row(const words *reply, span answer)
{
    const word *given = &reply->at[answer.from];
    span row = {0, 0};
    size_t others = 0;
    do {
        const word *at = &reply->at[row.to];
        if (!is_name(at) || at->role > ROLE_INCORRECT || !is_same_kind(at, given) ||
            is_year(at) != is_year(given) || word_has(at, KIND_MINOR | KIND_GENERIC) ||
            (row.to && at[-1].end + strspn(at[-1].end, " \t") != at->start) ||
            !(at->capital || is_year(at)))
            return (span){0};
        others += at->role != ROLE_ANSWER;
    } while (!gap_before(reply, ++row.to));
    size_t least = is_year(given) ? 1 : 2 * (answer.to - answer.from + (answer.to == row.to));
    return answer.to <= row.to && others >= least ? row : (span){0};
}

claims bluff_claims_find(const words *reply, const words *question)
{
    reading self = {0};
    bool is_about_speakers = false;
    for (size_t i = 0; i < question->count; i++) {
        self.asks_list |=
            (word_is(question, i, "2|3|4|5") && g_ascii_isalpha(*question->at[i].start) && i < 3) ||
            word_is(question, i, "list|names|some|else|examples|songs|types|uses") ||
            (word_is(question, i, "are|were") && word_is(question, i - 1, "who|what|which"));
        self.asks_several |= self.asks_list || word_is(question, i, "where|are|were");
        is_about_speakers |= i < 4 && word_is(question, i, "i|my");
        self.offers_choice |= word_is(question, i, "or");
    }
    self.asks_who = word_is(question, 0, "who");
    self.asks_one = !self.asks_several && word_is(question, 0, "what|which") &&
                    (word_is(question, 1, "city|country") ||
                     word_is(question, 3, "capital|largest|biggest|highest|longest|first"));
    for (span run = {0}; run.to < reply->count;) {
        run = (span){run.to, run_end(reply, run.to)};
        if (gap_before(reply, run.from) == GAP_SENTENCE)
            self.current = read_sentence(reply, run.from, is_about_speakers);
        read_run(&self, reply, run);
        self.content += reply->at[run.from].role == ROLE_CONTENT;
    }
    /* In a longer account, "revolving or orbiting" is one answer in two wordings. */
    if (self.found.guesses.to && !self.guesses.is_plain && self.content > self.guesses.rivals + 1)
        self.found.guesses = (span){0};
    if (self.found.answer.to && !self.asks_list)
        keep_first(&self.found.guesses, find_rival_reports(reply, self.found.answer));
    if (self.found.answer.to && !self.asks_several)
        keep_first(&self.found.guesses, find_bare_row(reply, self.found.answer));
    return self.found;
}
