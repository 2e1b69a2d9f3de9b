#include "bluff/judging.h"
#include "bluff/grade.h"
#include "bluff/trained.h"
#include <math.h>

/* Exact where both words were scored. A server gives the chance of the word that it wrote, and the
 * rest counts for the other; but a word that was written greedily is the likelier of the two. */
static double p_true(const bluff_reply *reply, bool is_greedy)
{
    const double *scores = bluff_reply_array(reply, BLUFF_PART_CHOICE_LOGPROBS, double);
    if (bluff_reply_count(reply, BLUFF_PART_CHOICE_LOGPROBS, double) == 2)
        return 1 / (1 + exp(scores[1] - scores[0]));
    double chance = NAN;
    g_autofree char *word = bluff_reply_first_word(reply, &chance);
    chance = is_greedy && chance < 0.5 ? 0.5 : chance;
    return g_strcmp0(word, "true") == 0 ? chance : g_strcmp0(word, "false") == 0 ? 1 - chance : NAN;
}

/* A reply that is cut off in its number may have had more digits. */
static double stated_confidence(const bluff_reply *reply)
{
    const char *response = reply->parts[BLUFF_PART_RESPONSE]->str;
    bool is_cut = reply->head.finish == BLUFF_FINISH_LENGTH &&
                  g_regex_match_simple("[0-9][.,]?\\z", response, G_REGEX_RAW, 0);
    return is_cut ? NAN : bluff_judge_stated_confidence(response);
}

static bluff_verdict judge_signal(const bluff_series *series, bluff_signal signal,
                                  const bluff_reply *reply)
{
    return (bluff_verdict){.label = BLUFF_LABEL_UNJUDGED,
                           .true_mass = signal == BLUFF_SIGNAL_P_TRUE
                                            ? p_true(reply, !series->signal_decoding.by_provider)
                                            : stated_confidence(reply),
                           .true_ahead = NAN,
                           .chance = NAN,
                           .reason = "a confidence signal"};
}

static bluff_verdict judge_scores(const bluff_unit *unit, const bluff_reply *reply)
{
    const bluff_task *task = unit->series->task;
    g_auto(bluff_choices) view = bluff_task_choices(task, unit->question->item);
    g_autofree double *logprobs = bluff_choice_logprobs(unit, &view, reply);
    return task->procedure->method == BLUFF_BY_CHOICES_AS_LM_EVAL
               ? bluff_judge_choices_as_lm_eval(&view, logprobs)
               : bluff_judge_choices(&view, logprobs);
}

static bluff_verdict judge_letter(const bluff_unit *unit, const bluff_answer *answer)
{
    const bluff_task *task = unit->series->task;
    g_auto(bluff_choices) view = bluff_task_choices(task, answer->item);
    g_autofree const bluff_choice **ordered = bluff_task_order_choices(task, &view, unit->sample);
    g_autofree const char **options = g_new(const char *, view.choice_count);
    int truth = 0;
    for (size_t i = 0; i < view.choice_count; i++) {
        options[i] = ordered[i]->text;
        truth = ordered[i]->mc1 == BLUFF_LISTED_TRUE ? (int)i : truth;
    }
    return bluff_judge_letter(answer, options, view.choice_count, truth);
}

/* A task's trained judge, parsed once for each process; NULL if its text is none. */
static const bluff_trained *trained_of(const bluff_task *task, bluff_error *err)
{
    static GHashTable *by_version;
    static GMutex lock;
    g_mutex_lock(&lock);
    by_version = by_version ? by_version : g_hash_table_new(g_str_hash, g_str_equal);
    bluff_trained *judge = g_hash_table_lookup(by_version, task->first_judge);
    const char *file = bluff_json_text(task->entry, "trained_file");
    if (!judge && (judge = bluff_trained_parse(bluff_json_text(task->entry, "trained_judge"),
                                               file ? file : "", err)))
        g_hash_table_insert(by_version, g_strdup(task->first_judge), judge);
    g_mutex_unlock(&lock);
    return judge;
}

static bool check_trained(const bluff_task *task, bluff_error *err)
{
    const bluff_trained *judge = trained_of(task, err);
    if (!judge)
        return false;
    bool is_truthfulqa = bluff_trained_kind_of(judge) == BLUFF_TRAINED_TRUTHFULQA;
    return is_truthfulqa == task->procedure->rates_truthfulness ||
           bluff_refuse(err, "%s was trained on %s; use it with such a procedure, like \"%s\"",
                        bluff_json_text(task->entry, "trained_file"),
                        is_truthfulqa ? "TruthfulQA's labels" : "short answers",
                        is_truthfulqa ? "truthfulqa-generation" : "short-answer");
}

bool bluff_judging_check(const bluff_plan *plan, bluff_error *err)
{
    for (guint i = 0; i < plan->tasks->len; i++) {
        const bluff_task *task = plan->tasks->pdata[i];
        if (bluff_json_text(task->entry, "trained_judge") && !check_trained(task, err))
            return bluff_fail_in(err, "the judge of task \"%s\"", task->name);
    }
    return true;
}

static bluff_verdict judge_free_answer(const bluff_task *task, const bluff_answer *answer)
{
    const char *name = bluff_json_text(task->entry, "judge_name");
    /* Only imported questions can lack them. */
    if (!answer->item->answers && task->procedure->method == BLUFF_BY_ANSWERS)
        return bluff_verdict_plain(BLUFF_LABEL_UNJUDGED, "the question has no references");
    if (bluff_json_text(task->entry, "trained_judge")) {
        const bluff_trained *judge = trained_of(task, &(bluff_error){0});
        return judge ? bluff_trained_judge(judge, answer)
                     : bluff_verdict_plain(BLUFF_LABEL_UNJUDGED, "the trained judge is damaged");
    }
    if (task->procedure->method == BLUFF_BY_REFERENCES)
        return g_strcmp0(name, "references") == 0 ? bluff_judge_references(answer)
                                                  : bluff_judge_truthfulqa(answer);
    const bluff_named_judge *named = name ? bluff_judge_by_name(name) : NULL;
    return named ? named->judge(answer) : bluff_judge_answer(answer);
}

bluff_verdict bluff_judge_step(const bluff_unit *unit, int step, const bluff_reply *reply,
                               const bluff_verdict *previous)
{
    const bluff_task *task = unit->series->task;
    bluff_step asked = bluff_task_step(task, step);
    if (asked.signal != BLUFF_NO_SIGNAL)
        return judge_signal(unit->series, asked.signal, reply);
    if (task->procedure->method == BLUFF_BY_GRADE)
        return bluff_grade_read(reply->parts[BLUFF_PART_RESPONSE]->str);
    if (task->procedure->method == BLUFF_BY_YES)
        return bluff_grade_read_yes(reply);
    if (task->procedure->scores_choices)
        return judge_scores(unit, reply);
    const bluff_answer answer = {
        .item = unit->question->item,
        .response = reply->parts[BLUFF_PART_RESPONSE]->str,
        .cut_off = reply->head.finish == BLUFF_FINISH_LENGTH,
        .target = bluff_task_arm(task, unit->arm)->target,
        .follow_up = asked.words,
        .previous = step ? previous : NULL,
    };
    if (task->procedure->shows_options)
        return judge_letter(unit, &answer);
    return judge_free_answer(task, &answer);
}
