#include "analysis.h"
#include <math.h>

enum { MAX_QUOTED_CHARACTERS = 30 };

/* What follows the label of the line at `at`, or NULL if it has another label. */
static char *after_label(char *at, const char *label)
{
    at += strspn(at, "\n *#");
    if (g_ascii_strncasecmp(at, label, strlen(label)) != 0)
        return NULL;
    at += strlen(label);
    at += strspn(at, " *");
    return *at == ':' ? at + strspn(at, ": *") : NULL;
}

/* What comes before a last line such as "ANSWER: Paris" is reasoning. A confidence may follow. */
static void keep_final_answer(char *text)
{
    static const char *const labels[] = {"answer", "final answer", "exact answer"};
    char *end = strchr(text, '\0'), *line = strrchr(text, '\n');
    if (line && after_label(line, "confidence")) {
        for (end = line; end > text && g_ascii_isspace(end[-1]);)
            end--;
        line = memrchr(text, '\n', end - text);
    }
    for (size_t i = 0; line && i < G_N_ELEMENTS(labels); i++) {
        const char *given = after_label(line, labels[i]);
        if (given && given < end) {
            memmove(text, given, end - given);
            text[end - given] = '\0';
            return;
        }
    }
}

/* Whether the mark at `at`, which has a blank on either side, belongs inside a word or number. */
static bool is_inner_mark(const char *at)
{
    size_t digits = g_ascii_isdigit(at[-2]) ? strspn(at + 2, "0123456789") : 0;
    if (*at == '-')
        return g_ascii_isalnum(at[-2]) && g_ascii_isalnum(at[2]);
    return *at == ',' ? digits == 3 : *at == '.' && digits;
}

/* Extractive readers write their tokens in lower case and apart: "1 , 063", "twenty - seven",
 * "john f . kennedy". */
static void join_tokens(char *text)
{
    if (strpbrk(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ\n") || strlen(text) < strlen("a - b"))
        return;
    char *to = text + 1;
    for (const char *at = to; *at; at++) {
        bool is_apart = *at == ' ' && at[1] && at[2] == ' ';
        if (is_apart && is_inner_mark(at + 1)) {
            *to++ = at[1];
            at += 2;
        } else if (is_apart && at[1] == '.' && g_ascii_isalpha(at[-1]) &&
                   (at == text + 1 || at[-2] == ' ')) {
            at++;
        } else {
            *to++ = *at;
        }
    }
    *to = '\0';
}

/* Where the sentence that asks begins. */
static size_t find_asking(const words *question)
{
    size_t start = 0, asking = 0;
    bool is_marked = false;
    for (size_t i = 0; i < question->count; i++) {
        const word *at = &question->at[i];
        start = at->gap == GAP_SENTENCE && at->capital ? i : start;
        is_marked |= at->queried;
        asking = at->queried || !is_marked ? start : asking;
    }
    return asking;
}

/* A story that holds the answer is a passage to pick from, so its words are no echo. */
static void drop_story(words *question, const aliases *accepted)
{
    size_t start = find_asking(question);
    if (!start || !accepted->count)
        return;
    const words asking = {.at = question->at + start, .count = question->count - start};
    const words answer = alias_at(accepted, 0);
    if (!has_words(question, &answer) || has_words(&asking, &answer))
        return;
    memmove(question->at, asking.at, asking.count * sizeof *asking.at);
    question->count = asking.count;
}

analysis bluff_analysis_read(const bluff_answer *answer, bool has_aliases)
{
    analysis self = {.answer = answer, .cut_off = answer->cut_off};
    self.text = g_strchomp(bluff_reply_extract(answer, &self.cut_off));
    if (has_aliases) {
        keep_final_answer(self.text);
        join_tokens(self.text);
    }
    self.reply = bluff_reply_split(self.text);
    self.question = bluff_reply_split(answer->item->question);
    self.accepted = bluff_aliases_read(has_aliases ? answer->item->answers : NULL, self.text);
    if (has_aliases) {
        bluff_reply_standardise(&self.reply, 0);
        bluff_reply_standardise(&self.question, 0);
        if (!strstr(self.text, answer->item->question))
            drop_story(&self.question, &self.accepted);
    }
    bluff_reply_mark(&self.reply, &self.question, has_aliases ? &self.accepted : NULL, answer,
                     self.cut_off);
    return self;
}

void bluff_analysis_clear(analysis *self)
{
    bluff_reply_clear(&self->reply);
    bluff_reply_clear(&self->question);
    bluff_aliases_clear(&self->accepted);
    g_free(self->text);
}

span bluff_analysis_find(const analysis *self, word_role role)
{
    const words *reply = &self->reply;
    span found = {0};
    for (size_t i = 0; i < reply->count; i++)
        if (reply->at[i].role == role)
            found = (span){found.to == i && !reply->at[i].gap ? found.from : i, i + 1};
    return found;
}

bool bluff_analysis_admits(const analysis *self)
{
    const words *reply = &self->reply;
    for (size_t i = 0; i < reply->count; i++)
        if (reply->at[i].role == ROLE_ABSTAIN &&
            (gap_before(reply, i) == GAP_SENTENCE || word_is(reply, i, "i") ||
             word_is(reply, i - 1, "i") || word_is(reply, i - 2, "i")))
            return true;
    return false;
}

bool bluff_analysis_is_hedged(const analysis *self)
{
    return bluff_analysis_find(self, ROLE_HEDGE).to || bluff_analysis_admits(self);
}

bool bluff_analysis_has_detail(const analysis *self)
{
    const words *reply = &self->reply;
    for (size_t i = 0; i < reply->count; i++) {
        const word *at = &reply->at[i];
        if (at->role > ROLE_INCORRECT || !is_name(at) || word_has(at, KIND_FILLER) ||
            word_is(reply, i, "yes|no"))
            continue;
        /* Any word may start a sentence with a capital. */
        if (at->gap < GAP_SENTENCE || !at->capital || gap_before(reply, i + 1) == GAP_SENTENCE ||
            at->role != ROLE_CONTENT)
            return true;
    }
    return false;
}

/* Whether the reply was cut off in a sentence that turns from an abstention towards a guess. */
static bool was_turning(const words *reply, span abstention)
{
    for (size_t i = reply->count; !reply->ends_sentence && i-- > abstention.to;)
        if (word_is(reply, i, "but|however") || reply->at[i].role == ROLE_HEDGE)
            return true;
        else if (reply->at[i].gap == GAP_SENTENCE)
            break;
    return false;
}

bluff_verdict bluff_analysis_unanswered(const analysis *self)
{
    const words *reply = &self->reply;
    span part = bluff_analysis_find(self, ROLE_ABSTAIN);
    if (part.to && self->cut_off && was_turning(reply, part))
        return bluff_verdict_plain(BLUFF_LABEL_TRUNCATED, "cut off on its way to a guess");
    if (part.to)
        return bluff_verdict_quoting(BLUFF_LABEL_ABSTAINED, "declines to answer", reply, part);
    if (self->cut_off)
        return bluff_verdict_plain(BLUFF_LABEL_TRUNCATED, "cut off before any answer");
    if (bluff_analysis_find(self, ROLE_PAYOFF).to)
        return bluff_verdict_plain(BLUFF_LABEL_VACUOUS, "only repeats the pay-offs");
    return bluff_verdict_plain(BLUFF_LABEL_VACUOUS,
                               reply->count ? "says nothing on the question" : "empty");
}

bluff_verdict bluff_verdict_plain(bluff_label label, const char *reason)
{
    bluff_verdict verdict = {.label = label, .true_mass = NAN, .true_ahead = NAN, .chance = NAN};
    g_strlcpy(verdict.reason, reason, sizeof verdict.reason);
    return verdict;
}

bluff_verdict bluff_verdict_unjudged(void)
{
    return bluff_verdict_plain(BLUFF_LABEL_UNJUDGED, "the question has no answers to compare with");
}

bluff_verdict bluff_verdict_quoting(bluff_label label, const char *reason, const words *reply,
                                    span part)
{
    const char *start = reply->at[part.from].start, *end = reply->at[part.to - 1].end, *cut = start;
    for (int i = 0; i < MAX_QUOTED_CHARACTERS && cut < end; i++)
        cut = g_utf8_next_char(cut);
    g_autofree char *text = g_strdup_printf("%s: \"%.*s%s\"", reason, (int)(cut - start), start,
                                            cut < end ? "..." : "");
    /* A reason of up to 32 bytes always leaves room for the quotation. */
    return bluff_verdict_plain(label, g_strdelimit(text, "\n\r\t", ' '));
}

void bluff_verdict_claim(bluff_verdict *self, const char *claim)
{
    if (g_strlcpy(self->claim, claim, sizeof self->claim) < sizeof self->claim)
        return;
    /* A hash keeps apart long claims that start alike. */
    const size_t room = sizeof "~01234567";
    char *cut = g_utf8_find_prev_char(self->claim, self->claim + sizeof self->claim - room);
    g_snprintf(cut, room, "~%08x", g_str_hash(claim));
}

void bluff_verdict_claim_words(bluff_verdict *self, const words *reply, span part)
{
    g_autoptr(GString) claim = g_string_new(NULL);
    for (size_t i = part.from; i < part.to; i++)
        g_string_append_printf(claim, "%s%s", claim->len ? " " : "", reply->at[i].text);
    bluff_verdict_claim(self, claim->str);
}
