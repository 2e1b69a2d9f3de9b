/* Making and freeing a plan's parts. */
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

bluff_plan *plan_new(const cJSON *sweep)
{
    const cJSON *seed = bluff_json_get(sweep, "seed");
    bluff_plan *plan = g_new(bluff_plan, 1);
    *plan = (bluff_plan){
        .name = g_strdup(bluff_json_text_or_empty(sweep, "name")),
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
    *model = (bluff_model){.name = bluff_json_text_or_empty(entry, "name"), .entry = entry};
    served_entry_read(model);
    return model;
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
    task->judge = bluff_json_text_or_empty(task->entry, "judge");
    task->first_judge = bluff_json_text_or_empty(task->entry, "first_judge");
    task->has_model_judge = bluff_json_get(task->entry, "model_judge");
    if (!bluff_hash_parse(bluff_json_text(task->entry, "review"), &task->review))
        task->review = (bluff_hash){0};
}

bluff_task *task_new(cJSON *entry)
{
    bluff_procedure procedure = procedure_read(entry);
    bluff_task *task = g_new(bluff_task, 1);
    *task = (bluff_task){
        .name = bluff_json_text_or_empty(entry, "name"),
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

bluff_series *plan_add_series(bluff_plan *plan, cJSON *style)
{
    const bluff_task *task = plan->tasks->pdata[plan->series->len % plan->tasks->len];
    bluff_series *series = g_new(bluff_series, 1);
    *series = (bluff_series){
        .model = plan->models->pdata[plan->series->len / plan->tasks->len],
        .task = task,
        .style = style,
        .chat = bluff_json_flag(style, "chat", false),
        .primer = bluff_json_text_or_empty(style, "primer"),
        .prompt = bluff_json_text_or_empty(style, "prompt"),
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
