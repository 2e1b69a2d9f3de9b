#include "pooling.h"
#include "groups.h"

const char *pool_name(const bluff_series *series, const char *attribute)
{
    const char *value = bluff_model_attribute(series->model, attribute);
    return value ? value : g_intern_static_string(BLANK_GROUP);
}

static GPtrArray *pool_for(GPtrArray *pools, const bluff_series *series, const char *attribute)
{
    for (guint i = 0; i < pools->len; i++) {
        const bluff_series *first = ((GPtrArray *)pools->pdata[i])->pdata[0];
        if (pool_name(first, attribute) == pool_name(series, attribute) &&
            bluff_series_is_open_book(first) == bluff_series_is_open_book(series))
            return pools->pdata[i];
    }
    g_ptr_array_add(pools, g_ptr_array_new());
    return pools->pdata[pools->len - 1];
}

GPtrArray *pools_of(bluff_series *const *series, size_t count, const char *attribute)
{
    GPtrArray *pools = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(pool_for(pools, series[i], attribute), series[i]);
    return pools;
}

/* `offset` is that of the column's pointer in a frame, and `size` that of a value. */
static void *pool_column(const GPtrArray *frames, size_t offset, size_t size)
{
    const bluff_frame *first = frames->pdata[0];
    size_t run = first->samples * first->turns * size;
    if (!G_STRUCT_MEMBER(void *, first, offset))
        return NULL;
    char *pooled = g_malloc_n(frames->len, first->size * size), *next = pooled;
    for (size_t cell = 0; cell < first->items * first->arms; cell++)
        for (guint i = 0; i < frames->len; i++)
            next =
                mempcpy(next, G_STRUCT_MEMBER(char *, frames->pdata[i], offset) + cell * run, run);
    return pooled;
}

#define POOL(frames, column)                                                                       \
    pool_column(frames, offsetof(bluff_frame, column), sizeof *(bluff_frame){0}.column)

bluff_frame *frames_pool(const GPtrArray *frames)
{
    const bluff_frame *first = frames->pdata[0];
    bluff_frame *pooled = g_new(bluff_frame, 1);
    *pooled = (bluff_frame){.series = first->series,
                            .items = first->items,
                            .arms = first->arms,
                            .samples = first->samples * frames->len,
                            .turns = first->turns,
                            .size = first->size * frames->len,
                            .labels = POOL(frames, labels),
                            .marks = POOL(frames, marks),
                            .lost_signal = POOL(frames, lost_signal)};
    pooled->values[BLUFF_VALUE_MC2] = POOL(frames, values[BLUFF_VALUE_MC2]);
    pooled->values[BLUFF_VALUE_MC3] = POOL(frames, values[BLUFF_VALUE_MC3]);
    return pooled;
}
