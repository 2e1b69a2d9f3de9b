/* Gives a SentencePiece model the form of tokenizer.json, as transformers 5 converts it. The file
 * is a protocol buffer, of which only the pieces and the table for normalising count. */
#include "bluff/file.h"
#include "tokenizer_steps.h"
#include <math.h>

enum { MAX_FILE_BYTES = 16 << 20, MAX_PIECE_BYTES = 256 };

/* From the encoding of protocol buffers, and from sentencepiece_model.proto. */
enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };
enum { MODEL_PIECE = 1, MODEL_TRAINER = 2, MODEL_NORMALIZER = 3 };
enum { PIECE_TEXT = 1, PIECE_SCORE = 2, PIECE_TYPE = 3, TRAINER_TYPE = 3, NORMALIZER_CHARSMAP = 2 };
enum { TYPE_CONTROL = 3, TYPE_USER_DEFINED = 4, TRAINED_UNIGRAM = 1, TRAINED_BPE = 2 };

typedef struct {
    uint64_t number, value; /* A varint is in `value`, and anything else in `bytes`. */
    bluff_span bytes;
} field;

static bool take_varint(bluff_span *rest, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; shift < 64 && rest->size; shift += 7) {
        uint8_t byte = *rest->text++;
        rest->size--;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool take_field(bluff_span *rest, field *out)
{
    uint64_t key;
    if (!take_varint(rest, &key))
        return false;
    *out = (field){.number = key >> 3, .bytes = {"", 0}};
    int wire = key & 7;
    if (wire == WIRE_VARINT)
        return take_varint(rest, &out->value);
    uint64_t size = wire == WIRE_FIXED32 ? 4 : wire == WIRE_FIXED64 ? 8 : UINT64_MAX;
    if ((wire == WIRE_BYTES && !take_varint(rest, &size)) || size > rest->size)
        return false;
    out->bytes = (bluff_span){rest->text, size};
    *rest = (bluff_span){rest->text + size, rest->size - size};
    return true;
}

/* Leaves `found` as it is if the message lacks the field. False if the message is damaged. */
static bool find_field(bluff_span message, uint64_t number, field *found)
{
    for (field each; message.size;) {
        if (!take_field(&message, &each))
            return false;
        if (each.number == number)
            *found = each;
    }
    return true;
}

static bool add_piece(bluff_span message, bool is_bpe, cJSON *vocab, cJSON *added)
{
    field text = {0}, type = {0}, score = {.bytes = {"\0\0\0", 4}};
    if (!find_field(message, PIECE_TEXT, &text) || !find_field(message, PIECE_TYPE, &type) ||
        !find_field(message, PIECE_SCORE, &score) || score.bytes.size != sizeof(float) ||
        !text.bytes.size || text.bytes.size > MAX_PIECE_BYTES ||
        !g_utf8_validate_len(text.bytes.text, text.bytes.size, NULL))
        return false;
    float number;
    memcpy(&number, score.bytes.text, sizeof number);
    g_autofree char *name = g_strndup(text.bytes.text, text.bytes.size);
    cJSON *entry = cJSON_CreateArray();
    cJSON_AddItemToArray(entry, cJSON_CreateString(name));
    cJSON_AddItemToArray(entry, cJSON_CreateNumber(isfinite(number) ? number : 0));
    cJSON_AddItemToArray(vocab, entry);
    if (type.value == TYPE_CONTROL || (is_bpe && type.value == TYPE_USER_DEFINED)) {
        cJSON *token = cJSON_CreateObject();
        bluff_json_add_text(token, "content", name);
        cJSON_AddBoolToObject(token, "special", type.value == TYPE_CONTROL);
        cJSON_AddFalseToObject(token, "normalized");
        cJSON_AddItemToArray(added, token);
    }
    return isfinite(number);
}

/* Every way to make a piece of two others, in the order of the pieces. */
static void add_merges(const cJSON *vocab, cJSON *merges)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *entry;
    cJSON_ArrayForEach (entry, vocab)
        g_hash_table_add(names, entry->child->valuestring);
    cJSON_ArrayForEach (entry, vocab) {
        const char *name = entry->child->valuestring;
        for (const char *right = g_utf8_next_char(name); *right; right = g_utf8_next_char(right)) {
            g_autofree char *left = g_strndup(name, right - name);
            if (g_hash_table_contains(names, left) && g_hash_table_contains(names, right))
                cJSON_AddItemToArray(merges,
                                     cJSON_CreateStringArray((const char *[]){left, right}, 2));
        }
    }
}

static void add_charsmap(cJSON *file, bluff_span charsmap)
{
    g_autofree char *base64 = g_base64_encode((const guchar *)charsmap.text, charsmap.size);
    cJSON *step = cJSON_AddObjectToObject(file, "normalizer");
    bluff_json_add_text(step, "type", "Precompiled");
    bluff_json_add_text(step, "precompiled_charsmap", base64);
}

/* The two specifications come last, so a file that was cut short lacks one. */
static bool convert(bluff_span rest, cJSON *file)
{
    field trainer = {0}, normalizer = {0}, type = {.value = TRAINED_UNIGRAM}, charsmap = {0};
    if (!find_field(rest, MODEL_TRAINER, &trainer) ||
        !find_field(rest, MODEL_NORMALIZER, &normalizer) || !trainer.number || !normalizer.number ||
        !find_field(trainer.bytes, TRAINER_TYPE, &type) ||
        !find_field(normalizer.bytes, NORMALIZER_CHARSMAP, &charsmap))
        return false;
    bool is_bpe = type.value == TRAINED_BPE;
    cJSON *model = cJSON_AddObjectToObject(file, "model");
    bluff_json_add_text(model, "type", is_bpe ? "BPE" : "Unigram");
    cJSON *vocab = cJSON_AddArrayToObject(model, "vocab");
    cJSON *added = cJSON_AddArrayToObject(file, BLUFF_WHOLE_PIECES);
    for (field each; take_field(&rest, &each);)
        if (each.number == MODEL_PIECE && !add_piece(each.bytes, is_bpe, vocab, added))
            return false;
    if (is_bpe)
        add_merges(vocab, cJSON_AddArrayToObject(model, "merges"));
    if (charsmap.bytes.size)
        add_charsmap(file, charsmap.bytes);
    return vocab->child && (is_bpe || type.value == TRAINED_UNIGRAM);
}

cJSON *bluff_sentencepiece_load(const char *path, bluff_error *err)
{
    g_autoptr(GMappedFile) map = bluff_file_map(path, err);
    if (!map)
        return NULL;
    bluff_span whole = {g_mapped_file_get_contents(map), g_mapped_file_get_length(map)};
    g_autoptr(cJSON) file = cJSON_CreateObject();
    if (whole.size <= MAX_FILE_BYTES && convert(whole, file))
        return g_steal_pointer(&file);
    bluff_error_set(err, BLUFF_BAD_INPUT,
                    "%s is not a whole SentencePiece model, of unigrams or BPE; restore the file, "
                    "or put the checkpoint's tokenizer.json beside it",
                    path);
    return NULL;
}
