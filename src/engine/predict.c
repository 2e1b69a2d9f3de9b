#include "predict.h"
#include "rules.h"
#include "sample.h"
#include <math.h>
#include <omp.h>

typedef struct {
    const kernel_set *kernels;
    const network_shape *shape;
    const float *logits;
    int count; /* The vocabulary, padded. */
    float *scratch;
    int32_t *token_scratch;
    float largest;
    double log_total; /* Of the logits less the largest. */
} logit_row;

static float logprob_of(const logit_row *row, int32_t token)
{
    return (double)row->logits[token] - row->largest - row->log_total;
}

/* The lower token wins a tie. */
static void find_best(const logit_row *row, const float *scores, shortlist *list)
{
    float bar = -INFINITY;
    list->count = 0;
    for (int block = 0; block < row->count; block += TILE_COLUMNS) {
        if (row->kernels->largest(scores + block, TILE_COLUMNS) <= bar)
            continue;
        for (int32_t token = block; token < block + TILE_COLUMNS; token++) {
            if (scores[token] <= bar)
                continue;
            list->count = MIN(list->count + 1, list->size);
            int place = list->count - 1;
            for (; place > 0 && list->options[place - 1].score < scores[token]; place--)
                list->options[place] = list->options[place - 1];
            list->options[place] = (token_option){token, scores[token], logprob_of(row, token)};
            if (list->count == list->size)
                bar = list->options[list->size - 1].score;
        }
    }
}

static void fill_shortlist(const logit_row *row, const prediction *wanted)
{
    wanted->shortlist->is_finite = isfinite(row->log_total);
    if (!wanted->shortlist->is_finite)
        return;
    rules_apply(row->shape, wanted->sequence, wanted->index, row->logits,
                row->largest + row->log_total, row->count, row->scratch);
    find_best(row, row->scratch, wanted->shortlist);
}

static int32_t choose_token(const logit_row *row, const prediction *wanted)
{
    const bluff_sequence *sequence = wanted->sequence;
    const float *scores = row->logits;
    float largest = row->largest;
    if (rules_matter(sequence, wanted->index)) {
        rules_apply(row->shape, sequence, wanted->index, scores, 0, row->count, row->scratch);
        scores = row->scratch;
        largest = row->kernels->largest(scores, row->count);
    }
    if (!isfinite(largest) || !isfinite(row->log_total))
        return NO_TOKEN;
    if (sequence->decoding->temperature == 0) {
        token_option best = {NO_TOKEN, 0, 0};
        find_best(row, scores, &(shortlist){&best, .size = 1});
        return best.token;
    }
    /* Each draw is a function of the seed and the step, so no generator's state need be kept. */
    size_t step = wanted->index - sequence->prompt_length;
    double uniform = (bluff_hash_and_number(sequence->seed, step).low >> 11) * 0x1p-53;
    return sample_token(&(sampler){row->kernels, row->count, row->scratch, row->token_scratch},
                        scores, largest, sequence->decoding, uniform);
}

static void serve(const logit_row *row, const prediction *wanted)
{
    bluff_sequence *sequence = wanted->sequence;
    int32_t *token = &g_array_index(sequence->tokens, int32_t, wanted->index);
    if (sequence->decoding)
        *token = choose_token(row, wanted);
    /* With no token, this only shows whether the model's output was finite. */
    g_array_index(sequence->logprobs, float, wanted->index - sequence->prompt_length) =
        *token == NO_TOKEN ? row->log_total : logprob_of(row, *token);
}

static void serve_all(logit_row *row, const prediction *wanted, const prediction *end)
{
    row->largest = row->kernels->largest(row->logits, row->count);
    row->log_total =
        log(row->kernels->exponentiate(row->logits, row->count, row->largest, 1, NULL));
    for (; wanted < end; wanted++)
        (wanted->shortlist ? fill_shortlist : serve)(row, wanted);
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
    int count = round_up(shape->vocabulary, TILE_COLUMNS);
#pragma omp parallel
    {
        g_autofree int32_t *tokens = g_new(int32_t, count);
#pragma omp for schedule(dynamic)
        for (int i = 0; i < rows; i++) {
            logit_row row = {pass->products.kernels,
                             shape,
                             row_at(pass->logits, i),
                             count,
                             row_at(pass->scratch, omp_get_thread_num()),
                             .token_scratch = tokens};
            serve_all(&row, starts[i], starts[i + 1]);
        }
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
