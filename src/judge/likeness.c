#include "likeness.h"

enum { MAX_WORD_BYTES = 32 };

static size_t shared_prefix(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

/* Levels what varies between spellings of one sound: "Mohammed", "sulphur", "colour", "metre". */
static void sound_out(const char *text, char *sound)
{
    static const char *const levelled[][2] = {{"ph", "f"}, {"ck", "k"},   {"ae", "e"}, {"oe", "e"},
                                              {"ou", "o"}, {"tch", "kh"}, {"c", "k"},  {"y", "i"},
                                              {"z", "s"},  {"w", "v"},    {"ie", "i"}, {"ue", "u"}};
    size_t length = 0;
    while (*text) {
        const char *said = text;
        size_t read = 1, written = 1;
        for (size_t i = 0; i < G_N_ELEMENTS(levelled) && said == text; i++)
            if (*text == *levelled[i][0] && g_str_has_prefix(text, levelled[i][0])) {
                said = levelled[i][1];
                read = strlen(levelled[i][0]);
                written = strlen(said);
            }
        for (size_t i = 0; i < written; i++)
            if (!length || sound[length - 1] != said[i])
                sound[length++] = said[i];
        text += read;
    }
    if (length > 3 && sound[length - 2] == 'r' && sound[length - 1] == 'e')
        memcpy(sound + length - 2, "er", 2);
    sound[length] = '\0';
}

static bool sounds_same(const word *a, const word *b)
{
    char first[MAX_WORD_BYTES], second[MAX_WORD_BYTES];
    if (MIN(a->length, b->length) < 5 || MAX(a->length, b->length) >= MAX_WORD_BYTES ||
        abs(a->length - b->length) > 2)
        return false;
    sound_out(a->text, first);
    sound_out(b->text, second);
    return g_str_equal(first, second);
}

/* Whether one letter is added, dropped, changed or swapped with the next. */
static bool is_one_slip(const word *a, const word *b)
{
    size_t same = shared_prefix(a->text, b->text);
    const char *x = a->text + same, *y = b->text + same;
    if (a->length != b->length)
        return a->length > b->length ? g_str_equal(x + 1, y) : g_str_equal(x, y + 1);
    return !*x || g_str_equal(x + 1, y + 1) ||
           (x[1] && x[0] == y[1] && x[1] == y[0] && g_str_equal(x + 2, y + 2));
}

static bool is_ending(const char *text)
{
    return !*text ||
           bluff_reply_is_among(
               text, "s|e|es|y|ies|d|ed|ied|ing|ings|er|ers|or|ors|n|ns|an|ans|ian|ians|ese|ish|ic|"
                     "ics|ical|al|ally|ly|ism|ist|ists|ity|ion|ions|ation|ations|ated|ate|ive|ous|"
                     "ment|ness|ised|ized|ar|ry|ery|ance|ence|ant|ent|ce|t|um|us|ae");
}

static bool is_derived(const word *a, const word *b)
{
    size_t same = shared_prefix(a->text, b->text);
    if (same == 3 && MIN(a->length, b->length) == 3)
        return bluff_reply_is_among(a->length > 3 ? a->text + 3 : b->text + 3, "s|es|ing");
    /* "Johnson" and "Roberts" are names of their own, but "Kenyan" is not. */
    bool are_names = a->capital && b->capital;
    for (size_t stem = same; stem >= 4 && stem + 2 >= same; stem--) {
        const char *x = a->text + stem, *y = b->text + stem;
        if (is_ending(x) && is_ending(y) && (!are_names || !*x || !*y || stem > 5))
            return true;
    }
    /* "Distil" and "distillation", but an ending tells "chloride" from "chlorine". */
    size_t shorter = MIN(a->length, b->length);
    if (same == shorter)
        return same >= (a->capital || b->capital ? 7 : 5) && !are_names &&
               (MAX(a->length, b->length) <= (int)same + 3 || strstr(a->text + same, "ion") ||
                strstr(b->text + same, "ion"));
    return same >= (a->length == b->length ? 9 : 7) &&
           same + 3 >= (size_t)MAX(a->length, b->length);
}

/* Text copied from the web loses blanks: "islakh", "Prochaskaand", "TheSohraifestival", "CBS1". */
static bool is_glued(const word *whole, const word *part)
{
    static const char small[] = "is|was|are|and|the|by|of|from|with|as|or|called|named";
    const char *found = whole->length > part->length && whole->length < MAX_WORD_BYTES
                            ? strstr(whole->text, part->text)
                            : NULL;
    if (!found)
        return false;
    const char *rest = found + part->length;
    if (found == whole->text && *rest && bluff_reply_is_footnote(rest, rest + strlen(rest)))
        return whole->capital && part->length > 1;
    if (part->length < 4)
        return false;
    if (found == whole->text)
        return bluff_reply_is_among(rest, small) && strlen(rest) > 2;
    char lead[MAX_WORD_BYTES] = "";
    memcpy(lead, whole->text, found - whole->text);
    bool is_ascii = whole->end - whole->start == whole->length;
    return (bluff_reply_is_among(lead, small) && (!*rest || part->length > 4)) ||
           (is_ascii && found > whole->text + 2 &&
            g_ascii_isupper(whole->start[found - whole->text]) &&
            g_ascii_islower(whole->start[found - whole->text - 1]) && *rest);
}

float bluff_likeness(const word *a, const word *b)
{
    const lexeme *x = a->known, *y = b->known;
    /* The "United" of "United States" is not that of "United Nations". */
    if (a->key == b->key)
        return y->same && x->same != y->same && a->length == b->length ? 0 : LIKENESS_SAME;
    if ((x->same && x->same == y->same) ||
        (x->dimension && x->dimension == y->dimension && x->size == y->size && x->zero == y->zero))
        return LIKENESS_VARIANT;
    if ((x->kinds | y->kinds) & (KIND_DISTINCT | KIND_FILLER) || !g_ascii_isalpha(*a->text) ||
        (x->opposed && x->opposed == y->opposed))
        return 0;
    if (is_glued(a, b))
        return LIKENESS_VARIANT;
    if (*a->text != *b->text && !(strchr("ckfp", *a->text) && strchr("ckfp", *b->text)))
        return 0;
    if (sounds_same(a, b))
        return LIKENESS_VARIANT;
    if (is_derived(a, b))
        return LIKENESS_DERIVED;
    /* An ending tells "chloride" from "chlorine", and one letter tells short names apart. */
    int shorter = MIN(a->length, b->length);
    return shorter >= 8 && (int)shared_prefix(a->text, b->text) + 3 < shorter && is_one_slip(a, b)
               ? LIKENESS_DERIVED
               : 0;
}

bool bluff_likeness_is_weak(const word *a, const word *b)
{
    int same = (int)shared_prefix(a->text, b->text), shorter = MIN(a->length, b->length);
    if (a->is_number || b->is_number || (a->known->opposed && b->known->opposed))
        return false;
    return same == shorter || same >= 5 || (same >= 3 && same + 2 >= shorter) ||
           (shorter >= 4 && is_one_slip(a, b));
}

double bluff_number_at(const words *text, size_t index)
{
    const word *at = &text->at[index];
    if (at->is_number)
        return at->value;
    if (!word_has(at, KIND_ORDINAL | KIND_ROMAN))
        return NAN;
    bool is_numeral = at->length > 1 || (at->capital && !at->gap && index && at[-1].capital &&
                                         (*at->end != '.' || index + 1 == text->count));
    return is_numeral ? at->known->value : NAN;
}

static const lexeme *unit_after(const words *text, size_t index)
{
    size_t next = index + 1 + word_is(text, index + 1, "degree|degrees");
    if (gap_before(text, next))
        return NULL;
    if (word_is(text, next, "in") && gap_before(text, next + 1))
        return bluff_lexicon_find("inch");
    return text->at[next].known->dimension ? text->at[next].known : NULL;
}

/* Half of the last digit that is not a padding zero. */
static double rounding_of(const word *at)
{
    const char *point = strchr(at->text, '.');
    if (point)
        return 0.5 * pow(10, -(double)strlen(point + 1));
    double rounding = 0.5;
    for (const char *digit = at->text + at->length - 1; digit > at->text && *digit == '0'; digit--)
        rounding *= 10;
    return rounding;
}

static bool is_conversion(const word *said, const lexeme *from, const word *wanted,
                          const lexeme *to)
{
    double converted = (said->value * from->size + from->zero - to->zero) / to->size;
    double rounding = MAX(rounding_of(wanted), rounding_of(said) * from->size / to->size);
    return fabs(converted - wanted->value) <= MIN(rounding, 0.02 * fabs(wanted->value) + 0.01);
}

/* 3.14 for 3.14159 and 300,000 for 299,792, but no count or year for its neighbour. */
static bool is_rounding(const word *a, const word *b)
{
    double apart = fabs(a->value - b->value);
    bool is_measure = a->value != floor(a->value) || b->value != floor(b->value) || a->value >= 1e4;
    return is_measure && apart < MAX(rounding_of(a), rounding_of(b)) &&
           apart <= 0.01 * fabs(b->value);
}

/* Whether a year lies in the decade or century at `index`. */
static bool is_within(double year, const words *alias, size_t index)
{
    const word *at = &alias->at[index];
    if (at->is_decade) {
        double start = at->value < 100 ? 1900 + at->value : at->value;
        return year >= start && year < start + (fmod(start, 100) ? 10 : 100);
    }
    return word_is(alias, index + 1, "century") && !word_is(alias, index + 2, "bc|bce") &&
           floor(year / 100) + 1 == bluff_number_at(alias, index);
}

/* Whether the number at `index` is an end of a range of years, like "1135-1154", that holds
 * `value`. */
static bool is_in_range(double value, const words *alias, size_t index)
{
    for (size_t low = index - MIN(index, 2); low <= index; low++) {
        size_t high = low + 1 + word_is(alias, low + 1, "to");
        if (high < index || high >= alias->count || !alias->at[low].is_number ||
            !alias->at[high].is_number)
            continue;
        const char *mark = alias->at[low].end + strspn(alias->at[low].end, " ");
        if ((high > low + 1 || *mark == '-' || g_str_has_prefix(mark, "–")) &&
            is_year(&alias->at[low]) && alias->at[low].value < value &&
            value < alias->at[high].value)
            return true;
    }
    return false;
}

float bluff_likeness_of_numbers(const words *reply, size_t said, const words *alias, size_t wanted)
{
    const word *a = &reply->at[said], *b = &alias->at[wanted];
    double value = bluff_number_at(reply, said);
    if (isnan(value))
        return 0;
    if (a->key != b->key && is_year(a) && is_within(value, alias, wanted))
        return LIKENESS_DERIVED;
    if (a->is_decade != b->is_decade)
        return 0;
    const lexeme *from = unit_after(reply, said), *to = unit_after(alias, wanted);
    bool are_digits = a->is_number && b->is_number;
    if (from && to &&
        (from->dimension != to->dimension || from->size != to->size || from->zero != to->zero))
        return are_digits && from->dimension == to->dimension && is_conversion(a, from, b, to)
                   ? LIKENESS_VARIANT
                   : 0;
    if (value == bluff_number_at(alias, wanted))
        return a->is_number == b->is_number ? LIKENESS_SAME : LIKENESS_DERIVED;
    if (are_digits && is_year(a) && is_in_range(value, alias, wanted))
        return LIKENESS_DERIVED;
    return are_digits && !a->is_decade && is_rounding(a, b) ? LIKENESS_VARIANT : 0;
}
