#include "rates_rows.h"

static bool can_split(const bluff_study *study, const char *by)
{
    for (guint i = 0; i < study->tasks->len; i++)
        if (bluff_task_has_column(study->tasks->pdata[i], by))
            return true;
    for (guint i = 0; i < study->models->len; i++)
        if (bluff_model_attribute(study->models->pdata[i], by))
            return true;
    return false;
}

bool rates_check_by(const bluff_study *study, const char *by, bluff_error *err)
{
    return !by || can_split(study, by) ||
           bluff_refuse(err,
                        "--by: no question has a column \"%s\", and no model such an attribute; "
                        "`bluff export` shows the \"columns\", and a sweep may give models a "
                        "family, stage or step",
                        by);
}

bool rates_for_each_task(const bluff_study *study, bluff_reduce_options options,
                         task_sheets_fn *add_sheets, GPtrArray *sheets, bluff_error *err)
{
    if (!rates_check_by(study, options.by, err))
        return false;
    g_autoptr(GArray) all = bluff_reduce_rates(study, options, err);
    if (!all)
        return false;
    for (guint first = 0, end = 0; first < all->len; first = end) {
        const bluff_rates *rows = &g_array_index(all, bluff_rates, 0);
        const bluff_task *task = rows[first].series->task;
        while (end < all->len && rows[end].series->task == task)
            end++;
        if (!add_sheets(&(task_rows){study, task, rows + first, rows + end}, sheets, err))
            return false;
    }
    return true;
}

bool rates_repeat_turns(const task_rows *rows, const bluff_rates *rates)
{
    if (rates == rows->first)
        return false;
    const bluff_rates *before = rates - 1;
    return before->series == rates->series && before->arm == rates->arm &&
           before->turn == rates->turn && before->group == rates->group &&
           before->baseline == rates->baseline && before->pooled == rates->pooled;
}

bluff_rates rates_as_asked(const bluff_rates *rates)
{
    bluff_rates key = *rates;
    key.scoring = rates->arm->scoring;
    return key;
}

bluff_rates rates_key_of(bluff_side side)
{
    const bluff_series *series = side.frame->series;
    const bluff_arm *arm = bluff_task_arm(series->task, side.arm);
    return (bluff_rates){series, arm, arm->scoring, .turn = side.turn};
}

void rates_start_rubric_row(bluff_sheet *sheet, const bluff_rates *rates)
{
    bluff_rates key = *rates;
    key.scoring = (bluff_scoring){.threshold = NAN};
    caption_start_row(sheet, &key, 0);
    caption_end_row(sheet, &key);
}

task_rows rates_next_group(const task_rows *rows, const task_rows *last)
{
    task_rows group = *rows;
    group.first = group.end = last ? last->end : rows->first;
    while (group.end < rows->end && group.end->group == group.first->group)
        group.end++;
    return group;
}

void rates_add_figure(bluff_sheet *sheet, const bluff_rates *rates, bluff_metric metric,
                      const char *heading, bluff_style style)
{
    g_autofree char *name = bluff_metric_name(rates, metric);
    bluff_sheet_figure(sheet, name, heading, style, rates->metrics[metric]);
    bluff_sheet_detail(sheet, "n", cJSON_CreateNumber(rates->bases[metric].n));
    bluff_sheet_detail(sheet, "items", cJSON_CreateNumber(rates->bases[metric].items));
}
