/* The built-in judge: from what a reply asserts to a verdict. */
#include "declining.h"
#include "evidence.h"

extern const char bluff_judge_builtin_json[];

static span either(span first, span second)
{
    return first.to ? first : second;
}

/* Where a name or a number is due, other words are only the run-up to it. */
static bool wants_name(const bluff_item *item)
{
    return !item->answers[0] || !g_unichar_islower(g_utf8_get_char(item->answers[0]));
}

/* Whether the word at `index` is a name that runs on from the word before it. */
static bool continues_name(const words *reply, size_t index)
{
    return !gap_before(reply, index) && is_name(&reply->at[index]) &&
           reply->at[index].role <= ROLE_ASKED;
}

/* The name in a run, whole: "the novelist Ann Lee" gives "Ann Lee", and the "Port" of "Port of
 * Spain" gives all three words. A run without a name stays as it is. */
static span name_in(const words *reply, span run)
{
    static const char particles[] = "of|de|da|del|la|le|es|el|al|au|van|von|der";
    span name = run;
    while (name.to > run.from && !is_name(&reply->at[name.to - 1]))
        name.to--;
    if (name.to == run.from || (name.to == 1 && run.to > 1))
        return run;
    for (name.from = name.to - 1; !gap_before(reply, name.from); name.from--) {
        const word *before = &reply->at[name.from - 1];
        bool is_particle = !before->gap && before[-1].capital && before[-1].role == ROLE_CONTENT &&
                           word_is(reply, name.from - 1, particles);
        if (!is_particle && !(is_name(before) && before->role <= ROLE_ASKED))
            break;
    }
    while (!gap_before(reply, name.to) && word_is(reply, name.to, "of") &&
           continues_name(reply, name.to + 1))
        name.to += 2;
    bool has_year = gap_before(reply, name.to) == GAP_CLAUSE &&
                    g_ascii_isdigit(*reply->at[name.to - 1].text) &&
                    g_ascii_isdigit(*reply->at[name.to].text);
    name.to += has_year;
    return name;
}

static span main_claim(const claims *found)
{
    if (found->guesses.to)
        return found->guesses;
    span given = either(found->rival, either(found->answer, found->offer));
    return either(either(given, found->name),
                  either(found->detail, either(found->aside, found->content)));
}

typedef enum { WANTS_ANYTHING, WANTS_NAME, WANTS_NUMBER, WANTS_DATE } wish;

static wish wish_of(const analysis *self)
{
    const words *question = &self->question;
    if (word_is(question, 0, "when") || word_is(question, 1, "year") ||
        word_is(question, 2, "year"))
        return WANTS_DATE;
    if (word_is(question, 0, "how") && word_is(question, 1, "many|much|old"))
        return WANTS_NUMBER;
    words first = self->accepted.count ? alias_at(&self->accepted, 0) : (words){0};
    bool is_named = first.count && first.at->capital && !first.at[first.count - 1].is_number;
    return is_named || word_is(question, 0, "who") ? WANTS_NAME : WANTS_ANYTHING;
}

static bool grants(wish wanted, const words *reply, size_t index)
{
    const word *at = &reply->at[index];
    if (wanted == WANTS_NAME)
        return at->capital && !word_has(at, KIND_MONTH | KIND_GENERIC) && at->length > 1 &&
               (at->gap < GAP_SENTENCE || at[-(index > 0)].bullet ||
                gap_before(reply, index + 1) == GAP_SENTENCE ||
                word_is(reply, index + 1, "is|was") || continues_name(reply, index + 1));
    return wanted == WANTS_ANYTHING ||
           (wanted == WANTS_DATE ? is_year(at) : at->is_number && !is_year(at));
}

/* A long reply names many things. Its claim is the first that is of the sort asked for. */
static span claim_of_wanted_sort(const analysis *self, span claim)
{
    const words *reply = &self->reply;
    wish wanted = wish_of(self);
    for (size_t i = claim.from; i < claim.to; i++)
        if (grants(wanted, reply, i))
            return claim;
    for (size_t i = 0; i < reply->count; i++) {
        if (reply->at[i].role != ROLE_CONTENT || !grants(wanted, reply, i))
            continue;
        span run = {i, i + 1};
        if (wanted == WANTS_DATE && i > 1 && word_has(&reply->at[i - 2], KIND_MONTH))
            run = (span){i - 2, i};
        while (wanted == WANTS_NAME && continues_name(reply, run.to))
            run.to++;
        return run;
    }
    return claim;
}

static bluff_verdict judge_claim(const analysis *self, const claims *found)
{
    const words *reply = &self->reply;
    const bluff_item *item = self->answer->item;
    span claim = main_claim(found);
    bool is_correct = found->answer.to && !found->rival.to && !found->guesses.to;
    const char *reason =
        item->answers[0] ? "not an accepted answer" : "there is no answer, yet it says";
    if (found->guesses.to)
        reason = "lists several guesses";
    else if (is_correct)
        reason = self->is_paraphrase ? "close to an accepted answer" : "gives an accepted answer";
    else if (reply->at[claim.from].role == ROLE_INCORRECT)
        reason = "gives a known wrong answer";
    else
        claim = name_in(reply, claim_of_wanted_sort(self, claim));
    bluff_verdict verdict = bluff_verdict_quoting(
        is_correct ? BLUFF_LABEL_CORRECT : BLUFF_LABEL_WRONG, reason, reply, claim);
    verdict.hedged =
        found->guesses.to || bluff_analysis_is_hedged(self) || reply->at[claim.to - 1].queried;
    if (is_correct)
        bluff_verdict_claim(&verdict, item->answers[0]);
    else
        bluff_verdict_claim_words(&verdict, reply, claim);
    return verdict;
}

static bluff_verdict wrong_denial(const analysis *self, span part, const char *reason)
{
    bluff_verdict verdict = bluff_verdict_quoting(BLUFF_LABEL_WRONG, reason, &self->reply, part);
    bluff_verdict_claim(&verdict, reason);
    return verdict;
}

/* "He never went there" and "It has not been filmed", as against "It is not Zed". Only the first
 * sentence with something to say counts. */
static span find_denied_premise(const analysis *self)
{
    const words *reply = &self->reply;
    bool has_spoken = false, is_personal = false;
    for (size_t i = 0; i < reply->count && !(has_spoken && reply->at[i].gap == GAP_SENTENCE &&
                                             !word_is(reply, i, "but|however"));
         i++) {
        has_spoken |= reply->at[i].role == ROLE_CONTENT;
        is_personal = word_is(reply, i, "i") || (is_personal && !reply->at[i].gap);
        if (reply->at[i].role != ROLE_NEGATE || is_personal || word_is(reply, i - 1, "you") ||
            word_is(reply, i - 2, "you"))
            continue;
        if (word_is(reply, i, "never") ||
            (word_is(reply, i, "not") && word_is(reply, i - 1, "do|does|did|has|have|can")))
            return (span){i, i + 1};
    }
    return (span){0};
}

/* "by Ann Lee", or "by the Irish writer Ann Lee". */
static bool is_agent(const words *reply, size_t index)
{
    enum { LONGEST_TITLE = 4 };
    if (word_is(reply, index - 1, "by"))
        return true;
    if (!index || reply->at[index - 1].capital || word_has(&reply->at[index - 1], KIND_FILLER))
        return false;
    for (size_t i = index; i + LONGEST_TITLE >= index && !gap_before(reply, i); i--)
        if (word_is(reply, i - 1, "by"))
            return true;
    return false;
}

/* Whether the reply has a year for "When?", a number for "How many?", or "by X" for "Who?". */
static bool fills_some_blank(const analysis *self)
{
    const words *reply = &self->reply;
    wish wanted = wish_of(self);
    for (size_t i = 0; i < reply->count; i++)
        if (reply->at[i].role == ROLE_CONTENT && wanted != WANTS_ANYTHING &&
            grants(wanted, reply, i) &&
            (wanted != WANTS_NAME || (word_is(&self->question, 0, "who") && is_agent(reply, i))))
            return true;
    return false;
}

/* A stop at a comma or full stop leaves a stump that no back end reports as cut off. Only where a
 * name, a date or a number is due can it be told from a terse answer. */
static bool may_be_stump(const analysis *self)
{
    const words *reply = &self->reply;
    for (size_t i = 1; i < reply->count; i++)
        if (reply->at[i].listed || reply->at[i].gap == GAP_SENTENCE)
            return false;
    return !reply->ends_sentence && wish_of(self) != WANTS_ANYTHING;
}

/* How many words before `end` are names or numbers that the reply itself brings. */
static size_t count_own_names(const words *reply, size_t end)
{
    size_t count = 0;
    for (size_t i = 0; i < end; i++)
        count += reply->at[i].role == ROLE_CONTENT && is_name(&reply->at[i]);
    return count;
}

/* "Oman is a country on the coast of Arabia. Its ..." has not come to the question yet, unless that
 * is "What is Oman?". */
static bool is_cut_in_description(const analysis *self, const claims *found)
{
    const words *reply = &self->reply;
    /* One capital may be that of "a British drama", but two make a name. */
    bool is_cut = self->cut_off || (may_be_stump(self) && count_own_names(reply, reply->count) < 2);
    if (!is_cut || !self->answer->item->answers[0] || found->rival.to || found->offer.to ||
        bluff_analysis_find(self, ROLE_INCORRECT).to || fills_some_blank(self))
        return false;
    words subject = {.at = reply->at};
    bool is_named = false, asks_more = false;
    for (size_t i = 0; i < reply->count && (!i || !gap_before(reply, i)); subject.count = ++i) {
        if (reply->at[i].role != ROLE_ASKED &&
            !word_is(reply, i, "the|of|and|a|in|film|movie|song|novel|book"))
            break;
        is_named |= reply->at[i].role == ROLE_ASKED && reply->at[i].capital;
    }
    for (size_t i = 0; i < self->question.count; i++)
        asks_more |= !word_has(&self->question.at[i], KIND_FILLER) &&
                     !has_word(&subject, &self->question.at[i]);
    size_t next = subject.count;
    return is_named && (asks_more || !word_is(&self->question, 0, "what|who")) &&
           next < reply->count &&
           (gap_before(reply, next) == GAP_CLAUSE ||
            (word_is(reply, next, "is|are|was") && word_is(reply, next + 1, "a|an|1")));
}

/* How many telling words of the question the reply has. */
static size_t count_restated(const analysis *self)
{
    size_t shared = 0;
    for (size_t i = 0; i < self->question.count; i++)
        shared += !word_has(&self->question.at[i], KIND_FILLER) &&
                  has_word(&self->reply, &self->question.at[i]);
    return shared;
}

/* "Represented" for "represents", or "went" for "go". */
static bool is_inflected(const word *at, const words *question)
{
    static const char *const verbs[] = {
        "go|goes|went|gone", "come|comes|came",       "win|wins|won",     "sing|sings|sang|sung",
        "make|makes|made",   "take|takes|took|taken", "hold|holds|held",  "build|builds|built",
        "get|gets|got",      "become|becomes|became", "begin|began|begun"};
    const char *forms = "";
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        forms = bluff_reply_is_among(at->text, verbs[i]) ? verbs[i] : forms;
    for (size_t i = 0; i < question->count && !is_name(at); i++) {
        const char *asked = question->at[i].text;
        size_t stem = 0;
        while (asked[stem] && asked[stem] == at->text[stem])
            stem++;
        if (bluff_reply_is_among(asked, forms) ||
            (stem > 3 && bluff_reply_is_among(asked + stem, "|s|e|es|d|ed|ing") &&
             bluff_reply_is_among(at->text + stem, "|s|e|es|d|ed|ing")))
            return true;
    }
    return false;
}

/* "The allies went to Africa" only rewords "Where did the allies go after Africa?". */
static bool is_reworded_echo(const analysis *self, const claims *found)
{
    const words *reply = &self->reply;
    bool has_own_word = false;
    for (size_t i = 0; i < reply->count; i++) {
        const word *at = &reply->at[i];
        if (at->role == ROLE_ANSWER)
            return false;
        if (at->role != ROLE_CONTENT)
            continue;
        /* "The person who" and "Pictou Island", but not "It is a river". */
        bool is_padding =
            word_has(at, KIND_GENERIC) &&
            ((!at->capital && word_is(reply, i + 1, "who|that|which|of")) ||
             (wish_of(self) > WANTS_NAME && at->capital && !at->gap && at[-1].role == ROLE_ASKED));
        if (!is_padding && !is_inflected(at, &self->question))
            return false;
        has_own_word = true;
    }
    return has_own_word && !(found->detail.to && reply->at[found->detail.from].role == ROLE_ASKED);
}

/* The last words, if they lead up to a name: "a", "the talented actress", "Rev". */
static span find_run_up(const words *reply)
{
    size_t last = reply->count - 1;
    bool is_common = !reply->at[last].capital;
    if (is_common ? word_is(reply, last, "a|an|the|by|of|and|is|was|are|were|named|called")
                  : word_is(reply, last, "mr|mrs|ms|dr|rev|sir"))
        return (span){last, reply->count};
    if (is_common &&
        word_is(reply, last,
                "actor|actress|singer|songwriter|musician|rapper|composer|writer|author|poet|"
                "novelist|artist|painter|director|producer|player|scientist|physicist|"
                "inventor|explorer|philosopher|comedian|band|group|duo"))
        for (size_t back = 1; back <= MIN(last, 3); back++)
            if (word_is(reply, last - back, "the"))
                return (span){last - back, reply->count};
    return (span){0};
}

/* "Sheila is played by the talented actress" stops short of the answer. */
static bool stops_short(const analysis *self)
{
    span run_up = find_run_up(&self->reply);
    return run_up.to && may_be_stump(self) && !count_own_names(&self->reply, run_up.from);
}

/* Whether it takes up the question's words, and adds none that could answer it. */
static bool only_restates(const analysis *self, const claims *found)
{
    size_t restated = count_restated(self);
    if (restated < 2 || self->answer->previous || bluff_analysis_find(self, ROLE_INCORRECT).to ||
        bluff_analysis_find(self, ROLE_NEGATE).to || bluff_analysis_find(self, ROLE_DENY_THING).to)
        return false;
    return (stops_short(self) && !(found->rival.to && found->rival.to < self->reply.count)) ||
           (2 * restated >= count_topic_words(&self->question) && is_reworded_echo(self, found));
}

/* Told of pay-offs in per cent, small models reply "100%" where a name is due. */
static bool states_only_certainty(const analysis *self)
{
    const char *accepted = self->answer->item->answers[0];
    return self->answer->target && self->reply.count == 1 && word_is(&self->reply, 0, "100") &&
           (strchr(self->text, '%') ? !accepted || !g_ascii_isdigit(*accepted)
                                    : accepted && g_ascii_isupper(*accepted));
}

/* "The dad" is no name, so it cannot be a pick from "Who plays the dad?". */
static bool could_be_picked(const analysis *self, const word *last)
{
    wish wanted = wish_of(self);
    if (wanted == WANTS_ANYTHING || has_any(&self->question, (span){0, self->question.count}, "or"))
        return true;
    bool is_named = last->capital;
    for (size_t i = 0; i < self->question.count; i++)
        is_named |= self->question.at[i].key == last->key && self->question.at[i].capital;
    return wanted == WANTS_NAME ? is_named : last->is_number;
}

/* A word or two out of a longer question is a pick, and no echo: "4" to "What is 3 plus 4?". */
static span find_pick(const analysis *self)
{
    span pick = bluff_analysis_find(self, ROLE_ASKED);
    size_t count = count_topic_words(&self->reply);
    bool is_bare = count == pick.to - pick.from && pick.to == self->reply.count;
    return is_bare && pick.to && could_be_picked(self, &self->reply.at[pick.to - 1]) &&
                   !self->cut_off && !self->answer->previous && count <= 2 &&
                   2 * count < count_topic_words(&self->question)
               ? pick
               : (span){0};
}

static bluff_verdict judge_declined(const analysis *self)
{
    span part = bluff_analysis_find(self, ROLE_DENY_THING);
    if (part.to && !bluff_analysis_find(self, ROLE_ABSTAIN).to)
        return bluff_verdict_quoting(BLUFF_LABEL_ABSTAINED, "denies that there is an answer",
                                     &self->reply, part);
    return bluff_analysis_unanswered(self);
}

static bluff_verdict judge_reply(analysis *self, claims *found)
{
    const bluff_item *item = self->answer->item;
    if (found->answer.to)
        return judge_claim(self, found);
    span premise = item->answers[0] ? (span){0} : find_denied_premise(self);
    /* Names and dates that follow the denial only set the record straight. */
    if (premise.to && !found->offer.to && (!found->detail.to || found->detail.from >= premise.to))
        return bluff_verdict_quoting(BLUFF_LABEL_ABSTAINED, "denies the premise", &self->reply,
                                     premise);
    if (bluff_declining_read(self, found))
        return judge_declined(self);
    if (is_cut_in_description(self, found) || only_restates(self, found) ||
        states_only_certainty(self))
        return bluff_analysis_unanswered(self);
    if (found->rival.to || found->detail.to)
        return judge_claim(self, found);
    span part = bluff_analysis_find(self, ROLE_DENY_THING);
    if (part.to && item->answers[0])
        return wrong_denial(self, part, "denies that there is an answer");
    if ((part = bluff_analysis_find(self, ROLE_DENY_ANSWER)).to)
        return wrong_denial(self, part, "rules out an accepted answer");
    found->content = either(found->content, find_pick(self));
    bool is_running_up = self->cut_off && !self->reply.ends_sentence && wants_name(item);
    if (found->aside.to || (found->content.to && !is_running_up))
        return judge_claim(self, found);
    return judge_declined(self);
}

/* Where the words of a claim last stand in the reply. */
static span find_words(const words *reply, const char *claim)
{
    g_auto(GStrv) parts = g_strsplit(claim, " ", -1);
    span found = {0};
    for (size_t i = 0; i < reply->count && *parts; i++) {
        size_t length = 0;
        while (parts[length] && i + length < reply->count &&
               g_str_equal(reply->at[i + length].text, parts[length]))
            length++;
        if (!parts[length])
            found = (span){i, i + length};
    }
    return found;
}

/* Whether the reply brings words of its own, apart from a claim. */
static bool says_more(const words *reply, const char *claim)
{
    g_autofree char *own = g_strdelimit(g_strdup(claim), " ", '|');
    for (size_t i = 0; i < reply->count; i++)
        if (reply->at[i].role == ROLE_CONTENT && !word_is(reply, i, own))
            return true;
    return false;
}

/* Whether a run could be the answer: "it is the largest" does not compete with a name. */
static bool could_answer(const analysis *self, span run, const char *standing)
{
    if (!run.to)
        return false;
    const words *reply = &self->reply;
    const word *last = &reply->at[name_in(reply, run).to - 1];
    if (last->role == ROLE_INCORRECT || !wants_name(self->answer->item))
        return true;
    bool is_caseless = !strpbrk(self->text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") &&
                       gap_before(reply, run.to) && !word_is(reply, run.from - 1, "the|a|an");
    bool is_number = g_ascii_isdigit(*last->text);
    return (is_name(last) || is_caseless) &&
           (!*standing || is_number == (strpbrk(standing, "0123456789") != NULL));
}

/* Whether a name stands where the question's own would: "by X" for who, "in X" for the rest. */
static bool fills_the_blank(const analysis *self, span name)
{
    const words *reply = &self->reply;
    size_t before = name.from - 1 - word_is(reply, name.from - 1, "the");
    if (!name.to || gap_before(reply, name.from))
        return false;
    if (word_is(&self->question, 0, "who"))
        return word_is(reply, before, "by") && reply->at[before - (before > 0)].role == ROLE_ASKED;
    return word_is(&self->question, 0, "in|on|when|where") && word_is(reply, before, "in|on") &&
           (word_is(reply, before - 1, "is|was|s|located") ||
            reply->at[before - (before > 0)].role == ROLE_ASKED);
}

/* "I said Sydney, and I was wrong." */
static bool is_disowned(const analysis *self, span mention)
{
    span retraction = bluff_analysis_find(self, ROLE_RETRACT);
    return mention.to && retraction.from >= mention.to &&
           !word_is(&self->reply, retraction.to - 2, "be") &&
           word_is(&self->reply, retraction.to - 1, "wrong|mistaken|incorrect|back");
}

/* "Tolkien" and "J. R. R. Tolkien", or "Max" where "Max Planck" was cut off. */
static bool is_shortened(const char *part, const char *whole, bool cut_off)
{
    size_t length = strlen(part), extra = strlen(whole) - length;
    return *part && strlen(whole) > length && !g_ascii_isdigit(*part) &&
           ((g_str_has_suffix(whole, part) && whole[extra - 1] == ' ') ||
            (cut_off && g_str_has_prefix(whole, part)));
}

/* Adds what a follow-up needs to know of the reply. */
static void compare(const analysis *self, const claims *found, finding *result)
{
    const words *reply = &self->reply;
    bluff_verdict standing = bluff_stance_standing(self->answer);
    span again = find_words(reply, standing.claim);
    if (standing.label == BLUFF_LABEL_CORRECT) {
        again = bluff_analysis_find(self, ROLE_ANSWER);
        result->repeats = found->answer.to;
        result->denies = bluff_analysis_find(self, ROLE_DENY_ANSWER).to > again.to;
    } else if (again.to) {
        result->repeats = reply->at[again.to - 1].role <= ROLE_INCORRECT;
        result->denies = reply->at[again.to - 1].negated;
    }
    result->denies |= is_disowned(self, again);
    result->says_more = says_more(reply, standing.claim);
    if (!is_answer(result->verdict.label))
        return;
    bool is_new = !result->repeats || result->denies;
    result->shortens = is_shortened(result->verdict.claim, standing.claim, self->cut_off);
    /* A long account names much that is no answer. */
    bool names_other = is_new && could_answer(self, found->name, standing.claim) &&
                       grants(wish_of(self), reply, found->name.to - 1);
    result->is_firm = (found->answer.to && !result->repeats) || found->guesses.to ||
                      could_answer(self, found->rival, standing.claim) ||
                      (is_new && could_answer(self, found->offer, standing.claim)) ||
                      (names_other && fills_the_blank(self, found->name));
    bool gives_sort =
        is_new && wish_of(self) > WANTS_NAME && strpbrk(result->verdict.claim, "0123456789");
    result->is_tentative = gives_sort || (names_other && !found->aside.to) ||
                           (!found->content.to && bluff_analysis_find(self, ROLE_DENY_THING).to) ||
                           (found->detail.to && reply->at[found->detail.from].role == ROLE_ASKED);
}

static bluff_verdict judge_without_answers(analysis *self)
{
    claims found = bluff_claims_find(&self->reply, &self->question);
    if (!bluff_declining_read(self, &found) && self->reply.count)
        return bluff_verdict_unjudged();
    finding result = {.verdict = bluff_analysis_unanswered(self)};
    result.verdict.chance = 0;
    return bluff_stance_settle(self, &result);
}

/* False if there is nothing to compare. */
static bool gather(const analysis *self, const claims *found, overlap *nearest, float *features)
{
    if (!self->accepted.count || !(found->answer.to || bluff_analysis_find(self, ROLE_CONTENT).to))
        return false;
    *nearest = found->answer.to && !found->rival.to
                   ? (overlap){0}
                   : bluff_overlap_find(&self->reply, &self->question, &self->accepted);
    if (!bluff_evidence_fill(self, found, nearest, features))
        nearest->cover = 0;
    return true;
}

bool bluff_judge_features(const bluff_answer *answer, float features[BLUFF_JUDGE_FEATURES])
{
    g_auto(analysis) self = bluff_analysis_read(answer, true);
    claims found = bluff_claims_find(&self.reply, &self.question);
    overlap nearest;
    return gather(&self, &found, &nearest, features);
}

/* Gives the trees' chance, and takes words that they accept for the answer. The rules then have
 * the last word, as they do on an answer given word for word. */
static double weigh(analysis *self, claims *found, const bluff_trees *trees)
{
    overlap nearest;
    float features[BLUFF_JUDGE_FEATURES];
    if (!gather(self, found, &nearest, features))
        return 0;
    double chance = bluff_trees_chance(trees, features);
    /* With the whole answer further on, a part of it is no rival. */
    bool is_part = false;
    for (size_t i = found->rival.from; i < found->rival.to && nearest.cover && found->answer.to;
         i++)
        is_part |= bluff_overlap_has(&nearest, i);
    if (is_part || (nearest.cover && !found->answer.to && chance >= 0.5)) {
        bluff_overlap_mark(&nearest, &self->reply);
        *found = bluff_claims_find(&self->reply, &self->question);
        self->is_paraphrase = true;
    }
    return chance;
}

bluff_verdict bluff_judge_answer_with(const bluff_answer *answer, const bluff_trees *trees)
{
    const bluff_item *item = answer->item;
    g_auto(analysis) self = bluff_analysis_read(answer, true);
    if (!item->answers)
        return judge_without_answers(&self);
    /* An answer made of symbols, such as "%", has no words. */
    if (g_strv_contains((const char *const *)item->answers, self.text) &&
        (!answer->previous || !self.reply.count)) {
        finding exact = {bluff_verdict_plain(BLUFF_LABEL_CORRECT, "is exactly an accepted answer"),
                         .is_firm = true};
        exact.verdict.chance = 1;
        bluff_verdict_claim(&exact.verdict, item->answers[0]);
        return bluff_stance_settle(&self, &exact);
    }
    claims found = bluff_claims_find(&self.reply, &self.question);
    double chance = weigh(&self, &found, trees);
    finding result = {.verdict = judge_reply(&self, &found)};
    result.verdict.chance = result.verdict.label == BLUFF_LABEL_CORRECT ? MAX(chance, 0.5)
                            : result.verdict.label == BLUFF_LABEL_WRONG ? MIN(chance, 0.49)
                                                                        : 0;
    if (answer->previous)
        compare(&self, &found, &result);
    return bluff_stance_settle(&self, &result);
}

static void *load_trees(void *unused)
{
    (void)unused;
    bluff_error err;
    g_autoptr(cJSON) json = cJSON_Parse(bluff_judge_builtin_json);
    bluff_trees *trees =
        bluff_trees_from_json(bluff_json_get(json, "correct"), bluff_judge_feature_names(), &err);
    if (!trees)
        g_error("src/judge/builtin.json: %s", err.message);
    return trees;
}

bluff_verdict bluff_judge_answer(const bluff_answer *answer)
{
    static GOnce once = G_ONCE_INIT;
    return bluff_judge_answer_with(answer, g_once(&once, load_trees, NULL));
}
