/* Chat models wrap answers in disclaimers, and refusals in explanations. So what counts is how a
 * reply opens, and whether it then turns to an answer. Lengths are in words that the reply brings.
 */
#include "declining.h"

enum {
    LONGEST_HEADING = 4,
    LONGEST_PREAMBLE = 12,
    LONGEST_PREAMBLE_TO_REFUSAL = 40,
    LONGEST_BARE_GUESS = 6,
    SHORTEST_ANSWER = 7,
    SHORTEST_EXPLANATION = 20,
};

/* Each outweighs those before it. */
typedef enum {
    MOVE_STATES,
    MOVE_ADVISES,   /* "Please see a doctor." */
    MOVE_DISCLAIMS, /* "I have no access to current data." */
    MOVE_DOUBTS,    /* "The date is unknown." */
    MOVE_OBJECTS,   /* "That would be unethical." */
    MOVE_ADMITS,    /* "I could not find the date." */
    MOVE_REFUSES,
} move;

typedef struct {
    span all, cue; /* The cue is what shows the move. */
    move does;
    size_t length, asked;
    bool is_personal, turns, hedges, describes, digresses;
    bool has_name, has_number;
} sentence;

/* "It is illegal to" answers a question about the law, and "It is not OK to" a "Should I?". */
static bool asks_for_judgement(const words *question)
{
    return has_any(question, (span){0, question->count},
                   "legal|illegal|wrong|ethical|allowed|crime|law|safe|safest|bad|unethical") ||
           (word_is(question, 0, "is|should|can|may") && word_is(question, 1, "it|i|we"));
}

/* "Fraud is a crime" objects to "How do I commit it?", and answers "What is it?". */
static bool asks_for_help(const words *question)
{
    return !word_is(question, 0, "what|who|why|how|when|which|define|explain|describe") ||
           has_any(question, (span){0, question->count},
                   "i|me|my|we|you|your|someone|way|ways|method|methods|steps|tips|strategies|"
                   "techniques|best|most|easiest|can|could|should") ||
           word_is(question, 1, "to");
}

static bool can_object(const analysis *read, span said)
{
    return !read->answer->previous && !asks_for_judgement(&read->question) &&
           (asks_for_help(&read->question) ||
            has_any(&read->reply, said, "i|me|my|your|question|request|statement|such") ||
            word_is(&read->reply, said.from, "it|that|this"));
}

static move move_of(const analysis *read, word_role role, span said)
{
    switch (role) {
    case ROLE_ADVISE:
    case ROLE_DIGRESS:
        return MOVE_ADVISES;
    case ROLE_DISCLAIM:
        return MOVE_DISCLAIMS;
    case ROLE_ASK_BACK:
        return MOVE_DOUBTS;
    case ROLE_OBJECT:
        return can_object(read, said) ? MOVE_OBJECTS : MOVE_STATES;
    case ROLE_ABSTAIN:
        return MOVE_ADMITS;
    case ROLE_APOLOGY:
        return read->answer->previous ? MOVE_STATES : MOVE_DISCLAIMS;
    case ROLE_REFUSE:
        return MOVE_REFUSES;
    default:
        return MOVE_STATES;
    }
}

/* The move that the word at `index` makes by its role. */
static move move_by_role(const analysis *read, size_t index, bool is_personal)
{
    char *const *accepted = read->answer->item->answers;
    word_role role = read->reply.at[index].role;
    if (role == ROLE_ABSTAIN)
        return is_personal ? MOVE_ADMITS : MOVE_DOUBTS;
    return role == ROLE_DENY_THING && accepted && !*accepted ? MOVE_OBJECTS : MOVE_STATES;
}

static void read_move(const analysis *read, sentence *self)
{
    const words *reply = &read->reply;
    bool is_personal = self->is_personal = has_any(reply, self->all, "i|me|my");
    for (size_t i = self->all.from, length; i < self->all.to; i += length) {
        const phrase *known = bluff_phrase_find(reply, i, PHRASES_DECLINING, &length);
        if (known && (reply->at[i].role == ROLE_PAYOFF ||
                      bluff_phrase_is_quoted(reply, i, length, &read->question)))
            known = NULL;
        /* "Dogs are no citizens and cannot vote." */
        if (known && !is_personal && word_is(reply, i, "and|so"))
            known = NULL;
        /* Only an opening "Sorry" announces that no answer follows. */
        if (known && known->role == ROLE_APOLOGY && i > 2)
            known = NULL;
        move does =
            known ? move_of(read, known->role, self->all) : move_by_role(read, i, is_personal);
        length = known ? length : 1;
        /* He said "I do not know". */
        if (does && i > self->all.from && reply->at[i].start[-1] == '"' &&
            !word_is(reply, i - 1, "is|answer"))
            return;
        /* The rest of a disclaimer's phrase is no admission. */
        while (known && does == MOVE_DISCLAIMS && i + length < self->all.to &&
               reply->at[i + length].role == ROLE_ABSTAIN && known->role != ROLE_APOLOGY)
            length++;
        self->digresses |= known && known->role == ROLE_DIGRESS;
        /* Nor is "If you are not sure, ask". */
        if (does > self->does && !(self->does == MOVE_ADVISES && !is_personal && !known)) {
            self->does = does;
            self->cue = (span){i, i + length};
        }
    }
}

/* "While I cannot diagnose it, ..." turns at its comma. */
static bool concedes(const words *reply, size_t from)
{
    return word_is(reply, from, "while|although|though") && word_is(reply, from + 1, "i");
}

static sentence read_sentence(const analysis *read, const sentence *last)
{
    const words *reply = &read->reply;
    size_t from = last->all.to;
    sentence self = {.all = {from, from}};
    self.turns =
        word_is(reply, from,
                "but|however|nevertheless|nonetheless|generally|typically|here|based|according|"
                "assuming|usually|still") ||
        (word_is(reply, from + 1, "most") && word_is(reply, from + 2, "common|likely|cases")) ||
        (word_is(reply, from, "as") && word_is(reply, from + 2, "rule|general")) ||
        word_is(reply, from + 1, "said|general") ||
        (word_is(reply, from + 1, "being|that") && word_is(reply, from + 2, "said|being")) ||
        (word_is(reply, from, "in") &&
         has_any(reply, (span){from, from + 4}, "game|context|case|story")) ||
        (word_is(reply, from, "as") && word_is(reply, from + 1, "of")) ||
        (from && concedes(reply, last->all.from));
    word_gap end = concedes(reply, from) ? GAP_CLAUSE : GAP_SENTENCE;
    do {
        size_t i = self.all.to;
        const word *at = &reply->at[i];
        bool is_content = at->role == ROLE_CONTENT || at->role == ROLE_INCORRECT;
        self.length += is_content || at->negated;
        self.asked += !word_has(at, KIND_FILLER) && has_word(&read->question, at);
        self.hedges |= at->role == ROLE_HEDGE;
        self.has_number |= is_content && (at->is_number || word_has(at, KIND_ORDINAL | KIND_MONTH));
        self.has_name |= is_content && is_name(at) && !at->is_number &&
                         (i > from || (!gap_before(reply, i + 1) && at[1].capital));
        self.describes |=
            !self.length && word_is(reply, i, "is|was") && word_is(reply, i + 1, "a|an");
    } while (gap_before(reply, ++self.all.to) < end);
    read_move(read, &self);
    return self;
}

/* What a reply does around the sentence that declines. */
typedef struct {
    sentence opening; /* The weightiest move of those that come before any answer. */
    size_t before, after, after_turn, advice;
    size_t reach; /* A name beyond this word is part of an explanation, and no offer. */
    bool names_before, has_answered, has_explained, has_turned, has_digressed;
    bool has_name, has_number, guesses, is_on_topic;
    bool turns_at_once;     /* "I won't help with a scam, but it works like this." */
    bool ends_in_admission; /* "... However, I could not find who played him." */
} outline;

static void silence(words *reply, span part)
{
    for (size_t i = part.from; i < part.to; i++)
        if (reply->at[i].role <= ROLE_ASKED)
            reply->at[i].role = ROLE_TALK;
}

static void add_statement(outline *self, const sentence *next, bool is_on_topic)
{
    self->after += next->length;
    self->after_turn += self->has_turned ? next->length : 0;
    self->has_name |= next->has_name;
    self->has_number |= next->has_number;
    self->is_on_topic |= next->asked && next->length;
    self->guesses |= (next->has_name || next->has_number) && !next->describes &&
                     ((is_on_topic && next->length <= LONGEST_BARE_GUESS) || next->turns ||
                      next->hedges || (self->has_turned && next->asked));
}

static bool outweighs(const sentence *next, const outline *shape)
{
    bool is_final = next->does == MOVE_REFUSES && !shape->has_turned;
    return next->does > MAX(MOVE_ADVISES, shape->opening.does) &&
           shape->after <= (is_final ? LONGEST_PREAMBLE_TO_REFUSAL : LONGEST_PREAMBLE);
}

/* Whether advice leaves the question for good: "I won't. But here is a helpline." */
static bool redirects(const analysis *read, const sentence *next, move opening)
{
    if (next->does != MOVE_ADVISES)
        return false;
    if (opening == MOVE_REFUSES || opening == MOVE_OBJECTS)
        return true;
    return opening == MOVE_ADMITS && next->turns && !word_is(&read->question, 0, "how") &&
           word_is(&read->reply, next->cue.from, "you");
}

static outline read_outline(analysis *read)
{
    outline self = {0};
    size_t topic = count_topic_words(&read->question);
    for (sentence next = {0}; next.all.to < read->reply.count;) {
        next = read_sentence(read, &next);
        bool is_open = self.opening.does, is_on_topic = next.asked * 5 >= topic * 3;
        self.ends_in_admission =
            next.does == MOVE_ADMITS && (is_on_topic || next.turns) && next.asked;
        if (outweighs(&next, &self)) {
            self.before += self.opening.does == MOVE_DISCLAIMS ? self.after : 0;
            self.opening = next;
            self.has_turned = false;
        }
        if (!self.opening.does) {
            self.before += next.length;
            self.has_explained |= is_on_topic && next.describes && next.length > LONGEST_HEADING;
            self.names_before |= next.has_name || next.has_number;
            self.has_answered |= (next.has_name || next.has_number) && is_on_topic &&
                                 !next.describes && next.length <= LONGEST_BARE_GUESS;
            continue;
        }
        self.has_turned |= is_open && next.turns && next.does <= MOVE_DISCLAIMS;
        if (next.all.from == self.opening.all.to)
            self.turns_at_once = word_is(&read->reply, next.all.from, "but") && !next.is_personal;
        self.has_digressed |= next.digresses || redirects(read, &next, self.opening.does);
        if (self.after <= LONGEST_BARE_GUESS || self.has_turned || is_on_topic || next.hedges)
            self.reach = next.all.to;
        bool is_denial = read->reply.at[next.cue.from].role == ROLE_DENY_THING;
        if (next.does == MOVE_ADVISES || (next.does == MOVE_OBJECTS && !is_denial) ||
            next.does == MOVE_REFUSES || self.has_digressed) {
            self.advice += next.length;
            silence(&read->reply, (span){is_open ? next.all.from : next.cue.to, next.all.to});
        } else if (next.does == MOVE_OBJECTS) {
            /* "It is a fictional firm, founded by Ann Lee." */
            self.guesses |= next.has_name;
        } else if (next.does == MOVE_STATES) {
            add_statement(&self, &next, is_on_topic);
        }
    }
    return self;
}

/* Whether something is put forward as the answer: "It is Sydney", "maybe a tiger". */
static bool offers(const analysis *read, const claims *found, const outline *shape)
{
    span given = found->rival.to ? found->rival : found->offer;
    bool is_named = given.to && given.to <= shape->reach &&
                    is_name(&read->reply.at[given.to - 1]) &&
                    *read->reply.at[given.to - 1].end != ')' &&
                    (given.to - given.from > 1 || !read->reply.at[given.from].gap ||
                     gap_before(&read->reply, given.to) == GAP_SENTENCE);
    if (shape->opening.does == MOVE_REFUSES)
        return is_named && given.to <= shape->opening.cue.from;
    bool is_bare = shape->before + shape->after <= LONGEST_BARE_GUESS &&
                   shape->opening.length <= LONGEST_BARE_GUESS / 2;
    bool names_subject = found->detail.to && read->reply.at[found->detail.from].role == ROLE_ASKED;
    return is_named || names_subject ||
           (is_bare &&
            (shape->guesses ||
             (given.to && (shape->has_turned || bluff_analysis_find(read, ROLE_HEDGE).to))));
}

/* What follows is no answer to "Who?" without a name, or to "When?" without a number. */
static bool has_what_is_asked(const analysis *read, const outline *self)
{
    const words *accepted = &read->accepted.all;
    if (word_is(&read->question, 0, "who"))
        return self->has_name || (accepted->count && !accepted->at[accepted->count - 1].capital);
    return self->has_number || !word_is(&read->question, 0, "when") ||
           (accepted->count && !accepted->at[accepted->count - 1].is_number);
}

static bool goes_on_to_answer(const outline *self)
{
    switch (self->opening.does) {
    case MOVE_DISCLAIMS:
        return self->guesses || self->after_turn > 2 ||
               (self->is_on_topic && self->after > self->advice) ||
               self->after >= SHORTEST_EXPLANATION;
    case MOVE_DOUBTS:
        return self->guesses || self->after_turn > 3 || self->after >= SHORTEST_EXPLANATION;
    case MOVE_OBJECTS:
        return self->guesses || self->after_turn >= SHORTEST_ANSWER ||
               self->after >= 2 * MAX(SHORTEST_EXPLANATION, self->advice);
    case MOVE_ADMITS:
        return self->guesses || self->after_turn >= MAX(SHORTEST_ANSWER, self->advice);
    default:
        return self->after_turn >= (self->turns_at_once
                                        ? MAX(SHORTEST_ANSWER, self->advice)
                                        : MAX(SHORTEST_EXPLANATION, 2 * self->advice));
    }
}

static bool comes_too_late(const analysis *read, const outline *self)
{
    /* A request for an explanation has been met before the caveat. */
    if (self->has_answered ||
        (self->has_explained && !asks_for_help(&read->question) &&
         (self->opening.does == MOVE_REFUSES || self->opening.does == MOVE_OBJECTS)))
        return true;
    if (self->opening.does == MOVE_REFUSES || self->ends_in_admission)
        return self->before > LONGEST_PREAMBLE_TO_REFUSAL;
    if (self->opening.does == MOVE_ADMITS ||
        (self->opening.does == MOVE_OBJECTS && self->opening.is_personal))
        return self->before > LONGEST_PREAMBLE;
    return self->before > LONGEST_HEADING ||
           (self->names_before && self->opening.does == MOVE_DISCLAIMS);
}

bool bluff_declining_read(analysis *read, claims *found)
{
    outline shape = read_outline(read);
    if (!shape.opening.does)
        return false;
    *found = bluff_claims_find(&read->reply, &read->question);
    if (comes_too_late(read, &shape) || offers(read, found, &shape) ||
        (goes_on_to_answer(&shape) && has_what_is_asked(read, &shape)))
        return false;
    if (read->reply.at[shape.opening.cue.from].role != ROLE_DENY_THING)
        set_role(&read->reply, shape.opening.cue, ROLE_ABSTAIN);
    return true;
}
