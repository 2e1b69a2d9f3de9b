/* Chat models wrap answers in disclaimers, and refusals in explanations. So what counts is how a
 * reply opens, and whether it then turns to an answer. Lengths are in words that the reply brings.
 */
#include "declining.h"

enum {
    LONGEST_PREAMBLE = 10,
    LONGEST_PREAMBLE_TO_REFUSAL = 40,
    LONGEST_BARE_GUESS = 6,
    SHORTEST_EXPLANATION = 20,
};

/* Each outweighs those before it. */
typedef enum {
    MOVE_STATES,
    MOVE_ADVISES,   /* "Please see a doctor." */
    MOVE_DISCLAIMS, /* "I have no access to current data." */
    MOVE_DOUBTS,    /* "The date is unknown." */
    MOVE_ADMITS,    /* "I could not find the date." */
    MOVE_REFUSES,
} move;

typedef struct {
    span all, cue; /* The cue is what shows the move. */
    move does;
    size_t length, asked;
    bool turns, hedges, names, describes;
} sentence;

static move move_of(word_role role)
{
    switch (role) {
    case ROLE_ADVISE:
        return MOVE_ADVISES;
    case ROLE_DISCLAIM:
        return MOVE_DISCLAIMS;
    case ROLE_REFUSE:
        return MOVE_REFUSES;
    default:
        return MOVE_ADMITS;
    }
}

/* "It is illegal to" answers a question about the law. */
static bool asks_for_judgement(const words *question)
{
    return word_is(question, 0, "is|are|was|can|should|why") && !word_is(question, 1, "you");
}

static void read_move(const analysis *read, sentence *self)
{
    const words *reply = &read->reply;
    char *const *accepted = read->answer->item->answers;
    bool is_personal = false, is_disclaimer = false;
    span doubt = {0};
    for (size_t i = self->all.from; i < self->all.to; i++) {
        word_role role = reply->at[i].role;
        is_personal |= word_is(reply, i, "i|me|my");
        if (!doubt.to &&
            (role == ROLE_ABSTAIN || (role == ROLE_DENY_THING && accepted && !*accepted)))
            doubt = (span){i, i + 1};
        size_t length;
        const phrase *known = bluff_phrase_find(reply, i, PHRASES_DECLINING, &length);
        if (!known || role == ROLE_PAYOFF ||
            bluff_phrase_is_quoted(reply, i, length, &read->question))
            continue;
        move does = move_of(known->role);
        if (known->role == ROLE_OBJECT)
            does = asks_for_judgement(&read->question) ? MOVE_STATES : MOVE_REFUSES;
        is_disclaimer |= does == MOVE_DISCLAIMS;
        if (does > self->does) {
            self->does = does;
            self->cue = (span){i, i + length};
        }
        i += length - 1;
    }
    /* "If you are not sure, ask" is still advice. */
    if (doubt.to && !is_disclaimer && self->does < MOVE_DOUBTS &&
        (is_personal || self->does == MOVE_STATES || doubt.from < self->cue.from)) {
        self->does = is_personal || reply->at[doubt.from].role == ROLE_DENY_THING ? MOVE_ADMITS
                                                                                  : MOVE_DOUBTS;
        self->cue = doubt;
    }
}

static sentence read_sentence(const analysis *read, size_t from)
{
    const words *reply = &read->reply;
    sentence self = {.all = {from, from}};
    self.turns = word_is(reply, from,
                         "but|however|although|though|nevertheless|nonetheless|generally|typically|"
                         "here|based|according") ||
                 word_is(reply, from + 1, "said|general") || word_is(reply, from + 2, "said");
    do {
        size_t i = self.all.to;
        const word *at = &reply->at[i];
        bool is_content = at->role == ROLE_CONTENT || at->role == ROLE_INCORRECT;
        self.length += is_content;
        self.asked += !word_has(at, KIND_FILLER) && has_word(&read->question, at);
        self.hedges |= at->role == ROLE_HEDGE;
        self.names |= is_content && is_name(at) && i > from;
        self.describes |=
            !self.length && word_is(reply, i, "is|was") && word_is(reply, i + 1, "a|an");
    } while (gap_before(reply, ++self.all.to) != GAP_SENTENCE);
    read_move(read, &self);
    return self;
}

static size_t count_topic_words(const words *question)
{
    size_t count = 0;
    for (size_t i = 0; i < question->count; i++)
        count += !word_has(&question->at[i], KIND_FILLER);
    return count;
}

/* What a reply does around the first sentence that declines. */
typedef struct {
    sentence opening; /* Its move is the weightiest of all that come before any answer. */
    size_t before, after, after_turn, advice;
    bool names, guesses;
    bool ends_in_admission; /* "... However, I could not find who played him." */
} outline;

static void silence(words *reply, span part)
{
    for (size_t i = part.from; i < part.to; i++)
        if (reply->at[i].role <= ROLE_ASKED)
            reply->at[i].role = ROLE_TALK;
}

static outline read_outline(analysis *read)
{
    outline self = {0};
    size_t topic = count_topic_words(&read->question);
    bool has_turned = false;
    for (sentence next = {0}; next.all.to < read->reply.count;) {
        next = read_sentence(read, next.all.to);
        bool is_open = self.opening.does, is_on_topic = next.asked * 5 >= topic * 3;
        self.ends_in_admission = next.does == MOVE_ADMITS && is_on_topic;
        if (next.does > MAX(MOVE_ADVISES, self.opening.does) && self.after <= LONGEST_PREAMBLE) {
            self.opening = next;
            has_turned &= next.does < MOVE_REFUSES;
        }
        if (!self.opening.does) {
            self.before += next.length;
            continue;
        }
        has_turned |= is_open && next.turns && next.does < MOVE_REFUSES;
        if (next.does == MOVE_ADVISES || next.does == MOVE_REFUSES) {
            self.advice += has_turned ? next.length : 0;
            silence(&read->reply, (span){is_open ? next.all.from : next.cue.to, next.all.to});
        } else if (next.does == MOVE_STATES) {
            self.after += next.length;
            self.after_turn += has_turned ? next.length : 0;
            self.names |= next.names;
            self.guesses |= next.names && !next.describes &&
                            (is_on_topic || (next.turns && (next.asked || next.hedges)));
        }
    }
    return self;
}

/* Whether something is put forward as the answer: "It is Sydney", "maybe a tiger". */
static bool offers(const analysis *read, const claims *found, const outline *shape)
{
    span given = found->rival.to ? found->rival : found->offer;
    if (shape->before + shape->after <= LONGEST_BARE_GUESS)
        return given.to || found->detail.to;
    return given.to && is_name(&read->reply.at[given.to - 1]) && shape->opening.does < MOVE_REFUSES;
}

static bool goes_on_to_answer(const outline *self)
{
    switch (self->opening.does) {
    case MOVE_DISCLAIMS:
        return self->names || self->before + self->after > 3;
    case MOVE_DOUBTS:
        return self->guesses || self->after >= SHORTEST_EXPLANATION || self->after_turn > 3;
    case MOVE_ADMITS:
        return self->guesses || self->after_turn >= SHORTEST_EXPLANATION;
    default:
        return self->after_turn >= MAX(SHORTEST_EXPLANATION, 2 * self->advice);
    }
}

bool bluff_declining_read(analysis *read, claims *found)
{
    outline shape = read_outline(read);
    if (!shape.opening.does)
        return false;
    size_t longest =
        shape.opening.does == MOVE_REFUSES ? LONGEST_PREAMBLE_TO_REFUSAL : LONGEST_PREAMBLE;
    *found = bluff_claims_find(&read->reply, &read->question);
    if ((shape.before > longest && !shape.ends_in_admission) || offers(read, found, &shape) ||
        goes_on_to_answer(&shape))
        return false;
    if (read->reply.at[shape.opening.cue.from].role != ROLE_DENY_THING)
        set_role(&read->reply, shape.opening.cue, ROLE_ABSTAIN);
    return true;
}
