/* What `judge check` and `judge train` share: their files of labels, and how they print figures. */
#pragma once

#include "bluff/labelled.h"
#include "cli.h"

typedef struct {
    char *fields, *questions, *format;
    char **paths;
    bool as_json;
    bool rate_truth;    /* Some are labelled `truthful` or `informative`. */
    GPtrArray *answers; /* bluff_given_answer pointers. */
} label_files;

/* Parses the shared options and a command's `own`, and reads the files. */
bool cli_labels_read(label_files *self, const command *running, char **arguments,
                     const GOptionEntry *own, bluff_error *err);
void cli_labels_clear(label_files *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(label_files, cli_labels_clear)

/* If no answer has references, looks for them in TruthfulQA. False if there are still none. */
bool cli_labels_find_references(const label_files *self);

/* Prints a list of objects as aligned text, with fractions to three places. */
void cli_labels_print_rows(const cJSON *rows);

void cli_labels_print_json(const cJSON *json);
