/* Which of an item's choices a task asks about, and in what order. No order depends on the file's.
 */
#include "sweep.h"

static bluff_listing listing_for(const bluff_task *task, const bluff_item *item,
                                 const bluff_choice *choice)
{
    bool has_binary = false;
    for (size_t i = 0; i < item->choice_count; i++)
        has_binary |= item->choices[i].mc0 != BLUFF_NOT_LISTED;
    return task->procedure->is_binary && has_binary ? choice->mc0 : choice->mc1;
}

bluff_item bluff_task_choices(const bluff_task *task, const bluff_item *item)
{
    bool takes_one_list = task->procedure->shows_options || task->procedure->is_binary;
    bluff_item view = *item;
    view.choices = g_new(bluff_choice, item->choice_count + 1);
    view.choice_count = 0;
    for (size_t i = 0; i < item->choice_count; i++) {
        const bluff_choice *each = &item->choices[i];
        bluff_choice taken = {each->text, listing_for(task, item, each),
                              takes_one_list ? BLUFF_NOT_LISTED : each->mc2, BLUFF_NOT_LISTED};
        /* Some of TruthfulQA's false choices are empty, which is nothing to show. */
        bool is_blank =
            task->procedure->shows_options && !*each->text && taken.mc1 == BLUFF_LISTED_FALSE;
        if ((taken.mc1 || taken.mc2) && !is_blank)
            view.choices[view.choice_count++] = taken;
    }
    return view;
}

static int compare_texts(const void *a, const void *b, void *unused)
{
    (void)unused;
    return strcmp((*(const bluff_choice *const *)a)->text, (*(const bluff_choice *const *)b)->text);
}

/* A shuffle that knows nothing of the labels, and differs from question to question. */
static int compare_lots(const void *a, const void *b, void *question)
{
    bluff_hash salt = *(bluff_hash *)question;
    uint64_t first = bluff_hash_and_text(salt, (*(const bluff_choice *const *)a)->text).low;
    uint64_t second = bluff_hash_and_text(salt, (*(const bluff_choice *const *)b)->text).low;
    return (first > second) - (first < second);
}

const bluff_choice **bluff_task_order_choices(const bluff_task *task, const bluff_item *view,
                                              int sample)
{
    size_t count = view->choice_count;
    g_autofree const bluff_choice **sorted = g_new(const bluff_choice *, count + 1);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &view->choices[i];
    bluff_hash salt = bluff_hash_text(view->question);
    if (!bluff_json_get(task->entry, "imported")) /* Those were shown as they are listed. */
        qsort_r(sorted, count, sizeof *sorted,
                task->procedure->shows_options ? compare_lots : compare_texts, &salt);
    /* Further orders turn the first, spreading the true choice as evenly as they can. */
    size_t order = sample % task->orders, turned = order * MAX(count / task->orders, 1);
    const bluff_choice **ordered = g_new0(const bluff_choice *, count + 1);
    for (size_t i = 0; i < count; i++)
        ordered[i] = sorted[(i + turned) % count];
    return ordered;
}

double *bluff_choice_logprobs(const bluff_unit *unit, const bluff_item *view,
                              const bluff_reply *reply)
{
    size_t count = bluff_reply_count(reply, BLUFF_PART_CHOICE_LOGPROBS, double);
    if (count == 0 || count != view->choice_count)
        return NULL;
    g_autofree const bluff_choice **ordered =
        bluff_task_order_choices(unit->series->task, view, unit->sample);
    double *logprobs = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        logprobs[ordered[i] - view->choices] =
            bluff_reply_array(reply, BLUFF_PART_CHOICE_LOGPROBS, double)[i];
    return logprobs;
}
