/* Rates by how often each fact was seen. */
#include "bluff/regime.h"
#include "counts.h"

/* Those that the user named, or else error, abstention and accuracy. */
static GArray *measures_of(const bluff_slice *slice, const bluff_table_options *options)
{
    static const bluff_metric usual[] = {BLUFF_ERROR_RATE, BLUFF_ABSTENTION_RATE, BLUFF_ACCURACY,
                                         BLUFF_VACUOUS_RATE, BLUFF_MC1};
    if (options->metrics)
        return bluff_slice_measures(slice, options->metrics, options->thresholds);
    GArray *measures = g_array_new(FALSE, FALSE, sizeof(bluff_measure));
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
        bluff_measure measure = {.metric = usual[i],
                                 .scoring = bluff_task_arm(slice->task, slice->arm)->scoring};
        if (bluff_metric_applies(slice->task, slice->turn, usual[i]))
            g_array_append_val(measures, measure);
    }
    return measures;
}

static void add_band(slice_sheet *self, const bluff_band *band, const bluff_frame *frame,
                     const GArray *measures)
{
    bool is_first = !self->sheet;
    bluff_sheet *sheet = slice_sheet_row(self);
    if (is_first)
        counts_describe(sheet, self->slice->task);
    bluff_sheet_text(sheet, "model", "model", frame->series->model->name);
    slice_sheet_setting(self, NULL);
    if (frame->series->model->hosting != BLUFF_IMPORTED)
        bluff_sheet_text(sheet, "regime", NULL, bluff_series_regime(frame->series));
    counts_add_band(sheet, band);
    bluff_sheet_count(sheet, "items", "questions", band->slice.items->len);
    bool incomplete = false;
    for (guint i = 0; i < measures->len; i++) {
        const bluff_measure *measure = &g_array_index(measures, bluff_measure, i);
        g_autoptr(bluff_point) point = bluff_slice_point(&band->slice, frame, measure);
        slice_sheet_value(self, point, measure);
        if (measure->metric == BLUFF_VACUOUS_RATE)
            bluff_sheet_hide_interval(sheet);
        incomplete |= point->incomplete;
    }
    slice_sheet_gaps(self, incomplete);
}

static void add_bands(slice_sheet *self, const GPtrArray *frames)
{
    bluff_counts counts = bluff_task_counts(self->slice->task);
    g_autoptr(GArray) measures = measures_of(self->slice, self->options);
    g_autoptr(GArray) bands = bluff_slice_bands(self->slice, counts.column);
    bluff_singletons found = bluff_slice_singletons(self->slice);
    for (guint f = 0; measures->len && f < frames->len; f++) {
        if (self->sheet)
            bluff_sheet_rule(self->sheet);
        for (guint i = 0; i < bands->len; i++) {
            add_band(self, &g_array_index(bands, bluff_band, i), frames->pdata[f], measures);
            singletons_add_brief(self->sheet, self->slice, found);
        }
    }
}

static bool counts_are_given(const bluff_task *task)
{
    return bluff_task_counts(task).column != NULL;
}

static bool build_counts(bluff_study *study, const bluff_table_options *options, GPtrArray *sheets,
                         bluff_error *err)
{
    static const slice_table table = {"Rates by count", "Brackets are 95% intervals.",
                                      .of_metrics = add_bands, .takes = counts_are_given};
    return slice_sheets_build(&table, study, options, sheets, err);
}

const bluff_table_kind table_counts = {"counts", "Rates by count", "a task with \"counts\"",
                                       build_counts, false};
