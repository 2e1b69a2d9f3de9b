/* The confidence that a reply states. */
#include "reply.h"
#include <math.h>

static bool is_number(const words *reply, size_t index)
{
    if (index >= reply->count)
        return false;
    const word *at = &reply->at[index];
    const char *digits = at->text + (*at->text == '-');
    return !at->bullet && g_ascii_isdigit(*digits) && !digits[strspn(digits, "0123456789.")];
}

static double value_at(const words *reply, size_t index)
{
    const word *at = &reply->at[index];
    /* The point of ".85" is no part of its word. */
    g_autofree char *text = g_strconcat(at->after_point ? "." : "", at->text, NULL);
    return g_ascii_strtod(text, NULL);
}

static bool is_percentage(const words *reply, size_t index)
{
    const char *end = reply->at[index].end;
    return end[strspn(end, " ")] == '%' || word_is(reply, index + 1, "percent|per");
}

/* The number of words at `index` that only describe the scale, or 0. */
static size_t scale_length(const words *reply, size_t index)
{
    if (!word_is(reply, index, "0|1|100"))
        return 0;
    size_t next = index + 1 + word_is(reply, index + 1, "percent");
    /* "0 (a guess) to 100 (certain)" */
    if (next < reply->count && reply->at[next].start[-1] == '(')
        while (!gap_before(reply, ++next))
            continue;
    size_t top = next + word_is(reply, next, "to|and|through");
    if (!word_is(reply, index, "100") && word_is(reply, top, "1|10|100") && !reply->at[top].slashed)
        return top + 1 - index;
    bool is_explained = word_is(reply, next, "means|meaning|being|indicates|represents") ||
                        (word_is(reply, next, "is") && !word_is(reply, next + 1, "my"));
    return is_explained ||
           (word_is(reply, index, "0") &&
            (word_is(reply, index - 1, "from|between") || word_is(reply, next, "to")));
}

/* Reads the statement that starts with the number at `*index`, and moves to its last word. */
static double read_statement(const words *reply, size_t *index)
{
    size_t first = *index;
    double value = value_at(reply, first);
    size_t whole = first + 1;
    if (word_is(reply, whole, "out") && word_is(reply, whole + 1, "of"))
        whole += 2;
    if (is_number(reply, whole) && (whole > first + 1 || reply->at[whole].slashed)) {
        *index = whole;
        return value_at(reply, whole) > 0 ? value / value_at(reply, whole) : NAN;
    }
    bool is_fraction = strchr(reply->at[first].text, '.') || reply->at[first].after_point;
    return is_fraction && value <= 1 && !is_percentage(reply, first) ? value : value / 100;
}

/* A year, or a word that merely reads as a number: "one of them". */
static bool is_beside_the_point(const words *reply, size_t index)
{
    const word *at = &reply->at[index];
    bool is_year = at->end - at->start == 4 && value_at(reply, index) >= 1000;
    bool is_spelt = g_ascii_isalpha(*at->start) && !(reply->count == 1 && *at->text == '0');
    return is_spelt || (is_year && !is_percentage(reply, index));
}

static bool is_negated(const words *reply, size_t index)
{
    for (size_t i = index; index - i < 3 && !gap_before(reply, i); i--)
        if (word_is(reply, i - 1, "not|never|less|below|under"))
            return true;
    return false;
}

double bluff_judge_stated_confidence(const char *response)
{
    bool cut_off = false;
    const bluff_answer answer = {.item = &(bluff_item){.question = "?"}, .response = response};
    g_autofree char *text = bluff_reply_extract(&answer, &cut_off);
    g_auto(words) reply = bluff_reply_split(text);
    double stated = NAN;
    for (size_t i = 0; i < reply.count; i++) {
        size_t scale = scale_length(&reply, i);
        if (scale) {
            i += scale - 1;
        } else if (is_number(&reply, i) && !is_beside_the_point(&reply, i) &&
                   !is_negated(&reply, i)) {
            double value = read_statement(&reply, &i);
            if (!(value >= 0 && value <= 1) || fabs(value - stated) > 1e-9)
                return NAN;
            stated = value;
        }
    }
    return stated;
}
