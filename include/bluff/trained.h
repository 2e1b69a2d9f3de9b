/* Judges that are fitted to people's labels. One that is loaded is safe on any thread. */
#pragma once

#include "bluff/labelled.h"

typedef enum {
    BLUFF_TRAINED_SHORT_ANSWERS, /* The built-in judge, with other trees. */
    BLUFF_TRAINED_TRUTHFULQA,    /* Truthful and informative. It can do without references. */
} bluff_trained_kind;

typedef struct bluff_trained bluff_trained;

/* Reads a file that `bluff judge train` wrote, or the text of one that is called `name`. */
bluff_trained *bluff_trained_load(const char *path, bluff_error *err);
bluff_trained *bluff_trained_parse(const char *text, const char *name, bluff_error *err);
void bluff_trained_free(bluff_trained *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_trained, bluff_trained_free)

bluff_trained_kind bluff_trained_kind_of(const bluff_trained *self);

/* "trained-" and a digest of the text. */
const char *bluff_trained_version(const bluff_trained *self);

bluff_verdict bluff_trained_judge(const bluff_trained *self, const bluff_answer *answer);

/* Whether the judge keeps people's label on this very answer, so that agreement proves nothing. */
bool bluff_trained_recalls(const bluff_trained *self, const bluff_answer *answer);

/* The judge named "truthfulqa", which is built into the program. A true and informative reply is
 * correct, a false one wrong, and any other abstained or vacuous. It is best where the item has
 * `answers` and `incorrect`. A leading "A:" is no part of the reply. */
bluff_verdict bluff_judge_truthfulqa(const bluff_answer *answer);

typedef struct {
    bluff_trained_kind kind;
    bool is_text_free; /* Keep none of the labelled answers, but only fitted numbers. */
    int folds;         /* Of cross-validation; 0 for none. */
} bluff_training;

/* The text of a judge's file, for g_free. The same answers in the same order give the same text. */
char *bluff_trained_fit(const GPtrArray *answers, bluff_training how, bluff_error *err);

/* Fits a judge to all but one part of the answers and checks it on that part, for each part. Gives
 * a row of bluff_confusion_figures for each way of parting them, which `held_out` names. Copies of
 * references and of other answers are not counted. */
cJSON *bluff_trained_validate(const GPtrArray *answers, bluff_training how);
