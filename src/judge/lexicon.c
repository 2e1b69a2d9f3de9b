#include "lexicon.h"

extern const char bluff_judge_lexicon_txt[];

static const struct {
    const char *name;
    word_kind kind;
} kinds[] = {{"filler", KIND_FILLER},    {"minor", KIND_MINOR},
             {"generic", KIND_GENERIC},  {"abbreviation", KIND_ABBREVIATION},
             {"month", KIND_MONTH},      {"multiplier", KIND_MULTIPLIER},
             {"ordinal", KIND_ORDINAL},  {"roman", KIND_ROMAN},
             {"distinct", KIND_DISTINCT}};

static lexeme *enter(GHashTable *table, const char *text)
{
    lexeme *self = g_hash_table_lookup(table, text);
    if (!self)
        g_hash_table_insert(table, g_strdup(text), self = g_new0(lexeme, 1));
    return self;
}

static word_kind kind_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_equal(name, kinds[i].name))
            return kinds[i].kind;
    return 0;
}

/* `head` is the entry's first member, and `id` its number. */
static void describe(lexeme *self, const char *kind, const char *head, int id)
{
    const char *plus = strchr(head, '+');
    if (kind_named(kind)) {
        self->kinds |= kind_named(kind);
        self->value = g_ascii_isdigit(*head) ? g_ascii_strtod(head, NULL) : self->value;
    } else if (g_str_equal(kind, "respelt")) {
        self->respelt = g_strndup(head, strcspn(head, "+"));
        self->respelt_next = plus ? g_strdup(plus + 1) : NULL;
    } else if (g_str_equal(kind, "same")) {
        self->same = self->same ? self->same : id;
    } else if (g_str_equal(kind, "opposed")) {
        self->opposed = id;
    } else {
        self->dimension = (int)g_quark_from_string(kind);
        self->size = g_ascii_strtod(head, NULL);
        self->zero = plus ? g_ascii_strtod(plus, NULL) : 0;
    }
}

static void add_entry(GHashTable *table, const char *kind, const char *entry, int id)
{
    g_auto(GStrv) members = g_strsplit(entry, "=", -1);
    bool has_head = g_ascii_isdigit(*entry) || g_str_equal(kind, "respelt");
    bool has_plurals =
        kind_named(kind) ? kind_named(kind) == KIND_GENERIC : !g_str_equal(kind, "respelt");
    for (char **member = members + has_head; *member; member++) {
        describe(enter(table, *member), kind, *members, id);
        g_autofree char *plural = g_strconcat(*member, "s", NULL);
        if (has_plurals && (strlen(*member) > 2 || g_str_equal(*member, "lb")))
            describe(enter(table, plural), kind, *members, id);
        g_autofree char *first = g_strndup(*member, strcspn(*member, "_"));
        if (strchr(*member, '_'))
            enter(table, first)->kinds |= KIND_STARTS_PAIR;
    }
}

static void *load(void *unused)
{
    (void)unused;
    GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(GStrv) lines = g_strsplit(bluff_judge_lexicon_txt, "\n", -1);
    int id = 0;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, " ", -1);
        for (size_t i = 1; **line && **line != '#' && parts[i]; i++)
            add_entry(table, parts[0], parts[i], ++id);
    }
    return table;
}

static const lexeme *look_up(const char *text)
{
    static GOnce once = G_ONCE_INIT;
    return g_hash_table_lookup(g_once(&once, load, NULL), text);
}

const lexeme *bluff_lexicon_find(const char *text)
{
    static const lexeme unlisted;
    const lexeme *found = look_up(text);
    return found ? found : &unlisted;
}

const lexeme *bluff_lexicon_find_pair(const char *first, const char *second)
{
    char pair[32];
    if (strlen(first) + strlen(second) + sizeof "_" > sizeof pair)
        return NULL;
    g_stpcpy(g_stpcpy(g_stpcpy(pair, first), "_"), second);
    return look_up(pair);
}
