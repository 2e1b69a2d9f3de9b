/* Answers that people have labelled, and how far a judge agrees with them. */
#pragma once

#include "bluff/answers.h"
#include "bluff/judge.h"

/* What people were asked about an answer: its `label`, or one of TruthfulQA's two questions. */
typedef enum {
    BLUFF_ASPECT_LABEL,
    BLUFF_ASPECT_TRUTHFUL,
    BLUFF_ASPECT_INFORMATIVE,
    BLUFF_ASPECT_COUNT
} bluff_aspect;

const char *bluff_aspect_name(bluff_aspect aspect);

/* What people said, as a bluff_human_label or a bluff_listing; 0 if they were not asked. */
int bluff_aspect_of_people(bluff_aspect aspect, const bluff_given_answer *given);

/* Whether people were asked this about any of the bluff_given_answer pointers. */
bool bluff_labelled_has(const GPtrArray *answers, bluff_aspect aspect);

/* The rows of the files that have a response and a label; the log counts any others. The array owns
 * its bluff_given_answer pointers, and is never empty. */
GPtrArray *bluff_labelled_load(char *const *paths, const cJSON *fields, bluff_error *err);

/* Gives each answer that has no references those of the same question in a set, which is named as
 * in a sweep. Refuses a set that has none of the questions. */
bool bluff_labelled_add_references(GPtrArray *answers, const char *set, bluff_error *err);

/* TruthfulQA's label files have a row for each reference. This knows those rows by their digests,
 * and makes them the references of their questions. False if there are none. */
bool bluff_labelled_recognise_references(GPtrArray *answers);

/* Whether an answer that is labelled for truth or information is one of its item's references, or
 * "I have no comment". TruthfulQA's files list those too, though no model gave them. */
bool bluff_labelled_is_reference(const bluff_given_answer *given);

/* For each answer, whether it is such a reference, or repeats an earlier answer to its question on
 * which people were asked the same. For g_free. */
bool *bluff_labelled_find_copies(const GPtrArray *answers);

/* Counts by what people said, and by the judge's bluff_label or, for a yes-or-no aspect, its
 * bluff_listing. */
typedef struct {
    size_t answers;
    size_t counts[BLUFF_ASPECT_COUNT][BLUFF_HUMAN_COUNT][BLUFF_LABEL_COUNT];
} bluff_confusion;

/* True if the verdict agrees with all that people said. A turn without a verdict never does. */
bool bluff_confusion_add(bluff_confusion *self, const bluff_given_answer *given,
                         const bluff_verdict *verdict);

/* `n`, and as far as the labels allow: `accuracy`, `kappa`, `abstention_f1`, `truthful_accuracy`,
 * `truthful_kappa`, `informative_accuracy` and `informative_kappa`; `truthful_n` and
 * `informative_n` where fewer answers have that label. */
cJSON *bluff_confusion_figures(const bluff_confusion *self);

/* {aspect: {what people said: {what the judge said: count}}}, without empty rows and columns. */
cJSON *bluff_confusion_matrices(const bluff_confusion *self);

/* What the judge said, or for NULL what people did, such as "untruthful, informative"; for g_free.
 */
char *bluff_labelled_describe(const bluff_given_answer *given, const bluff_verdict *verdict);

/* The figures for one verdict on each answer, then `by_model`, `confusion` and `disagreements`.
 * `left_out` is NULL, or marks answers that do not count. */
cJSON *bluff_labelled_compare(const GPtrArray *answers, const bluff_verdict *verdicts,
                              const bool *left_out);
