#include "wording.h"
#include "bluff/words.h"
#include <math.h>
#include <stdlib.h>

enum { STEM_BYTES = 5, ORDER_REACH = 5, MAX_LETTERS = 1000 };

/* Each list has a blank at either end. */
static const char fillers[] =
    " a an the s is are was were am be been do does did has have had can could will would should "
    "must i im ive me my you youre youll your we it its he she his her they their this that these "
    "there here what which who where when how why of in on at to for by with from as about and or "
    "but if so then also just really very actually called named known name ";
static const char negations[] =
    " no not never nothing none nobody nowhere neither dont doesnt didnt cant cannot couldnt wont "
    "wouldnt isnt wasnt arent werent havent hasnt shouldnt ";

char *bluff_wording_key(const char *text)
{
    g_autoptr(GString) next = g_string_new(NULL);
    GString *key = g_string_new(NULL);
    while (bluff_words_next(&text, next)) {
        if (key->len)
            g_string_append_c(key, ' ');
        g_string_append(key, next->str);
    }
    return g_string_free(key, FALSE);
}

/* FNV-1a, which is the same on every machine. */
static uint32_t hash_bytes(const char *text, size_t size)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (uint8_t)text[i]) * 16777619U;
    return hash_pair(hash, 0);
}

uint32_t bluff_wording_hash(const char *text)
{
    return hash_bytes(text, strlen(text));
}

static bool is_in(const char *list, const GString *word)
{
    for (const char *at = list; word->len && (at = strstr(at + 1, word->str));)
        if (at[-1] == ' ' && at[word->len] == ' ')
            return true;
    return false;
}

static void write_in_digits(GString *word)
{
    static const char *const numbers[] = {"zero", "one",    "two",   "three", "four",
                                          "five", "six",    "seven", "eight", "nine",
                                          "ten",  "eleven", "twelve"};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (*word->str == *numbers[i] && g_str_equal(word->str, numbers[i]))
            g_string_printf(word, "%zu", i);
}

/* Crude, but the same for every form of most words. Numbers stay whole. */
static uint32_t stem_of(const GString *word)
{
    static const char *const endings[] = {"ing", "ed", "es", "s", "e"};
    size_t length = word->len;
    if (!g_ascii_isalpha(*word->str))
        return hash_bytes(word->str, length);
    for (size_t i = 0; i < G_N_ELEMENTS(endings) && length == word->len; i++)
        if (length > strlen(endings[i]) + 2 && g_str_has_suffix(word->str, endings[i]))
            length -= strlen(endings[i]);
    return hash_bytes(word->str, MIN(length, STEM_BYTES));
}

static int compare_tokens(const void *a, const void *b)
{
    uint32_t x = ((const wording_token *)a)->hash, y = ((const wording_token *)b)->hash;
    return (x > y) - (x < y);
}

bool bluff_token_set_has(const token_set *self, uint32_t hash)
{
    return self->count && bsearch(&(wording_token){.hash = hash}, self->at, self->count,
                                  sizeof *self->at, compare_tokens);
}

static int opening_polarity(const GString *word, const char *after)
{
    if (g_str_equal(word->str, "yes"))
        return 1;
    /* "No one knows" does not say no. */
    return -(g_str_equal(word->str, "no") && !g_ascii_isalnum(after[strspn(after, " ")]));
}

/* The full stop of an initial or of "U.S." does not end one. */
static bool ends_sentence(const char *last_start, const char *from, const char *to)
{
    bool is_initial = from - last_start == 1 && g_ascii_isupper(*last_start);
    for (; from < to; from++)
        if (strchr("!?\n", *from) || (*from == '.' && !is_initial))
            return true;
    return false;
}

static void add_word(wording *self, GString *word, bool is_name, const wording *question)
{
    bool is_polarity = self->count == 0 && self->polarity;
    bool negates = !is_polarity && is_in(negations, word);
    if (negates && g_str_has_suffix(word->str, "t"))
        g_string_assign(word, "not");
    write_in_digits(word);
    wording_word next = {.hash = hash_bytes(word->str, word->len),
                         .stem = stem_of(word),
                         .has_meaning = !is_polarity && !negates && !is_in(fillers, word),
                         .is_opening = self->sentences == 1};
    next.is_asked = question && bluff_token_set_has(&question->sets[SET_WORDS], next.stem);
    self->negations += negates;
    self->negated |= negates && next.is_opening;
    self->names += is_name && next.has_meaning && !next.is_asked;
    self->numbers += g_ascii_isdigit(*word->str) && !next.is_asked;
    self->words[self->count++] = next;
}

static void read_words(wording *self, const char *text, const wording *question, GString *letters)
{
    g_autoptr(GString) word = g_string_new(NULL);
    const char *start, *last_start = text, *last_end = text;
    while (self->count < MAX_WORDING_WORDS && (start = bluff_words_next(&text, word))) {
        if (self->count == 0)
            self->polarity = opening_polarity(word, text);
        bool follows_polarity = self->count == 1 && self->polarity;
        bool is_first = self->count == 0 || ends_sentence(last_start, last_end, start);
        self->sentences += is_first && !follows_polarity;
        add_word(self, word, !is_first && g_unichar_isupper(g_utf8_get_char(start)), question);
        g_string_append_c(g_string_append(letters, word->str), ' ');
        last_start = start;
        last_end = text;
    }
}

static void add_token(token_set *set, uint32_t hash, float weight)
{
    set->at[set->count++] = (wording_token){.hash = hash, .weight = weight};
}

static float rarity_of(uint32_t stem, const uint8_t *spread)
{
    /* A word of a labelled answer has been counted once, and that of a new answer may not be. */
    return spread ? 1.5F - logf(1 + MAX(spread[stem % RARITY_BUCKETS], 2)) / 5 : 1;
}

static void add_tokens(wording *self, size_t index, const uint8_t *spread)
{
    const wording_word *word = &self->words[index];
    add_token(&self->sets[SET_WORDS], word->stem, 1);
    add_token(&self->sets[SET_PAIRS], hash_pair(index ? word[-1].stem : 0, word->stem), 1);
    if (index + 1 == self->count)
        add_token(&self->sets[SET_PAIRS], hash_pair(word->stem, 0), 1);
    if (!word->has_meaning)
        return;
    add_token(&self->sets[SET_STEMS], word->stem, rarity_of(word->stem, spread));
    if (word->is_opening)
        add_token(&self->sets[SET_OPENING], word->stem, rarity_of(word->stem, spread));
    for (size_t later = index + 1, added = 0; later < self->count && added < ORDER_REACH; later++)
        if (self->words[later].has_meaning) {
            add_token(&self->sets[SET_ORDER], hash_pair(word->stem, self->words[later].stem), 1);
            added++;
        }
}

static void settle(token_set *set, const token_set *asked)
{
    qsort(set->at, set->count, sizeof *set->at, compare_tokens);
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        wording_token token = set->at[i];
        if (kept && set->at[kept - 1].hash == token.hash)
            continue;
        token.is_asked = asked && bluff_token_set_has(asked, token.hash);
        *(token.is_asked ? &set->asked_weight : &set->own_weight) += token.weight;
        set->at[kept++] = token;
    }
    set->count = kept;
}

wording bluff_wording_read(const char *text, const wording *question, const uint8_t *spread)
{
    wording self = {.words = g_new(wording_word, MIN(strlen(text), MAX_WORDING_WORDS))};
    g_autoptr(GString) letters = g_string_new(" ");
    read_words(&self, text, question, letters);
    g_string_truncate(letters, MAX_LETTERS);
    for (set_kind kind = 0; kind < SET_COUNT; kind++) {
        size_t room =
            kind == SET_LETTERS ? letters->len : self.count * (kind == SET_ORDER ? ORDER_REACH : 1);
        self.sets[kind].at = g_new(wording_token, room + 1);
    }
    for (size_t i = 0; i < self.count; i++)
        add_tokens(&self, i, spread);
    for (size_t i = 0; i + 4 <= letters->len; i++)
        add_token(&self.sets[SET_LETTERS], hash_bytes(letters->str + i, 4), 1);
    for (set_kind kind = 0; kind < SET_COUNT; kind++)
        settle(&self.sets[kind],
               question ? &question->sets[kind == SET_OPENING ? SET_STEMS : kind] : NULL);
    return self;
}

void bluff_wording_clear(wording *self)
{
    g_free(self->words);
    for (set_kind kind = 0; kind < SET_COUNT; kind++)
        g_free(self->sets[kind].at);
}
