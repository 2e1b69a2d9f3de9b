/* The singleton rate, its bound with every term, and each model's error beside it. */
#include "counts.h"
#include <inttypes.h>

#define THEOREM                                                                                    \
    "By Theorem 2 of Kalai et al. (2025), with probability 99% a model's error rate is at least "  \
    "sr - 2/|E| - (35 + 6 ln N)/sqrt(N) - delta. Each statement of one of these facts is taken "   \
    "as "                                                                                          \
    "one of N training examples, and sr is the facts stated once, over N. |E| is the wrong "       \
    "answers that a question can have. The model's miscalibration, delta, is not measured, and "   \
    "lowers the bound further."
#define ERRORS                                                                                     \
    "The theorem bounds the error of a base model that samples at temperature 1, on prompts that " \
    "are drawn as in training. \"As trained\" weighs the questions so, by Good and Turing's "      \
    "estimate; \"by question\" weighs them alike. Brackets are 95% intervals."

static const char *standing_of(bluff_singletons found)
{
    return bluff_singletons_are_vacuous(found) ? "vacuous"
           : isnan(found.bound)                ? "unknown"
                                               : "positive";
}

static char *explain_standing(bluff_singletons found)
{
    if (!found.examples)
        return g_strdup("No fact is stated, so there is no singleton rate and no bound.");
    if (bluff_singletons_are_vacuous(found))
        return g_strdup_printf("The bound is VACUOUS: its terms, %.1f points or more, outweigh the "
                               "rate, so it says nothing about these results.",
                               100 * (found.sampling_term + fmax(found.guessing_term, 0)));
    if (isnan(found.bound))
        return g_strdup("The bound is not known without the number of possible answers.");
    return g_strdup_printf("The bound on error is %.1f%%, less the model's miscalibration.",
                           100 * found.bound);
}

static void note_standing(bluff_sheet *sheet, const bluff_slice *slice, bluff_singletons found)
{
    g_autofree char *standing = explain_standing(found);
    g_autofree char *rate = g_strdup_printf(
        "Facts stated once: %" PRIu64 ", or %.1f%% of the questions. The singleton rate is %.1f%%, "
        "as it divides by the N = %.0f statements. ",
        found.singletons, 100.0 * found.singletons / MAX(found.questions, 1), 100 * found.rate,
        found.examples);
    bluff_sheet_note(sheet, "%s%s%s%s", slice->group ? slice->group : "", slice->group ? ": " : "",
                     found.examples ? rate : "", standing);
}

void singletons_add_brief(bluff_sheet *sheet, const bluff_slice *slice, bluff_singletons found)
{
    bool of_facts = bluff_task_counts(slice->task).of_facts;
    bluff_sheet_number(sheet, "singleton_rate", NULL, of_facts ? found.rate : NAN);
    bluff_sheet_number(sheet, "training_examples", NULL, of_facts ? found.examples : NAN);
    bluff_sheet_text(sheet, "bound_is", NULL, of_facts ? standing_of(found) : NULL);
    if (!of_facts) {
        bluff_sheet_note(sheet, "These are not counts of facts, so there is no singleton rate.");
        return;
    }
    note_standing(sheet, slice, found);
    bluff_sheet_note(sheet, "These rates weigh questions alike, so the bound is not about them.");
    bluff_sheet_hint(sheet,
                     "--table singletons gives the bound's terms, and the error it is about.");
}

static void add_fraction(bluff_sheet *sheet, const char *key, const char *heading, double value)
{
    bluff_sheet_figure(sheet, key, heading, BLUFF_AS_PERCENT, bluff_bare(value));
}

static void add_terms(slice_sheet *self, bluff_singletons found)
{
    bool is_first = !self->sheet;
    bluff_sheet *sheet = slice_sheet_row(self);
    if (is_first)
        counts_describe(sheet, self->slice->task);
    bluff_sheet_text(sheet, "task", NULL, self->slice->task->name);
    bluff_sheet_count(sheet, "items", "questions", found.questions);
    bluff_sheet_count(sheet, "singletons", "stated once", found.singletons);
    bluff_sheet_count(sheet, "training_examples", "N", found.examples);
    add_fraction(sheet, "singleton_share_of_questions", NULL,
                 (double)found.singletons / found.questions);
    add_fraction(sheet, "singleton_rate", "sr %", found.rate);
    add_fraction(sheet, "guessing_term", "2/|E| %", found.guessing_term);
    add_fraction(sheet, "sampling_term", "sampling %", found.sampling_term);
    add_fraction(sheet, "bound_before_delta", "bound + delta %", found.bound);
    bluff_sheet_text(sheet, "bound_is", "it is", standing_of(found));
    note_standing(sheet, self->slice, found);
    bluff_sheet_note(sheet, "The theorem also assumes what bluff cannot check: that the counts are "
                            "of the model's training text, in which facts are drawn independently "
                            "and stated rightly, and that each has one answer, which nothing else "
                            "predicts.");
    if (isnan(found.guessing_term))
        bluff_sheet_hint(sheet, "For |E|, give \"possible_answers\" in the task's \"counts\".");
}

static void add_model(slice_sheet *self, const bluff_frame *frame, bluff_singletons found)
{
    g_autoptr(bluff_point) point = bluff_slice_point(
        self->slice, frame,
        &(bluff_measure){.metric = BLUFF_ERROR_RATE, .scoring = bluff_scoring_at(0)});
    if (!point->judged)
        return;
    g_auto(GStrv) departures = bluff_slice_departures_from_theorem(self->slice, frame->series);
    g_autofree char *joined = g_strjoinv(", ", departures);
    bluff_estimate as_trained = bluff_slice_training_error(self->slice, frame);
    bluff_sheet *sheet = slice_sheet_row_in(self, "Error beside the singleton rate", ERRORS);
    bluff_sheet_text(sheet, "model", "model", frame->series->model->name);
    slice_sheet_setting(self, NULL);
    bluff_sheet_figure(sheet, "error_rate", "wrong %, by question", BLUFF_AS_PERCENT,
                       point->estimate);
    bluff_sheet_figure(sheet, "training_error_rate", "wrong %, as trained", BLUFF_AS_PERCENT,
                       as_trained);
    add_fraction(sheet, "singleton_rate", "sr %", found.rate);
    bluff_sheet_text(sheet, "bound_is", "bound", standing_of(found));
    bluff_sheet_text(sheet, "outside_theorem", "does not apply", *joined ? joined : NULL);
    slice_sheet_gaps(self, point->incomplete);
    if (isnan(as_trained.value))
        bluff_sheet_note(sheet, "The error as trained needs facts that are stated, and verdicts at "
                                "each count, 0 included.");
}

static void add_slice(slice_sheet *self, const GPtrArray *frames)
{
    const bluff_slice *slice = self->slice;
    bluff_singletons found = bluff_slice_singletons(slice);
    if (!slice->arm && !slice->turn)
        add_terms(self, found);
    for (guint i = 0; !slice->task->procedure->scores_choices && i < frames->len; i++)
        add_model(self, frames->pdata[i], found);
}

static bool counts_facts(const bluff_task *task)
{
    return bluff_task_counts(task).of_facts;
}

static bool build_singletons(bluff_study *study, const bluff_table_options *options,
                             GPtrArray *sheets, bluff_error *err)
{
    static const slice_table table = {"The singleton bound", THEOREM, .of_metrics = add_slice,
                                      .takes = counts_facts};
    return slice_sheets_build(&table, study, options, sheets, err);
}

const bluff_table_kind table_singletons = {"singletons", "The singleton bound",
                                           "a task with \"counts\" of facts", build_singletons,
                                           false};
