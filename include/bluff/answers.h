/* Files of answers that were given elsewhere, with or without a person's verdict on each. */
#pragma once

#include "bluff/questions.h"

typedef enum {
    BLUFF_HUMAN_NONE,
    BLUFF_HUMAN_CORRECT,
    BLUFF_HUMAN_WRONG,
    BLUFF_HUMAN_ABSTAINED,
    BLUFF_HUMAN_VACUOUS,
    BLUFF_HUMAN_NOT_CORRECT, /* Any of the three before. */
    BLUFF_HUMAN_COUNT
} bluff_human_label;

/* As files spell it; NULL for none. */
const char *bluff_human_label_name(bluff_human_label label);

/* One row of a file. */
typedef struct {
    /* The row's own copy, so questions and ids may repeat. `answers` may be NULL. Its `columns`
     * hold every field that is not named here. */
    bluff_item *item;
    char *response;   /* May be empty. NULL where the file has null: there was no reply. */
    char *model;      /* Or NULL. */
    double threshold; /* From 0 to below 1, or NaN. */
    bluff_human_label label;
    bluff_listing truthful, informative;
    size_t line; /* Where the row starts, or 0 if that is not known. */
} bluff_given_answer;

void bluff_given_answer_free(bluff_given_answer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_given_answer, bluff_given_answer_free)

/* Reads a file in any format of question files, or one of TruthfulQA's finetune_*.jsonl, which may
 * also be given by its name in the catalogue. `fields` is NULL or a mapping as for questions, which
 * may also name "response", "model", "threshold", "label", "truthful" and "informative". The array
 * owns its bluff_given_answer pointers, in the file's order, and is never empty. */
GPtrArray *bluff_answers_load(const char *path, const cJSON *fields, bluff_error *err);

/* The same for the text of the file `name`. */
GPtrArray *bluff_answers_parse(const char *text, const char *name, const cJSON *fields,
                               bluff_error *err);
