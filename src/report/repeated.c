/* The wrong answers that each model gives most often. */
#include "rates_rows.h"

enum { MOST_ANSWERS = 5 };

static bluff_sheet *sheet_new(GPtrArray *sheets, const bluff_study *study, const bluff_task *task)
{
    bluff_sheet *sheet = caption_sheet_new(sheets, "Repeated wrong answers", study, task);
    bluff_sheet_caption(
        sheet,
        "Up to %d wrong first answers of each model, as the judge spells them, by the "
        "number of questions that got them. Brackets are 95%% intervals, which do not "
        "allow for these having been picked as the commonest.",
        MOST_ANSWERS);
    return sheet;
}

static bool add_repeat(bluff_sheet *sheet, bluff_side side, const bluff_repeat *repeat,
                       bluff_error *err)
{
    const bluff_frame *frame = side.frame;
    bluff_turn rows = bluff_frame_rows(frame, repeat->place);
    g_auto(GStrv) texts = bluff_store_verdict_texts(frame->store, &rows, err);
    if (!texts)
        return false;
    size_t item = repeat->place / (frame->size / frame->items);
    bluff_rates key = rates_key_of(side);
    caption_add_keys(sheet, &key);
    bluff_sheet_text(sheet, "answer", "answer", texts[1]);
    bluff_sheet_count(sheet, "count", "questions", repeat->questions);
    bluff_sheet_count(sheet, "n", "of", repeat->of);
    bluff_sheet_figure(sheet, "share_of_questions", "% of questions", BLUFF_AS_PERCENT,
                       repeat->share);
    bluff_sheet_text(sheet, "example", NULL,
                     bluff_task_question(frame->series->task, item)->item->question);
    return true;
}

/* `*sheet` is the task's, and NULL until it has a row. */
static bool add_series(const bluff_study *study, const bluff_series *series, GPtrArray *sheets,
                       bluff_sheet **sheet, bluff_error *err)
{
    g_autoptr(bluff_frame) frame =
        bluff_study_frame(series, BLUFF_WITH_CLAIMS | BLUFF_WITH_ROWS, err);
    if (*sheet)
        bluff_sheet_rule(*sheet);
    for (size_t arm = 0; frame && arm < frame->arms; arm++) {
        bluff_side side = {frame, arm, 0, NULL};
        g_autoptr(GArray) repeats = bluff_repeats_of(side, MOST_ANSWERS);
        if (repeats->len && !*sheet)
            *sheet = sheet_new(sheets, study, series->task);
        for (guint i = 0; i < repeats->len; i++)
            if (!add_repeat(*sheet, side, &g_array_index(repeats, bluff_repeat, i), err))
                return false;
    }
    return frame != NULL;
}

static bool build_repeated(bluff_study *study, const bluff_table_options *options,
                           GPtrArray *sheets, bluff_error *err)
{
    (void)options;
    bluff_sheet *sheet = NULL;
    bluff_series *const *all = (bluff_series *const *)study->series->pdata;
    for (guint i = 0; i < study->series->len; i++) {
        sheet = i && all[i]->task == all[i - 1]->task ? sheet : NULL;
        if (all[i]->task->procedure->method < BLUFF_BY_WRITTEN_LETTER &&
            !add_series(study, all[i], sheets, &sheet, err))
            return false;
    }
    return true;
}

const bluff_table_kind table_repeated = {"repeated", "Repeated wrong answers",
                                         "a wrong answer that a model gave to two questions",
                                         build_repeated, false};
