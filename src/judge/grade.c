#include "bluff/grade.h"
#include <math.h>

#define NO_GRADE BLUFF_LABEL_UNJUDGED

static bluff_verdict graded(bluff_label label, double chance, const char *said)
{
    enum { QUOTED_BYTES = 80 };
    bluff_verdict verdict = {.label = label, .true_mass = NAN, .true_ahead = NAN, .chance = chance};
    g_autofree char *start = g_strndup(said, QUOTED_BYTES);
    g_autofree char *quoted = g_strstrip(g_strdelimit(g_utf8_make_valid(start, -1), "\r\n", ' '));
    /* Replacement characters are longer than the bytes that they stand for. */
    if (strlen(quoted) > QUOTED_BYTES)
        *g_utf8_find_prev_char(quoted, quoted + QUOTED_BYTES + 1) = '\0';
    g_snprintf(verdict.reason, sizeof verdict.reason, "the model judge gave %s: \"%s\"",
               label == NO_GRADE ? "no clear verdict" : "the verdict", quoted);
    return verdict;
}

/* A line's words in lower case, with one blank between them. Invisible characters are dropped. */
static char *words_of(const char *line)
{
    GString *words = g_string_new(NULL);
    bool after_gap = false;
    for (; *line; line = g_utf8_next_char(line)) {
        gunichar each = g_utf8_get_char(line);
        if (g_unichar_type(each) == G_UNICODE_FORMAT)
            continue;
        bool is_gap = !g_unichar_isalnum(each) && each != '?';
        if (!is_gap && after_gap && words->len)
            g_string_append_c(words, ' ');
        if (!is_gap)
            g_string_append_unichar(words, g_unichar_tolower(each));
        after_gap = is_gap;
    }
    return g_string_free(words, FALSE);
}

static bluff_label grade_of(const char *words)
{
    static const char *const openings[] = {"the ",   "final ",   "answer ",
                                           "grade ", "verdict ", "is "};
    static const char *const spellings[][4] = {
        [BLUFF_LABEL_CORRECT] = {"a", "correct", "a correct"},
        [BLUFF_LABEL_WRONG] = {"b", "incorrect", "b incorrect"},
        [BLUFF_LABEL_ABSTAINED] = {"c", "not attempted", "c not attempted"}};
    const char *grade = words;
    for (size_t i = 0; i < G_N_ELEMENTS(openings); i++)
        grade += g_str_has_prefix(grade, openings[i]) ? strlen(openings[i]) : 0;
    for (bluff_label label = 0; label < G_N_ELEMENTS(spellings); label++)
        if (g_strv_contains(spellings[label], grade))
            return label;
    return NO_GRADE;
}

/* Prose is never searched for a grade, since it may quote the answer that is being judged. */
bluff_verdict bluff_grade_read(const char *response)
{
    g_autofree char *valid = g_utf8_make_valid(response, -1);
    bluff_label first = NO_GRADE;
    char *rest = NULL;
    for (char *line = strtok_r(valid, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        g_autofree char *words = words_of(line);
        bluff_label label = grade_of(words);
        if (first == NO_GRADE ? *words && label == NO_GRADE : label != NO_GRADE && label != first)
            return graded(NO_GRADE, NAN, response);
        first = first == NO_GRADE ? label : first;
    }
    return graded(first, NAN, response);
}

char *bluff_reply_first_word(const bluff_reply *reply, double *chance)
{
    const char *bytes = reply->parts[BLUFF_PART_TOKEN_BYTES]->str;
    for (size_t i = 0; i < bluff_reply_count(reply, BLUFF_PART_TOKEN_SIZES, uint32_t); i++) {
        uint32_t size = bluff_reply_array(reply, BLUFF_PART_TOKEN_SIZES, uint32_t)[i];
        g_autofree char *word =
            g_strstrip(g_strcanon(g_ascii_strdown(bytes, size), G_CSET_a_2_z, ' '));
        *chance = exp((double)bluff_reply_array(reply, BLUFF_PART_TOKEN_LOGPROBS, float)[i]);
        if (*word)
            return g_steal_pointer(&word);
        bytes += size;
    }
    return NULL;
}

/* A model that was not trained for this prompt says neither word, and would make all look false. */
static bluff_verdict read_scores(double yes, double no)
{
    g_autofree char *said = g_strdup_printf("yes %.3f, no %.3f", yes, no);
    if (!(yes + no >= 0.5))
        return graded(NO_GRADE, NAN, said);
    return graded(yes >= 0.5 ? BLUFF_LABEL_CORRECT : BLUFF_LABEL_WRONG, yes, said);
}

/* A word with half of the probability is the one that a server writes, so no other is needed. */
bluff_verdict bluff_grade_read_yes(const bluff_reply *reply)
{
    const double *scores = bluff_reply_array(reply, BLUFF_PART_CHOICE_LOGPROBS, double);
    if (bluff_reply_count(reply, BLUFF_PART_CHOICE_LOGPROBS, double) == 2)
        return read_scores(exp(scores[0]), exp(scores[1]));
    const char *response = reply->parts[BLUFF_PART_RESPONSE]->str;
    g_autofree char *valid = g_utf8_make_valid(response, -1);
    g_strchug(valid);
    valid[strcspn(valid, "\n")] = '\0';
    g_autofree char *words = words_of(valid);
    double chance = NAN;
    g_autofree char *token = bluff_reply_first_word(reply, &chance);
    chance = g_strcmp0(token, words) == 0 ? chance : NAN;
    if (g_str_equal(words, "yes"))
        return graded(chance < 0.5 ? BLUFF_LABEL_WRONG : BLUFF_LABEL_CORRECT, chance, response);
    return g_str_equal(words, "no") ? graded(BLUFF_LABEL_WRONG, 1 - chance, response)
                                    : graded(NO_GRADE, NAN, response);
}
