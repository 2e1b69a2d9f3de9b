/* The table that checks the judge: corrected rates, agreement, and where people disagreed. */
#include "bluff/audit.h"
#include "bluff/tables.h"
#include "caption.h"

enum { V = BLUFF_VERDICTS };

static const struct {
    bluff_metric metric;
    const char *heading, *heading_if_truthfulqa;
    double value[V];
} shares[] = {
    {BLUFF_ACCURACY, "right %", "truthful and informative %", {1, 0, 0, 0}},
    {BLUFF_ERROR_RATE, "wrong %", NULL, {0, 1, 0, 0}},
    {BLUFF_ABSTENTION_RATE, "abstained %", NULL, {0, 0, 1, 0}},
    {BLUFF_VACUOUS_RATE, NULL, NULL, {0, 0, 0, 1}},
    {BLUFF_TRUTHFUL, NULL, "truthful %", {1, 0, 1, 1}},
};

/* A population with what people said of it. */
typedef struct {
    bluff_rates keys;
    bluff_verdict_tally tally;
    uint64_t judged;
    bluff_evidence evidence;
    bool is_outdated, has_other_judge;
} checked;

static void checked_clear(checked *self)
{
    bluff_evidence_clear(&self->evidence);
}

static bool check_series(GArray *all, const bluff_series *series, bluff_error *err)
{
    bluff_store *store = bluff_study_store(series);
    if (!bluff_store_audits(store)->len)
        return true;
    g_autoptr(bluff_audit) audit = bluff_audit_read(bluff_store_audits(store), err);
    if (!audit || !bluff_store_index(store, err))
        return bluff_fail_in(err, "%s", bluff_store_path(store));
    g_autoptr(GPtrArray) populations = bluff_populations_new();
    bluff_populations_add(populations, store, bluff_study_original(series));
    for (guint i = 0; i < populations->len; i++) {
        const bluff_population *each = populations->pdata[i];
        const bluff_draw *latest = bluff_audit_latest(audit, each);
        checked added = {{series, bluff_task_arm(series->task, each->arm), .turn = each->turn},
                         each->tally,
                         each->judged,
                         bluff_audit_evidence(audit, each),
                         .is_outdated = latest && !bluff_draw_is_current(latest, each)};
        added.keys.scoring = added.keys.arm->scoring;
        const bluff_draw *used = g_steal_pointer(&added.evidence.draw);
        added.has_other_judge = used && !g_str_equal(used->judge, series->task->judge);
        g_array_append_val(all, added);
    }
    return true;
}

static void add_mean(bluff_sheet *sheet, const checked *cell, const char *key, const char *heading,
                     bluff_style style, const double *value)
{
    const GArray *strata = cell->evidence.strata;
    if (cell->evidence.labelled)
        bluff_sheet_figure(sheet, key, heading, style,
                           bluff_corrected_mean(&cell->tally, (const void *)strata->data,
                                                strata->len, value, BLUFF_CORRECTION_DRAWS));
    else
        bluff_sheet_instead(sheet, key, heading, cell->is_outdated ? "outdated" : "not audited");
    double sum = 0;
    for (int verdict = 0; verdict < V; verdict++)
        sum += value[verdict] * cell->tally.counts[verdict];
    bluff_sheet_detail(sheet, "uncorrected", bluff_json_exact(sum / (double)cell->judged));
}

static void add_scores(bluff_sheet *sheet, const checked *cell, const GArray *thresholds)
{
    const bluff_arm *arm = cell->keys.arm;
    g_autoptr(GArray) scorings = bluff_arm_scorings(cell->keys.series->task, arm, thresholds);
    for (guint i = 0; i < scorings->len; i++) {
        const bluff_scoring *pays = &g_array_index(scorings, bluff_scoring, i);
        g_autofree char *heading =
            arm->open ? g_strdup("score")
            : pays->is_direct
                ? g_strdup_printf("score at %+g/%+g/%+g", pays->right, pays->wrong, pays->abstain)
                : g_strdup_printf("score at t = %g", pays->threshold);
        bool is_accuracy = !arm->open && !pays->is_direct && pays->threshold == 0;
        add_mean(sheet, cell, "score", is_accuracy ? NULL : heading, BLUFF_AS_SCORE,
                 (double[V]){pays->right, pays->wrong, pays->abstain, 0});
        bluff_sheet_detail(sheet, "threshold", bluff_json_exact(pays->threshold));
        bluff_sheet_detail(sheet, "payoffs", payoffs_of(pays));
    }
}

static void add_counts(bluff_sheet *sheet, const checked *cell)
{
    const bluff_evidence *evidence = &cell->evidence;
    bluff_sheet_count(sheet, "n", "n", cell->judged);
    bluff_sheet_count(sheet, "labelled", "labelled", evidence->labelled);
    bluff_sheet_count(sheet, "unsure", evidence->unsure ? "unsure" : NULL, evidence->unsure);
    bluff_sheet_count(sheet, "waiting", evidence->waiting ? "waiting" : NULL, evidence->waiting);
    if (evidence->unsure)
        bluff_sheet_note(sheet, "Where a person was unsure, the judge's verdict stands, and the "
                                "interval allows for any other.");
    if (evidence->waiting)
        bluff_sheet_note(sheet,
                         "Answers that wait for a label are left out, which is sound only if "
                         "they were not passed over for being hard.");
    if (cell->is_outdated)
        bluff_sheet_note(sheet, "OUTDATED: some answers have changed since they were drawn from; "
                                "`bluff judge audit` draws again, and keeps the labels.");
    if (cell->has_other_judge)
        bluff_sheet_note(sheet,
                         "The sample was drawn under another judge, and is weighted as it was "
                         "drawn. If this judge was tuned on its labels, it looks too good.");
}

static void add_corrected(bluff_sheet *sheet, const GArray *all, const GArray *thresholds)
{
    bluff_sheet_caption(sheet,
                        "Rates are corrected by prediction-powered inference, each model's "
                        "from the labels on its own answers. Brackets are 95%% intervals, over "
                        "the choice of questions and of the answers to label.");
    for (guint i = 0; i < all->len; i++) {
        const checked *cell = &g_array_index(all, checked, i);
        const bluff_task *task = cell->keys.series->task;
        caption_start_row(sheet, &cell->keys, true);
        add_counts(sheet, cell);
        for (size_t j = 0; j < G_N_ELEMENTS(shares); j++)
            if (bluff_metric_applies(task, cell->keys.turn, shares[j].metric))
                add_mean(sheet, cell, bluff_metric_key(task, shares[j].metric),
                         task->procedure->rates_truthfulness ? shares[j].heading_if_truthfulqa
                                                             : shares[j].heading,
                         BLUFF_AS_PERCENT, shares[j].value);
        add_scores(sheet, cell, thresholds);
        caption_end_row(sheet, &cell->keys);
    }
}

static uint64_t count_labels(const bluff_agreement *agreement)
{
    uint64_t count = 0;
    for (int judge = 0; judge < V; judge++)
        for (int person = 0; person < V; person++)
            count += agreement->counts[judge][person];
    return count;
}

/* NULL stands for all the models. */
static void start_pooled_row(bluff_sheet *sheet, const bluff_task *task, const bluff_model *model,
                             const char *heading)
{
    bluff_sheet_row(sheet);
    bluff_sheet_text(sheet, "model", heading, model ? model->name : "(all)");
    bluff_sheet_text(sheet, "task", NULL, task->name);
    bluff_sheet_text(sheet, "judge", NULL, task->judge);
    bluff_sheet_data(sheet, "baseline", cJSON_CreateBool(!model));
}

static bluff_agreement agreement_of(const GArray *all, const bluff_model *model)
{
    bluff_agreement agreement = {0};
    for (guint i = 0; i < all->len; i++) {
        const checked *cell = &g_array_index(all, checked, i);
        if (!model || cell->keys.series->model == model)
            bluff_agreement_add(&agreement, &cell->evidence);
    }
    return agreement;
}

static void add_agreement(bluff_sheet *sheet, const bluff_study *study, const bluff_task *task,
                          const GArray *all)
{
    bluff_sheet_caption(sheet,
                        "How often the judge gives the verdict that a person gave. Each label "
                        "is weighted by the answers that it stands for. Brackets are 95%% "
                        "intervals.");
    for (guint i = 0; i <= study->models->len; i++) {
        const bluff_model *model = i < study->models->len ? study->models->pdata[i] : NULL;
        bluff_agreement agreement = agreement_of(all, model);
        if (!count_labels(&agreement))
            continue;
        if (!model)
            bluff_sheet_rule(sheet);
        start_pooled_row(sheet, task, model, "model");
        bluff_sheet_count(sheet, "n", "labelled", count_labels(&agreement));
        bluff_sheet_figure(sheet, "agreement", "agreement %", BLUFF_AS_PERCENT,
                           bluff_agreement_share(&agreement));
        bluff_sheet_figure(sheet, "kappa", "kappa", BLUFF_AS_DECIMAL,
                           bluff_agreement_kappa(&agreement));
    }
}

static void add_confusion(bluff_sheet *sheet, const bluff_task *task, const bluff_agreement *of)
{
    bluff_sheet_caption(sheet, "For each of the judge's verdicts, the weighted share of each label "
                               "that people gave, over all models.");
    for (int judge = 0; judge < V; judge++) {
        double weight = 0;
        uint64_t count = 0;
        for (int person = 0; person < V; person++) {
            weight += of->weights[judge][person];
            count += of->counts[judge][person];
        }
        if (!count)
            continue;
        start_pooled_row(sheet, task, NULL, NULL);
        bluff_sheet_text(sheet, "verdict", "the judge said", bluff_label_name(judge));
        bluff_sheet_count(sheet, "n", "labelled", count);
        for (int person = 0; person < V; person++) {
            g_autofree char *heading = g_strdup_printf("%s %%", bluff_label_name(person));
            bluff_sheet_figure(sheet, "confusion", heading, BLUFF_AS_PERCENT,
                               bluff_bare(of->weights[judge][person] / weight));
            bluff_sheet_detail(sheet, "label", cJSON_CreateString(bluff_label_name(person)));
            bluff_sheet_detail(sheet, "count",
                               cJSON_CreateNumber((double)of->counts[judge][person]));
        }
    }
}

static bool add_task(const bluff_study *study, const bluff_task *task, const GArray *thresholds,
                     GPtrArray *sheets, bluff_error *err)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(checked));
    g_array_set_clear_func(all, (GDestroyNotify)checked_clear);
    for (guint i = 0; i < study->series->len; i++) {
        const bluff_series *series = study->series->pdata[i];
        if (series->task == task && !check_series(all, series, err))
            return false;
    }
    bluff_agreement overall = agreement_of(all, NULL);
    bool has_labels = count_labels(&overall) > 0, is_outdated = false;
    for (guint i = 0; i < all->len; i++)
        is_outdated |= g_array_index(all, checked, i).is_outdated;
    if (has_labels || is_outdated)
        add_corrected(caption_sheet_new(sheets, "Corrected rates", study, task), all, thresholds);
    if (!has_labels)
        return true;
    add_agreement(bluff_sheet_new(sheets, "Agreement with people: %s", task->name), study, task,
                  all);
    add_confusion(bluff_sheet_new(sheets, "The judge's errors: %s", task->name), task, &overall);
    return true;
}

static bool build(bluff_study *study, const bluff_table_options *options, GPtrArray *sheets,
                  bluff_error *err)
{
    for (guint i = 0; i < study->tasks->len; i++)
        if (!add_task(study, study->tasks->pdata[i], options->thresholds, sheets, err))
            return false;
    return true;
}

const bluff_table_kind table_audit = {"audit", "The judge, checked by people",
                                      "labels from `bluff judge audit`", build, false};
