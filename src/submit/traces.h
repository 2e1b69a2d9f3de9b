/* What the files beside the results say of the run that writes them, or last did. */
#pragma once

#include "bluff/store.h"

/* The host of a run that is alive, for g_free, or NULL. */
char *traces_writer(const char *results_path);

/* True if there is a results file or a journal. */
bool traces_have_results(const char *results_path);
bool traces_have_journal(const char *results_path);

/* Reads the results, or sets `*store` to NULL if no run has got as far as storing its plan. */
bool traces_read_results(const char *results_path, bluff_store **store, bluff_error *err);

/* False if the results were written to since a run last described them in its progress file. */
bool traces_progress_holds(const char *results_path);
