#include "counts.h"
#include "caption.h"
#include <inttypes.h>

void counts_describe(bluff_sheet *sheet, const bluff_task *task)
{
    bluff_counts counts = bluff_task_counts(task);
    bluff_sheet_caption(sheet, "The count is %s, from %s (checksum %.8s).", counts.column,
                        counts.file ? counts.file : "the questions", counts.checksum);
    bluff_sheet_fact(sheet, "count_column", cJSON_CreateString(counts.column));
    bluff_sheet_fact(sheet, "count_checksum", cJSON_CreateString(counts.checksum));
    guint lacking = 0;
    for (guint i = 0; i < task->questions->len; i++)
        lacking += isnan(bluff_item_count(bluff_task_question(task, i)->item, counts.column)) != 0;
    if (lacking)
        bluff_sheet_note(sheet, "Left out for want of a count: %u of the questions.", lacking);
    caption_note_unanswerable(sheet, task);
}

void counts_add_band(bluff_sheet *sheet, const bluff_band *band)
{
    g_autofree char *label = band->from == band->to
                                 ? g_strdup_printf("%" PRIu64, band->to)
                                 : g_strdup_printf("%" PRIu64 "-%" PRIu64, band->from, band->to);
    bluff_sheet_text(sheet, NULL, "count", label);
    bluff_sheet_count(sheet, "count_from", NULL, band->from);
    bluff_sheet_count(sheet, "count_to", NULL, band->to);
}
