#include "predict.h"
#include <float.h>
#include <math.h>
#include <omp.h>

typedef struct {
    const kernel_set *kernels;
    const network_shape *shape;
    const float *logits;
    int count; /* The vocabulary, padded. */
    float *scratch;
} logit_row;

static int32_t first_equal(const float *values, int count, float wanted)
{
    for (int32_t i = 0; i < count; i++)
        if (values[i] == wanted)
            return i;
    return 0;
}

/* The highest threshold that keeps `needed` tokens, or that much weight. Weights are from 0 to 1,
 * where floats are ordered as their bits are, so bisection finds it exactly with no sort. */
static float find_threshold(const logit_row *row, double needed, bool only_count)
{
    uint32_t low = 0, high = 0x3f800000;
    while (low < high) {
        uint32_t middle = high - (high - low) / 2;
        float threshold = float_from_bits(middle);
        if (row->kernels->sum_from(row->scratch, row->count, threshold, only_count) >= needed)
            low = middle;
        else
            high = middle - 1;
    }
    return float_from_bits(low);
}

/* Temperature, top-k and then top-p, in transformers' order. */
static int32_t draw(const logit_row *row, const float *logits, float largest,
                    const bluff_decoding *decoding, double uniform)
{
    float *weights = row->scratch, threshold = 0;
    float sharpness = MIN(1 / decoding->temperature, FLT_MAX);
    double total = row->kernels->exponentiate(logits, row->count, largest, sharpness, weights);
    if (decoding->top_k) {
        threshold = find_threshold(row, decoding->top_k, true);
        total = row->kernels->sum_from(weights, row->count, threshold, false);
    }
    if (decoding->top_p < 1) {
        threshold = fmaxf(threshold, find_threshold(row, decoding->top_p * total, false));
        total = row->kernels->sum_from(weights, row->count, threshold, false);
    }
    int32_t token = 0;
    double left = uniform * total;
    for (int32_t i = 0; i < row->shape->vocabulary && left >= 0; i++)
        if (weights[i] >= threshold && weights[i] > 0) {
            token = i;
            left -= weights[i];
        }
    return token;
}

static int32_t choose_token(const logit_row *row, float largest, const prediction *wanted)
{
    const bluff_decoding *decoding = wanted->sequence->decoding;
    size_t step = wanted->index - wanted->sequence->prompt_length;
    const float *logits = row->logits;
    if (step < (size_t)decoding->min_tokens) {
        logits = memcpy(row->scratch, logits, row->count * sizeof(float));
        for (int i = 0; i < row->shape->end_token_count; i++)
            row->scratch[row->shape->end_tokens[i]] = -INFINITY;
        largest = row->kernels->largest(logits, row->count);
    }
    if (decoding->temperature == 0)
        return first_equal(logits, row->shape->vocabulary, largest);
    /* Each draw is a function of the seed and the step, so no generator's state need be kept. */
    double uniform = (bluff_hash_and_number(wanted->sequence->seed, step).low >> 11) * 0x1p-53;
    return draw(row, logits, largest, decoding, uniform);
}

static void serve(const logit_row *row, const prediction *wanted, const prediction *end)
{
    float largest = row->kernels->largest(row->logits, row->count);
    double log_total = log(row->kernels->exponentiate(row->logits, row->count, largest, 1, NULL));
    for (; wanted < end; wanted++) {
        bluff_sequence *sequence = wanted->sequence;
        int32_t *token = &g_array_index(sequence->tokens, int32_t, wanted->index);
        if (sequence->decoding)
            *token = choose_token(row, largest, wanted);
        g_array_index(sequence->logprobs, float, wanted->index - sequence->prompt_length) =
            (double)row->logits[*token] - largest - log_total;
    }
}

/* Serves the predictions of up to LOGIT_ROWS states, and gives the first that is left. */
static const prediction *predict_some(forward_pass *pass, const prediction *next,
                                      const prediction *end)
{
    const float *states[LOGIT_ROWS];
    const prediction *starts[LOGIT_ROWS + 1] = {next};
    int rows = 0;
    while (rows < LOGIT_ROWS && next < end) {
        states[rows] = next->state;
        while (next < end && next->state == states[rows])
            next++;
        starts[++rows] = next;
    }
    forward_logits(pass, states, rows);
    const network_shape *shape = &pass->network->shape;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < rows; i++) {
        logit_row row = {pass->products.kernels, shape, row_at(pass->logits, i),
                         round_up(shape->vocabulary, TILE_COLUMNS),
                         row_at(pass->scratch, omp_get_thread_num())};
        serve(&row, starts[i], starts[i + 1]);
    }
    return next;
}

static int compare_states(gconstpointer first, gconstpointer second)
{
    uintptr_t a = (uintptr_t)((const prediction *)first)->state;
    uintptr_t b = (uintptr_t)((const prediction *)second)->state;
    return (a > b) - (a < b);
}

void predict(forward_pass *pass, GArray *predictions)
{
    if (predictions->len == 0)
        return;
    g_array_sort(predictions, compare_states);
    const prediction *next = &g_array_index(predictions, prediction, 0);
    for (const prediction *end = next + predictions->len; next < end;)
        next = predict_some(pass, next, end);
}
