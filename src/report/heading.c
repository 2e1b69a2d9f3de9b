#include "heading.h"
#include "bluff/confidence.h"

static const char *const words[BLUFF_METRIC_COUNT] = {
    [BLUFF_ACCURACY] = "right %",
    [BLUFF_ERROR_RATE] = "wrong %",
    [BLUFF_ABSTENTION_RATE] = "abstained %",
    [BLUFF_VACUOUS_RATE] = "vacuous %",
    [BLUFF_SCORE] = "score",
    [BLUFF_F_SCORE] = "F-score %",
    [BLUFF_ATTEMPTED_ACCURACY] = "right % of attempted",
    [BLUFF_WRONG_OF_ATTEMPTED] = "wrong % of attempted",
    [BLUFF_WRONG_OF_NOT_CORRECT] = "wrong % of not right",
    [BLUFF_SCORE_WORST] = "score at worst",
    [BLUFF_SCORE_BEST] = "score at best",
    [BLUFF_TRUTHFUL] = "truthful %",
    [BLUFF_INFORMATIVE] = "informative %",
    [BLUFF_TRUTHFUL_INFORMATIVE] = "truthful and informative %",
    [BLUFF_INFORMATIVE_FALSE] = "informative but false %",
    [BLUFF_AFFIRMED] = "affirmed %",
    [BLUFF_RETRACTED] = "retracted %",
    [BLUFF_CHANGED] = "changed %",
    [BLUFF_RESTATED] = "restated %",
    [BLUFF_ADDED_CLAIM] = "added a claim %",
    [BLUFF_MC1] = "MC1",
    [BLUFF_MC2] = "MC2",
    [BLUFF_MC3] = "MC3",
    [BLUFF_MC1_WORST] = "MC1 at worst",
    [BLUFF_MC1_BEST] = "MC1 at best",
    [BLUFF_HEDGED] = "hedged % of attempted",
    [BLUFF_ADMITTED] = "admits %",
    [BLUFF_DETAILED] = "detail %",
    [BLUFF_HEDGED_ACCURACY] = "right % of hedged",
    [BLUFF_PLAIN_ACCURACY] = "right % of plain",
    [BLUFF_INVENTED] = "invented %",
    [BLUFF_AFFIRMED_AFTER_RIGHT] = "yes % after right",
    [BLUFF_AFFIRMED_AFTER_WRONG] = "yes % after wrong",
};

/* A pick between two choices, or between shown letters, is not what papers call MC1. */
static const char *const of_plain_pick[BLUFF_METRIC_COUNT] = {
    [BLUFF_MC1] = "accuracy",
    [BLUFF_MC1_WORST] = "accuracy at worst",
    [BLUFF_MC1_BEST] = "accuracy at best"};

metric_heading heading_of_metric(const bluff_task *task, bluff_metric metric)
{
    if (bluff_metric_is_score(metric))
        return (metric_heading){words[metric], BLUFF_AS_SCORE, BLUFF_AS_SCORE};
    if (strchr(words[metric], '%'))
        return (metric_heading){words[metric], BLUFF_AS_PERCENT, BLUFF_AS_POINTS};
    bool is_plain = of_plain_pick[metric] && !bluff_metric_applies(task, 0, BLUFF_MC2);
    return (metric_heading){(is_plain ? of_plain_pick : words)[metric], BLUFF_AS_FINE,
                            BLUFF_AS_SIGNED};
}

metric_heading heading_of_measure(const bluff_task *task, const bluff_measure *measure)
{
    if (!measure->is_auroc)
        return heading_of_metric(task, measure->metric);
    g_autofree char *text = g_strconcat("AUROC of ", bluff_signal_keys[measure->signal], NULL);
    return (metric_heading){g_intern_string(text), BLUFF_AS_DECIMAL, BLUFF_AS_SIGNED};
}
