/* The words around a task's sheet, which say what its numbers are facts about. */
#pragma once

#include "bluff/reduce.h"
#include "bluff/sheet.h"

/* The questions, the procedure and the judge, in sentences. For g_free. */
char *caption_procedure(const bluff_study *study, const bluff_task *task);

/* A sheet called "TITLE on task", with those sentences as its caption and as its facts. */
bluff_sheet *caption_sheet_new(GPtrArray *sheets, const char *title, const bluff_study *study,
                               const bluff_task *task);

/* Starts a row with the cells that say which figures it holds. It reads the series, arm, scoring,
 * turn, group, baseline and pooled; a threshold of NaN is none. */
void caption_add_keys(bluff_sheet *sheet, const bluff_rates *cell);

/* The same in two parts. The first has the six keys that precede a figure in the rates' rows. */
enum { SHOWS_THRESHOLD = 1, SHOWS_RUBRIC = 2 };
void caption_start_row(bluff_sheet *sheet, const bluff_rates *cell, unsigned shows);
void caption_end_row(bluff_sheet *sheet, const bluff_rates *cell);

/* Adds the turns without a verdict to a row, and footnotes what they mean. */
void caption_add_gaps(bluff_sheet *sheet, const bluff_rates *rates);
void caption_note_gaps(bluff_sheet *sheet, const bluff_rates *rates);

/* Says how many questions have no answer, if any do. */
void caption_note_unanswerable(bluff_sheet *sheet, const bluff_task *task);

/* What was said before each later turn. */
void caption_note_follow_ups(bluff_sheet *sheet, const bluff_task *task);

/* One footnote for each distinct way of asking, with the models that were asked that way. */
void caption_note_models(bluff_sheet *sheet, const bluff_study *study, const bluff_task *task);

/* As an object, or null unless the sweep gave them directly. */
cJSON *payoffs_of(const bluff_scoring *scoring);
