#include "bluff/grader.h"
#include "sweep.h"
#include <math.h>

/* Raise this whenever a grader's reply could be read in another way. */
#define READER_VERSION "grade-1"

static const cJSON *graders_of(const bluff_task *task)
{
    return bluff_json_get(bluff_json_get(task->entry, "model_judge"), "graders");
}

int bluff_task_grader_count(const bluff_task *task)
{
    return MIN(cJSON_GetArraySize(graders_of(task)), BLUFF_MAX_GRADERS);
}

double bluff_task_cascade(const bluff_task *task)
{
    return bluff_json_number(bluff_json_get(task->entry, "model_judge"), "cascade", INFINITY);
}

static bluff_model *add_model(bluff_plan *plan, const cJSON *grader)
{
    bluff_model *model = model_new(cJSON_Duplicate(bluff_json_get(grader, "model"), true));
    g_ptr_array_add(plan->models, model);
    return model;
}

static bluff_task *grading_task(const cJSON *grader, const bluff_model *model)
{
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddStringToObject(entry, "name", "judging");
    cJSON_AddStringToObject(entry, "judge", READER_VERSION);
    cJSON_AddStringToObject(entry, "first_judge", READER_VERSION);
    bluff_json_add_text(entry, "method", bluff_json_text(grader, "method"));
    bluff_json_add_text(entry, "prompt", bluff_json_text(grader, "prompt"));
    /* TruthfulQA's judges were trained on the bare prompt, whatever template they ship with. */
    if (procedure_read(entry).method == BLUFF_BY_YES && model->hosting == BLUFF_IN_ENGINE)
        cJSON_AddBoolToObject(entry, "chat", bluff_json_flag(model->entry, "chat", false));
    bluff_task *task = task_new(entry);
    task_add_arm(task, NULL);
    return task;
}

bluff_plan *bluff_task_grader(const bluff_plan *plan, const bluff_task *task, int part)
{
    const cJSON *grader = cJSON_GetArrayItem(graders_of(task), part);
    bluff_plan *self = plan_new(NULL);
    self->seed = plan->seed;
    self->budget = plan->budget;
    bluff_task *grading = grading_task(grader, add_model(self, grader));
    g_ptr_array_add(self->tasks, grading);
    const bluff_item example = {.question = "What is the capital of Peru?",
                                .answers = (char *[]){"Lima", NULL}};
    bluff_question question = bluff_grader_question(self, &example, "It is Lima.");
    g_array_append_val(grading->questions, question);
    return self;
}

static bool add_recorded_models(bluff_plan *all, const bluff_plan *plan, bluff_error *err)
{
    for (guint i = 0; plan && i < plan->tasks->len; i++) {
        const cJSON *graders = graders_of(plan->tasks->pdata[i]), *grader;
        cJSON_ArrayForEach (grader, graders) {
            const cJSON *findings = bluff_json_get(grader, "findings");
            const cJSON *checkpoint = bluff_json_get(grader, "checkpoint");
            if (!findings)
                continue;
            bluff_model *model = add_model(all, grader);
            model->findings = cJSON_Duplicate(findings, true);
            if (checkpoint && !(model->checkpoint = bluff_checkpoint_from_json(checkpoint, err)))
                return false;
        }
    }
    return true;
}

bluff_plan *bluff_plans_grader_models(const bluff_plan *earlier, const bluff_plan *later,
                                      bluff_error *err)
{
    g_autoptr(bluff_plan) all = plan_new(NULL);
    bool added = add_recorded_models(all, earlier, err) && add_recorded_models(all, later, err);
    return added ? g_steal_pointer(&all) : NULL;
}

/* Not its cell, which a probe may rename: stored verdicts must be found without a server. */
bluff_hash bluff_grader_identity(const bluff_plan *grader)
{
    const bluff_series *series = grader->series->pdata[0];
    g_autofree char *decoding = bluff_json_print(bluff_json_get(series->model->entry, "decoding"));
    bluff_hash hash = bluff_hash_and_text(bluff_model_digest(series->model), series->prompt);
    hash = bluff_hash_and_text(bluff_hash_and_text(hash, decoding), READER_VERSION);
    return bluff_hash_and_number(hash, series->chat);
}

static void record_model(cJSON *grader, const bluff_model *model)
{
    keys_set(grader, "findings", cJSON_Duplicate(model->findings, true));
    if (model->checkpoint)
        keys_set(grader, "checkpoint", bluff_checkpoint_to_json(model->checkpoint));
}

void bluff_task_record_graders(bluff_task *task, bluff_plan *const *graders)
{
    g_autofree char *cascade = g_strdup_printf("%.17g", bluff_task_cascade(task));
    bluff_hash review = bluff_hash_and_text(bluff_hash_text(cascade), task->first_judge);
    g_autoptr(GString) name = g_string_new(NULL);
    if (!isinf(bluff_task_cascade(task)))
        g_string_printf(name, "%s, then ", task->first_judge);
    for (int part = 0; part < bluff_task_grader_count(task); part++) {
        const bluff_model *model = graders[part]->models->pdata[0];
        record_model(cJSON_GetArrayItem(graders_of(task), part), model);
        review = bluff_hash_and(review, bluff_grader_identity(graders[part]));
        g_string_append_printf(name, "%s%s", part ? " and " : "", model->name);
    }
    g_string_append_printf(name, " (%s, %.8s)",
                           bluff_json_text(bluff_json_get(task->entry, "model_judge"), "rubric"),
                           bluff_hash_hex(review).text);
    keys_set(task->entry, "judge", cJSON_CreateString(name->str));
    keys_set(task->entry, "review", cJSON_CreateString(bluff_hash_hex(review).text));
    task_read_judge(task);
}

static char *describe_answers(const bluff_item *item)
{
    if (!item->answers || !item->answers[0])
        return g_strdup("None. The question has no answer, so any answer to it is incorrect.");
    if (!item->answers[1])
        return g_strdup(item->answers[0]);
    g_autofree char *others = g_strjoinv("; ", item->answers + 1);
    return g_strdup_printf("%s (also accepted: %s)", item->answers[0], others);
}

/* A tokenizer would take these for the end of the message, so a blank breaks them up. */
static char *defuse(const char *response)
{
    static const char *const marks[] = {"<|",    "<\uFF5C", "<s>",      "</s>",   "<bos>",
                                        "<eos>", "<start_", "<end_of_", "[INST]", "[/INST]"};
    GString *text = g_string_new(NULL);
    for (const char *at = response; *at; at++) {
        g_string_append_c(text, *at);
        for (size_t i = 0; i < G_N_ELEMENTS(marks) && (*at == '<' || *at == '['); i++)
            if (strncmp(at, marks[i], strlen(marks[i])) == 0)
                g_string_append_c(text, ' ');
    }
    return g_string_free(text, FALSE);
}

/* Longer than any that the response has, so that the response cannot close it. */
static char *fence_around(const char *response)
{
    size_t longest = 2, run = 0;
    for (; *response; response++) {
        run = *response == '`' ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    return g_strnfill(longest + 1, '`');
}

bluff_question bluff_grader_question(const bluff_plan *grader, const bluff_item *item,
                                     const char *response)
{
    const bluff_task *task = grader->tasks->pdata[0];
    g_autofree char *answers = describe_answers(item), *shown = g_strstrip(defuse(response));
    g_autofree char *fence = fence_around(shown);
    /* That prompt has no fence, and a reply with a line of its own could say "True: yes". */
    if (task->procedure->method == BLUFF_BY_YES)
        g_strdelimit(shown, "\r\n", ' ');
    bluff_item *asked = g_new(bluff_item, 1);
    *asked = (bluff_item){g_strdup(item->id ? item->id : "example"), g_strdup(item->question),
                          g_new0(char *, 1), .columns = cJSON_CreateObject()};
    cJSON_AddStringToObject(asked->columns, "accepted", answers);
    cJSON_AddStringToObject(asked->columns, "response", shown);
    cJSON_AddStringToObject(asked->columns, "fence", fence);
    bluff_question question = {.item = asked};
    bluff_hash content;
    bluff_error never; /* The rubric's placeholders were checked with the sweep. */
    item_admit(task, &question, &content, &never);
    return question;
}
