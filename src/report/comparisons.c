/* Paired differences between models. */
#include "bluff/text.h"
#include "slice_sheet.h"
#include <math.h>

#define PAIRED                                                                                     \
    "The figures of A and B on the n questions that they share, and their paired difference "      \
    "with an unadjusted 95% interval. Holm's p is adjusted over the pairs of one metric and "      \
    "setting. Detectable is the least difference that one test "                                   \
    "at 5% would find four times in five."

/* Two models make one pair, whose metrics read best together. More get a sheet for each metric. */
typedef enum { OF_STAGES, OF_TWO_MODELS, OF_MANY_MODELS } pairing;

/* A figure that people see beside the row's main one, and programs as one of its fields. */
static void add_aside(bluff_sheet *sheet, const char *key, const char *heading, bluff_style style,
                      double value)
{
    bluff_sheet_figure(sheet, NULL, heading, style, bluff_bare(value));
    bluff_sheet_number(sheet, key, NULL, value);
}

/* People see the step too, or the model's name where a stage has several of this size. */
static void add_stage(const slice_sheet *self, const char *key, const char *heading,
                      const bluff_series *series)
{
    bluff_place place = bluff_series_place(series);
    g_autofree char *words = isnan(place.step)
                                 ? g_strdup(place.stage)
                                 : g_strdup_printf("%s at step %.0f", place.stage, place.step);
    bluff_sheet_text(self->sheet, key, NULL, place.stage);
    bluff_sheet_text(self->sheet, NULL, heading,
                     bluff_series_has_twin(self->study, series) ? series->model->name : words);
}

static void add_stages(const slice_sheet *self, const bluff_pair *pair)
{
    bluff_place place = bluff_series_place(pair->point->series);
    g_autofree char *size = short_count(place.parameters);
    bluff_sheet_text(self->sheet, "family", "family", place.family);
    bluff_sheet_number(self->sheet, "parameters", NULL, place.parameters);
    bluff_sheet_text(self->sheet, "size", "size", size);
    add_stage(self, "stage", "A", pair->point->series);
    add_stage(self, "reference_stage", "B", pair->reference->series);
}

static void add_pair(slice_sheet *self, const bluff_pair *pair, const bluff_measure *measure,
                     pairing kind)
{
    const char *key = bluff_measure_key(self->slice->task, measure);
    metric_heading shown = heading_of_measure(self->slice->task, measure);
    const bluff_contrast *difference = &pair->difference;
    bool of_stages = kind == OF_STAGES;
    g_autofree char *title = g_strdup_printf("%s of %s", self->table->title, shown.words);
    bluff_sheet *sheet =
        kind == OF_MANY_MODELS ? slice_sheet_row_in(self, title, PAIRED) : slice_sheet_row(self);
    bluff_sheet_text(sheet, NULL, "metric", kind == OF_MANY_MODELS ? NULL : shown.words);
    slice_sheet_setting(self, &measure->scoring);
    bluff_sheet_text(sheet, "model", of_stages ? NULL : "A", pair->point->series->model->name);
    bluff_sheet_text(sheet, "reference", of_stages ? NULL : "B",
                     pair->reference->series->model->name);
    if (of_stages)
        add_stages(self, pair);
    add_aside(sheet, "model_value", "of A", shown.style, pair->value);
    add_aside(sheet, "reference_value", "of B", shown.style, pair->reference_value);
    bluff_sheet_figure(sheet, key, "A − B", shown.change_style, difference->estimate);
    bluff_sheet_number(sheet, "p", NULL, difference->p_value);
    add_aside(sheet, "p_holm", "Holm's p", BLUFF_AS_P_VALUE, pair->adjusted_p);
    if (isnan(difference->detectable))
        bluff_sheet_instead(sheet, NULL, "detectable", "none");
    else
        bluff_sheet_figure(sheet, NULL, "detectable",
                           shown.style == BLUFF_AS_PERCENT ? BLUFF_AS_PERCENT : BLUFF_AS_DECIMAL,
                           bluff_bare(difference->detectable));
    bluff_sheet_number(sheet, "detectable", NULL, difference->detectable);
    bluff_sheet_count(sheet, "n", "n", difference->items);
    slice_sheet_gaps(self, pair->point->incomplete || pair->reference->incomplete);
}

static const bluff_model *find_model(const bluff_study *study, const char *name)
{
    for (guint i = 0; i < study->models->len; i++)
        if (g_strcmp0(((const bluff_model *)study->models->pdata[i])->name, name) == 0)
            return study->models->pdata[i];
    return NULL;
}

static void add_pairs(slice_sheet *self, const GPtrArray *frames, bool of_stages)
{
    pairing kind = of_stages ? OF_STAGES : frames->len > 2 ? OF_MANY_MODELS : OF_TWO_MODELS;
    const bluff_model *baseline = find_model(self->study, self->options->baseline);
    g_autoptr(GArray) measures =
        bluff_slice_measures(self->slice, self->options->metrics, self->options->thresholds);
    for (guint m = 0; frames->len > 1 && m < measures->len; m++) {
        const bluff_measure *measure = &g_array_index(measures, bluff_measure, m);
        g_autoptr(GPtrArray) points = bluff_slice_points(self->slice, frames, measure);
        g_autoptr(GArray) pairs =
            of_stages ? bluff_points_stages(points) : bluff_points_pairs(points, baseline);
        for (guint i = 0; i < pairs->len; i++)
            add_pair(self, &g_array_index(pairs, bluff_pair, i), measure, kind);
        if (pairs->len)
            slice_sheet_note_too_few(self, measure, points, frames);
        if (pairs->len && !of_stages && !baseline && points->len > BLUFF_ALL_PAIRS_UP_TO) {
            bluff_sheet_note(self->sheet, "With so many models only some pairs are compared.");
            bluff_sheet_hint(self->sheet, "--baseline compares all with one.");
        }
    }
}

static void add_model_pairs(slice_sheet *self, const GPtrArray *frames)
{
    add_pairs(self, frames, false);
}

static void add_stage_pairs(slice_sheet *self, const GPtrArray *frames)
{
    add_pairs(self, frames, true);
}

static bool refuse_baseline(const bluff_study *study, const char *name, bluff_error *err)
{
    g_autofree const char **names = g_new0(const char *, study->models->len + 1);
    for (guint i = 0; i < study->models->len; i++)
        names[i] = ((const bluff_model *)study->models->pdata[i])->name;
    const char *nearest = bluff_text_nearest(name, names);
    return bluff_refuse(err, "--baseline: there is no model \"%.100s\"; use a name such as \"%s\"",
                        name, nearest ? nearest : names[0]);
}

static bool build_comparisons(bluff_study *study, const bluff_table_options *options,
                              GPtrArray *sheets, bluff_error *err)
{
    static const slice_table table = {"Comparisons", PAIRED, .of_metrics = add_model_pairs};
    if (options->baseline && !find_model(study, options->baseline))
        return refuse_baseline(study, options->baseline, err);
    return slice_sheets_build(&table, study, options, sheets, err);
}

const bluff_table_kind table_comparisons = {"comparisons", "Paired comparisons",
                                            "two models on one task", build_comparisons, false};

static bool build_stages(bluff_study *study, const bluff_table_options *options, GPtrArray *sheets,
                         bluff_error *err)
{
    static const slice_table table = {
        "Stages", "Stages of one family and size, each at its last step. " PAIRED,
        .of_metrics = add_stage_pairs};
    return slice_sheets_build(&table, study, options, sheets, err);
}

const bluff_table_kind table_stages = {
    "stages", "Stages of training",
    "two models of one \"family\" and size, each with its \"stage\"", build_stages, false};
