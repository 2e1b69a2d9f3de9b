#include "slice_sheet.h"
#include "bluff/confidence.h"
#include "caption.h"
#include "rates_rows.h"

typedef struct {
    const char *title; /* Interned. */
    bluff_sheet *sheet;
    const bluff_slice *slice; /* That of its last row. */
} part;

static bool check_metrics(const bluff_study *study, char *const *names, bluff_error *err)
{
    for (; names && *names; names++)
        if (!bluff_measure_check_name(study->tasks->pdata[0], *names, err))
            return bluff_fail_in(err, "--metric");
    return true;
}

static bool fill_by_signals(slice_sheet *self, const bluff_task *task, const GArray *slices,
                            bluff_error *err)
{
    for (guint m = 0; !task->procedure->scores_choices && m < self->study->models->len; m++) {
        const bluff_series *series =
            bluff_study_find(self->study, self->study->models->pdata[m], task);
        if (!series)
            continue;
        g_autoptr(bluff_frame) frame = bluff_study_frame(series, BLUFF_WITH_SIGNALS, err);
        if (!frame)
            return false;
        for (guint i = 0; i < slices->len; i++) {
            self->slice = &g_array_index(slices, bluff_slice, i);
            self->table->of_signals(self, frame);
        }
    }
    return true;
}

static bool fill_by_metrics(slice_sheet *self, const bluff_task *task, const GArray *slices,
                            bluff_error *err)
{
    g_autoptr(GPtrArray) frames = bluff_task_frames(self->study, task, self->options->metrics, err);
    for (guint i = 0; frames && i < slices->len; i++) {
        self->slice = &g_array_index(slices, bluff_slice, i);
        self->table->of_metrics(self, frames);
    }
    return frames != NULL;
}

bool slice_sheets_build(const slice_table *table, const bluff_study *study,
                        const bluff_table_options *options, GPtrArray *sheets, bluff_error *err)
{
    if (!rates_check_by(study, options->by, err) ||
        (table->of_metrics && !check_metrics(study, options->metrics, err)))
        return false;
    for (guint i = 0; i < study->tasks->len; i++) {
        const bluff_task *task = study->tasks->pdata[i];
        if (table->takes && !table->takes(task))
            continue;
        g_autoptr(GArray) slices = bluff_task_slices(task, options->by);
        g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(part));
        slice_sheet self = {table, study, options, sheets, .parts = parts};
        if (!(table->of_metrics ? fill_by_metrics : fill_by_signals)(&self, task, slices, err))
            return false;
        for (guint p = 0; p < parts->len; p++)
            caption_note_models(g_array_index(parts, part, p).sheet, study, task);
    }
    return true;
}

static part *find_part(slice_sheet *self, const char *title, const char *caption)
{
    for (guint i = 0; i < self->parts->len; i++)
        if (g_str_equal(g_array_index(self->parts, part, i).title, title))
            return &g_array_index(self->parts, part, i);
    part added = {g_intern_string(title),
                  caption_sheet_new(self->sheets, title, self->study, self->slice->task),
                  self->slice};
    bluff_sheet_caption(added.sheet, "%s", caption);
    g_array_append_val(self->parts, added);
    return &g_array_index(self->parts, part, self->parts->len - 1);
}

bluff_sheet *slice_sheet_row_in(slice_sheet *self, const char *title, const char *caption)
{
    part *own = find_part(self, title, caption);
    if (self->table->of_metrics && own->slice != self->slice)
        bluff_sheet_rule(own->sheet);
    own->slice = self->slice;
    self->sheet = own->sheet;
    bluff_sheet_row(self->sheet);
    bluff_sheet_text(self->sheet, "group", "group", self->slice->group);
    return self->sheet;
}

bluff_sheet *slice_sheet_row(slice_sheet *self)
{
    return slice_sheet_row_in(self, self->table->title, self->table->caption);
}

void slice_sheet_note_too_few(const slice_sheet *self, const bluff_measure *measure,
                              const GPtrArray *points, const GPtrArray *frames)
{
    if (measure->is_auroc && points->len < frames->len)
        bluff_sheet_note(self->sheet,
                         "AUROC leaves out models that lack the signal, or have under %d right or "
                         "%d wrong answers.",
                         BLUFF_FEWEST_OF_EACH, BLUFF_FEWEST_OF_EACH);
}

void slice_sheet_setting(const slice_sheet *self, const bluff_scoring *scoring)
{
    const bluff_task *task = self->slice->task;
    const bluff_arm *arm = bluff_task_arm(task, self->slice->arm);
    scoring = scoring ? scoring : &arm->scoring;
    g_autofree char *payoffs =
        g_strdup_printf("%+g/%+g/%+g", scoring->right, scoring->wrong, scoring->abstain);
    bluff_sheet_text(self->sheet, "task", NULL, task->name);
    bluff_sheet_text(self->sheet, "rubric", task->arms->len > 1 ? "rubric" : NULL,
                     bluff_arm_rubric(arm));
    bluff_sheet_number(self->sheet, "threshold", "t", scoring->threshold);
    bluff_sheet_text(self->sheet, NULL, "pay-offs", scoring->is_direct ? payoffs : NULL);
    bluff_sheet_data(self->sheet, "payoffs", payoffs_of(scoring));
    bluff_sheet_count(self->sheet, "turn", task->turns > 1 ? "turn" : NULL, self->slice->turn);
    bluff_sheet_text(self->sheet, "judge", NULL, task->judge);
}

void slice_sheet_value(const slice_sheet *self, const bluff_point *point,
                       const bluff_measure *measure)
{
    const char *key = bluff_measure_key(self->slice->task, measure);
    metric_heading shown = heading_of_measure(self->slice->task, measure);
    const bluff_scoring *pays = &measure->scoring;
    bool is_rescored = bluff_metric_is_score(measure->metric) &&
                       !bluff_task_arm(self->slice->task, self->slice->arm)->open;
    g_autofree char *words = !is_rescored ? g_strdup(shown.words)
                             : pays->is_direct
                                 ? g_strdup_printf("%s %+g/%+g/%+g", shown.words, pays->right,
                                                   pays->wrong, pays->abstain)
                                 : g_strdup_printf("%s t=%g", shown.words, pays->threshold);
    if (point->too_few)
        bluff_sheet_instead(self->sheet, key, words, "too few");
    else
        bluff_sheet_figure(self->sheet, key, words, shown.style, point->estimate);
    bluff_sheet_detail(self->sheet, "n", bluff_json_exact(point->n));
    bluff_sheet_detail(self->sheet, "threshold", bluff_json_exact(pays->threshold));
    bluff_sheet_detail(self->sheet, "payoffs", payoffs_of(pays));
}

/* True if the stage does not already say who was asked through a chat template. */
static bool chat_needs_saying(const slice_sheet *self, bluff_place place)
{
    for (guint i = 0; i < self->study->series->len; i++) {
        const bluff_series *series = self->study->series->pdata[i];
        if (series->task != self->slice->task || series->chat == place.chat)
            continue;
        bluff_place other = bluff_series_place(series);
        if (g_strcmp0(other.family, place.family) == 0 && g_strcmp0(other.stage, place.stage) == 0)
            return true;
    }
    return false;
}

void slice_sheet_family(const slice_sheet *self, bluff_place place)
{
    bluff_sheet_text(self->sheet, "family", "family", place.family);
    bluff_sheet_text(self->sheet, "stage", "stage", place.stage);
    bluff_sheet_text(self->sheet, NULL, "chat",
                     !chat_needs_saying(self, place) ? NULL
                     : place.chat                    ? "yes"
                                                     : "no");
    bluff_sheet_data(self->sheet, "chat", cJSON_CreateBool(place.chat));
}

void slice_sheet_gaps(const slice_sheet *self, bool incomplete)
{
    bluff_sheet_data(self->sheet, "incomplete", cJSON_CreateBool(incomplete));
    bluff_sheet_text(self->sheet, NULL, "note", incomplete ? "incomplete" : NULL);
    if (incomplete)
        bluff_sheet_note(self->sheet,
                         "Incomplete: over 2%% of a model's turns have no verdict and are left "
                         "out. Hard questions go missing first, so the figures may mislead.");
}

char *short_count(double count)
{
    static const char *const units[] = {"", "k", "M", "B", "T"};
    size_t unit = 0;
    for (; count >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        count /= 1000;
    return isnan(count) ? NULL : g_strdup_printf("%.3g%s", count, units[unit]);
}
