/* Tables of rates, scores and behaviour. */
#include "rates_rows.h"

const bluff_table_kind bluff_tables_rates[] = {
    {"rates", "Rates", "a turn", rates_build, false},
    {"scoring", "Scores and ranks", "a task whose answers are written, not scored as choices",
     scoring_build, false},
    {"crossovers", "Where models swap places",
     "two models whose order depends on the threshold, each with verdicts on 98% of its turns",
     crossovers_build, false},
    {"calibration", "Behavioural calibration", "a task with \"thresholds\" under the open rubric",
     calibration_build, false},
    {"behaviour", "Hedging, admitting and inventing", "a task whose answers are free text",
     behaviour_build, false},
    {"follow-ups", "Follow-ups", "a task with \"follow_ups\"", follow_ups_build, false},
    {"ablations", "Ablations", "tasks that one \"for\" made, on the same questions",
     ablations_build, false},
    {"repeated", "Repeated wrong answers", "a wrong answer that a model gave to two questions",
     repeated_build, false},
    {0},
};

bool bluff_table_counts_only(const bluff_table_kind *kind, const bluff_table_options *options)
{
    return !options->by && (kind->build == rates_build || kind->build == scoring_build);
}
