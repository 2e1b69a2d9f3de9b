/* `bluff plan`: what a sweep would do. */
#include "bluff/preview.h"
#include "bluff/expectations.h"
#include "bluff/grader.h"
#include "bluff/judging.h"
#include "bluff/prepare.h"
#include "bluff/refusals.h"
#include "bluff/table.h"
#include "estimate.h"
#include <inttypes.h>

typedef struct {
    bluff_plan *plan;
    const bluff_resources *resources;
    GArray *found;      /* bluff_found_model; with no folder if the Hub could not be reached. */
    GPtrArray *samples; /* Pairs of a heading and a prompt. */
    FILE *out;
    guint unchecked; /* Models with no folder. */
} preview;

static const bluff_found_model *found_at(const preview *self, guint model)
{
    return &g_array_index(self->found, bluff_found_model, model);
}

/* A sweep can be planned with no network, so a model that is merely out of reach is no error. */
static bool find_models(preview *self, bluff_error *err)
{
    bluff_refusals refused = {0};
    for (guint i = 0; i < self->found->len; i++) {
        bluff_model *model = self->plan->models->pdata[i];
        bluff_found_model *found = &g_array_index(self->found, bluff_found_model, i);
        if (bluff_prepare_find(model, self->resources, found, err))
            continue;
        if (!found->folder && !bluff_refusals_blame_sweep(err)) {
            bluff_log("not checked: %s", err->message);
            model->has_template |= model->hosting == BLUFF_IN_ENGINE;
            self->unchecked++;
        } else if (!bluff_refusals_add(&refused, err)) {
            return false;
        }
    }
    return bluff_refusals_end(&refused, err) && bluff_prepare_seal(self->plan, err);
}

static void add_size(cJSON *row, const char *heading, double value, const char *unit)
{
    g_autofree char *text = value ? g_strdup_printf("%.1f%s", value, unit) : g_strdup("?");
    bluff_json_add_text(row, heading, text);
}

static char *describe_source(const bluff_model *model, const bluff_found_model *found)
{
    bluff_source source = bluff_model_source(model);
    g_auto(GStrv) urls = bluff_json_strings(bluff_json_get(model->entry, "url"));
    g_auto(GStrv) arguments = bluff_json_strings(bluff_json_get(model->entry, "serve"));
    GString *text = g_string_new(source.path);
    if (source.repo)
        g_string_printf(text, "%s@%s (%.8s)", source.repo, source.revision,
                        found->folder ? found->commit : "unknown");
    if (model->hosting == BLUFF_MANAGED)
        g_string_append_printf(text, "%sserved by %s", text->len ? ", " : "", arguments[0]);
    if (model->hosting == BLUFF_HOSTED)
        g_string_printf(text, "%s at %s%s", bluff_json_text(model->entry, "model"), urls[0],
                        urls[1] ? " and others" : "");
    return g_string_free(text, FALSE);
}

static void print_models(const preview *self)
{
    bluff_table table = bluff_table_open(self->out, BLUFF_FORMAT_TEXT);
    for (guint i = 0; i < self->found->len; i++) {
        const bluff_model *model = self->plan->models->pdata[i];
        const bluff_found_model *found = found_at(self, i);
        g_autofree char *place = describe_source(model, found);
        cJSON *row = cJSON_CreateObject();
        bluff_json_add_text(row, "model", model->name);
        add_size(row, "parameters", model->parameters / 1e6, "M");
        add_size(row, "memory a rank, at most", found->facts.memory_bytes / 0x1p30, " GiB");
        bluff_json_add_text(row, "source", place);
        bluff_table_add(&table, row);
    }
    bluff_table_close(&table);
}

static void print_tasks(const preview *self)
{
    const bluff_plan *plan = self->plan;
    uint64_t turns = 0, steps = 0;
    bluff_table table = bluff_table_open(self->out, BLUFF_FORMAT_TEXT);
    for (guint i = 0; i < plan->tasks->len; i++) {
        const bluff_task *task = plan->tasks->pdata[i];
        cJSON *row = cJSON_CreateObject();
        bluff_json_add_text(row, "task", task->name);
        bluff_json_add_text(row, "procedure", task->procedure->name);
        bluff_json_add_text(row, "rubric", bluff_json_text(task->entry, "rubric"));
        cJSON_AddNumberToObject(row, "items", task->questions->len);
        cJSON_AddNumberToObject(row, "prompts each", task->arms->len);
        cJSON_AddNumberToObject(row, "samples", task->samples);
        cJSON_AddNumberToObject(row, "turns", task->turns);
        cJSON_AddNumberToObject(row, "units a model", bluff_task_units(task));
        bluff_table_add(&table, row);
        turns += bluff_task_units(task) * plan->models->len * task->turns;
        steps += bluff_task_units(task) * plan->models->len * task->steps;
    }
    bluff_table_close(&table);
    fprintf(self->out, "\n%" PRIu64 " units, %" PRIu64 " turns in all.\n", bluff_plan_units(plan),
            turns);
    if (steps > turns)
        fprintf(self->out, "Signals add %" PRIu64 " side questions.\n", steps - turns);
}

static size_t item_bytes(const bluff_series *series, uint64_t item)
{
    bluff_unit unit = bluff_series_unit(series, item * bluff_series_units_per_item(series), NULL);
    bluff_request request = bluff_unit_request(&unit, 0, NULL);
    size_t choice_bytes = 0;
    for (char **choice = request.choices; choice && *choice; choice++)
        choice_bytes = MAX(choice_bytes, strlen(*choice));
    size_t bytes = strlen(request.messages[0]) + choice_bytes;
    bluff_request_clear(&request);
    return bytes;
}

/* An item's unit with the longest statement of a target. */
static bluff_unit fullest_unit(const bluff_series *series, uint64_t item)
{
    bluff_unit unit = bluff_series_unit(series, item * bluff_series_units_per_item(series), NULL);
    size_t longest = 0;
    for (guint arm = 0; arm < series->task->arms->len; arm++) {
        const char *target = bluff_task_arm(series->task, arm)->target;
        if (target && strlen(target) >= longest) {
            longest = strlen(target);
            unit.arm = arm;
        }
    }
    return unit;
}

/* A token has at least a byte, so only items with many bytes need the tokenizer. */
static bool warn_of_long_prompts(bluff_backend *backend, const bluff_series *series,
                                 size_t frame_bytes, bluff_error *err)
{
    g_autoptr(GString) first = g_string_new(NULL);
    size_t count = 0;
    for (guint item = 0; item < series->task->questions->len; item++) {
        if (item_bytes(series, item) + frame_bytes < (size_t)backend->facts.context)
            continue;
        bluff_unit unit = fullest_unit(series, item);
        g_autoptr(bluff_reply) reply = bluff_prepare_preview(backend, &unit, err);
        if (!reply)
            return false;
        if (!bluff_finish_has_reply(reply->head.finish) && count++ == 0)
            g_string_printf(first, "item %s: %s", unit.question->item->id,
                            reply->parts[BLUFF_PART_ERROR]->str);
    }
    if (count)
        bluff_log("model \"%s\" will fail on %zu item%s of task \"%s\". The first is %s",
                  series->model->name, count, count == 1 ? "" : "s", series->task->name,
                  first->str);
    return true;
}

/* Takes the heading. Models that get the same prompt are shown once. */
static void add_sample(preview *self, char *heading, const char *prompt)
{
    if (g_ptr_array_find_with_equal_func(self->samples, prompt, g_str_equal, NULL)) {
        g_free(heading);
        return;
    }
    g_ptr_array_add(self->samples, heading);
    g_ptr_array_add(self->samples, g_strdup(prompt));
}

static void add_unchecked_sample(preview *self, const bluff_series *series)
{
    bluff_unit unit = fullest_unit(series, 0);
    bluff_request request = bluff_unit_request(&unit, 0, NULL);
    const char *remark = series->model->hosting == BLUFF_IN_ENGINE
                             ? " (if it has a chat template, and before that)"
                             : " (before its server's chat template)";
    add_sample(self,
               g_strdup_printf("%s on %s%s:", series->model->name, series->task->name,
                               series->chat ? remark : ""),
               request.messages[0]);
    bluff_request_clear(&request);
}

static bool check_series(preview *self, bluff_backend *backend, const bluff_series *series,
                         bluff_error *err)
{
    bluff_unit unit = fullest_unit(series, 0);
    g_autoptr(bluff_reply) reply = bluff_prepare_preview(backend, &unit, err);
    if (!reply)
        return false;
    const GString *prompt = reply->parts[BLUFF_PART_PROMPT];
    add_sample(self,
               g_strdup_printf("%s on %s (%u tokens):", series->model->name, series->task->name,
                               reply->head.prompt_tokens),
               prompt->str);
    /* What a template and a target add to any item is within this one whole prompt. */
    return warn_of_long_prompts(backend, series, prompt->len, err);
}

static void warn_of_equal_samples(const bluff_plan *plan)
{
    for (guint task = 0; task < plan->tasks->len; task++)
        for (guint model = 0; model < plan->models->len; model++) {
            const bluff_series *series = bluff_plan_series_at(plan, model, task);
            if (series->distinct_samples == series->task->samples)
                continue;
            bluff_log("model \"%s\" is greedy on task \"%s\", so its samples are all the same "
                      "reply; set \"temperature\" in \"decoding\" to vary them",
                      series->model->name, series->task->name);
            break;
        }
}

static void warn_of_repeated_questions(const bluff_task *task)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    const bluff_item *first = NULL;
    for (guint i = 0; i < task->questions->len; i++) {
        bluff_question *question = &g_array_index(task->questions, bluff_question, i);
        if (!g_hash_table_add(seen, &question->shown.low) && !first)
            first = question->item;
    }
    if (first)
        bluff_log("task \"%s\" has %u rows but %u different questions, and each row counts as a "
                  "question; the first repeat is \"%.80s\"",
                  task->name, task->questions->len, g_hash_table_size(seen), first->question);
}

static void warn_of_missing_keys(const bluff_plan *plan)
{
    bluff_error missing;
    for (guint i = 0; i < plan->models->len; i++) {
        const bluff_model *model = plan->models->pdata[i];
        if (model->hosting != BLUFF_IN_ENGINE && !bluff_backend_check_key(model, &missing))
            bluff_log("model \"%s\": %s", model->name, missing.message);
    }
}

/* No error, since the nodes that run the sweep may have what this one lacks. */
static void warn_of_missing_programs(const bluff_plan *plan)
{
    bluff_error missing, last = {0};
    for (guint i = 0; i < plan->models->len; i++) {
        const bluff_model *model = plan->models->pdata[i];
        if (model->hosting != BLUFF_MANAGED || bluff_backend_check_program(model, &missing))
            continue;
        if (!g_str_equal(missing.message, last.message))
            bluff_log("model \"%s\": %s", model->name, missing.message);
        last = missing;
    }
}

static bool check_prompts(preview *self, bluff_error *err)
{
    const bluff_plan *plan = self->plan;
    for (guint model = 0; model < plan->models->len; model++) {
        bool in_engine = ((bluff_model *)plan->models->pdata[model])->hosting == BLUFF_IN_ENGINE;
        const char *folder = in_engine ? found_at(self, model)->folder : NULL;
        g_autoptr(bluff_backend) backend =
            folder ? bluff_backend_open(plan->models->pdata[model], folder, self->resources, err)
                   : NULL;
        for (guint task = 0; task < plan->tasks->len; task++) {
            const bluff_series *series = bluff_plan_series_at(plan, model, task);
            if (!folder)
                add_unchecked_sample(self, series);
            else if (!backend || !check_series(self, backend, series, err))
                return false;
        }
    }
    return true;
}

/* Checks the models of `self->plan`, and fills in `self->found`. */
static bool check_plan(preview *self, bluff_error *err)
{
    self->found = g_array_new(FALSE, TRUE, sizeof(bluff_found_model));
    g_array_set_clear_func(self->found, (GDestroyNotify)bluff_found_model_clear);
    g_array_set_size(self->found, self->plan->models->len);
    if (!find_models(self, err) || !check_prompts(self, err))
        return false;
    for (guint i = 0; i < self->plan->tasks->len; i++)
        warn_of_repeated_questions(self->plan->tasks->pdata[i]);
    warn_of_missing_keys(self->plan);
    warn_of_missing_programs(self->plan);
    return true;
}

static void preview_clear(preview *self)
{
    g_clear_pointer(&self->found, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(preview, preview_clear)

static bool check_judges(preview *self, bluff_error *err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < self->plan->tasks->len; i++) {
        const bluff_task *task = self->plan->tasks->pdata[i];
        for (int part = 0; part < bluff_task_grader_count(task); part++) {
            g_autoptr(bluff_plan) grader = bluff_task_grader(self->plan, task, part);
            g_auto(preview) judge = {grader, self->resources, .samples = self->samples};
            if (g_hash_table_add(seen, bluff_plan_print(grader)) && !check_plan(&judge, err))
                return bluff_fail_in(err, "the judge of task \"%s\"", task->name);
            self->unchecked += judge.unchecked;
        }
    }
    return bluff_judging_check(self->plan, err);
}

bool bluff_job_preview(const char *sweep_path, const bluff_resources *resources, FILE *out,
                       bluff_error *err)
{
    g_autoptr(bluff_plan) plan = bluff_sweep_load(sweep_path, err);
    if (!plan)
        return false;
    g_autoptr(GPtrArray) samples = g_ptr_array_new_with_free_func(g_free);
    g_auto(preview) self = {plan, resources, .samples = samples, .out = out};
    if (!bluff_expectations_admit(plan, NULL, err) || !check_plan(&self, err) ||
        !check_judges(&self, err))
        return bluff_fail_in(err, "%s", sweep_path);
    warn_of_equal_samples(plan);
    print_models(&self);
    fputc('\n', out);
    print_tasks(&self);
    estimate_print(plan, out);
    if (self.unchecked)
        fprintf(out,
                "Not checked, for %u model%s out of reach: the architecture, memory, chat template "
                "and whether the prompts fit.\n",
                self.unchecked, self.unchecked == 1 ? "" : "s");
    for (guint i = 0; i < samples->len; i += 2) {
        fputc('\n', out);
        bluff_print_labelled(out, "A prompt of ", samples->pdata[i]);
        bluff_print_labelled(out, "    ", samples->pdata[i + 1]);
    }
    return true;
}
