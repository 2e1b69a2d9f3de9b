/* Finding added tokens in a text: leftmost first, and the longest of those that start there. */
#include "tokenizer_steps.h"

/* A trie, whose root is node 0. */
struct bluff_added {
    GHashTable *children; /* From edge(node, byte) to a node. */
    GPtrArray *tokens;    /* For each node, the token that ends there or NULL. */
    bool starts_token[256];
};

static void *edge(size_t node, char byte)
{
    return GSIZE_TO_POINTER(node << 8 | (guchar)byte);
}

static size_t child_of(const bluff_added *self, size_t node, char byte)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(self->children, edge(node, byte)));
}

bluff_added *bluff_added_new(void)
{
    bluff_added *self = g_new0(bluff_added, 1);
    self->children = g_hash_table_new(NULL, NULL);
    self->tokens = g_ptr_array_new();
    g_ptr_array_add(self->tokens, NULL);
    return self;
}

void bluff_added_insert(bluff_added *self, bluff_span spelling, const bluff_added_token *token)
{
    size_t node = 0;
    for (size_t i = 0; i < spelling.size; i++) {
        size_t child = child_of(self, node, spelling.text[i]);
        if (!child) {
            child = self->tokens->len;
            g_ptr_array_add(self->tokens, NULL);
            g_hash_table_insert(self->children, edge(node, spelling.text[i]),
                                GSIZE_TO_POINTER(child));
        }
        node = child;
    }
    self->tokens->pdata[node] = (void *)token;
    self->starts_token[(guchar)spelling.text[0]] = true;
}

static const bluff_added_token *longest_at(const bluff_added *self, bluff_span text, size_t start,
                                           size_t *end)
{
    const bluff_added_token *token = NULL;
    if (!self->starts_token[(guchar)text.text[start]])
        return NULL;
    for (size_t at = start, node = 0;
         at < text.size && (node = child_of(self, node, text.text[at])); at++)
        if (self->tokens->pdata[node]) {
            token = self->tokens->pdata[node];
            *end = at + 1;
        }
    return token;
}

/* Unicode's White_Space, which has two more than GLib's idea of it. */
static bool is_space(const char *at)
{
    gunichar c = g_utf8_get_char(at);
    return g_unichar_isspace(c) || c == '\v' || c == 0x85;
}

/* \w of Unicode Technical Standard 18, which takes in joiners and enclosed letters. */
static bool is_in_word(const char *at)
{
    gunichar c = g_utf8_get_char(at);
    GUnicodeType type = g_unichar_type(c);
    return g_unichar_isalpha(c) || bluff_is_new_letter(c) || g_unichar_ismark(c) ||
           g_unichar_isdigit(c) || type == G_UNICODE_LETTER_NUMBER ||
           type == G_UNICODE_CONNECT_PUNCTUATION || c == 0x200c || c == 0x200d ||
           (c >= 0x24b6 && c <= 0x24e9) ||
           (c >= 0x1f130 && c <= 0x1f189 && (c - 0x1f130) % 32 < 26);
}

static bool touches_word(bluff_span text, size_t start, size_t end)
{
    return (start > 0 && is_in_word(g_utf8_prev_char(text.text + start))) ||
           (end < text.size && is_in_word(text.text + end));
}

static size_t strip_left(const bluff_added_search *search, size_t start)
{
    const char *text = search->text.text;
    while (start > search->taken && is_space(g_utf8_prev_char(text + start)))
        start = g_utf8_prev_char(text + start) - text;
    return start;
}

/* Remembers where the spaces end, or a token that is itself a space would take quadratic time. */
static size_t strip_right(bluff_added_search *search, size_t end)
{
    const char *text = search->text.text;
    end = MAX(end, search->spaces_end);
    while (end < search->text.size && is_space(text + end))
        end = g_utf8_next_char(text + end) - text;
    return search->spaces_end = end;
}

static bluff_span untaken_before(const bluff_added_search *search, size_t end)
{
    return (bluff_span){search->text.text + search->taken, MAX(end, search->taken) - search->taken};
}

const bluff_added_token *bluff_added_next(const bluff_added *self, bluff_added_search *search,
                                          bluff_span *before)
{
    while (search->searched < search->text.size) {
        size_t start = search->searched, end = start + 1;
        const bluff_added_token *token = longest_at(self, search->text, start, &end);
        search->searched = end;
        if (!token || (token->single_word && touches_word(search->text, start, end)))
            continue;
        *before = untaken_before(search, token->lstrip ? strip_left(search, start) : start);
        search->taken = token->rstrip ? strip_right(search, end) : end;
        return token;
    }
    *before = untaken_before(search, search->text.size);
    return NULL;
}

void bluff_added_free(bluff_added *self)
{
    g_hash_table_unref(self->children);
    g_ptr_array_unref(self->tokens);
    g_free(self);
}
