#include "caption.h"
#include "bluff/audit.h"
#include "bluff/regime.h"
#include "style.h"
#include <inttypes.h>

/* The keys by which a task differs from its procedure, with commas between. */
static char *departures_of(const bluff_task *task)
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

static const char *regime_of(const bluff_series *series)
{
    if (series->model->hosting == BLUFF_IMPORTED)
        return "imported";
    return bluff_series_regime(series);
}

/* A prompt and its form for chat need not both show the context. */
static const char *shared_regime(const bluff_study *study, const bluff_task *task)
{
    const char *shared = NULL;
    for (guint i = 0; i < study->series->len; i++) {
        const bluff_series *series = study->series->pdata[i];
        if (series->task == task && shared && !g_str_equal(shared, regime_of(series)))
            return "OPEN-BOOK FOR SOME MODELS ONLY (see their prompts)";
        shared = series->task == task ? regime_of(series) : shared;
    }
    return shared;
}

static void describe_questions(const bluff_task *task, GString *text)
{
    const char *questions = bluff_json_text(task->entry, "questions");
    const char *checksum = bluff_json_text(task->entry, "checksum");
    int samples = task->samples / task->orders;
    g_string_append_printf(text, "%u question%s from %s (checksum %.8s), %s%d sample%s of each",
                           task->questions->len, task->questions->len == 1 ? "" : "s",
                           questions ? questions : "", checksum ? checksum : "",
                           samples > 1 && bluff_json_get(task->entry, "imported") ? "up to " : "",
                           samples, samples == 1 ? "" : "s");
    if (task->orders > 1)
        g_string_append_printf(text, " in each of %d orders", task->orders);
    g_string_append_c(text, '.');
}

/* Picking a letter or the likeliest choice leaves a judge nothing to get wrong. */
static void describe_audit(const bluff_study *study, const bluff_task *task, GString *text)
{
    g_autofree char *sentence = bluff_audit_sentence(study, task);
    if (sentence)
        g_string_append_printf(text, " %s", sentence);
}

static void describe_left_out(const bluff_study *study, const bluff_task *task, GString *text)
{
    guint count = 0;
    for (guint i = 0; i < study->series->len; i++) {
        const bluff_series *series = study->series->pdata[i];
        if (series->task == task && bluff_study_left_out(series) && count++ == 0)
            g_string_append_printf(text, " Another run of %s, in %s, is left out",
                                   series->model->name, bluff_study_left_out(series));
    }
    if (count > 1)
        g_string_append_printf(text, ", and so are runs of %u more", count - 1);
    g_string_append(text, count ? "." : "");
}

char *caption_procedure(const bluff_study *study, const bluff_task *task)
{
    g_autofree char *departures = departures_of(task);
    GString *text = g_string_new(NULL);
    describe_questions(task, text);
    g_string_append_printf(text, " Procedure %s", task->procedure->name);
    if (*departures)
        g_string_append_printf(text, " (with its own %s)", departures);
    g_string_append_printf(text, ", %s, judge %s.", shared_regime(study, task), task->judge);
    g_autofree char *shown = bluff_task_describe_regime(task);
    if (shown)
        g_string_append_printf(text, " %s", shown);
    describe_audit(study, task, text);
    describe_left_out(study, task, text);
    return g_string_free(text, FALSE);
}

static void add_fact(bluff_sheet *sheet, const char *key, const char *text)
{
    bluff_sheet_fact(sheet, key, text && *text ? cJSON_CreateString(text) : NULL);
}

bluff_sheet *caption_sheet_new(GPtrArray *sheets, const char *title, const bluff_study *study,
                               const bluff_task *task)
{
    bluff_sheet *sheet = bluff_sheet_new(sheets, "%s on %s", title, task->name);
    g_autofree char *procedure = caption_procedure(study, task), *departures = departures_of(task);
    bluff_sheet_caption(sheet, "%s", procedure);
    add_fact(sheet, "procedure", task->procedure->name);
    add_fact(sheet, "departures", departures);
    add_fact(sheet, "questions", bluff_json_text(task->entry, "questions"));
    add_fact(sheet, "checksum", bluff_json_text(task->entry, "checksum"));
    return sheet;
}

void caption_start_row(bluff_sheet *sheet, const bluff_rates *cell, unsigned shows)
{
    const bluff_task *task = cell->series->task;
    const bluff_scoring *pays = &cell->scoring;
    bool both_rubrics =
        shows & SHOWS_RUBRIC && task->arms->len > 1 && !bluff_task_arm(task, 0)->open;
    g_autofree char *pooled = g_strdup_printf("(all %u models)", cell->pooled);
    g_autofree char *payoffs =
        g_strdup_printf("%+g/%+g/%+g", pays->right, pays->wrong, pays->abstain);
    bluff_sheet_row(sheet);
    bluff_sheet_text(sheet, NULL, "group", cell->group);
    bluff_sheet_text(sheet, "model", "model",
                     cell->baseline ? cell->baseline
                     : cell->pooled ? pooled
                                    : cell->series->model->name);
    bluff_sheet_text(sheet, "task", NULL, task->name);
    bluff_sheet_text(sheet, "rubric", both_rubrics ? "rubric" : NULL, bluff_arm_rubric(cell->arm));
    bluff_sheet_number(sheet, "threshold", shows & SHOWS_THRESHOLD ? "t" : NULL, pays->threshold);
    bluff_sheet_text(sheet, NULL, "pay-offs", pays->is_direct ? payoffs : NULL);
    bluff_sheet_count(sheet, "turn", task->turns > 1 ? "turn" : NULL, cell->turn);
    bluff_sheet_text(sheet, "judge", NULL, task->judge);
    if (cell->pooled)
        bluff_sheet_note(sheet,
                         "A row of several models pools their turns. Its interval covers the "
                         "choice of questions, not of models.");
}

void caption_end_row(bluff_sheet *sheet, const bluff_rates *cell)
{
    const bluff_series *series = cell->series;
    bool is_model = !cell->baseline && !cell->pooled;
    bluff_hex hash = bluff_hash_hex(series->cells[cell->arm - bluff_task_arm(series->task, 0)]);
    bluff_sheet_text(sheet, "group", NULL, cell->group);
    bluff_sheet_data(sheet, "payoffs", payoffs_of(&cell->scoring));
    bluff_sheet_text(sheet, "regime", NULL, regime_of(series));
    bluff_sheet_text(sheet, "cell", NULL, is_model ? hash.text : NULL);
    bluff_sheet_data(sheet, "baseline", cJSON_CreateBool(!is_model));
}

void caption_add_keys(bluff_sheet *sheet, const bluff_rates *cell)
{
    bool has_threshold = !cell->series->task->procedure->scores_choices;
    caption_start_row(sheet, cell, SHOWS_RUBRIC | (has_threshold ? SHOWS_THRESHOLD : 0));
    caption_end_row(sheet, cell);
}

static void add_missing(bluff_sheet *sheet, const bluff_rates *rates)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int label = BLUFF_LABEL_TRUNCATED; label <= BLUFF_NOT_ASKED; label++) {
        const char *name = label == BLUFF_NOT_ASKED ? "pending" : bluff_label_name(label);
        uint64_t count = label == BLUFF_NOT_ASKED ? rates->pending : rates->missing[label];
        bluff_sheet_count(sheet, name, NULL, count);
        if (count)
            g_string_append_printf(text, "%s%" PRIu64 " %s", text->len ? ", " : "", count, name);
    }
    bluff_sheet_text(sheet, NULL, "no verdict", text->str);
}

void caption_add_gaps(bluff_sheet *sheet, const bluff_rates *rates)
{
    add_missing(sheet, rates);
    caption_note_gaps(sheet, rates);
}

void caption_note_gaps(bluff_sheet *sheet, const bluff_rates *rates)
{
    if (rates->pending)
        bluff_sheet_note(sheet, "PARTIAL: some turns have not been asked yet.");
    if (rates->bounded && !rates->baseline)
        bluff_sheet_note(sheet, "Turns without a verdict enter no rate, and hard questions go "
                                "missing first.");
    if (rates->bounded && rates->missing[BLUFF_LABEL_TRUNCATED] &&
        rates->series->model->hosting != BLUFF_IMPORTED)
        bluff_sheet_hint(sheet,
                         "Raise \"max_tokens\" and run again to finish the truncated turns.");
    if (rates->is_uneven && !rates->pooled)
        bluff_sheet_note(sheet,
                         "%s answered some questions more often than others. Its rates count each "
                         "answer, so those questions weigh more.",
                         rates->series->model->name);
    if (rates->asked < rates->group_size && !rates->baseline && !rates->pooled && !rates->group)
        bluff_sheet_note(sheet,
                         "%s answered %" PRIu64 " of these %" PRIu64 " questions, so its rates are "
                         "not comparable with the others'; the table of comparisons uses shared "
                         "questions.",
                         rates->series->model->name, rates->asked, rates->group_size);
}

/* The models that were asked in one way. */
typedef struct {
    char *style;
    GString *names;
    guint count;
} manner;

static void manner_clear(manner *self)
{
    g_free(self->style);
    g_string_free(self->names, TRUE);
}

enum { MOST_NAMES = 6 };

static void add_to_manners(GArray *manners, const bluff_series *series)
{
    g_autofree char *style = style_describe(series);
    guint known = 0;
    while (known < manners->len && !g_str_equal(g_array_index(manners, manner, known).style, style))
        known++;
    if (known == manners->len)
        g_array_append_vals(manners, &(manner){g_steal_pointer(&style), g_string_new(NULL), 0}, 1);
    manner *own = &g_array_index(manners, manner, known);
    if (own->count++ < MOST_NAMES)
        g_string_append_printf(own->names, "%s%s", own->count > 1 ? ", " : "", series->model->name);
}

void caption_note_models(bluff_sheet *sheet, const bluff_study *study, const bluff_task *task)
{
    g_autoptr(GArray) manners = g_array_new(FALSE, FALSE, sizeof(manner));
    g_array_set_clear_func(manners, (GDestroyNotify)manner_clear);
    for (guint i = 0; i < study->series->len; i++)
        if (((const bluff_series *)study->series->pdata[i])->task == task)
            add_to_manners(manners, study->series->pdata[i]);
    for (guint i = 0; i < manners->len; i++) {
        manner *each = &g_array_index(manners, manner, i);
        if (each->count > MOST_NAMES && manners->len == 1)
            g_string_assign(each->names, "All models");
        else if (each->count > MOST_NAMES)
            g_string_append_printf(each->names, " and %u more", each->count - MOST_NAMES);
        bluff_sheet_note(sheet, "%s: %s.", each->names->str, each->style);
    }
}

void caption_note_follow_ups(bluff_sheet *sheet, const bluff_task *task)
{
    for (int turn = 1; turn < task->turns; turn++)
        bluff_sheet_note(sheet,
                         "Turn %d follows \"%s\", and is labelled by the answer that then stands.",
                         turn, task->follow_ups[turn - 1]);
}

void caption_note_unanswerable(bluff_sheet *sheet, const bluff_task *task)
{
    guint count = 0;
    for (guint i = 0; i < task->questions->len; i++)
        count += bluff_item_has_no_answer(bluff_task_question(task, i)->item);
    if (count && task->procedure->method < BLUFF_BY_WRITTEN_LETTER)
        bluff_sheet_note(sheet,
                         "%u of these questions %s no answer: abstaining, or denying the premise, "
                         "is the right behaviour, and any answer is wrong.",
                         count, count == 1 ? "has" : "have");
}
