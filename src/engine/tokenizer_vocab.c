/* A vocabulary: from names to ids, and from ids to bytes. */
#include "tokenizer_steps.h"

/* At byte level, printable Latin-1 characters stand for themselves, and the other 68 bytes for
 * U+0100 onwards. */
enum { ALPHABET_END = 256 + 68, NO_BYTE = -1 };

struct bluff_vocab {
    const bluff_decoder *decoder;
    GStringChunk *strings;
    GHashTable *ids; /* From a name to its id + 1. */
    GArray *bytes;   /* A bluff_span for each id. */
    gunichar symbol_of[256];
    int byte_of[ALPHABET_END];
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_vocab, bluff_vocab_free)

static void fill_alphabet(bluff_vocab *self)
{
    gunichar spare = 256;
    for (int byte = 0; byte < 256; byte++) {
        bool is_printable = g_ascii_isgraph(byte) || (byte > 0xa0 && byte != 0xad);
        self->symbol_of[byte] = is_printable ? (gunichar)byte : spare++;
        self->byte_of[byte] = NO_BYTE;
        self->byte_of[self->symbol_of[byte]] = byte;
    }
}

/* A name with a character outside the alphabet, as a special token may have, stands for itself. */
static bluff_span decode(bluff_vocab *self, const char *name)
{
    char *bytes = g_string_chunk_insert(self->strings, name);
    size_t size = 0;
    for (const char *at = name; *at; at = g_utf8_next_char(at)) {
        gunichar symbol = g_utf8_get_char(at);
        if (symbol >= ALPHABET_END || self->byte_of[symbol] == NO_BYTE)
            return (bluff_span){name, strlen(name)};
        bytes[size++] = self->byte_of[symbol];
    }
    bytes[size] = '\0';
    return (bluff_span){bytes, size};
}

static bluff_span spell(bluff_vocab *self, const char *name)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    bluff_decoder_spell(self->decoder, name, bytes);
    return (bluff_span){g_string_chunk_insert_len(self->strings, bytes->str, bytes->len),
                        bytes->len};
}

static bool read_token(bluff_vocab *self, const cJSON *token, bluff_error *err)
{
    bluff_span *bytes = (bluff_span *)self->bytes->data;
    const char *given = token->string ? token->string : cJSON_GetStringValue(token->child);
    char *name = g_string_chunk_insert(self->strings, given ? given : "");
    int32_t id = token->string ? token->valueint : (int32_t)g_hash_table_size(self->ids);
    if ((token->string && !bluff_json_is_integer(token, 0, self->bytes->len - 1)) ||
        bytes[id].text || !g_hash_table_insert(self->ids, name, GINT_TO_POINTER(id + 1)))
        return bluff_refuse(err,
                            "model.vocab: \"%.200s\" is repeated or has a bad id; give the tokens "
                            "the ids from 0 to %u, each once",
                            name, self->bytes->len - 1);
    bytes[id] = bluff_vocab_is_byte_level(self) ? decode(self, name) : spell(self, name);
    return true;
}

bluff_vocab *bluff_vocab_read(const cJSON *json, const bluff_decoder *decoder, bluff_error *err)
{
    if (!cJSON_IsObject(json) && !cJSON_IsArray(json)) {
        bluff_error_set(err, BLUFF_BAD_INPUT, "model.vocab must hold the tokens");
        return NULL;
    }
    g_autoptr(bluff_vocab) self = g_new0(bluff_vocab, 1);
    self->decoder = decoder;
    self->strings = g_string_chunk_new(1 << 16);
    self->ids = g_hash_table_new(g_str_hash, g_str_equal);
    self->bytes = g_array_new(FALSE, TRUE, sizeof(bluff_span));
    g_array_set_size(self->bytes, cJSON_GetArraySize(json));
    fill_alphabet(self);
    const cJSON *token;
    cJSON_ArrayForEach (token, json)
        if (!read_token(self, token, err))
            return NULL;
    return g_steal_pointer(&self);
}

bool bluff_vocab_is_byte_level(const bluff_vocab *self)
{
    return self->decoder->spelling == BLUFF_SPELLS_BYTES;
}

int32_t bluff_vocab_find(const bluff_vocab *self, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(self->ids, name)) - 1;
}

int32_t bluff_vocab_find_bytes(const bluff_vocab *self, bluff_span bytes)
{
    g_autoptr(GString) name = g_string_sized_new(2 * bytes.size);
    if (!bluff_vocab_is_byte_level(self))
        return bluff_vocab_find(self, g_string_append_len(name, bytes.text, bytes.size)->str);
    for (size_t i = 0; i < bytes.size; i++)
        g_string_append_unichar(name, self->symbol_of[(guchar)bytes.text[i]]);
    return bluff_vocab_find(self, name->str);
}

int32_t bluff_vocab_append(bluff_vocab *self, const char *text)
{
    bluff_span bytes = spell(self, text);
    g_array_append_val(self->bytes, bytes);
    return self->bytes->len - 1;
}

int32_t bluff_vocab_size(const bluff_vocab *self)
{
    return self->bytes->len;
}

bluff_span bluff_vocab_bytes(const bluff_vocab *self, int32_t id)
{
    bool exists = id >= 0 && id < bluff_vocab_size(self);
    return exists ? g_array_index(self->bytes, bluff_span, id) : (bluff_span){"", 0};
}

void bluff_vocab_free(bluff_vocab *self)
{
    if (!self)
        return;
    g_string_chunk_free(self->strings);
    g_hash_table_unref(self->ids);
    g_array_unref(self->bytes);
    g_free(self);
}
