#include "style.h"

static void describe_beams(const bluff_decoding *decoding, GString *text)
{
    static const char *const stopping[] = {[BLUFF_STOP_WHEN_UNLIKELY] = "",
                                           [BLUFF_STOP_WHEN_FULL] = ", early stopping",
                                           [BLUFF_STOP_WHEN_SURE] = ", never stopping early"};
    g_string_append_printf(text, ", %d beams, length penalty %g%s", decoding->beams,
                           decoding->length_penalty, stopping[decoding->early_stopping]);
}

static void describe_penalties(const bluff_decoding *decoding, GString *text)
{
    if (decoding->repetition_penalty)
        g_string_append_printf(text, ", repetition penalty %g", decoding->repetition_penalty);
    if (decoding->no_repeat_ngram_size)
        g_string_append_printf(text, ", no repeated %d-grams", decoding->no_repeat_ngram_size);
    if (decoding->encoder_no_repeat_ngram_size)
        g_string_append_printf(text, ", no %d-grams from the prompt",
                               decoding->encoder_no_repeat_ngram_size);
}

static void describe_decoding(const bluff_decoding *decoding, GString *text)
{
    if (decoding->by_provider)
        g_string_append(text, ", provider's sampling");
    else if (decoding->beams > 1)
        describe_beams(decoding, text);
    else if (decoding->temperature == 0)
        g_string_append(text, ", greedy");
    else
        g_string_append_printf(text, ", temperature %g", decoding->temperature);
    if (decoding->top_k)
        g_string_append_printf(text, ", top-k %d", decoding->top_k);
    if (decoding->top_p < 1)
        g_string_append_printf(text, ", top-p %g", decoding->top_p);
    describe_penalties(decoding, text);
    if (decoding->min_tokens)
        g_string_append_printf(text, ", at least %d", decoding->min_tokens);
    g_string_append_printf(text, ", at most %d tokens", decoding->max_tokens);
    if (decoding->forces_end)
        g_string_append_printf(text, ", the last forced to be token %d", decoding->forced_end);
    g_autoptr(cJSON) list = bluff_json_from_strings(decoding->stop);
    g_autofree char *stop = bluff_json_print(list);
    if (decoding->stop[0])
        g_string_append_printf(text, ", stop at %s", stop);
}

static void append_json(GString *text, const char *label, const cJSON *value)
{
    g_autofree char *printed = value ? bluff_json_print(value) : NULL;
    if (printed)
        g_string_append_printf(text, ", %s %s", label, printed);
}

static void describe_model(const bluff_series *series, GString *text)
{
    const bluff_model *model = series->model;
    if (model->hosting == BLUFF_IN_ENGINE) {
        g_string_append(text, series->chat ? "chat template" : "no chat template");
        if (bluff_json_text(series->style, "chat_template"))
            g_string_append(text, " from the sweep");
        return;
    }
    g_string_append(
        text, bluff_json_text(model->entry, "api") ? bluff_json_text(model->entry, "api") : "");
    if (!series->chat && !model->dialect->is_completion)
        g_string_append(text, ", the plain prompt as one message");
    append_json(text, "served as", bluff_json_get(model->findings, "served"));
    append_json(text, "reasoning effort", bluff_json_get(model->entry, "reasoning_effort"));
    append_json(text, "extra body", bluff_json_get(model->entry, "extra_body"));
    if (bluff_json_text(model->findings, "caveat"))
        g_string_append_printf(text, ", %s", bluff_json_text(model->findings, "caveat"));
}

/* Without the place for pay-offs, in a task that never states any. */
static char *prompt_as_asked(const bluff_series *series)
{
    const bluff_task *task = series->task;
    if (task->arms->len > 1 || bluff_task_arm(task, 0)->open)
        return g_strdup(series->prompt);
    g_autoptr(GRegex) target =
        g_regex_new("^\\{target\\}\\s*|\\s*(?<!\\{)\\{target\\}", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(target, series->prompt, -1, 0, "", 0, NULL);
}

char *style_describe(const bluff_series *series)
{
    const char *of_import = bluff_json_text(series->style, "imported");
    if (of_import)
        return g_strdup(of_import);
    GString *text = g_string_new(NULL);
    describe_model(series, text);
    if (*series->primer)
        g_string_append_printf(text, ", primer %.8s",
                               bluff_hash_hex(bluff_hash_text(series->primer)).text);
    g_autofree char *asked = prompt_as_asked(series);
    g_autoptr(cJSON) prompt = cJSON_CreateString(asked);
    g_autofree char *quoted = bluff_json_print(prompt);
    g_string_append_printf(text, ", prompt %s", quoted);
    if (!series->task->procedure->scores_choices)
        describe_decoding(&series->decoding, text);
    if (series->distinct_samples < series->task->samples)
        g_string_append(text, ", all samples the same reply");
    const char *dtype = bluff_json_text(series->model->entry, "dtype");
    g_string_append_printf(text, ", %s", dtype ? dtype : "server's precision");
    return g_string_free(text, FALSE);
}
