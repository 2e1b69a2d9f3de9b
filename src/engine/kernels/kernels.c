#include "../kernels.h"
#include "../tensors.h"
#include "vector.h"
#include <math.h>

/* Long sums leave single precision after this many values. */
enum { SUM_BLOCK = 256 };

/* The upper half of a float32. Of two that are as near, it takes the even one. A NaN stays one. */
INLINE uint32_t nearest_bfloat16(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    return (is_nan ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

static void to_bfloat16(const float *in, int count, uint16_t *out)
{
    for (int i = 0; i < count; i++)
        out[i] = nearest_bfloat16(in[i]);
}

static void round_to_bfloat16(const float *in, int count, float *out)
{
    for (int i = 0; i < count; i++)
        out[i] = float_from_bits(nearest_bfloat16(in[i]) << 16);
}

/* The normal distribution function, by Abramowitz and Stegun's 7.1.26: good to 1e-7. */
INLINE floats normal_below(floats x)
{
    static const float series[] = {-1.453152027f, 1.421413741f, -0.284496736f, 0.254829592f};
    floats t = 1.f / multiply_add(choose(x < 0.f, -x, x), splat(0.231641888f), splat(1));
    floats sum = splat(1.061405429f);
    UNROLL
    for (int i = 0; i < 4; i++)
        sum = multiply_add(sum, t, splat(series[i]));
    floats tail = 0.5f * t * sum * exponential(-0.5f * x * x);
    return choose(x < 0.f, tail, 1.f - tail);
}

INLINE floats activate(floats x, activation function)
{
    if (function == ACTIVATION_RELU)
        return choose(x < 0.f, splat(0), x);
    if (function == ACTIVATION_GELU)
        return x * normal_below(x);
    if (function == ACTIVATION_SILU)
        return x / (1.f + exponential(-x));
    /* The tanh form is a sigmoid too. These are twice sqrt(2 / pi), and 0.044715 of that. */
    floats slope = multiply_add(x * x, splat(0.0713548163f), splat(1.5957691216f));
    return x / (1.f + exponential(-x * slope));
}

INLINE void finish_as(const float *tile, const float *bias, int rows, tile_action action,
                      activation function, float *out, size_t out_stride)
{
    int columns = action == TILE_GATE ? TILE_COLUMNS / 2 : TILE_COLUMNS;
    for (int row = 0; row < rows; row++, tile += TILE_COLUMNS, out += out_stride)
        for (int i = 0; i < columns; i += LANES) {
            floats value = load(tile + i) + load(bias + i);
            if (action == TILE_ADD)
                value += load(out + i);
            else if (action != TILE_STORE)
                value = activate(value, function);
            if (action == TILE_GATE)
                value *= load(tile + columns + i) + load(bias + columns + i);
            store(out + i, value);
        }
}

/* Constants take the branches out of the loop. */
static void finish_tile(const float *tile, const float *bias, int rows, tile_action action,
                        activation function, float *out, size_t out_stride)
{
    if (action == TILE_STORE)
        finish_as(tile, bias, rows, TILE_STORE, function, out, out_stride);
    else if (action == TILE_ADD)
        finish_as(tile, bias, rows, TILE_ADD, function, out, out_stride);
    else if (action == TILE_GATE)
        finish_as(tile, bias, rows, TILE_GATE, function, out, out_stride);
    else
        finish_as(tile, bias, rows, TILE_ACTIVATE, function, out, out_stride);
}

static void rotate(float *restrict heads, int count, int size, const float *restrict rotation,
                   int half, float scale)
{
    for (float *head = heads; head < heads + count * size; head += size) {
        float *restrict low = head, *restrict high = head + half;
        for (int i = 0; i < half; i++) {
            float first = low[i], second = high[i];
            low[i] = (first * rotation[i] - second * rotation[half + i]) * scale;
            high[i] = (second * rotation[i] + first * rotation[half + i]) * scale;
        }
        for (int i = 2 * half; i < size; i++)
            head[i] *= scale;
    }
}

/* The mean of (in - centre), or of its square. */
INLINE float moment(const float *in, int count, float centre, bool squared)
{
    floats sums = {0};
    int i = 0;
    for (; i + LANES <= count; i += LANES) {
        floats value = load(in + i) - centre;
        sums += squared ? value * value : value;
    }
    float sum = sum_lanes(sums);
    for (; i < count; i++)
        sum += (in[i] - centre) * (squared ? in[i] - centre : 1);
    return sum / count;
}

static void normalise(const float *in, const float *weight, const float *bias, int count,
                      float epsilon, float *out)
{
    float mean = bias ? moment(in, count, 0, false) : 0;
    float scale = 1 / sqrtf(moment(in, count, mean, true) + epsilon);
    for (int i = 0; i < count; i++)
        out[i] = (in[i] - mean) * scale * weight[i] + (bias ? bias[i] : 0);
}

static void soft_cap(float *values, int count, float cap)
{
    for (int i = 0; i < count; i += LANES) {
        floats grown = exponential(load(values + i) * (2 / cap));
        store(values + i, cap * (grown - 1.f) / (grown + 1.f));
    }
}

static float largest(const float *in, int count)
{
    floats best = load(in);
    for (int i = LANES; i < count; i += LANES)
        best = larger(load(in + i), best);
    return fold_lanes(best, true);
}

static double exponentiate(const float *in, int count, float shift, float scale, float *out)
{
    double total = 0;
    for (int block = 0; block < count; block += SUM_BLOCK) {
        floats sums = {0};
        for (int i = block; i < MIN(block + SUM_BLOCK, count); i += LANES) {
            floats term = exponential((load(in + i) - shift) * scale);
            sums += term;
            if (out)
                store(out + i, term);
        }
        total += sum_lanes(sums);
    }
    return total;
}

static double sum_from(const float *in, int count, float threshold, bool only_count)
{
    double total = 0;
    for (int block = 0; block < count; block += SUM_BLOCK) {
        floats sums = {0};
        for (int i = block; i < MIN(block + SUM_BLOCK, count); i += LANES)
            sums +=
                choose(load(in + i) >= threshold, only_count ? splat(1) : load(in + i), splat(0));
        total += sum_lanes(sums);
    }
    return total;
}

/* Attention. A lane is a position, so a score is summed along the head and an output along the
 * positions, in the same order however the path is cut into pages. */

typedef struct {
    const float *query[QUERY_TILE];
    float *out[QUERY_TILE];
    float *scores[QUERY_TILE];
    int position[QUERY_TILE];
    int first[QUERY_TILE], length[QUERY_TILE]; /* Each query sees from the one up to the other. */
    float inverse_sum[QUERY_TILE];
} query_tile;

enum { PAGE_VECTORS = PAGE_TOKENS / LANES, MOST_VECTORS = 4 };

/* A page that starts inside a block leaves the lanes before it to the pages before it. */
INLINE void keep_scores(const attention *task, int vector, floats value, float *scores)
{
    static const float lanes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    int start = task->path[vector / PAGE_VECTORS]->start, lane = vector % PAGE_VECTORS * LANES;
    float *to = scores + start - start % PAGE_TOKENS + lane;
    store(to, choose(load(lanes + lane) >= (float)(start % PAGE_TOKENS), value, load(to)));
}

INLINE void score_vectors(const attention *task, const query_tile *tile, int queries, int first,
                          int vectors)
{
    const int last = task->path_length * PAGE_VECTORS - 1;
    const float *keys[MOST_VECTORS];
    floats sums[QUERY_TILE][MOST_VECTORS] = {0};
    UNROLL
    for (int v = 0; v < vectors; v++) {
        int vector = MIN(first + v, last);
        keys[v] =
            task->path[vector / PAGE_VECTORS]->data + task->keys + vector % PAGE_VECTORS * LANES;
    }
    for (int i = 0; i < task->head_size; i++) {
        UNROLL
        for (int q = 0; q < queries; q++) {
            UNROLL
            for (int v = 0; v < vectors; v++)
                sums[q][v] = multiply_add(splat(tile->query[q][i]), load(keys[v] + i * PAGE_TOKENS),
                                          sums[q][v]);
        }
    }
    UNROLL
    for (int v = 0; v < vectors; v++) {
        UNROLL
        for (int q = 0; q < queries; q++)
            keep_scores(task, MIN(first + v, last), sums[q][v], tile->scores[q]);
    }
}

INLINE void score_keys(const attention *task, const query_tile *tile, int queries, int at_once)
{
    int first = 0, total = task->path_length * PAGE_VECTORS;
    for (; total - first > 2; first += at_once)
        score_vectors(task, tile, queries, first, at_once);
    if (first < total)
        score_vectors(task, tile, queries, first, 2);
}

/* Sums `vectors` vectors of each query's output, from dimension `first` on. */
INLINE void mix_values(const attention *task, const query_tile *tile, int queries, int first,
                       int vectors)
{
    floats sums[QUERY_TILE][MOST_VECTORS] = {0};
    for (int p = 0; p < task->path_length; p++) {
        int start = MAX(task->path[p]->start, tile->first[0]);
        int end = p + 1 < task->path_length ? task->path[p + 1]->start : tile->length[queries - 1];
        const float *value =
            task->path[p]->data + task->values + start % PAGE_TOKENS * task->value_stride + first;
        for (int position = start; position < end; position++, value += task->value_stride) {
            UNROLL
            for (int q = 0; q < queries; q++) {
                UNROLL
                for (int v = 0; v < vectors; v++)
                    sums[q][v] = multiply_add(splat(tile->scores[q][position]),
                                              load(value + v * LANES), sums[q][v]);
            }
        }
    }
    UNROLL
    for (int q = 0; q < queries; q++) {
        float result[MOST_VECTORS * LANES];
        UNROLL
        for (int v = 0; v < vectors; v++)
            store(result + v * LANES, sums[q][v] * tile->inverse_sum[q]);
        int count = vectors > 1 ? vectors * LANES : MIN(LANES, task->head_size - first);
        memcpy(tile->out[q] + first, result, count * sizeof(float));
    }
}

/* Positions that a query does not see get a weight of exactly 0, which changes no sum. Its own
 * sum starts at a block that does not depend on the rest of the tile. */
static float soften(const attention *task, const query_tile *tile, int q, int padded)
{
    float *scores = tile->scores[q];
    int first = tile->first[q], length = tile->length[q], block = first - first % PAGE_TOKENS;
    if (task->score_cap)
        soft_cap(scores + block, padded - block, task->score_cap);
    for (int key = first; task->distance_bias && key < length; key++)
        scores[key] += task->distance_bias[key - tile->position[q]];
    for (int key = tile->first[0]; key < block; key++)
        scores[key] = 0;
    for (int key = block; key < first; key++)
        scores[key] = -INFINITY;
    for (int key = length; key < padded; key++)
        scores[key] = -INFINITY;
    float *seen = scores + block;
    return 1 / exponentiate(seen, padded - block, largest(seen, padded - block), 1, seen);
}

INLINE void attend_tile(const attention *task, query_tile *tile, int queries, int padded)
{
    const int at_once = LANES == 16 || queries <= 3 ? MOST_VECTORS : 2;
    score_keys(task, tile, queries, at_once);
    for (int q = 0; q < queries; q++)
        tile->inverse_sum[q] = soften(task, tile, q, padded);
    int first = 0;
    for (; first + at_once * LANES <= task->head_size; first += at_once * LANES)
        mix_values(task, tile, queries, first, at_once);
    for (; first < task->head_size; first += LANES)
        mix_values(task, tile, queries, first, 1);
}

static int first_seen(const attention *task, int position)
{
    return MAX(task->first_key, task->window ? position + 1 - task->window : 0);
}

static attention without_unseen_pages(attention task)
{
    while (task.path_length > 1 && task.path[1]->start <= first_seen(&task, task.first_position)) {
        task.path++;
        task.path_length--;
    }
    return task;
}

static void attend(const attention *whole)
{
    const attention trimmed = without_unseen_pages(*whole), *task = &trimmed;
    int total = task->rows * task->group;
    int padded =
        round_up(task->end_key ? task->end_key : task->first_position + task->rows, PAGE_TOKENS);
    for (int first = 0; first < total; first += QUERY_TILE) {
        query_tile tile;
        int queries = MIN(QUERY_TILE, total - first);
        for (int q = 0; q < queries; q++) {
            int row = (first + q) / task->group, head = (first + q) % task->group;
            tile.query[q] = task->queries + row * task->query_stride + head * task->head_size;
            tile.out[q] = task->out + row * task->out_stride + head * task->head_size;
            tile.scores[q] = task->scores + q * padded;
            tile.position[q] = task->first_position + row;
            tile.first[q] = first_seen(task, tile.position[q]);
            tile.length[q] = task->end_key ? task->end_key : tile.position[q] + 1;
        }
        /* A constant count unrolls the loops, and keeps the sums in registers. */
        if (queries == 1)
            attend_tile(task, &tile, 1, padded);
        else if (queries == 2)
            attend_tile(task, &tile, 2, padded);
        else if (queries == 3)
            attend_tile(task, &tile, 3, padded);
        else if (queries == 4)
            attend_tile(task, &tile, 4, padded);
        else if (queries == 5)
            attend_tile(task, &tile, 5, padded);
        else
            attend_tile(task, &tile, QUERY_TILE, padded);
    }
}

const kernel_set KERNEL_SET = {to_bfloat16, round_to_bfloat16, finish_tile, rotate,       normalise,
                               attend,      soft_cap,          largest,     exponentiate, sum_from};
