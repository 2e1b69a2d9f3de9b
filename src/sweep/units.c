/* The arithmetic of a plan's units, and the order in which a hosted model gets them. */
#include "sweep.h"

static int compare_lots(gconstpointer first, gconstpointer second, gpointer lots)
{
    uint64_t a = ((uint64_t *)lots)[*(const guint *)first];
    uint64_t b = ((uint64_t *)lots)[*(const guint *)second];
    return (a > b) - (a < b);
}

/* By content, so that neither the file's order nor added questions reorder the others. */
static guint *draw_order(const bluff_task *task, uint32_t seed)
{
    guint count = task->questions->len;
    g_autofree uint64_t *lots = g_new(uint64_t, count);
    GArray *order = g_array_sized_new(FALSE, FALSE, sizeof(guint), count);
    for (guint i = 0; i < count; i++) {
        lots[i] = bluff_hash_and_number(
                      bluff_hash_text(bluff_task_question(task, i)->item->question), seed)
                      .high;
        g_array_append_val(order, i);
    }
    g_array_sort_with_data(order, compare_lots, lots);
    return (guint *)(void *)g_array_free(order, FALSE);
}

void bluff_plan_draw_orders(bluff_plan *self)
{
    for (guint i = 0; i < self->series->len; i++) {
        bluff_task *task = self->tasks->pdata[i % self->tasks->len];
        if (((bluff_series *)self->series->pdata[i])->model->hosting == BLUFF_HOSTED &&
            !task->order)
            task->order = draw_order(task, self->seed);
    }
}

uint64_t bluff_task_units(const bluff_task *task)
{
    return (uint64_t)task->questions->len * task->arms->len * task->samples;
}

uint64_t bluff_plan_units(const bluff_plan *self)
{
    uint64_t units = 0;
    for (guint i = 0; i < self->models->len * self->tasks->len; i++) {
        const bluff_series *series = i < self->series->len ? self->series->pdata[i] : NULL;
        /* An imported model has just the units that its files had. */
        const cJSON *imported = series ? bluff_json_get(series->style, "units") : NULL;
        units += imported && bluff_json_is_integer(imported, 0, 1e15)
                     ? (uint64_t)imported->valuedouble
                     : bluff_task_units(self->tasks->pdata[i % self->tasks->len]);
    }
    return units;
}

uint64_t bluff_series_units_per_item(const bluff_series *series)
{
    return (uint64_t)series->task->arms->len * series->distinct_samples;
}

uint64_t bluff_series_units(const bluff_series *series)
{
    return series->task->questions->len * bluff_series_units_per_item(series);
}

bluff_unit bluff_series_unit(const bluff_series *series, uint64_t index,
                             const bluff_question *question)
{
    uint64_t per_item = bluff_series_units_per_item(series), place = index / per_item;
    bool is_drawn = series->model->hosting == BLUFF_HOSTED && series->task->order;
    if (!question)
        question = bluff_task_question(series->task, is_drawn ? series->task->order[place] : place);
    return (bluff_unit){series, question, index % per_item / series->distinct_samples,
                        index % series->distinct_samples};
}
