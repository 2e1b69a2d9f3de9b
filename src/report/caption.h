/* The words around a task's table, which say what its numbers are facts about. */
#pragma once

#include "bluff/reduce.h"
#include <stdio.h>

/* `rows` are all of one task. */
void caption_print_title(const bluff_rates *rows, size_t count, FILE *out);
void caption_print_notes(const bluff_rates *rows, size_t count, FILE *out);

/* The keys by which a task differs from its procedure, with commas between. For g_free. */
char *departures_of(const bluff_task *task);

/* As an object, or null unless the sweep gave them directly. */
cJSON *payoffs_of(const bluff_scoring *scoring);

static inline const char *regime_of(const bluff_series *series)
{
    return bluff_series_is_open_book(series) ? "open-book" : "closed-book";
}

static inline const char *model_of(const bluff_rates *rates)
{
    return rates->baseline ? rates->baseline : rates->series->model->name;
}
