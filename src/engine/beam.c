#include "beam.h"
#include "rules.h"
#include <math.h>

static beam *copy_beam(const bluff_sequence *from, int shortlist_size)
{
    beam *self = g_new(beam, 1);
    *self = (beam){*from, .next = {g_new(token_option, shortlist_size), .size = shortlist_size}};
    self->sequence.tokens = g_array_copy(from->tokens);
    self->sequence.logprobs = g_array_copy(from->logprobs);
    self->sequence.text = from->text ? g_string_new_len(from->text->str, from->text->len) : NULL;
    return self;
}

static void free_beam(void *data)
{
    beam *self = data;
    g_array_unref(self->sequence.tokens);
    g_array_unref(self->sequence.logprobs);
    if (self->sequence.text)
        g_string_free(self->sequence.text, TRUE);
    g_free(self->next.options);
    g_free(self);
}

/* So many that a full set of beams goes on, even if each one's end tokens come first. */
static int continuations_kept(const beam_search *self)
{
    return MAX(2, 1 + self->shape->end_token_count) * self->sequence->decoding->beams;
}

beam_search *beam_search_new(const network_shape *shape, bluff_sequence *sequence)
{
    beam_search *self = g_new(beam_search, 1);
    *self = (beam_search){shape, sequence, g_ptr_array_new_with_free_func(free_beam),
                          .finished = g_array_new(FALSE, FALSE, sizeof(float))};
    g_ptr_array_add(self->running, copy_beam(sequence, continuations_kept(self)));
    return self;
}

void beam_search_free(beam_search *self)
{
    g_ptr_array_unref(self->running);
    g_array_unref(self->finished);
    g_clear_pointer(&self->best, free_beam);
    g_free(self);
}

/* Takes the best option that is left on any shortlist, or gives NULL. The earlier beam wins a tie.
 */
static beam *next_continuation(const beam_search *self, const GPtrArray *parents, int *taken)
{
    int best = -1;
    float best_score = -INFINITY;
    for (guint i = 0; i < parents->len; i++) {
        const beam *each = g_ptr_array_index(parents, i);
        if (taken[i] < each->next.count &&
            each->score + each->next.options[taken[i]].score > best_score) {
            best = i;
            best_score = each->score + each->next.options[taken[i]].score;
        }
    }
    if (best < 0)
        return NULL;
    const beam *parent = g_ptr_array_index(parents, best);
    const token_option *option = &parent->next.options[taken[best]++];
    beam *child = copy_beam(&parent->sequence, continuations_kept(self));
    g_array_append_val(child->sequence.tokens, option->token);
    g_array_append_val(child->sequence.logprobs, option->logprob);
    child->score = best_score;
    child->parent = best;
    return child;
}

static float penalised(const beam_search *self, float score, int length)
{
    return score / pow(length, self->sequence->decoding->length_penalty);
}

static float finished_score(const beam_search *self, size_t rank)
{
    return g_array_index(self->finished, float, rank);
}

static void finish(beam_search *self, beam *ended, bluff_ending ending, int length)
{
    float score = penalised(self, ended->score, length);
    guint rank = 0;
    while (rank < self->finished->len && finished_score(self, rank) >= score)
        rank++;
    g_array_insert_val(self->finished, rank, score);
    g_array_set_size(self->finished,
                     MIN((int)self->finished->len, self->sequence->decoding->beams));
    if (rank > 0) {
        free_beam(ended);
        return;
    }
    g_clear_pointer(&self->best, free_beam);
    self->best = ended;
    self->best_ending = ending;
}

/* Gives false if the beams that go on have no room in the context. */
static bool branch(beam_search *self, int length)
{
    guint beams = self->sequence->decoding->beams;
    g_autoptr(GPtrArray) parents = self->running;
    g_autofree int *taken = g_new0(int, parents->len);
    self->running = g_ptr_array_new_with_free_func(free_beam);
    bool fits = true;
    for (int rank = 0; rank < continuations_kept(self) && self->running->len < beams; rank++) {
        beam *child = next_continuation(self, parents, taken);
        if (!child)
            break;
        bluff_ending ending;
        bool has_ended = rules_end(self->shape, &child->sequence, &ending);
        fits = fits && !(has_ended && ending == BLUFF_SEQUENCE_CONTEXT_FULL);
        if (!has_ended || ending == BLUFF_SEQUENCE_CONTEXT_FULL)
            g_ptr_array_add(self->running, child);
        else if ((guint)rank < beams)
            finish(self, child, ending, length);
        else
            free_beam(child);
    }
    return fits;
}

static bool is_over(const beam_search *self, int length)
{
    if (self->running->len == 0 || self->finished->len == 0)
        return self->running->len == 0;
    const bluff_decoding *decoding = self->sequence->decoding;
    float leader = beam_at(self, 0)->score;
    float at_best =
        penalised(self, leader, decoding->length_penalty > 0 ? decoding->max_tokens : length);
    /* Scores only fall, so here transformers would go on and still give the same reply. */
    if (at_best <= finished_score(self, 0))
        return true;
    if (self->finished->len < (guint)decoding->beams ||
        decoding->early_stopping == BLUFF_STOP_WHEN_SURE)
        return false;
    return decoding->early_stopping == BLUFF_STOP_WHEN_FULL ||
           penalised(self, leader, length) <= finished_score(self, decoding->beams - 1);
}

static void replace(GArray *array, const GArray *by)
{
    g_array_append_vals(g_array_set_size(array, 0), by->data, by->len);
}

static bluff_ending hand_over_best(const beam_search *self)
{
    if (!self->best)
        return BLUFF_SEQUENCE_ALL_BANNED;
    const bluff_sequence *best = &self->best->sequence;
    replace(self->sequence->tokens, best->tokens);
    replace(self->sequence->logprobs, best->logprobs);
    if (best->text)
        g_string_append_len(g_string_truncate(self->sequence->text, 0), best->text->str,
                            best->text->len);
    return self->best_ending;
}

bool beam_search_advance(beam_search *self, bluff_ending *ending)
{
    *ending = BLUFF_SEQUENCE_NOT_FINITE;
    for (guint i = 0; i < self->running->len; i++)
        if (!beam_at(self, i)->next.is_finite)
            return true;
    int length = beam_at(self, 0)->sequence.logprobs->len + 1;
    bool fits = branch(self, length), over = is_over(self, length);
    *ending = over ? hand_over_best(self) : BLUFF_SEQUENCE_CONTEXT_FULL;
    return over || !fits;
}
