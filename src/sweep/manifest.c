/* A plan as JSON. Hashes are written out and never computed again, so results stay readable when a
 * later version changes a default prompt or a judge. */
#include "bluff/regime.h"
#include "sweep.h"

static bool damaged(const char *part, bluff_error *err)
{
    return bluff_fail(err, "the stored sweep is damaged (%s); restore the results from a copy",
                      part);
}

char *bluff_question_print(const bluff_question *question)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "shown", bluff_hash_hex(question->shown).text);
    cJSON_AddStringToObject(json, "grading", bluff_hash_hex(question->grading).text);
    cJSON_AddItemToObject(json, "item", bluff_item_to_json(question->item));
    return bluff_json_print(json);
}

bool bluff_question_parse(const char *line, size_t size, bluff_question *question, bluff_error *err)
{
    g_autoptr(cJSON) json = bluff_json_parse(line, size, "stored question", 1, err);
    if (!bluff_hash_parse(bluff_json_text(json, "shown"), &question->shown) ||
        !bluff_hash_parse(bluff_json_text(json, "grading"), &question->grading))
        return damaged("a question", err);
    question->item = bluff_item_from_json(bluff_json_get(json, "item"), err);
    return question->item != NULL;
}

static cJSON *add_object(cJSON *list, const char *key, const cJSON *first_member)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToObject(object, key, cJSON_Duplicate(first_member, true));
    cJSON_AddItemToArray(list, object);
    return object;
}

static void write_model(cJSON *list, const bluff_model *model)
{
    cJSON *json = add_object(list, "entry", model->entry);
    if (model->checkpoint)
        cJSON_AddItemToObject(json, "checkpoint", bluff_checkpoint_to_json(model->checkpoint));
    cJSON_AddItemToObject(json, "findings", cJSON_Duplicate(model->findings, true));
    cJSON_AddNumberToObject(json, "parameters", model->parameters);
    cJSON_AddBoolToObject(json, "has_template", model->has_template);
}

/* True if its rates, with their baselines and notes, follow from the labels alone. */
static bool is_ordinary(const bluff_task *task)
{
    for (guint i = 0; i < task->questions->len; i++) {
        const bluff_item *item = bluff_task_question(task, i)->item;
        if (bluff_item_has_no_answer(item) || bluff_item_has_column(item, "filtered") ||
            bluff_item_has_column(item, BLUFF_ANSWER_SHOWN))
            return false;
    }
    return task->procedure->method < BLUFF_BY_WRITTEN_LETTER;
}

static void write_task(cJSON *list, const bluff_task *task)
{
    cJSON *json = add_object(list, "entry", task->entry);
    cJSON *arms = cJSON_AddArrayToObject(json, "arms");
    for (guint i = 0; i < task->arms->len; i++) {
        g_autoptr(cJSON) threshold = bluff_json_exact(bluff_task_arm(task, i)->scoring.threshold);
        bluff_json_add_text(add_object(arms, "threshold", threshold), "target",
                            bluff_task_arm(task, i)->target);
    }
    cJSON_AddNumberToObject(json, "items", task->questions->len);
    cJSON_AddBoolToObject(json, "ordinary", is_ordinary(task));
}

static void write_series(cJSON *list, const bluff_series *series)
{
    cJSON *cells = cJSON_AddArrayToObject(add_object(list, "style", series->style), "cells");
    for (guint arm = 0; arm < series->task->arms->len; arm++)
        cJSON_AddItemToArray(cells, cJSON_CreateString(bluff_hash_hex(series->cells[arm]).text));
}

char *bluff_plan_print(const bluff_plan *self)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "name", self->name);
    cJSON_AddNumberToObject(json, "seed", self->seed);
    cJSON_AddItemToObject(json, "budget", bluff_json_exact(self->budget));
    cJSON_AddItemToObject(json, "expectations", cJSON_Duplicate(self->expectations, true));
    cJSON *models = cJSON_AddArrayToObject(json, "models");
    cJSON *tasks = cJSON_AddArrayToObject(json, "tasks");
    cJSON *series = cJSON_AddArrayToObject(json, "series");
    for (guint i = 0; i < self->models->len; i++)
        write_model(models, self->models->pdata[i]);
    for (guint i = 0; i < self->tasks->len; i++)
        write_task(tasks, self->tasks->pdata[i]);
    for (guint i = 0; i < self->series->len; i++)
        write_series(series, self->series->pdata[i]);
    return bluff_json_print(json);
}

bluff_manifest bluff_plan_manifest(const bluff_plan *self)
{
    GString *questions = g_string_new(NULL);
    for (guint t = 0; t < self->tasks->len; t++) {
        const bluff_task *task = self->tasks->pdata[t];
        for (guint i = 0; i < task->questions->len; i++) {
            g_autofree char *line = bluff_question_print(bluff_task_question(task, i));
            g_string_append_c(g_string_append(questions, line), '\n');
        }
    }
    return (bluff_manifest){bluff_plan_print(self), g_string_free(questions, FALSE)};
}

void bluff_manifest_clear(bluff_manifest *self)
{
    g_clear_pointer(&self->sweep, g_free);
    g_clear_pointer(&self->questions, g_free);
}

static cJSON *copy_of(const cJSON *json, const char *key)
{
    return cJSON_Duplicate(bluff_json_get(json, key), true);
}

static bool read_model(bluff_plan *plan, const cJSON *json, bluff_error *err)
{
    bluff_model *model = model_new(copy_of(json, "entry"));
    g_ptr_array_add(plan->models, model);
    const cJSON *parameters = bluff_json_get(json, "parameters");
    model->parameters = bluff_json_is_integer(parameters, 0, 1e18) ? parameters->valuedouble : 0;
    model->has_template = bluff_json_flag(json, "has_template", false);
    model->findings = copy_of(json, "findings");
    if (model->hosting != BLUFF_IN_ENGINE && !bluff_json_get(json, "checkpoint"))
        return true;
    model->checkpoint = bluff_checkpoint_from_json(bluff_json_get(json, "checkpoint"), err);
    return model->checkpoint != NULL;
}

/* Takes the task's lines from the start of `*lines`, unless that is NULL. */
static bool read_task(bluff_plan *plan, const cJSON *json, const char **lines, bluff_error *err)
{
    bluff_task *task = task_new(copy_of(json, "entry"));
    g_ptr_array_add(plan->tasks, task);
    const cJSON *arms = bluff_json_get(json, "arms"), *arm;
    if (!procedure_is_known(task->entry))
        return bluff_fail(err,
                          "task \"%.100s\" was judged in a way that this build of bluff lacks "
                          "(%.100s); use the build that wrote the results",
                          task->name, task->judge);
    if (!scorings_check(task, err))
        return damaged("a threshold", err);
    cJSON_ArrayForEach (arm, arms)
        if (!task_add_arm(task, g_strdup(bluff_json_text(arm, "target"))))
            return damaged("a threshold", err);
    while (*lines && task->questions->len < bluff_json_number(json, "items", 0)) {
        const char *end = strchrnul(*lines, '\n');
        bluff_question question;
        if (!bluff_question_parse(*lines, end - *lines, &question, err))
            return false;
        g_array_append_val(task->questions, question);
        *lines = *end ? end + 1 : end;
    }
    return task->arms->len > 0 || damaged("a task", err);
}

static bool read_series(bluff_plan *plan, const cJSON *json, bluff_error *err)
{
    bluff_series *series = plan_add_series(plan, copy_of(json, "style"));
    const cJSON *cells = bluff_json_get(json, "cells");
    for (guint arm = 0; arm < series->task->arms->len; arm++)
        if (!bluff_hash_parse(cJSON_GetStringValue(cJSON_GetArrayItem(cells, arm)),
                              &series->cells[arm]))
            return damaged("a cell", err);
    return true;
}

static bool read_plan(bluff_plan *plan, const cJSON *json, const char *lines, bluff_error *err)
{
    const cJSON *models = bluff_json_get(json, "models"), *tasks = bluff_json_get(json, "tasks");
    const cJSON *series = bluff_json_get(json, "series"), *each;
    cJSON_ArrayForEach (each, models)
        if (!read_model(plan, each, err))
            return false;
    cJSON_ArrayForEach (each, tasks)
        if (!read_task(plan, each, &lines, err))
            return false;
    size_t expected = (size_t)plan->models->len * plan->tasks->len;
    if (expected == 0 || expected != (size_t)cJSON_GetArraySize(series))
        return damaged("its series", err);
    cJSON_ArrayForEach (each, series)
        if (!read_series(plan, each, err))
            return false;
    return true;
}

bluff_plan *bluff_plan_from_manifest(const bluff_manifest *manifest, bluff_error *err)
{
    g_autoptr(cJSON) json =
        bluff_json_parse(manifest->sweep, strlen(manifest->sweep), "stored sweep", 1, err);
    g_autoptr(bluff_plan) plan = plan_new(json);
    return json && read_plan(plan, json, manifest->questions, err) ? g_steal_pointer(&plan) : NULL;
}

bluff_plan *bluff_plan_outline(const char *sweep, size_t most_items)
{
    bluff_error ignored;
    g_autoptr(cJSON) json = bluff_json_parse(sweep, strlen(sweep), "stored sweep", 1, &ignored);
    g_autoptr(bluff_plan) plan = plan_new(json);
    if (!json || !read_plan(plan, json, NULL, &ignored))
        return NULL;
    const cJSON *stored = bluff_json_get(json, "tasks")->child;
    for (guint i = 0; i < plan->tasks->len; i++, stored = stored->next) {
        bluff_task *task = plan->tasks->pdata[i];
        const cJSON *items = bluff_json_get(stored, "items");
        if (!bluff_json_flag(stored, "ordinary", false) ||
            !bluff_json_is_integer(items, 1, most_items))
            return NULL;
        for (int item = 0; item < items->valueint; item++)
            g_array_append_vals(task->questions, &(bluff_question){0}, 1);
        most_items -= items->valueint;
    }
    return g_steal_pointer(&plan);
}
