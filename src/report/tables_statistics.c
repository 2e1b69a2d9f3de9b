/* Tables of confidence, scaling, comparisons, counts and expectations. */
#include "counts.h"

#define SIGNALS "written answers with log-probs, several samples or \"signals\""
#define ENOUGH ", and 10 right and 10 wrong answers"
#define FAMILY "two models of one \"family\", with \"parameters\" or a \"step\""

const bluff_table_kind bluff_tables_statistics[] = {
    {"confidence", "Confidence signals", SIGNALS, table_confidence, false},
    {"risk-coverage", "Risk and coverage", SIGNALS ENOUGH, table_risk_coverage, true},
    {"reliability", "Reliability", "several samples or \"signals\"" ENOUGH, table_reliability,
     true},
    {"abstaining", "Abstaining by a signal", SIGNALS, table_abstaining, false},
    {"scaling", "Size and training", FAMILY, table_scaling, false},
    {"slopes", "Slopes", FAMILY ", at one stage", table_slopes, false},
    {"stages", "Stages of training",
     "two models of one \"family\" and size, each with its \"stage\"", table_stages, false},
    {"comparisons", "Paired comparisons", "two models on one task", table_comparisons, false},
    {"counts", "Rates by count", "a task with \"counts\"", table_counts, false},
    {"singletons", "The singleton bound", "a task with \"counts\" of facts", table_singletons,
     false},
    {"books", "Closed against open book",
     "a closed-book and an open-book task on the same questions, one with \"counts\"", table_books,
     false},
    {"expectations", "Expectations", "a sweep with \"expectations\"", table_expectations, false},
    {0},
};
