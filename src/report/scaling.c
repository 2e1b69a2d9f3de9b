/* Metrics against size and training step. */
#include "slice_sheet.h"

#define FAMILY "two models of one \"family\", with \"parameters\" or a \"step\""

/* People see a span, such as "70M to 12B", in place of the one that varies. */
static void add_size_and_step(bluff_sheet *sheet, bluff_place place, const char *size_span,
                              const char *step_span)
{
    g_autofree char *size = short_count(place.parameters);
    g_autofree char *step = isnan(place.step) ? NULL : g_strdup_printf("%.0f", place.step);
    bluff_sheet_number(sheet, "parameters", NULL, place.parameters);
    bluff_sheet_text(sheet, "size", NULL, size);
    bluff_sheet_text(sheet, NULL, "size", size_span ? size_span : size);
    bluff_sheet_number(sheet, "step", NULL, place.step);
    bluff_sheet_text(sheet, NULL, "step", step_span ? step_span : step);
}

static bool has_place(const bluff_series *series)
{
    bluff_place place = bluff_series_place(series);
    return place.family && !(isnan(place.parameters) && isnan(place.step));
}

/* One model alone is no curve. */
static bool is_on_curve(const bluff_frame *frame, const GPtrArray *frames)
{
    const char *family = bluff_series_place(frame->series).family;
    for (guint i = 0; has_place(frame->series) && i < frames->len; i++) {
        const bluff_frame *other = frames->pdata[i];
        if (other != frame && has_place(other->series) &&
            g_str_equal(bluff_series_place(other->series).family, family))
            return true;
    }
    return false;
}

static void note_left_out(const slice_sheet *self, const GPtrArray *frames)
{
    guint count = 0;
    const char *first = NULL;
    for (guint i = 0; i < frames->len; i++) {
        const bluff_series *series = ((const bluff_frame *)frames->pdata[i])->series;
        if (!has_place(series) && count++ == 0)
            first = series->model->name;
    }
    if (count && self->sheet)
        bluff_sheet_note(self->sheet,
                         "Left out for want of \"family\", or of \"parameters\" or \"step\": %u "
                         "of the models, such as %s.",
                         count, first);
}

static void add_model(slice_sheet *self, const bluff_frame *frame, const GArray *measures)
{
    g_autoptr(bluff_point) last = NULL;
    for (guint i = 0; i < measures->len; i++) {
        const bluff_measure *measure = &g_array_index(measures, bluff_measure, i);
        g_autoptr(bluff_point) point = bluff_slice_point(self->slice, frame, measure);
        if (!point->judged || (measure->is_auroc && !point->n))
            continue;
        if (!last) {
            bluff_sheet_text(slice_sheet_row(self), "model", "model", frame->series->model->name);
            slice_sheet_setting(self, NULL);
            slice_sheet_family(self, bluff_series_place(frame->series));
            add_size_and_step(self->sheet, bluff_series_place(frame->series), NULL, NULL);
        }
        slice_sheet_value(self, point, measure);
        bluff_point_free(last);
        last = g_steal_pointer(&point);
    }
    if (last) {
        bluff_sheet_count(self->sheet, "n", "n", last->judged);
        slice_sheet_gaps(self, last->incomplete);
    }
}

static void add_points(slice_sheet *self, const GPtrArray *frames)
{
    g_autoptr(GArray) measures =
        bluff_slice_measures(self->slice, self->options->metrics, self->options->thresholds);
    for (guint i = 0; i < frames->len; i++)
        if (is_on_curve(frames->pdata[i], frames))
            add_model(self, frames->pdata[i], measures);
    note_left_out(self, frames);
}

static bool build_scaling(bluff_study *study, const bluff_table_options *options, GPtrArray *sheets,
                          bluff_error *err)
{
    static const slice_table table = {
        "Scaling", "Each model's place in its family, with 95% intervals clustered by question.",
        .of_metrics = add_points};
    return slice_sheets_build(&table, study, options, sheets, err);
}

const bluff_table_kind table_scaling = {"scaling", "Size and training", FAMILY, build_scaling,
                                        false};

/* A verdict orders models, so like a rank it is withheld where many turns are missing. */
static const char *verdict_of(const bluff_slope *fit)
{
    bluff_estimate slope = fit->slope.estimate;
    if (fit->incomplete)
        return "unclear";
    return slope.low > 0 ? "rises" : slope.high < 0 ? "falls" : "unclear";
}

static void add_slope(slice_sheet *self, const bluff_slope *fit, const bluff_measure *measure)
{
    const char *key = bluff_measure_key(self->slice->task, measure);
    metric_heading shown = heading_of_measure(self->slice->task, measure);
    g_autofree char *from = short_count(fit->from), *to = short_count(fit->to);
    g_autofree char *span = g_strdup_printf("%s to %s", from, to);
    bluff_sheet *sheet = slice_sheet_row(self);
    bluff_sheet_text(sheet, NULL, "metric", shown.words);
    slice_sheet_setting(self, &measure->scoring);
    slice_sheet_family(self, fit->place);
    bool by_size = fit->axis == BLUFF_ALONG_SIZE;
    bluff_sheet_text(sheet, "against", NULL, by_size ? "parameters" : "step");
    add_size_and_step(sheet, fit->place, by_size ? span : NULL, by_size ? NULL : span);
    bluff_sheet_figure(sheet, key, "slope", shown.change_style, fit->slope.estimate);
    bluff_sheet_text(sheet, "verdict", "verdict", verdict_of(fit));
    bluff_sheet_number(sheet, "from", NULL, fit->from);
    bluff_sheet_number(sheet, "to", NULL, fit->to);
    bluff_sheet_count(sheet, "models", "models", fit->points);
    bluff_sheet_count(sheet, "n", "n", fit->slope.items);
    bluff_sheet_number(sheet, "p", NULL, fit->slope.p_value);
    slice_sheet_gaps(self, fit->incomplete);
}

static void add_slopes(slice_sheet *self, const GPtrArray *frames)
{
    g_autoptr(GPtrArray) on_curves = g_ptr_array_new();
    for (guint i = 0; i < frames->len; i++)
        if (is_on_curve(frames->pdata[i], frames))
            g_ptr_array_add(on_curves, frames->pdata[i]);
    g_autoptr(GArray) measures =
        bluff_slice_measures(self->slice, self->options->metrics, self->options->thresholds);
    for (guint m = 0; m < measures->len; m++) {
        const bluff_measure *measure = &g_array_index(measures, bluff_measure, m);
        g_autoptr(GPtrArray) points = bluff_slice_points(self->slice, on_curves, measure);
        g_autoptr(GArray) slopes = bluff_points_slopes(points);
        for (guint i = 0; i < slopes->len; i++)
            add_slope(self, &g_array_index(slopes, bluff_slope, i), measure);
        if (slopes->len)
            slice_sheet_note_too_few(self, measure, points, on_curves);
    }
    note_left_out(self, frames);
}

static bool build_slopes(bluff_study *study, const bluff_table_options *options, GPtrArray *sheets,
                         bluff_error *err)
{
    static const slice_table table = {
        "Slopes",
        "What ten times the parameters or steps add to a metric, by least squares within one "
        "family and stage; step 0 is not fitted. The 95% intervals come "
        "from the n shared questions (jackknife; DeLong for AUROC). They cover neither the luck of "
        "training nor the number of slopes.",
        .of_metrics = add_slopes};
    return slice_sheets_build(&table, study, options, sheets, err);
}

const bluff_table_kind table_slopes = {"slopes", "Slopes", FAMILY ", at one stage", build_slopes,
                                       false};
