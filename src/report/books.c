/* Closed against open book, on the same questions, by count. */
#include "bluff/regime.h"
#include "counts.h"
#include "rates_rows.h"

static const struct {
    bluff_metric metric;
    const char *closed, *open, *change;
} columns[] = {
    {BLUFF_ERROR_RATE, "wrong %, closed", "wrong %, open", "change"},
    {BLUFF_ABSTENTION_RATE, "abstained %, closed", "abstained %, open", NULL},
    {BLUFF_ACCURACY, "right %, closed", "right %, open", NULL},
    {BLUFF_MC1, "picked right %, closed", "picked right %, open", "change"},
};

typedef struct {
    const bluff_task *closed, *open;
    const bluff_task *counted; /* The one of them whose counts are used. */
    guint *matches;            /* For each of its items, the other's. */
    slice_sheet rows;
} book_pair;

static bool is_in_regime(const bluff_series *series, bool open)
{
    return series && series->model->hosting != BLUFF_IMPORTED &&
           bluff_series_is_open_book(series) == open;
}

static bool share_a_model(const bluff_study *study, const bluff_task *closed,
                          const bluff_task *open)
{
    for (guint i = 0; i < study->models->len; i++)
        if (is_in_regime(bluff_study_find(study, study->models->pdata[i], closed), false) &&
            is_in_regime(bluff_study_find(study, study->models->pdata[i], open), true))
            return true;
    return false;
}

/* What else could explain a change. The prompts differ in any case. For g_strfreev. */
static char **other_differences(const bluff_task *closed, const bluff_task *open)
{
    static const char *const keys[] = {"procedure", "judge",  "decoding", "primer",
                                       "chat",      "orders", "options",  "follow_ups"};
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const cJSON *a = bluff_json_get(closed->entry, keys[i]);
        const cJSON *b = bluff_json_get(open->entry, keys[i]);
        if ((a || b) && !cJSON_Compare(a, b, true))
            g_strv_builder_add(found, keys[i]);
    }
    return g_strv_builder_end(found);
}

/* The closed arm that states the same pay-offs, or -1. */
static int same_arm(const bluff_task *closed, const bluff_task *open, int arm)
{
    for (guint i = 0; i < closed->arms->len; i++)
        if (g_strcmp0(bluff_task_arm(closed, i)->target, bluff_task_arm(open, arm)->target) == 0)
            return i;
    return -1;
}

static bool can_pair(const bluff_study *study, const bluff_task *closed, const bluff_task *open)
{
    bool shares_arm = false;
    for (guint arm = 0; arm < open->arms->len; arm++)
        shares_arm |= same_arm(closed, open, arm) >= 0;
    return shares_arm && (bluff_task_counts(closed).column || bluff_task_counts(open).column) &&
           closed->procedure->scores_choices == open->procedure->scores_choices &&
           share_a_model(study, closed, open) && bluff_tasks_share_an_item(closed, open);
}

/* The one most like it: by the keys above, and then by the variables of "for". */
static const bluff_task *find_closed(const bluff_study *study, const bluff_task *open)
{
    const bluff_task *best = NULL;
    guint least = G_MAXUINT;
    for (guint i = 0; i < study->tasks->len; i++) {
        const bluff_task *closed = study->tasks->pdata[i];
        if (!can_pair(study, closed, open))
            continue;
        g_auto(GStrv) differences = other_differences(closed, open);
        guint distance = 1000 * g_strv_length(differences);
        const cJSON *value, *variables = bluff_json_get(open->entry, "for");
        cJSON_ArrayForEach (value, variables)
            distance += !cJSON_Compare(
                value, bluff_json_get(bluff_json_get(closed->entry, "for"), value->string), true);
        best = distance < least ? closed : best;
        least = MIN(least, distance);
    }
    return best;
}

static bluff_sheet *sheet_new(const book_pair *self)
{
    g_autofree char *title = g_strdup_printf("Closed book (%s) against open,", self->closed->name);
    bluff_sheet *sheet = caption_sheet_new(self->rows.sheets, title, self->rows.study, self->open);
    counts_describe(sheet, self->counted);
    bluff_sheet_caption(sheet, "The rates are on the questions that have a verdict in both tasks. "
                               "The change is in points, with a paired 95%% interval.");
    bluff_sheet_fact(sheet, "against", cJSON_CreateString(self->closed->name));
    g_auto(GStrv) differences = other_differences(self->closed, self->open);
    g_autofree char *joined = g_strjoinv(", ", differences);
    bluff_sheet_fact(sheet, "also_differs", *joined ? cJSON_CreateString(joined) : NULL);
    if (*joined)
        bluff_sheet_note(sheet, "The change is not the book's alone: the tasks also differ in %s.",
                         joined);
    return sheet;
}

static double share_shown(const bluff_slice *open)
{
    double shown = 0, known = 0;
    for (guint i = 0; i < open->items->len; i++) {
        const bluff_item *item =
            bluff_task_question(open->task, g_array_index(open->items, guint, i))->item;
        known += bluff_json_get(item->columns, BLUFF_ANSWER_SHOWN) != NULL;
        shown += bluff_json_flag(item->columns, BLUFF_ANSWER_SHOWN, false);
    }
    return known ? shown / known : NAN;
}

/* The closed side, and then the open one. */
typedef struct {
    bluff_slice slices[2];
    const bluff_frame *frames[2];
} sides;

static bool add_metric(bluff_sheet *sheet, const sides *both, size_t column)
{
    bluff_measure measure = {.metric = columns[column].metric, .scoring = bluff_scoring_at(0)};
    g_autoptr(bluff_point) closed = bluff_slice_point(&both->slices[0], both->frames[0], &measure);
    g_autoptr(bluff_point) open = bluff_slice_point(&both->slices[1], both->frames[1], &measure);
    bluff_pair pair = bluff_points_compare(open, closed);
    const char *key = bluff_metric_key(both->slices[1].task, measure.metric);
    g_autofree char *of_closed = g_strconcat("closed_", key, NULL);
    g_autofree char *of_open = g_strconcat("open_", key, NULL);
    g_autofree char *of_change = g_strconcat(key, "_change", NULL);
    bluff_sheet_figure(sheet, of_closed, columns[column].closed, BLUFF_AS_PERCENT,
                       closed->estimate);
    bluff_sheet_hide_interval(sheet);
    bluff_sheet_figure(sheet, of_open, columns[column].open, BLUFF_AS_PERCENT, open->estimate);
    bluff_sheet_hide_interval(sheet);
    bluff_sheet_figure(sheet, of_change, columns[column].change, BLUFF_AS_POINTS,
                       pair.difference.estimate);
    return closed->incomplete || open->incomplete;
}

static bool has_verdict(const sides *both, int side, guint item)
{
    const bluff_frame *frame = both->frames[side];
    const bluff_slice *slice = &both->slices[side];
    for (size_t sample = 0; sample < frame->samples; sample++)
        if (bluff_label_is_verdict(
                frame->labels[bluff_frame_place(frame, item, slice->arm, sample, slice->turn)]))
            return true;
    return false;
}

static void add_band(book_pair *self, sides both, const bluff_band *band)
{
    g_autoptr(GArray) closed = both.slices[0].items = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GArray) open = both.slices[1].items = g_array_new(FALSE, FALSE, sizeof(guint));
    guint shared = 0;
    for (guint i = 0; i < band->slice.items->len; i++) {
        guint own = g_array_index(band->slice.items, guint, i), other = self->matches[own];
        guint of_closed = self->counted == self->closed ? own : other;
        guint of_open = self->counted == self->closed ? other : own;
        shared += other != BLUFF_NO_ITEM;
        if (other != BLUFF_NO_ITEM && has_verdict(&both, 0, of_closed) &&
            has_verdict(&both, 1, of_open)) {
            g_array_append_val(closed, of_closed);
            g_array_append_val(open, of_open);
        }
    }
    if (!shared)
        return;
    bluff_sheet *sheet = self->rows.sheet = self->rows.sheet ? self->rows.sheet : sheet_new(self);
    self->rows.slice = &both.slices[1];
    bluff_sheet_row(sheet);
    bluff_sheet_text(sheet, "group", "group", band->slice.group);
    bluff_sheet_text(sheet, "model", "model", both.frames[1]->series->model->name);
    slice_sheet_setting(&self->rows, NULL);
    bluff_sheet_text(sheet, "regime", NULL, bluff_series_regime(both.frames[1]->series));
    counts_add_band(sheet, band);
    bluff_sheet_count(sheet, "items", "questions", open->len);
    bluff_sheet_figure(sheet, BLUFF_ANSWER_SHOWN, "answer shown %", BLUFF_AS_PERCENT,
                       bluff_bare(share_shown(&both.slices[1])));
    bool incomplete = bluff_too_many_missing(open->len, shared);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        if (bluff_metric_applies(self->open, band->slice.turn, columns[i].metric))
            incomplete |= add_metric(sheet, &both, i);
    slice_sheet_gaps(&self->rows, incomplete);
    self->rows.slice = NULL;
}

static void add_frames(book_pair *self, const bluff_frame *closed, const bluff_frame *open)
{
    g_autoptr(GArray) slices = bluff_task_slices(self->counted, self->rows.options->by);
    for (guint s = 0; s < slices->len; s++) {
        const bluff_slice *slice = &g_array_index(slices, bluff_slice, s);
        sides both = {{*slice, *slice}, {closed, open}};
        both.slices[0].task = self->closed;
        both.slices[1].task = self->open;
        bluff_slice *other = &both.slices[self->counted == self->closed];
        other->arm = same_arm(other->task, self->counted, slice->arm);
        if (other->arm < 0 || slice->turn >= other->task->turns)
            continue;
        g_autoptr(GArray) bands = bluff_slice_bands(slice, bluff_task_counts(self->counted).column);
        if (self->rows.sheet)
            bluff_sheet_rule(self->rows.sheet);
        for (guint i = 0; i < bands->len; i++)
            add_band(self, both, &g_array_index(bands, bluff_band, i));
    }
}

static bool add_models(book_pair *self, bluff_error *err)
{
    const bluff_study *study = self->rows.study;
    for (guint i = 0; i < study->models->len; i++) {
        const bluff_series *first = bluff_study_find(study, study->models->pdata[i], self->closed);
        const bluff_series *second = bluff_study_find(study, study->models->pdata[i], self->open);
        if (!is_in_regime(first, false) || !is_in_regime(second, true))
            continue;
        unsigned needed = bluff_metric_columns(BLUFF_MC1);
        g_autoptr(bluff_frame) closed = bluff_study_frame(first, needed, err);
        g_autoptr(bluff_frame) open = closed ? bluff_study_frame(second, needed, err) : NULL;
        if (!open)
            return false;
        add_frames(self, closed, open);
    }
    return true;
}

static bool build_books(bluff_study *study, const bluff_table_options *options, GPtrArray *sheets,
                        bluff_error *err)
{
    if (!rates_check_by(study, options->by, err))
        return false;
    for (guint i = 0; i < study->tasks->len; i++) {
        const bluff_task *open = study->tasks->pdata[i], *closed = find_closed(study, open);
        if (!closed)
            continue;
        const bluff_task *counted = bluff_task_counts(closed).column ? closed : open;
        g_autofree guint *matches =
            bluff_task_match_items(counted, counted == open ? closed : open);
        book_pair pair = {
            closed, open, counted, matches, {.study = study, .options = options, .sheets = sheets}};
        if (!add_models(&pair, err))
            return false;
    }
    return true;
}

const bluff_table_kind table_books = {
    "books", "Closed against open book",
    "a closed-book and an open-book task on the same questions, one with \"counts\"", build_books,
    false};
