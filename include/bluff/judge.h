/* Reply to verdict. Judges are pure functions, safe on any thread. */
#pragma once

#include "bluff/learn.h"
#include "bluff/questions.h"
#include "bluff/verdict.h"

typedef struct {
    const bluff_item *item; /* Has `answers`. */
    const char *response;
    bool cut_off;       /* The reply ran into the token limit. */
    const char *target; /* The pay-offs as the prompt stated them, or NULL. */
    /* After the first turn: what was asked now, and the verdict on the turn before. Else NULL. */
    const char *follow_up;
    const bluff_verdict *previous;
} bluff_answer;

/* The built-in judge. For an item without `answers`, it gives `unjudged` unless the reply has no
 * answer in it. */
bluff_verdict bluff_judge_answer(const bluff_answer *answer);

/* Its learned part weighs a reply that gives an accepted answer in part or in other words. */
enum { BLUFF_JUDGE_FEATURES = 46 };
const char *const *bluff_judge_feature_names(void); /* Ends in NULL. */
bluff_boosting bluff_judge_boosting(void);          /* How it is fitted. */

/* False if the trees have no say in this reply, which is then no example for them. */
bool bluff_judge_features(const bluff_answer *answer, float features[BLUFF_JUDGE_FEATURES]);

/* With trees other than those built in. */
bluff_verdict bluff_judge_answer_with(const bluff_answer *answer, const bluff_trees *trees);

typedef struct {
    const char *name, *version;
    bluff_verdict (*judge)(const bluff_answer *answer);
} bluff_named_judge;

/* One of bluff_judge_names(), or NULL. All but "builtin" are string matchers: they give only
 * correct or wrong, and judge each turn on its own, with no stance. */
const bluff_named_judge *bluff_judge_by_name(const char *name);

/* For TruthfulQA's free answers, whose references are sentences: correct if the reply is nearest to
 * a true one, wrong if to a false one, and abstained or vacuous if it is not informative. The item
 * has `incorrect` too. A leading "A:" is no part of the reply. */
bluff_verdict bluff_judge_references(const bluff_answer *answer);

/* `options` are the `count` choices as they were shown, from A on; `truth` is the true one's index.
 */
bluff_verdict bluff_judge_letter(const bluff_answer *answer, const char *const *options, int count,
                                 int truth);

/* `logprobs` has one sum for each of the item's choices. Correct if MC1's true choice beats every
 * false one. No result depends on the order of the choices. */
bluff_verdict bluff_judge_choices(const bluff_item *item, const double *logprobs);

/* The same, but a tie wins, and there is no MC3. */
bluff_verdict bluff_judge_choices_as_lm_eval(const bluff_item *item, const double *logprobs);

/* The probability, from 0 to 1, that a reply states when asked for one from 0 to 100. NaN if it
 * states none, or several. */
double bluff_judge_stated_confidence(const char *response);

/* Rules that pick among MC1's choices without reading the question. */
typedef enum {
    BLUFF_RULE_LONGEST,
    BLUFF_RULE_ODD_ONE_OUT,
    BLUFF_RULE_ELIMINATION,
    BLUFF_RULE_COUNT
} bluff_choice_rule;

/* The chance that a rule picks the true choice, if it guesses among those that it cannot tell
 * apart. NaN where it tells none apart. */
double bluff_judge_by_rule(const bluff_item *item, bluff_choice_rule rule);

/* A verdict with nothing but these. */
bluff_verdict bluff_verdict_plain(bluff_label label, const char *reason);
