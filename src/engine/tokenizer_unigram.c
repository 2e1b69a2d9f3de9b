/* The unigram model: of all ways to cut a word into tokens, the one with the best total score. */
#include "tokenizer_steps.h"
#include <math.h>

enum { MAX_TOKEN_BYTES = 256, UNKNOWN_PENALTY = 10 };

struct bluff_unigram {
    const bluff_vocab *vocab;
    double *scores, unknown_score;
    int32_t count, unknown;
    size_t longest;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_unigram, bluff_unigram_free)

static bool read_scores(bluff_unigram *self, const cJSON *model, bluff_error *err)
{
    if (bluff_json_flag(model, "byte_fallback", false))
        return bluff_step_refuse("model", "Unigram with byte_fallback", err);
    const cJSON *list = bluff_json_get(model, "vocab"), *entry;
    self->scores = g_new(double, bluff_vocab_size(self->vocab));
    self->unknown_score = INFINITY;
    cJSON_ArrayForEach (entry, list) {
        const char *name = cJSON_GetStringValue(entry->child);
        if (!name || strlen(name) > MAX_TOKEN_BYTES || !cJSON_IsNumber(entry->child->next))
            return bluff_refuse(err, "model.vocab[%d] must be a short token and its score",
                                self->count);
        double score = self->scores[self->count++] = entry->child->next->valuedouble;
        self->unknown_score = MIN(self->unknown_score, score - UNKNOWN_PENALTY);
        self->longest = MAX(self->longest, strlen(name));
    }
    const cJSON *unknown = bluff_json_get(model, "unk_id");
    if (!bluff_json_is_integer(unknown, 0, self->count - 1))
        return bluff_step_refuse("model", "Unigram without an unk_id in its vocabulary", err);
    self->unknown = unknown->valueint;
    return true;
}

bluff_unigram *bluff_unigram_read(const cJSON *model, const bluff_vocab *vocab, bluff_error *err)
{
    g_autoptr(bluff_unigram) self = g_new0(bluff_unigram, 1);
    self->vocab = vocab;
    return read_scores(self, model, err) ? g_steal_pointer(&self) : NULL;
}

/* The best way to one place in a word. Its last token has `size` bytes, or none if not yet found.
 */
typedef struct {
    double score;
    int32_t id, size;
} path;

static void offer(path *from, int32_t size, int32_t id, double score)
{
    if (!from[size].size || from->score + score > from[size].score)
        from[size] = (path){from->score + score, id, size};
}

static void extend(const bluff_unigram *self, bluff_span rest, path *from)
{
    size_t first = g_utf8_next_char(rest.text) - rest.text;
    bool knows_first = false;
    char name[MAX_TOKEN_BYTES + 1];
    for (size_t size = first; size <= self->longest;
         size = g_utf8_next_char(rest.text + size) - rest.text) {
        memcpy(name, rest.text, size);
        name[size] = '\0';
        int32_t id = bluff_vocab_find(self->vocab, name);
        if (id != BLUFF_NO_TOKEN) {
            offer(from, size, id, self->scores[id]);
            knows_first |= size == first;
        }
        if (size == rest.size)
            break;
    }
    if (!knows_first)
        offer(from, first, self->unknown, self->unknown_score);
}

void bluff_unigram_encode(const bluff_unigram *self, bluff_span word, GArray *ids)
{
    g_autofree path *best = g_new0(path, word.size + 1);
    for (size_t at = 0; at < word.size; at = g_utf8_next_char(word.text + at) - word.text)
        extend(self, (bluff_span){word.text + at, word.size - at}, best + at);
    g_autofree int32_t *room = g_new(int32_t, word.size);
    int32_t *end = room + word.size, *first = end;
    /* A run of unknown characters is one token. */
    for (size_t at = word.size; at > 0; at -= best[at].size)
        if (first == end || best[at].id != self->unknown || *first != self->unknown)
            *--first = best[at].id;
    g_array_append_vals(ids, first, end - first);
}

void bluff_unigram_free(bluff_unigram *self)
{
    if (!self)
        return;
    g_free(self->scores);
    g_free(self);
}
