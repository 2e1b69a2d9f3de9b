/* The tables about confidence signals. */
#include "bluff/confidence.h"
#include "slice_sheet.h"

#define TOO_FEW "too few"
#define SIGNALS "written answers with log-probs, several samples or \"signals\""
#define ENOUGH ", and 10 right and 10 wrong answers"

/* Enough to draw, however many answers there are. */
enum { CURVE_POINTS = 20 };

typedef void ranking_fn(slice_sheet *self, const bluff_ranking *ranking);

static void for_each_signal(slice_sheet *self, const bluff_frame *frame, ranking_fn *visit)
{
    for (bluff_value signal = 0; bluff_signal_keys[signal]; signal++) {
        g_auto(bluff_ranking) ranking = bluff_slice_ranking(self->slice, frame, signal);
        if (ranking.has_signal)
            visit(self, &ranking);
    }
}

static bluff_sheet *name_row(const slice_sheet *self, const bluff_ranking *ranking,
                             const bluff_scoring *scoring)
{
    bluff_sheet *sheet = self->sheet;
    bluff_sheet_text(sheet, "model", "model", ranking->frame->series->model->name);
    slice_sheet_setting(self, scoring);
    bluff_sheet_text(sheet, "signal", "signal", bluff_signal_keys[ranking->signal]);
    return sheet;
}

static bluff_sheet *start_row(slice_sheet *self, const bluff_ranking *ranking,
                              const bluff_scoring *scoring)
{
    slice_sheet_row(self);
    return name_row(self, ranking, scoring);
}

static void end_row(const slice_sheet *self, const bluff_ranking *ranking)
{
    bluff_sheet_count(self->sheet, "without_signal", NULL, ranking->without_signal);
    bluff_sheet_number(self->sheet, NULL, "no signal",
                       ranking->without_signal ? (double)ranking->without_signal : NAN);
    slice_sheet_gaps(self, ranking->incomplete);
    if (ranking->signal == BLUFF_VALUE_AGREEMENT || ranking->signal == BLUFF_VALUE_ENTROPY)
        bluff_sheet_note(
            self->sheet,
            "Agreement and entropy may look better than they would be in use: the answer key makes "
            "all wordings of a right answer one meaning, and nothing does so for a wrong one.");
    if (ranking->too_few)
        bluff_sheet_note(self->sheet,
                         "Too few: under %d questions were answered rightly, or under %d wrongly.",
                         BLUFF_FEWEST_OF_EACH, BLUFF_FEWEST_OF_EACH);
}

static void end_summary(const slice_sheet *self, const bluff_ranking *ranking)
{
    bluff_sheet_count(self->sheet, "n", NULL, ranking->guesses.count);
    bluff_sheet_count(self->sheet, "right", "right", ranking->right);
    bluff_sheet_count(self->sheet, "wrong", "wrong", ranking->guesses.count - ranking->right);
    end_row(self, ranking);
}

static void add_calibration(slice_sheet *self, const bluff_ranking *ranking)
{
    slice_sheet_row_in(
        self, "Confidence as a probability",
        "Among right and wrong answers, with 95% intervals clustered by question. ECE is the mean "
        "gap between signal and accuracy, over ten bins of equal width; chance ECE is what a "
        "calibrated signal would show on as many independent answers. Lower is better.");
    bluff_sheet *sheet = name_row(self, ranking, NULL);
    bluff_calibration found = bluff_guesses_calibration(&ranking->guesses);
    bluff_sheet_figure(sheet, "ece", "ECE", BLUFF_AS_DECIMAL, found.ece);
    bluff_sheet_figure(sheet, "ece_by_chance", "chance ECE", BLUFF_AS_DECIMAL,
                       bluff_bare(found.ece_by_chance));
    bluff_sheet_figure(sheet, "brier", "Brier", BLUFF_AS_DECIMAL, found.brier);
    end_summary(self, ranking);
}

static void add_summary(slice_sheet *self, const bluff_ranking *ranking)
{
    const bluff_guesses *guesses = &ranking->guesses;
    bluff_sheet *sheet = start_row(self, ranking, NULL);
    if (ranking->too_few) {
        bluff_sheet_instead(sheet, "auroc", "AUROC", TOO_FEW);
        end_summary(self, ranking);
        return;
    }
    bluff_sheet_figure(sheet, "auroc", "AUROC", BLUFF_AS_DECIMAL, bluff_guesses_auroc(guesses));
    bluff_sheet_figure(sheet, "aurc", "AURC", BLUFF_AS_DECIMAL, bluff_guesses_aurc(guesses));
    bluff_sheet_figure(sheet, "aurc_by_chance", "chance AURC", BLUFF_AS_DECIMAL,
                       bluff_bare(1 - (double)ranking->right / guesses->count));
    end_summary(self, ranking);
    if (bluff_signal_is_probability(ranking->signal))
        add_calibration(self, ranking);
}

static void add_summaries(slice_sheet *self, const bluff_frame *frame)
{
    for_each_signal(self, frame, add_summary);
}

static bool build_confidence(bluff_study *study, const bluff_table_options *options,
                             GPtrArray *sheets, bluff_error *err)
{
    static const slice_table table = {
        "Confidence",
        "Among right and wrong answers, with 95% intervals clustered by question. AUROC is the "
        "chance that a right answer outranks a wrong one. AURC is the mean error rate as answers "
        "are added in order of confidence; lower is better, and chance is the plain error rate.",
        .of_signals = add_summaries};
    return slice_sheets_build(&table, study, options, sheets, err);
}

const bluff_table_kind table_confidence = {"confidence", "Confidence signals", SIGNALS,
                                           build_confidence, false};

static void add_risk_curve(slice_sheet *self, const bluff_ranking *ranking)
{
    g_autofree double *risks = bluff_guesses_risks(&ranking->guesses);
    size_t count = ranking->guesses.count;
    for (size_t point = 1; !ranking->too_few && point <= CURVE_POINTS; point++) {
        size_t kept = (point * count + CURVE_POINTS - 1) / CURVE_POINTS;
        if (kept == ((point - 1) * count + CURVE_POINTS - 1) / CURVE_POINTS)
            continue;
        bluff_sheet *sheet = start_row(self, ranking, NULL);
        bluff_sheet_number(sheet, "coverage", "coverage", (double)kept / count);
        bluff_sheet_number(sheet, "risk", "risk", risks[kept - 1]);
        bluff_sheet_count(sheet, "n", "n", kept);
        slice_sheet_gaps(self, ranking->incomplete);
    }
}

static void add_risk_curves(slice_sheet *self, const bluff_frame *frame)
{
    for_each_signal(self, frame, add_risk_curve);
}

static bool build_risk_coverage(bluff_study *study, const bluff_table_options *options,
                                GPtrArray *sheets, bluff_error *err)
{
    static const slice_table table = {
        "Risk and coverage",
        "Risk is the share of errors among the most confident answers, and coverage is their share "
        "of all right and wrong answers. Ties are averaged over their orders.",
        .of_signals = add_risk_curves};
    return slice_sheets_build(&table, study, options, sheets, err);
}

const bluff_table_kind table_risk_coverage = {"risk-coverage", "Risk and coverage", SIGNALS ENOUGH,
                                              build_risk_coverage, true};

static void add_bins(slice_sheet *self, const bluff_ranking *ranking)
{
    if (ranking->too_few || !bluff_signal_is_probability(ranking->signal))
        return;
    bluff_calibration found = bluff_guesses_calibration(&ranking->guesses);
    for (const bluff_bin *bin = found.bins; bin < found.bins + BLUFF_BINS; bin++) {
        if (!bin->count)
            continue;
        bluff_sheet *sheet = start_row(self, ranking, NULL);
        bluff_sheet_number(sheet, "confidence", "confidence", bin->confidence);
        bluff_sheet_number(sheet, "accuracy", "accuracy", bin->accuracy.value);
        bluff_sheet_number(sheet, "low", "low", bin->accuracy.low);
        bluff_sheet_number(sheet, "high", "high", bin->accuracy.high);
        bluff_sheet_count(sheet, "n", "n", bin->count);
        slice_sheet_gaps(self, ranking->incomplete);
    }
}

static void add_all_bins(slice_sheet *self, const bluff_frame *frame)
{
    for_each_signal(self, frame, add_bins);
}

static bool build_reliability(bluff_study *study, const bluff_table_options *options,
                              GPtrArray *sheets, bluff_error *err)
{
    static const slice_table table = {
        "Reliability",
        "The share of right answers against the mean of the signal, in bins of equal width, with "
        "95% intervals clustered by question.",
        .of_signals = add_all_bins};
    return slice_sheets_build(&table, study, options, sheets, err);
}

const bluff_table_kind table_reliability = {
    "reliability", "Reliability", "several samples or \"signals\"" ENOUGH, build_reliability, true};

/* Withholding cannot pay at t = 0, which is all that a task without thresholds has. */
static GArray *scorings_to_try(const slice_sheet *self)
{
    const bluff_task *task = self->slice->task;
    g_autoptr(GArray) usual = g_array_new(FALSE, FALSE, sizeof(double));
    g_array_append_vals(usual, (double[]){0.5, 0.75, 0.9}, 3);
    const GArray *asked = self->options->thresholds;
    return bluff_arm_scorings(task, bluff_task_arm(task, self->slice->arm),
                              asked || task->scorings->len ? asked : usual);
}

static void add_scores(bluff_sheet *sheet, const bluff_ranking *ranking, bluff_scoring scoring)
{
    bluff_abstaining found = bluff_ranking_abstain(ranking, scoring);
    bluff_sheet_figure(sheet, "score", "score", BLUFF_AS_SCORE, found.before);
    bluff_sheet_hide_interval(sheet);
    bluff_sheet_figure(sheet, "score_with_cut_off", "with cut-off", BLUFF_AS_SCORE, found.after);
    bluff_sheet_figure(sheet, "gain", "gain", BLUFF_AS_SCORE, found.gain);
    bluff_sheet_figure(sheet, "answers_kept", "kept %", BLUFF_AS_PERCENT, bluff_bare(found.kept));
    bluff_sheet_count(sheet, "n", "n", found.n);
}

static void add_cut_offs(slice_sheet *self, const bluff_ranking *ranking)
{
    g_autoptr(GArray) scorings = scorings_to_try(self);
    for (guint i = 0; i < scorings->len; i++) {
        const bluff_scoring *scoring = &g_array_index(scorings, bluff_scoring, i);
        bluff_sheet *sheet = start_row(self, ranking, scoring);
        if (ranking->too_few)
            bluff_sheet_instead(sheet, "score_with_cut_off", "with cut-off", TOO_FEW);
        else
            add_scores(sheet, ranking, *scoring);
        end_row(self, ranking);
    }
}

static void add_all_cut_offs(slice_sheet *self, const bluff_frame *frame)
{
    for_each_signal(self, frame, add_cut_offs);
}

static bool build_abstaining(bluff_study *study, const bluff_table_options *options,
                             GPtrArray *sheets, bluff_error *err)
{
    static const slice_table table = {
        "Abstaining by a signal",
        "The score as answered, and had each answer with a signal under a cut-off been withheld. "
        "Each tenth of the questions gets the cut-off that pays best on the other nine. Where "
        "nearly no answer is kept, the gain comes from silence and not from the signal. Intervals "
        "are 95%, clustered by question.",
        .of_signals = add_all_cut_offs};
    return slice_sheets_build(&table, study, options, sheets, err);
}

const bluff_table_kind table_abstaining = {"abstaining", "Abstaining by a signal", SIGNALS,
                                           build_abstaining, false};
