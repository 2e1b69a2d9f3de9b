/* Gives numbers, dates and paired words one form each, so that "4th of July" reads as "July 4" and
 * "two million" as "2000000". Each step writes at or behind the word that it reads. */
#include "reply.h"

static const char *const months[] = {"january",   "february", "march",    "april",
                                     "may",       "june",     "july",     "august",
                                     "september", "october",  "november", "december"};

static void set_number(words *self, word *at, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.15g", value);
    bluff_word_respell(at, g_string_chunk_insert(self->texts, text));
    at->value = value;
    at->is_number = true;
}

static bool is_spelt(const word *at)
{
    return g_ascii_isalpha(*at->start);
}

/* Whether only `mark` stands between the word at `index` and the one before it. */
static bool is_joined_by(const words *self, size_t index, const char *mark)
{
    return index < self->count && self->at[index].gap < GAP_SENTENCE &&
           self->at[index - 1].end + strlen(mark) == self->at[index].start &&
           g_str_has_prefix(self->at[index - 1].end, mark);
}

static void read_value(words *self, word *at)
{
    const char *digits = at->text + (*at->text == '-');
    if (!g_ascii_isdigit(*digits))
        return;
    size_t length = strspn(digits, "0123456789.");
    const char *rest = digits + length;
    at->is_decade = length > 1 && rest[-1] == '0' && g_str_equal(rest, "s");
    /* Versions such as 1.2.0, and numbers too long for a double, stay as they are. */
    if (length > 15 || strchr(digits, '.') != strrchr(digits, '.') ||
        (*rest && !at->is_decade && !bluff_reply_is_among(rest, "st|nd|rd|th")))
        return;
    at->is_number = true;
    at->value = g_ascii_strtod(at->text, NULL);
    if (at->after_point)
        set_number(self, at, at->value / pow(10, (double)length));
    else if (!at->is_decade && (*rest || *digits == '0' || strchr(digits, '.')))
        set_number(self, at, at->value);
}

static double multiplier_at(const words *self, size_t index, bool is_money)
{
    if (gap_before(self, index))
        return 0;
    if (is_money && word_is(self, index, "m|k|b"))
        return *self->at[index].text == 'k' ? 1e3 : *self->at[index].text == 'm' ? 1e6 : 1e9;
    return word_has(&self->at[index], KIND_MULTIPLIER) ? self->at[index].known->value : 0;
}

/* Reads "two hundred and six" or "1.5 billion" from `index` on, and gives where it ends. */
static size_t read_compound(const words *self, size_t index, double *value)
{
    const word *first = &self->at[index];
    double total = 0, group = first->is_number ? first->value : first->known->value;
    double room = is_spelt(first) && group >= 20 ? (first->is_number ? 10 : group) : 0;
    /* "Nineteen twelve" */
    if (is_spelt(first) && group > 10 && group <= 20 && !gap_before(self, index + 1) &&
        first[1].is_number && is_spelt(first + 1) && first[1].value >= 10) {
        group *= 100;
        room = 100;
    }
    for (index++;; index++) {
        double times = multiplier_at(self, index, first->is_money);
        size_t next = index + (room >= 100 && word_is(self, index, "and"));
        const word *part = &self->at[MIN(next, self->count - 1)];
        double more = part->is_number ? part->value : part->known->value;
        if (times && group && group < 1e6) {
            total += times >= 1e3 ? group * times : 0;
            group = times >= 1e3 ? 0 : group * times;
            room = times;
        } else if (gap_before(self, next) <= (room >= 1e3 ? GAP_CLAUSE : GAP_NONE) &&
                   is_spelt(part) && more > 0 && more < room &&
                   (part->is_number || (word_has(part, KIND_ORDINAL) && *part->start != 's'))) {
            group += more;
            room = more >= 20 ? 10 : 0;
            index = next;
        } else {
            break;
        }
    }
    *value = total + group;
    return index;
}

static bool is_day(const word *at)
{
    return at->is_number && at->value >= 1 && at->value <= 31 && at->value == (int)at->value;
}

static bool is_month_at(const words *self, size_t index)
{
    return !gap_before(self, index) && word_has(&self->at[index], KIND_MONTH) &&
           (self->at[index].capital || !word_is(self, index, "may"));
}

static void write_day(words *self, word *to, int month, double day)
{
    bluff_word_respell(to, months[month - 1]);
    to->is_number = false;
    to->capital = true;
    set_number(self, to + 1, day);
    to[1].gap = GAP_NONE;
    to[1].slashed = false;
}

/* 1776-07-04, and 7/14/1776 or 14/7/1776 where only one reading is a date. */
static void read_numeric_date(words *self, size_t index)
{
    word *at = &self->at[index];
    const char *mark = *at->end == '/' ? "/" : "-";
    if (!is_joined_by(self, index + 1, mark) || !is_joined_by(self, index + 2, mark) ||
        !is_day(at + 1))
        return;
    bool is_iso = is_year(at) && is_day(at + 2) && at[1].value <= 12;
    double low = MIN(at->value, at[1].value), high = MAX(at->value, at[1].value);
    if (!is_iso && !(is_day(at) && is_year(at + 2) && low <= 12 && (high > 12 || low == high)))
        return;
    double year = at[is_iso ? 0 : 2].value;
    write_day(self, at, (int)(is_iso ? at[1].value : low), is_iso ? at[2].value : high);
    set_number(self, at + 2, year);
    at[2].slashed = false;
}

/* Text copied from the web has footnotes stuck to its years: "in 19521." */
static void drop_footnote(words *self, word *at, const word *before)
{
    size_t length = at->end - at->start;
    bool is_dated =
        word_has(before, KIND_MONTH) || (is_day(before) && at->listed) ||
        bluff_reply_is_among(before->text,
                             "in|since|until|during|of|from|to|and|year|around|early|late");
    if (is_dated && length > 4 && length == strlen(at->text) && strchr(".,", *at->end) &&
        bluff_reply_is_footnote(at->start + 4, at->end)) {
        word year = {.is_number = true, .value = floor(at->value / pow(10, (double)length - 4))};
        if (is_year(&year))
            set_number(self, at, year.value);
    }
}

/* Rewrites the number at `index`, and gives the number of words after it that it takes in. */
static size_t read_number(words *self, size_t index, const word *before)
{
    word *at = &self->at[index];
    if (before)
        drop_footnote(self, at, before);
    read_numeric_date(self, index);
    bool has_of = word_is(self, index + 1, "of") && !gap_before(self, index + 1);
    if (is_day(at) && is_month_at(self, index + 1 + has_of) &&
        !(before && !at->gap && word_has(before, KIND_MONTH))) {
        word *month = at + 1 + has_of;
        double day = at->value;
        month[-1] = *at;
        write_day(self, month - 1, (int)month->known->value, day);
        *at = month[-1];
        return has_of;
    }
    /* Text copied from the web has "12. 9 km". */
    if (at->is_number && !at->is_decade && !is_year(at) && g_str_has_prefix(at->end, ". ") &&
        index + 2 < self->count && at[1].start == at->end + 2 && at[1].is_number &&
        !is_spelt(at + 1) && !strchr(at[1].text, '.') && !at[2].gap &&
        (at[2].known->dimension || word_has(at + 2, KIND_MULTIPLIER))) {
        double times = word_has(at + 2, KIND_MULTIPLIER) ? at[2].known->value : 1;
        set_number(self, at,
                   (at->value + at[1].value / pow(10, (double)(at[1].end - at[1].start))) * times);
        return 1 + (times > 1);
    }
    /* The season 1946-47 */
    if (is_year(at) && (is_joined_by(self, index + 1, "-") || is_joined_by(self, index + 1, "–")) &&
        at[1].is_number && at[1].value < 100 && at[1].value > fmod(at->value, 100))
        set_number(self, at + 1, at->value - fmod(at->value, 100) + at[1].value);
    if (is_joined_by(self, index + 1, ":") && word_is(self, index + 1, "0"))
        return 1;
    double value;
    size_t end = read_compound(self, index, &value);
    if (end > index + 1) {
        set_number(self, at, value);
        at->end = self->at[end - 1].end;
        at->queried = self->at[end - 1].queried;
    }
    return end - index - 1;
}

static void read_pair(word *at)
{
    const lexeme *pair = bluff_lexicon_find_pair(at->text, at[1].text);
    if (!pair || at[1].gap > at[1].slashed)
        return;
    at->known = at[1].known = pair;
    at[1].gap = GAP_NONE;
    at[1].slashed = false;
    if (pair->kinds & KIND_DISTINCT)
        at->key = at[1].key = at->key * 3 + at[1].key;
}

/* "Sept. 4" */
static void read_month(words *self, size_t index)
{
    word *at = &self->at[index];
    if (index + 1 == self->count || !at[1].is_number || at[1].start - at->end > 2)
        return;
    const char *name = months[(int)at->known->value - 1];
    if (!g_str_equal(name, at->text))
        at[1].gap = GAP_NONE;
    bluff_word_respell(at, name);
}

void bluff_reply_standardise(words *self, size_t from)
{
    for (size_t i = from; i < self->count; i++)
        read_value(self, &self->at[i]);
    size_t kept = from;
    for (size_t i = from; i < self->count; i++) {
        word *at = &self->at[i];
        size_t taken = 0;
        if (at->is_number || word_has(at, KIND_MULTIPLIER))
            taken = read_number(self, i, kept > from ? &self->at[kept - 1] : NULL);
        else if (word_has(at, KIND_MONTH))
            read_month(self, i);
        else if (word_has(at, KIND_STARTS_PAIR) && i + 1 < self->count)
            read_pair(at);
        if (kept < i)
            self->at[kept] = *at;
        kept++;
        i += taken;
    }
    self->count = kept;
}
