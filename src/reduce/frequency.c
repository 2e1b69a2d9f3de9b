#include "bluff/frequency.h"
#include <math.h>

enum { BANDS = 64 };

static int band_of(double count)
{
    uint64_t whole = ceil(count);
    return whole <= 1 ? (int)whole : (int)g_bit_storage(whole - 1) + 1;
}

static double count_at(const bluff_slice *slice, guint place, const char *column)
{
    guint item = g_array_index(slice->items, guint, place);
    return bluff_item_count(bluff_task_question(slice->task, item)->item, column);
}

static void band_clear(bluff_band *self)
{
    g_array_unref(self->slice.items);
}

GArray *bluff_slice_bands(const bluff_slice *slice, const char *column)
{
    GArray *items[BANDS] = {0};
    for (guint i = 0; i < slice->items->len; i++) {
        double count = count_at(slice, i, column);
        if (isnan(count))
            continue;
        GArray **own = &items[band_of(count)];
        *own = *own ? *own : g_array_new(FALSE, FALSE, sizeof(guint));
        g_array_append_val(*own, g_array_index(slice->items, guint, i));
    }
    GArray *bands = g_array_new(FALSE, FALSE, sizeof(bluff_band));
    g_array_set_clear_func(bands, (GDestroyNotify)band_clear);
    for (uint64_t i = 0, from = 0, to = 0; i < BANDS; i++, from = to + 1, to = MAX(2 * to, 1)) {
        bluff_band band = {from, to, *slice};
        if ((band.slice.items = items[i]))
            g_array_append_val(bands, band);
    }
    return bands;
}

bluff_singletons bluff_slice_singletons(const bluff_slice *slice)
{
    bluff_counts counts = bluff_task_counts(slice->task);
    bluff_singletons self = {.guessing_term = 2 / (counts.possible_answers - 1)};
    for (guint i = 0; i < slice->items->len; i++) {
        double count = count_at(slice, i, counts.column);
        self.questions += !isnan(count);
        self.singletons += count == 1;
        self.examples += isnan(count) ? 0 : count;
    }
    double n = self.examples > 0 ? self.examples : NAN;
    self.rate = self.singletons / n;
    self.sampling_term = (35 + 6 * log(n)) / sqrt(n);
    self.bound = self.rate - self.guessing_term - self.sampling_term;
    return self;
}

/* Where no fact was seen about r - 1 times, those seen r times keep their weight. Unseen facts are
 * too unlike singletons for that. */
static void weigh_bands(const bluff_slice *slice, const char *column, double *masses)
{
    bool has_items[BANDS] = {true};
    for (guint i = 0; i < slice->items->len; i++)
        if (!isnan(count_at(slice, i, column)))
            has_items[band_of(count_at(slice, i, column))] = true;
    for (guint i = 0; i < slice->items->len; i++) {
        double count = count_at(slice, i, column);
        if (count > 0)
            masses[band_of(has_items[band_of(count - 1)] ? count - 1 : count)] += count;
    }
}

bluff_estimate bluff_slice_training_error(const bluff_slice *slice, const bluff_frame *frame)
{
    const char *column = bluff_task_counts(slice->task).column;
    g_autoptr(bluff_point) point = bluff_slice_point(
        slice, frame, &(bluff_measure){.metric = BLUFF_ERROR_RATE, .scoring = bluff_scoring_at(0)});
    double masses[BANDS] = {0}, turns[BANDS] = {0}, heaviest = 0;
    weigh_bands(slice, column, masses);
    for (guint i = 0; i < point->items; i++)
        if (!isnan(count_at(slice, i, column)))
            turns[band_of(count_at(slice, i, column))] += fmax(point->terms[i].weight, 0);
    for (int band = 0; band < BANDS; band++)
        heaviest = masses[band] ? fmax(heaviest, masses[band] / turns[band]) : heaviest;
    bluff_ratio ratio = {0};
    for (guint i = 0; isfinite(heaviest) && heaviest > 0 && i < point->items; i++) {
        double count = count_at(slice, i, column);
        bluff_term term = point->terms[i];
        if (isnan(count) || term.weight <= 0)
            continue;
        double weight = masses[band_of(count)] / turns[band_of(count)] / heaviest;
        bluff_ratio_add(&ratio, weight * term.amount, weight * term.weight);
    }
    return bluff_ratio_estimate(&ratio, 0, 1, point->most_samples);
}

static bool samples_as_trained(const bluff_decoding *decoding)
{
    return !decoding->by_provider && decoding->temperature == 1 && decoding->top_p == 1 &&
           !decoding->top_k && !decoding->min_tokens && !decoding->repetition_penalty &&
           !decoding->no_repeat_ngram_size && !decoding->encoder_no_repeat_ngram_size;
}

static bool any_lacks_an_answer(const bluff_slice *slice)
{
    for (guint i = 0; i < slice->items->len; i++) {
        guint item = g_array_index(slice->items, guint, i);
        char **answers = bluff_task_question(slice->task, item)->item->answers;
        if (answers && !answers[0])
            return true;
    }
    return false;
}

char **bluff_slice_departures_from_theorem(const bluff_slice *slice, const bluff_series *series)
{
    const char *stage = bluff_json_text(series->model->entry, "stage");
    bool chats = series->chat || (series->model->hosting != BLUFF_IN_ENGINE &&
                                  !series->model->dialect->is_completion);
    bool is_base = stage ? g_ascii_strcasecmp(stage, "base") == 0 : !chats;
    bool is_imported = series->model->hosting == BLUFF_IMPORTED;
    const struct {
        bool departs;
        const char *words;
    } ways[] = {
        {is_imported, "asked elsewhere"},
        {!is_imported && !samples_as_trained(&series->decoding), "not plain temperature 1"},
        {!is_base && !is_imported, "not a base model"},
        {bluff_series_is_open_book(series), "open book"},
        {slice->task->procedure->shows_options, "options shown"},
        {bluff_task_arm(slice->task, slice->arm)->open, "pay-offs stated"},
        {slice->turn > 0, "follow-up"},
        {any_lacks_an_answer(slice), "questions with no answer"},
    };
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
        if (ways[i].departs)
            g_strv_builder_add(found, ways[i].words);
    return g_strv_builder_end(found);
}
