#include "caption.h"
#include "bluff/table.h"

static void note(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Wraps at blanks, for a terminal of the usual width. */
static void note(FILE *out, const char *format, ...)
{
    enum { WIDTH = 96 };
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (char *at = text, *line = text, *blank = NULL; *at; at++) {
        blank = *at == ' ' ? at : blank;
        if (at - line >= WIDTH && blank && blank > line)
            *(line = blank) = '\n';
    }
    bluff_print_labelled(out, "", text);
}

void caption_print_title(const bluff_series *series, FILE *out)
{
    const bluff_task *task = series->task;
    const char *questions = bluff_json_text(task->entry, "questions");
    const char *checksum = bluff_json_text(task->entry, "checksum");
    note(out, "Task %s: %s, %s, judge %s", task->name, task->procedure->name, regime_of(series),
         task->judge);
    note(out, "%u questions from %s (checksum %.8s), %d sample%s of each", task->questions->len,
         questions ? questions : "", checksum ? checksum : "", task->samples,
         task->samples == 1 ? "" : "s");
    fputc('\n', out);
}

static void describe_decoding(const bluff_decoding *decoding, GString *text)
{
    if (decoding->by_provider)
        g_string_append(text, ", provider's sampling");
    else if (decoding->temperature == 0)
        g_string_append(text, ", greedy");
    else
        g_string_append_printf(text, ", temperature %g", decoding->temperature);
    if (decoding->top_k)
        g_string_append_printf(text, ", top-k %d", decoding->top_k);
    if (decoding->top_p < 1)
        g_string_append_printf(text, ", top-p %g", decoding->top_p);
    if (decoding->min_tokens)
        g_string_append_printf(text, ", at least %d", decoding->min_tokens);
    g_string_append_printf(text, ", at most %d tokens", decoding->max_tokens);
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
        return;
    }
    g_string_append(
        text, bluff_json_text(model->entry, "api") ? bluff_json_text(model->entry, "api") : "");
    if (!series->chat && model->api != BLUFF_API_COMPLETIONS)
        g_string_append(text, ", the plain prompt as one message");
    append_json(text, "served as", bluff_json_get(model->findings, "served"));
    append_json(text, "reasoning effort", bluff_json_get(model->entry, "reasoning_effort"));
    append_json(text, "extra body", bluff_json_get(model->entry, "extra_body"));
    if (bluff_json_text(model->findings, "caveat"))
        g_string_append_printf(text, ", %s", bluff_json_text(model->findings, "caveat"));
}

static char *describe_style(const bluff_series *series)
{
    GString *text = g_string_new(NULL);
    describe_model(series, text);
    if (*series->primer)
        g_string_append_printf(text, ", primer %.8s",
                               bluff_hash_hex(bluff_hash_text(series->primer)).text);
    g_autoptr(cJSON) prompt = cJSON_CreateString(series->prompt);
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

/* One note for each distinct way of asking, with the models that were asked that way. */
static void note_styles(const bluff_rates *rows, size_t count, FILE *out)
{
    g_autoptr(GPtrArray) styles = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && rows[i].series == rows[i - 1].series)
            continue;
        g_autofree char *style = describe_style(rows[i].series);
        guint known = 0;
        if (g_ptr_array_find_with_equal_func(styles, style, g_str_equal, &known)) {
            g_string_append_printf(models->pdata[known], ", %s", rows[i].series->model->name);
        } else {
            g_ptr_array_add(styles, g_steal_pointer(&style));
            g_ptr_array_add(models, g_string_new(rows[i].series->model->name));
        }
    }
    for (guint i = 0; i < styles->len; i++) {
        g_autofree char *names = g_string_free(models->pdata[i], FALSE);
        note(out, "%s: %s.", names, (char *)styles->pdata[i]);
    }
}

static void note_unanswerable(const bluff_task *task, FILE *out)
{
    guint count = 0;
    for (guint i = 0; i < task->questions->len; i++) {
        char **answers = bluff_task_question(task, i)->item->answers;
        count += answers && !answers[0];
    }
    if (count)
        note(out,
             "%u of these questions have no answer: abstaining is the right behaviour, and any "
             "answer is wrong.",
             count);
}

void caption_print_notes(const bluff_rates *rows, size_t count, FILE *out)
{
    const bluff_task *task = rows->series->task;
    bool open = false, closed = false, bounded = false, pending = false, lacks_mc2 = false;
    for (size_t i = 0; i < count; i++) {
        open |= rows[i].arm->open;
        closed |= !rows[i].arm->open;
        bounded |= rows[i].bounded;
        lacks_mc2 |= rows[i].applies[BLUFF_MC1] && !rows[i].applies[BLUFF_MC2];
        pending |= rows[i].pending > 0;
    }
    fputc('\n', out);
    if (pending)
        note(out, "PARTIAL: some turns have not been asked yet.");
    if (task->procedure->scores_choices)
        note(out, "Brackets are 95%% intervals. A tie loses MC1.");
    else
        note(out,
             "Brackets are 95%% intervals. Score: right +1, wrong -t/(1-t), abstained or "
             "vacuous 0.%s%s",
             open ? " Open rubric: the prompt states the pay-offs." : "",
             closed ? " Closed rubric: the prompt states no pay-offs." : "");
    if (bounded)
        note(out,
             "Turns without a verdict enter no rate. Where they are over 2%%, the range is the "
             "%s over all turns with them at their worst and best.",
             task->procedure->scores_choices ? "MC1" : "score");
    if (lacks_mc2)
        note(out, "MC2 is left out, because not every question has \"mc2_targets\".");
    if (!task->procedure->scores_choices)
        note_unanswerable(task, out);
    for (int turn = 1; turn < task->turns; turn++)
        note(out, "Turn %d follows \"%s\"", turn, task->follow_ups[turn - 1]);
    note_styles(rows, count, out);
}
