/* From a draft to its plan. */
#include "draft.h"
#include <math.h>

static int compare_thresholds(const void *first, const void *second)
{
    double a = fmax(*(const double *)first, -1), b = fmax(*(const double *)second, -1);
    return (a > b) - (a < b);
}

static void set_arms(task_draft *self, cJSON *entry)
{
    g_array_sort(self->thresholds, compare_thresholds);
    const double *all = (const void *)self->thresholds->data;
    int closed = isnan(all[0]) ? 1 : 0, open = (int)self->thresholds->len - closed;
    keys_set(entry, "thresholds",
             open ? cJSON_CreateDoubleArray(all + closed, open) : cJSON_CreateNull());
    keys_set(entry, "rubric", cJSON_CreateString(!open ? "closed" : closed ? "both" : "open"));
    keys_set(entry, "prompt", cJSON_CreateString(open ? "{question} {target}" : "{question}"));
}

static bool finish_task(bluff_plan *plan, task_draft *self, bluff_error *err)
{
    cJSON *entry = cJSON_Duplicate(self->task->entry, true);
    set_arms(self, entry);
    keys_set(entry, "checksum", cJSON_CreateString(bluff_hash_hex(self->checksum).text));
    bluff_task *task = task_new(entry);
    g_array_unref(task->questions);
    task->questions = g_array_ref(self->task->questions);
    g_ptr_array_add(plan->tasks, task);
    return scorings_add_arms(task, err);
}

static void add_series(bluff_plan *plan, const bluff_model *model, const task_draft *task)
{
    cJSON *known = g_hash_table_lookup(task->styles, model->name);
    cJSON *style = known ? cJSON_Duplicate(known, true) : cJSON_CreateObject();
    keys_default(style, "prompt", cJSON_CreateString("{question}"));
    /* Then no sample is taken for a copy of another. */
    keys_default(style, "decoding", cJSON_Parse("{\"sampling\": \"provider's\"}"));
    bluff_series *series = plan_add_series(plan, style);
    series->distinct_samples = G_MAXINT;
    bluff_hash pair = bluff_hash_and_text(bluff_hash_text(model->name), series->task->name);
    for (guint arm = 0; arm < series->task->arms->len; arm++) {
        g_autoptr(cJSON) threshold =
            bluff_json_exact(bluff_task_arm(series->task, arm)->scoring.threshold);
        series->cells[arm] = bluff_hash_and_text(pair, threshold->valuestring);
    }
}

bluff_plan *bluff_draft_finish(bluff_draft *self, bluff_error *err)
{
    for (guint i = 0; i < self->tasks->len; i++)
        if (!finish_task(self->plan, self->tasks->pdata[i], err))
            return NULL;
    for (guint model = 0; model < self->plan->models->len; model++)
        for (guint i = 0; i < self->tasks->len; i++)
            add_series(self->plan, self->plan->models->pdata[model], self->tasks->pdata[i]);
    return g_steal_pointer(&self->plan);
}

size_t bluff_slot_series(const bluff_plan *plan, const bluff_slot *slot)
{
    return (size_t)slot->model * plan->tasks->len + slot->task;
}

bluff_unit bluff_slot_unit(const bluff_plan *plan, const bluff_slot *slot, int sample)
{
    const bluff_series *series = plan->series->pdata[bluff_slot_series(plan, slot)];
    int arm = 0;
    while (
        compare_thresholds(&bluff_task_arm(series->task, arm)->scoring.threshold, &slot->threshold))
        arm++;
    return (bluff_unit){series, bluff_task_question(series->task, slot->item), arm, sample};
}

/* The series' footnote in tables. */
static void describe(cJSON *style)
{
    g_autoptr(GString) text = g_string_new("imported");
    for (const char *const *key = (const char *[]){"format", "asked", "settings", NULL}; *key;
         key++) {
        const char *part = bluff_json_text(style, *key);
        if (part && *part)
            g_string_append_printf(text, "%s%s", g_str_equal(*key, "format") ? " from " : ", ",
                                   part);
    }
    double units = bluff_json_number(style, "units", 0);
    double planned = bluff_json_number(style, "planned", 0);
    if (units < planned)
        g_string_append_printf(text, "; ITS RUN STOPPED after %.0f of %.0f answers", units,
                               planned);
    keys_set(style, "imported", cJSON_CreateString(text->str));
}

void bluff_plan_count_imported(bluff_plan *plan, const bluff_series_size *sizes)
{
    for (guint i = 0; i < plan->series->len; i++) {
        bluff_series *series = plan->series->pdata[i];
        bluff_task *task = plan->tasks->pdata[i % plan->tasks->len];
        task->samples = MAX(task->samples, sizes[i].samples);
        keys_set(task->entry, "samples", cJSON_CreateNumber(task->samples));
        double units = fmax(bluff_json_number(series->style, "units", 0), (double)sizes[i].units);
        keys_set(series->style, "units", cJSON_CreateNumber(units));
        describe(series->style);
    }
    for (guint i = 0; i < plan->series->len; i++) {
        bluff_series *series = plan->series->pdata[i];
        series->distinct_samples = series->task->samples;
    }
}
