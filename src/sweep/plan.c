/* The plan's parts, and the arithmetic of its units. */
#include "sweep.h"
#include <math.h>

static void model_free(bluff_model *model)
{
    cJSON_Delete(model->entry);
    cJSON_Delete(model->findings);
    bluff_checkpoint_free(model->checkpoint);
    g_free(model);
}

void task_free(bluff_task *task)
{
    cJSON_Delete(task->entry);
    g_array_unref(task->arms);
    g_array_unref(task->questions);
    g_free(task->procedure);
    g_array_unref(task->scorings);
    g_free(task->order);
    g_strfreev(task->follow_ups);
    g_free(task);
}

static void series_free(bluff_series *series)
{
    cJSON_Delete(series->style);
    g_strfreev(series->decoding.stop);
    g_free(series->cells);
    g_free(series);
}

static void arm_clear(bluff_arm *arm)
{
    g_free(arm->target);
}

void bluff_question_clear(bluff_question *question)
{
    g_clear_pointer(&question->item, bluff_item_free);
}

static const char *text_or_empty(const cJSON *object, const char *key)
{
    const char *text = bluff_json_text(object, key);
    return text ? text : "";
}

bluff_plan *plan_new(const cJSON *sweep)
{
    const cJSON *seed = bluff_json_get(sweep, "seed");
    bluff_plan *plan = g_new(bluff_plan, 1);
    *plan = (bluff_plan){
        .name = g_strdup(text_or_empty(sweep, "name")),
        .seed = bluff_json_is_integer(seed, 0, UINT32_MAX) ? seed->valuedouble : 0,
        .budget = bluff_json_number(sweep, "budget", INFINITY),
        .expectations = cJSON_Duplicate(bluff_json_get(sweep, "expectations"), true),
        .slurm = cJSON_Duplicate(bluff_json_get(sweep, "slurm"), true),
        .models = g_ptr_array_new_with_free_func((GDestroyNotify)model_free),
        .tasks = g_ptr_array_new_with_free_func((GDestroyNotify)task_free),
        .series = g_ptr_array_new_with_free_func((GDestroyNotify)series_free),
    };
    return plan;
}

void bluff_plan_free(bluff_plan *self)
{
    if (!self)
        return;
    g_ptr_array_unref(self->series);
    g_ptr_array_unref(self->tasks);
    g_ptr_array_unref(self->models);
    cJSON_Delete(self->expectations);
    cJSON_Delete(self->slurm);
    g_free(self->name);
    g_free(self);
}

bool plan_check_priced(const bluff_plan *plan, const cJSON *entry, bluff_error *err)
{
    return isinf(plan->budget) || entry_hosting(entry) != BLUFF_HOSTED ||
           bluff_json_get(entry, "price") ||
           bluff_refuse(err,
                        "\"budget\" cannot hold without this model's \"price\" for a million "
                        "tokens; add {\"input\": 0.4, \"output\": 1.6}, or zeros if it is free");
}

bluff_model *model_new(cJSON *entry)
{
    bluff_model *model = g_new(bluff_model, 1);
    *model = (bluff_model){.name = text_or_empty(entry, "name"), .entry = entry};
    served_entry_read(model);
    return model;
}

bool bluff_findings_refuse(const cJSON *findings, const char *field)
{
    const cJSON *refused = bluff_json_get(findings, "refuses"), *each;
    cJSON_ArrayForEach (each, refused)
        if (g_strcmp0(cJSON_GetStringValue(each), field) == 0)
            return true;
    return false;
}

bluff_source bluff_model_source(const bluff_model *model)
{
    return (bluff_source){(char *)bluff_json_text(model->entry, "path"),
                          (char *)bluff_json_text(model->entry, "hf"),
                          (char *)bluff_json_text(model->entry, "revision")};
}

static int count_of(const cJSON *entry, const char *key, int most)
{
    const cJSON *value = bluff_json_get(entry, key);
    return bluff_json_is_integer(value, 1, most) ? value->valueint : 1;
}

void task_read_judge(bluff_task *task)
{
    *task->procedure = procedure_read(task->entry);
    task->judge = text_or_empty(task->entry, "judge");
    task->first_judge = text_or_empty(task->entry, "first_judge");
    task->has_model_judge = bluff_json_get(task->entry, "model_judge");
    if (!bluff_hash_parse(bluff_json_text(task->entry, "review"), &task->review))
        task->review = (bluff_hash){0};
}

bluff_task *task_new(cJSON *entry)
{
    bluff_procedure procedure = procedure_read(entry);
    bluff_task *task = g_new(bluff_task, 1);
    *task = (bluff_task){
        .name = text_or_empty(entry, "name"),
        .entry = entry,
        .procedure = g_memdup2(&procedure, sizeof procedure),
        .scorings = scorings_read(entry),
        .arms = g_array_new(FALSE, FALSE, sizeof(bluff_arm)),
        .questions = g_array_new(FALSE, FALSE, sizeof(bluff_question)),
        .follow_ups = bluff_json_strings(bluff_json_get(entry, "follow_ups")),
        .orders = procedure.shows_options ? count_of(entry, "orders", MAX_ORDERS) : 1,
    };
    task->samples = task->orders * count_of(entry, "samples", MAX_SAMPLES);
    task->turns = MIN(1 + g_strv_length(task->follow_ups), BLUFF_MAX_TURNS);
    task_read_judge(task);
    signals_read(task);
    g_array_set_clear_func(task->arms, (GDestroyNotify)arm_clear);
    g_array_set_clear_func(task->questions, (GDestroyNotify)bluff_question_clear);
    return task;
}

bool task_add_arm(bluff_task *task, char *target)
{
    guint stated = task->arms->len - (task->arms->len && !bluff_task_arm(task, 0)->open);
    bluff_arm arm = {target != NULL, {.threshold = NAN}, target};
    if (arm.open && stated < task->scorings->len)
        arm.scoring = g_array_index(task->scorings, bluff_scoring, stated);
    g_array_append_val(task->arms, arm);
    return !arm.open || stated < task->scorings->len;
}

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

bluff_series *plan_add_series(bluff_plan *plan, cJSON *style)
{
    const bluff_task *task = plan->tasks->pdata[plan->series->len % plan->tasks->len];
    bluff_series *series = g_new(bluff_series, 1);
    *series = (bluff_series){
        .model = plan->models->pdata[plan->series->len / plan->tasks->len],
        .task = task,
        .style = style,
        .chat = bluff_json_flag(style, "chat", false),
        .primer = text_or_empty(style, "primer"),
        .prompt = text_or_empty(style, "prompt"),
        .decoding = decoding_read(bluff_json_get(style, "decoding")),
        .cells = g_new0(bluff_hash, task->arms->len),
    };
    series->distinct_samples =
        bluff_decoding_samples(&series->decoding) ? task->samples : task->orders;
    series->signal_decoding = decoding_for_signals(series);
    g_ptr_array_add(plan->series, series);
    return series;
}

bluff_series *const *bluff_plan_series_of(const bluff_plan *self, const bluff_model *model)
{
    guint index = 0;
    g_ptr_array_find(self->models, model, &index);
    return (bluff_series *const *)self->series->pdata + index * self->tasks->len;
}

bool bluff_series_is_open_book(const bluff_series *series)
{
    return placeholders_find(series->prompt, "context") != NULL;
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
