/* BlenderBot-small's own tokenizer: lower-case words, merged with "</w>" at their end. In the
 * vocabulary, each piece but a word's last ends in "@@". Merges may pass through pieces that the
 * vocabulary lacks, so they work on text and not on ids. */
#include "tokenizer_steps.h"

#define WORD_END "</w>"

struct bluff_subwords {
    const bluff_vocab *vocab;
    GHashTable *ranks; /* From "left right" to its rank, counted from 1. */
    int32_t unknown;
};

bluff_subwords *bluff_subwords_read(const cJSON *model, const bluff_vocab *vocab, bluff_error *err)
{
    const char *unknown = bluff_json_text(model, "unk_token");
    if (!unknown || bluff_vocab_find(vocab, unknown) == BLUFF_NO_TOKEN) {
        bluff_error_set(err, BLUFF_BAD_INPUT, "unk_token is not in the vocabulary; correct it");
        return NULL;
    }
    bluff_subwords *self = g_new(bluff_subwords, 1);
    *self = (bluff_subwords){vocab, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                             bluff_vocab_find(vocab, unknown)};
    const cJSON *merges = bluff_json_get(model, "merges"), *merge;
    size_t rank = 0;
    cJSON_ArrayForEach (merge, merges)
        if (cJSON_IsString(merge))
            g_hash_table_insert(self->ranks, g_strdup(merge->valuestring),
                                GSIZE_TO_POINTER(++rank));
    return self;
}

/* A word is its pieces with a space between them. This is the rank of the pair at `left`, or 0. */
static size_t rank_at(const bluff_subwords *self, char *left)
{
    char *space = strchr(left, ' ');
    if (!space)
        return 0;
    char *end = space + 1 + strcspn(space + 1, " "), kept = *end;
    *end = '\0';
    size_t rank = GPOINTER_TO_SIZE(g_hash_table_lookup(self->ranks, left));
    *end = kept;
    return rank;
}

static char *next_piece(char *piece)
{
    piece += strcspn(piece, " ");
    return piece + (*piece == ' ');
}

/* Joins the best pair wherever it stands; false if there is none. */
static bool merge_once(const bluff_subwords *self, char *word)
{
    size_t best = SIZE_MAX;
    for (char *piece = word; *piece; piece = next_piece(piece)) {
        size_t rank = rank_at(self, piece);
        best = rank ? MIN(best, rank) : best;
    }
    char *out = word;
    bool follows_left = false;
    for (char *piece = word, *next; *piece; piece = next) {
        next = next_piece(piece);
        follows_left = !follows_left && rank_at(self, piece) == best;
        memmove(out, piece, next - piece - follows_left);
        out += next - piece - follows_left;
    }
    *out = '\0';
    return best != SIZE_MAX;
}

static bool is_cased(gunichar c)
{
    return g_unichar_isupper(c) || g_unichar_islower(c) || g_unichar_istitle(c);
}

/* GLib leaves Roman numerals and circled letters alone. */
static gunichar to_lower(gunichar c)
{
    if (c >= 0x2160 && c <= 0x216f)
        return c + 16;
    return c >= 0x24b6 && c <= 0x24cf ? c + 26 : g_unichar_tolower(c);
}

/* The characters in Python's lower case, which no locale alters, each followed by a space. */
static GString *spell_out(const char *word)
{
    GString *pieces = g_string_new(NULL);
    gunichar before = 0;
    for (const char *at = word; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at), after = g_utf8_get_char(g_utf8_next_char(at));
        if (c == 0x130)
            g_string_append(pieces, "i \u0307");
        else if (c == 0x3a3 && is_cased(before) && !is_cased(after))
            g_string_append(pieces, "\u03c2");
        else
            g_string_append_unichar(pieces, to_lower(c));
        g_string_append_c(pieces, ' ');
        before = c;
    }
    return pieces;
}

static void encode_word(const bluff_subwords *self, const char *word, GArray *ids)
{
    g_autoptr(GString) spelled = spell_out(word);
    char *pieces = g_string_append(g_string_truncate(spelled, spelled->len - 1), WORD_END)->str;
    while (merge_once(self, pieces)) {
    }
    pieces[strlen(pieces) - strlen(WORD_END)] = '\0';
    for (char *piece = pieces; *piece; piece = next_piece(piece)) {
        int size = strcspn(piece, " ");
        g_autofree char *name = g_strdup_printf("%.*s%s", size, piece, piece[size] ? "@@" : "");
        int32_t id = bluff_vocab_find(self->vocab, name);
        g_array_append_vals(ids, id == BLUFF_NO_TOKEN ? &self->unknown : &id, 1);
    }
}

/* Unicode's White_Space. */
static bool is_space(gunichar c)
{
    return g_unichar_isspace(c) || c == '\v' || c == 0x85;
}

void bluff_subwords_encode(const bluff_subwords *self, bluff_span text, GArray *ids)
{
    g_autoptr(GString) spaced = g_string_new(NULL);
    for (const char *at = text.text; at < text.text + text.size; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        /* A newline counts only straight after a word, and an apostrophe takes it away. */
        if (c == '\n' && spaced->len && spaced->str[spaced->len - 1] != ' ')
            g_string_append(spaced, " __newln__");
        if (strchr(".,!?()'", *at))
            g_string_append_c(spaced, ' ');
        g_string_append_unichar(spaced, is_space(c) ? ' ' : c);
        if (c == '\'')
            g_string_append_c(spaced, ' ');
    }
    char *rest = NULL;
    for (char *word = strtok_r(spaced->str, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        encode_word(self, word, ids);
}

void bluff_subwords_free(bluff_subwords *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->ranks);
    g_free(self);
}
