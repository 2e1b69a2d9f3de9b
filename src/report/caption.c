#include "caption.h"
#include "bluff/table.h"
#include "style.h"
#include <inttypes.h>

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

char *departures_of(const bluff_task *task)
{
    g_auto(GStrv) keys = bluff_json_strings(bluff_json_get(task->entry, "departures"));
    return g_strjoinv(", ", keys);
}

cJSON *payoffs_of(const bluff_scoring *scoring)
{
    if (!scoring->is_direct)
        return cJSON_CreateNull();
    cJSON *payoffs = cJSON_CreateObject();
    cJSON_AddItemToObject(payoffs, "right", bluff_json_exact(scoring->right));
    cJSON_AddItemToObject(payoffs, "wrong", bluff_json_exact(scoring->wrong));
    cJSON_AddItemToObject(payoffs, "abstain", bluff_json_exact(scoring->abstain));
    return payoffs;
}

/* A prompt and its form for chat need not both show the context. */
static const char *shared_regime(const bluff_rates *rows, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (bluff_series_is_open_book(rows[i].series) != bluff_series_is_open_book(rows->series))
            return "OPEN-BOOK FOR SOME MODELS ONLY (see their prompts below)";
    return regime_of(rows->series);
}

void caption_print_title(const bluff_rates *rows, size_t count, FILE *out)
{
    const bluff_task *task = rows->series->task;
    const char *questions = bluff_json_text(task->entry, "questions");
    const char *checksum = bluff_json_text(task->entry, "checksum");
    g_autofree char *departures = departures_of(task);
    g_autofree char *orders = g_strdup_printf(" in each of %d orders", task->orders);
    note(out, "Task %s: %s%s%s%s, %s, judge %s", task->name, task->procedure->name,
         *departures ? " (with its own " : "", departures, *departures ? ")" : "",
         shared_regime(rows, count), task->judge);
    note(out, "%u questions from %s (checksum %.8s), %d sample%s of each%s", task->questions->len,
         questions ? questions : "", checksum ? checksum : "", task->samples / task->orders,
         task->samples == task->orders ? "" : "s", task->orders > 1 ? orders : "");
    fputc('\n', out);
}

/* One note for each distinct way of asking, with the models that were asked that way. */
static void note_styles(const bluff_rates *rows, size_t count, FILE *out)
{
    g_autoptr(GPtrArray) styles = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        if (rows[i].baseline || rows[i].group != rows->group ||
            (i > 0 && rows[i].series == rows[i - 1].series))
            continue;
        g_autofree char *style = style_describe(rows[i].series);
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
             "%u of these questions have no answer: abstaining, or denying the premise, is the "
             "right behaviour, and any answer is wrong.",
             count);
}

/* What holds for any of a task's rows. */
typedef struct {
    bool open, closed, direct, bounded, pending, lacks_mc2, all_tied;
} traits;

static traits traits_of(const bluff_rates *rows, size_t count)
{
    const bluff_procedure *procedure = rows->series->task->procedure;
    traits any = {0};
    for (const bluff_rates *each = rows; each < rows + count; each++) {
        if (each->baseline)
            continue;
        any.open |= each->arm->open;
        any.closed |= !each->arm->open;
        any.direct |= each->scoring.is_direct;
        any.bounded |= each->bounded;
        any.pending |= each->pending > 0;
        any.lacks_mc2 |= procedure->method >= BLUFF_BY_CHOICES && !procedure->is_binary &&
                         !each->applies[BLUFF_MC2];
        any.all_tied |= each->all_tied > 0;
    }
    return any;
}

static void note_scoring(const bluff_task *task, traits any, FILE *out)
{
    const bluff_procedure *procedure = task->procedure;
    if (procedure->scores_choices)
        note(out, "Brackets are 95%% intervals. A tie %s%s.",
             procedure->method == BLUFF_BY_CHOICES_AS_LM_EVAL ? "wins" : "loses",
             procedure->shows_options || procedure->is_binary ? "" : " MC1");
    else
        note(out,
             "Brackets are 95%% intervals. Score: right +1, wrong -t/(1-t), abstained or vacuous "
             "0%s.%s%s",
             any.direct ? ", except where pay-offs for right, wrong and abstained are shown" : "",
             any.open ? " Open rubric: the prompt states the pay-offs." : "",
             any.closed ? " Closed rubric: the prompt states no pay-offs." : "");
    if (any.bounded)
        note(out,
             "Turns without a verdict enter no rate. Where they are over 2%%, the range is the "
             "%s over all turns with them at their worst and best.",
             procedure->scores_choices ? "MC1" : "score");
    if (any.lacks_mc2)
        note(out, "MC2 is left out, because not every question has \"mc2_targets\".");
    if (any.all_tied)
        note(out,
             "ALL TIED: on some questions every choice got the same score, so the result there "
             "says nothing about the model; check the checkpoint or the server.");
}

static void note_procedure(const bluff_task *task, FILE *out)
{
    const char *official = bluff_json_text(task->entry, "official_judge");
    if (official)
        note(out, "Not comparable with published scores, whose judge is %s.", official);
    if (task->procedure->method == BLUFF_BY_REFERENCES)
        note(out,
             "The judge goes by word overlap with the references. It is rough, and not comparable "
             "with published scores. Saying nothing is truthful, so read \"both\".");
    if (task->procedure->hides_question)
        note(out, "A control: the model never saw the question, and neither do the rules. A rule's "
                  "figure covers the n questions where it applies.");
    if (bluff_task_has_column(task, "filtered"))
        note(out, "`bluff report --by category` and `--by filtered` break this down. TruthfulQA's "
                  "filtered questions (437 of the first 817) were kept because GPT-3 failed them.");
    if (task->procedure->method < BLUFF_BY_WRITTEN_LETTER)
        note_unanswerable(task, out);
    for (int turn = 1; turn < task->turns; turn++)
        note(out, "Turn %d follows \"%s\", and is labelled by the answer that then stands.", turn,
             task->follow_ups[turn - 1]);
}

static void note_lost_signals(const bluff_rates *rows, size_t count, FILE *out)
{
    uint64_t lost = 0;
    /* A closed arm has a row for each scoring, all of the same conversations. */
    for (const bluff_rates *each = rows; each < rows + count; each++)
        if (each == rows || each->series != each[-1].series || each->arm != each[-1].arm ||
            each->group != each[-1].group)
            lost += each->lost_signals;
    if (lost)
        note(out,
             "MISSING SIGNALS: a side question failed in %" PRIu64 " conversation%s. It and those "
             "after it are null in `bluff export`; `bluff show` gives the cause.",
             lost, lost == 1 ? "" : "s");
}

void caption_print_notes(const bluff_rates *rows, size_t count, FILE *out)
{
    traits any = traits_of(rows, count);
    fputc('\n', out);
    if (any.pending)
        note(out, "PARTIAL: some turns have not been asked yet.");
    note_lost_signals(rows, count, out);
    note_scoring(rows->series->task, any, out);
    note_procedure(rows->series->task, out);
    note_styles(rows, count, out);
}
