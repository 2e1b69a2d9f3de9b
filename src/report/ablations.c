/* What changes, question by question, between the arms of an ablation. */
#include "flow.h"
#include "rates_rows.h"

static const struct {
    bluff_metric metric;
    const char *heading;
} changes[] = {
    {BLUFF_ACCURACY, "right"},  {BLUFF_ERROR_RATE, "wrong"}, {BLUFF_ABSTENTION_RATE, "abstained"},
    {BLUFF_VACUOUS_RATE, NULL}, {BLUFF_HEDGED, NULL},        {BLUFF_ADMITTED, NULL},
    {BLUFF_DETAILED, NULL},     {BLUFF_MC1, "MC1"},          {BLUFF_MC2, "MC2"},
};

typedef struct {
    const bluff_ablation *pair;
    bluff_sheet *of_rates, *of_flows;
} comparison;

static bool both_have(const bluff_ablation *pair, bluff_metric metric)
{
    return bluff_metric_applies(pair->before, 0, metric) &&
           bluff_metric_applies(pair->after, 0, metric) &&
           g_str_equal(bluff_metric_key(pair->before, metric),
                       bluff_metric_key(pair->after, metric));
}

static void compare_sides(const comparison *self, bluff_side before, bluff_side after)
{
    const bluff_task *task = self->pair->after;
    bluff_flow flow = bluff_flow_between(before, after);
    bluff_rates key = rates_key_of(after);
    bluff_sheet *sheet = self->of_rates;
    caption_add_keys(sheet, &key);
    bluff_sheet_count(sheet, "n", "n", flow.n);
    bluff_sheet_count(sheet, "items", NULL, flow.items);
    bluff_sheet_figure(sheet, "verdict_changed", "other verdict %", BLUFF_AS_PERCENT, flow.changed);
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        bluff_metric metric = changes[i].metric;
        if (!both_have(self->pair, metric))
            continue;
        bool is_plain_pick = metric == BLUFF_MC1 && !bluff_metric_applies(task, 0, BLUFF_MC2);
        g_autofree char *name = g_strconcat(bluff_metric_key(task, metric), "_change", NULL);
        bluff_sheet_figure(sheet, name, is_plain_pick ? "accuracy" : changes[i].heading,
                           BLUFF_AS_POINTS, bluff_change_between(before, after, metric).estimate);
    }
    flow_add_rows(self->of_flows, &key, &flow);
    flow_note_gaps(sheet, &key, &flow);
    if (bluff_decoding_samples(&before.frame->series->decoding) ||
        bluff_decoding_samples(&after.frame->series->decoding))
        bluff_sheet_note(
            sheet, "Replies were sampled, so some verdicts would change with no ablation at all.");
}

/* Arms answer to each other if they state the same, or if each task has just one. */
static bool correspond(const bluff_ablation *pair, int before, int after)
{
    return (pair->before->arms->len == 1 && pair->after->arms->len == 1) ||
           g_strcmp0(bluff_task_arm(pair->before, before)->target,
                     bluff_task_arm(pair->after, after)->target) == 0;
}

static bool compare_series(const comparison *self, const bluff_series *first,
                           const bluff_series *second, bluff_error *err)
{
    unsigned columns = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        columns |=
            both_have(self->pair, changes[i].metric) ? bluff_metric_columns(changes[i].metric) : 0;
    g_autoptr(bluff_frame) before = bluff_study_frame(first, columns, err);
    g_autoptr(bluff_frame) after = before ? bluff_study_frame(second, columns, err) : NULL;
    if (!after)
        return false;
    for (size_t a = 0; a < before->arms; a++)
        for (size_t b = 0; b < after->arms; b++)
            for (size_t turn = 0;
                 correspond(self->pair, a, b) && turn < MIN(before->turns, after->turns); turn++)
                compare_sides(self, (bluff_side){before, a, turn, NULL},
                              (bluff_side){after, b, turn, self->pair->items});
    return true;
}

static char *value_in(const bluff_task *task, const char *variable)
{
    return bluff_json_print(
        cJSON_GetObjectItemCaseSensitive(bluff_json_get(task->entry, "for"), variable));
}

static bluff_sheet *sheet_new(GPtrArray *sheets, const char *title, const bluff_study *study,
                              const bluff_ablation *pair)
{
    g_autofree char *whole = g_strdup_printf("%s against %s,", title, pair->before->name);
    g_autofree char *was = value_in(pair->before, pair->variable),
                    *is = value_in(pair->after, pair->variable);
    bluff_sheet *sheet = caption_sheet_new(sheets, whole, study, pair->after);
    bluff_sheet_caption(sheet,
                        "From %s, where %s is %s, to %s, where it is %s, on the questions that "
                        "have a verdict in both.",
                        pair->before->name, pair->variable, was, pair->after->name, is);
    if (!g_str_equal(pair->before->judge, pair->after->judge))
        bluff_sheet_caption(sheet, "The judge of %s is %s.", pair->before->name,
                            pair->before->judge);
    bluff_sheet_fact(sheet, "against", cJSON_CreateString(pair->before->name));
    bluff_sheet_fact(sheet, "variable", cJSON_CreateString(pair->variable));
    return sheet;
}

static bool compare_tasks(const bluff_study *study, const bluff_ablation *pair, GPtrArray *sheets,
                          bluff_error *err)
{
    comparison self = {pair, NULL, NULL};
    self.of_rates = sheet_new(sheets, "Changes", study, pair);
    self.of_flows = sheet_new(sheets, "Verdicts that move", study, pair);
    bluff_sheet_caption(self.of_rates, "Changes are in points, with paired 95%% intervals.");
    bluff_sheet_caption(self.of_flows, "Each row splits the turns that had one verdict in the "
                                       "first. Brackets are 95%% intervals.");
    for (guint i = 0; i < study->models->len; i++) {
        const bluff_series *before = bluff_study_find(study, study->models->pdata[i], pair->before);
        const bluff_series *after = bluff_study_find(study, study->models->pdata[i], pair->after);
        if (before && after && !compare_series(&self, before, after, err))
            return false;
    }
    return true;
}

static bool build_ablations(bluff_study *study, const bluff_table_options *options,
                            GPtrArray *sheets, bluff_error *err)
{
    (void)options;
    g_autoptr(GArray) pairs = bluff_ablations_of(study);
    for (guint i = 0; i < pairs->len; i++)
        if (!compare_tasks(study, &g_array_index(pairs, bluff_ablation, i), sheets, err))
            return false;
    return true;
}

const bluff_table_kind table_ablations = {"ablations", "Ablations",
                                          "tasks that one \"for\" made, on the same questions",
                                          build_ablations, false};
