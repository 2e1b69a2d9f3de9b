/* Beam search, as transformers does it. This is the bookkeeping alone: the engine keeps a path
 * through the token tree for each beam, and has its shortlist filled. */
#pragma once

#include "predict.h"

typedef struct {
    bluff_sequence sequence; /* A copy of the searched one, with its own arrays and text. */
    float score;             /* The sum of its tokens' scores. */
    int parent;              /* Which of the last step's beams it continues. */
    shortlist next;
} beam;

typedef struct {
    const network_shape *shape;
    bluff_sequence *sequence;
    GPtrArray *running; /* Of beams, the best first. */
    GArray *finished;   /* float: the best scores after the length penalty, the best first. */
    beam *best;         /* The one with the first of those. */
    bluff_ending best_ending;
} beam_search;

beam_search *beam_search_new(const network_shape *shape, bluff_sequence *sequence);
void beam_search_free(beam_search *self);

static inline beam *beam_at(const beam_search *self, size_t index)
{
    return g_ptr_array_index(self->running, index);
}

/* Replaces the running beams by their best continuations. True once the search has ended, and then
 * the searched sequence has the best reply. */
bool beam_search_advance(beam_search *self, bluff_ending *ending);
