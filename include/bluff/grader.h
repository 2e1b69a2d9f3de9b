/* A model judge asks one grader, or two for TruthfulQA. A grader is a plan of its own, with one
 * model and one task, whose questions are the replies to be judged. So it is leased, limited, paid
 * for and stored like any other, and identical replies share a request. */
#pragma once

#include "bluff/plan.h"

enum { BLUFF_MAX_GRADERS = 2 };

/* 0 unless the task has a model judge. */
int bluff_task_grader_count(const bluff_task *task);

/* An unsealed plan, with one example for a question. */
bluff_plan *bluff_task_grader(const bluff_plan *plan, const bluff_task *task, int part);

/* A plan of just the models that grade two plans' tasks, with their checkpoints and findings as far
 * as those are recorded. `earlier` may be NULL. */
bluff_plan *bluff_plans_grader_models(const bluff_plan *earlier, const bluff_plan *later,
                                      bluff_error *err);

/* Names a task's judge after its graders, which are sealed, and notes what is known of them. */
void bluff_task_record_graders(bluff_task *task, bluff_plan *const *graders);

/* Of all that a grader's verdicts depend on. It is sealed. */
bluff_hash bluff_grader_identity(const bluff_plan *grader);

/* What a grader is asked about a reply, for bluff_question_clear. */
bluff_question bluff_grader_question(const bluff_plan *grader, const bluff_item *item,
                                     const char *response);

/* The first judge's verdict stands if it is at least this sure. Infinite without a cascade. */
double bluff_task_cascade(const bluff_task *task);

/* A question as a task's model judge files its verdicts. It borrows the item. */
static inline bluff_question bluff_question_reviewed(const bluff_question *question,
                                                     const bluff_task *task)
{
    bluff_question reviewed = *question;
    reviewed.grading = bluff_hash_and(reviewed.grading, task->review);
    return reviewed;
}

/* Gives a stored task another judge, written as in a sweep, or with NULL today's version of its
 * own. Relative paths start at the working folder. */
bool bluff_task_set_judge(bluff_task *task, const bluff_plan *plan, const cJSON *judge,
                          bluff_error *err);
