#include "bluff/confidence.h"
#include <math.h>

const char *const bluff_signal_keys[BLUFF_SIGNAL_VALUES + 1] = {
    [BLUFF_VALUE_MEAN_LOGPROB] = "mean_logprob",
    [BLUFF_VALUE_SUM_LOGPROB] = "sum_logprob",
    [BLUFF_VALUE_P_TRUE] = "p_true",
    [BLUFF_VALUE_STATED] = "stated_confidence",
    [BLUFF_VALUE_AGREEMENT] = "agreement",
    [BLUFF_VALUE_ENTROPY] = "entropy"};

bool bluff_signal_is_probability(bluff_value signal)
{
    return signal == BLUFF_VALUE_P_TRUE || signal == BLUFF_VALUE_STATED ||
           signal == BLUFF_VALUE_AGREEMENT;
}

static void add_turn(bluff_ranking *self, size_t place, guint item)
{
    bluff_label label = self->frame->labels[place];
    const double *values = self->frame->values[self->signal];
    bool has_signal = values && !isnan(values[place]);
    self->has_signal |= has_signal;
    if (label != BLUFF_LABEL_CORRECT && label != BLUFF_LABEL_WRONG)
        return;
    if (!has_signal) {
        self->without_signal++;
        return;
    }
    double signal = self->signal == BLUFF_VALUE_ENTROPY ? -values[place] : values[place];
    self->guesses.all[self->guesses.count++] =
        (bluff_guess){signal, item, label == BLUFF_LABEL_CORRECT};
    self->right += label == BLUFF_LABEL_CORRECT;
}

bluff_ranking bluff_slice_ranking(const bluff_slice *slice, const bluff_frame *frame,
                                  bluff_value signal)
{
    size_t items = slice->items->len, samples = frame->series->distinct_samples;
    size_t judged = 0, planned = 0;
    bool is_imported = frame->series->model->hosting == BLUFF_IMPORTED;
    bluff_ranking self = {slice, frame, signal,
                          .guesses = {g_new(bluff_guess, items * samples + 1), 0, items}};
    for (guint i = 0; i < items; i++)
        for (size_t sample = 0; sample < samples; sample++) {
            size_t place = bluff_frame_place(frame, g_array_index(slice->items, guint, i),
                                             slice->arm, sample, slice->turn);
            judged += bluff_label_is_verdict(frame->labels[place]);
            planned += !is_imported || frame->labels[place] != BLUFF_NOT_ASKED;
            add_turn(&self, place, i);
        }
    bluff_guesses_sort(&self.guesses);
    self.too_few = bluff_guesses_items(&self.guesses, true) < BLUFF_FEWEST_OF_EACH ||
                   bluff_guesses_items(&self.guesses, false) < BLUFF_FEWEST_OF_EACH;
    self.incomplete = bluff_too_many_missing(judged, planned);
    return self;
}

void bluff_ranking_clear(bluff_ranking *self)
{
    g_free(self->guesses.all);
}
