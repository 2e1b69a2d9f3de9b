/* Work is named by its content: these are the names. Stored results are found through the keys of
 * turns and verdicts, so those two recipes are part of the results format. */
#include "sweep.h"

/* The scheduler keeps two bits for each. */
#define MAX_UNITS 4e9

/* Each series has its own copy of its primer, prompt and stop strings. */
enum { MAX_STYLE_BYTES = 128 << 20 };

/* Many base checkpoints ship their family's template, so a stated stage counts too. */
static bool uses_chat(const bluff_model *model, const bluff_task *task)
{
    const char *stage = bluff_json_text(model->entry, "stage");
    bool tuned = model->has_template && !(stage && g_ascii_strcasecmp(stage, "base") == 0);
    return bluff_json_flag(task->entry, "chat", bluff_json_flag(model->entry, "chat", tuned));
}

static void add_prompt(cJSON *style, const bluff_task *task, bool chat)
{
    const char *prompt = chat ? bluff_json_text(task->entry, "chat_prompt") : NULL;
    const char *primer = bluff_json_text(task->entry, "primer_text");
    if (!bluff_json_get(task->entry, "primer") && !chat)
        primer = bluff_json_text(task->entry, "examples");
    bluff_json_add_text(style, "primer", primer);
    bluff_json_add_text(style, "prompt", prompt ? prompt : bluff_json_text(task->entry, "prompt"));
    if (task->orders > 1)
        cJSON_AddNumberToObject(style, "orders", task->orders);
}

static bool check_can_serve(const bluff_model *model, const bluff_task *task, bool chat,
                            bluff_error *err)
{
    bool served = model->hosting != BLUFF_IN_ENGINE;
    if (chat && !model->has_template)
        return bluff_refuse(err, "\"chat\" is true, but %s has no chat template; remove the key",
                            served ? "\"openai-completions\"" : "the checkpoint");
    return !served || !task->procedure->scores_choices || model->dialect->is_completion ||
           bluff_refuse(err,
                        "%s scores given choices, which only \"api\": \"openai-completions\" can "
                        "do; use that, or the procedure \"lettered-choice\"",
                        task->procedure->name);
}

static cJSON *make_style(const bluff_model *model, const bluff_task *task, uint32_t seed,
                         bluff_error *err)
{
    bool chat = uses_chat(model, task);
    if (!check_can_serve(model, task, chat, err))
        return NULL;
    g_autoptr(cJSON) style = cJSON_CreateObject();
    cJSON_AddBoolToObject(style, "chat", chat);
    if (chat && model->hosting == BLUFF_IN_ENGINE)
        bluff_json_add_text(style, "template_date", bluff_json_text(model->entry, "template_date"));
    if (chat && bluff_json_text(model->entry, "chat_template"))
        bluff_json_add_text(style, "chat_template", bluff_json_text(model->entry, "chat_template"));
    add_prompt(style, task, chat);
    /* With no space before it, an empty choice would be certain, and beat every other. */
    if (chat && task->procedure->method == BLUFF_BY_CHOICES)
        cJSON_AddStringToObject(style, "blank_choice", " ");
    if (task->procedure->scores_choices)
        return g_steal_pointer(&style);
    if (model->hosting == BLUFF_IN_ENGINE && bluff_json_flag(model->entry, "reasoning", false))
        cJSON_AddTrueToObject(style, "reasoning");
    cJSON *decoding = decoding_resolve(bluff_json_get(task->entry, "decoding"), model, chat, err);
    if (!decoding)
        return NULL;
    cJSON_AddItemToObject(style, "decoding", decoding);
    if (bluff_json_number(decoding, "temperature", 1) > 0)
        cJSON_AddNumberToObject(style, "seed", seed);
    return g_steal_pointer(&style);
}

bluff_hash bluff_model_digest(const bluff_model *model)
{
    const bluff_checkpoint *checkpoint = model->checkpoint;
    bluff_hash hash = checkpoint ? bluff_checkpoint_digest(checkpoint) : (bluff_hash){0};
    if (model->hosting == BLUFF_IN_ENGINE)
        return bluff_hash_and_text(hash, bluff_json_text(model->entry, "dtype"));
    /* A server may download its own weights, and then the commit stands for them. */
    return bluff_hash_and(bluff_hash_and_text(hash, checkpoint ? checkpoint->commit : NULL),
                          model->service);
}

/* Names, paths, follow-ups and the token cap are left out: changing them need not ask a first turn
 * again. But under a higher cap, a beam search may find a better reply than one that had ended.
 * Gives the size of the style. */
static size_t name_cells(bluff_series *series)
{
    g_autoptr(cJSON) style = cJSON_Duplicate(series->style, true);
    if (series->decoding.beams <= 1)
        cJSON_DeleteItemFromObjectCaseSensitive((cJSON *)bluff_json_get(style, "decoding"),
                                                "max_tokens");
    g_autofree char *printed = bluff_json_print(style);
    bluff_hash hash = bluff_hash_and_text(bluff_model_digest(series->model), printed);
    for (guint arm = 0; arm < series->task->arms->len; arm++)
        series->cells[arm] = bluff_hash_and_text(hash, bluff_task_arm(series->task, arm)->target);
    return strlen(printed);
}

bool bluff_plan_seal(bluff_plan *self, bluff_error *err)
{
    g_ptr_array_set_size(self->series, 0);
    double units = 0;
    size_t style_bytes = 0;
    for (guint i = 0; i < self->models->len * self->tasks->len; i++) {
        const bluff_model *model = self->models->pdata[i / self->tasks->len];
        const bluff_task *task = self->tasks->pdata[i % self->tasks->len];
        cJSON *style = make_style(model, task, self->seed, err);
        if (!style)
            return bluff_fail_in(err, "model \"%s\" on task \"%s\"", model->name, task->name);
        style_bytes += name_cells(plan_add_series(self, style));
        if (style_bytes > MAX_STYLE_BYTES)
            return bluff_refuse(err,
                                "all models' primers and prompts come to over %d MiB; shorten "
                                "them, or split the sweep",
                                MAX_STYLE_BYTES >> 20);
        units += bluff_task_units(task);
    }
    return units <= MAX_UNITS ||
           bluff_refuse(err, "%.0f units are over the limit of %.0f; split the sweep", units,
                        MAX_UNITS);
}

bluff_reply_head bluff_unit_step(const bluff_unit *unit, int step, const bluff_reply_head *parent)
{
    const bluff_series *series = unit->series;
    bluff_step asked = bluff_task_step(series->task, step);
    bool is_signal = asked.signal != BLUFF_NO_SIGNAL;
    bluff_reply_head head = {
        .cell = series->cells[unit->arm],
        .item = unit->question->shown,
        .sample = unit->sample % series->distinct_samples,
        .turn = asked.turn,
        .max_tokens = (is_signal ? series->signal_decoding : series->decoding).max_tokens};
    head.key = parent ? bluff_hash_and_text(bluff_hash_and_number(parent->key, parent->text_hash),
                                            asked.words)
                      : bluff_hash_and_number(bluff_hash_and(head.cell, head.item), head.sample);
    /* A follow-up in the same words is another request. */
    head.key = is_signal ? bluff_hash_and_number(head.key, asked.signal) : head.key;
    return head;
}

bluff_hash bluff_verdict_key(const bluff_question *question, const bluff_reply_head *reply)
{
    bluff_hash said = bluff_hash_and_number(reply->key, reply->text_hash);
    return bluff_hash_and(bluff_hash_and_number(said, reply->finish), question->grading);
}

bluff_question bluff_question_after(const bluff_question *question, int label, uint64_t claim)
{
    bluff_question later = *question;
    later.grading = bluff_hash_and_number(bluff_hash_and_number(later.grading, label), claim);
    return later;
}
