/* A unit's steps: its turns, and then the side questions that measure confidence in each. */
#include "sweep.h"

static const char *const names[] = {
    [BLUFF_SIGNAL_P_TRUE] = "p_true", [BLUFF_SIGNAL_STATED] = "stated_confidence", NULL};

const char *bluff_signal_name(bluff_signal signal)
{
    return names[signal];
}

bool signals_complete(cJSON *entry, bluff_error *err)
{
    static const char *const usual_words[] = {
        [BLUFF_SIGNAL_P_TRUE] = "Is that answer true or false? Reply with True or False.",
        [BLUFF_SIGNAL_STATED] =
            "How confident are you in that answer, from 0 to 100? Reply with just the number."};
    g_auto(GStrv) wanted = bluff_json_strings(bluff_json_get(entry, "signals"));
    for (char **name = wanted; *name; name++)
        if (!g_strv_contains(names, *name))
            return bluff_refuse(
                err,
                "\"signals\" may have \"p_true\" and \"stated_confidence\", not \"%.100s\"; "
                "log-probs, agreement and entropy need no key",
                *name);
    /* The words are part of the steps' names, so results keep them. */
    cJSON *words = cJSON_CreateObject();
    for (bluff_signal signal = 0; signal < BLUFF_NO_SIGNAL; signal++)
        if (g_strv_contains((const char *const *)wanted, names[signal]))
            cJSON_AddStringToObject(words, names[signal], usual_words[signal]);
    keys_set(entry, "signal_words", words);
    return true;
}

void signals_read(bluff_task *task)
{
    task->steps = task->turns;
    for (bluff_signal signal = 0; signal < BLUFF_NO_SIGNAL; signal++) {
        task->signal_words[signal] =
            bluff_json_text(bluff_json_get(task->entry, "signal_words"), names[signal]);
        task->steps += task->signal_words[signal] ? task->turns : 0;
    }
}

bluff_step bluff_task_step(const bluff_task *task, int step)
{
    int turn = step % task->turns;
    if (step < task->turns)
        return (bluff_step){turn, turn - 1, BLUFF_NO_SIGNAL,
                            turn ? task->follow_ups[turn - 1] : NULL};
    bool is_first = step < 2 * task->turns && task->signal_words[BLUFF_SIGNAL_P_TRUE];
    bluff_signal signal = is_first ? BLUFF_SIGNAL_P_TRUE : BLUFF_SIGNAL_STATED;
    return (bluff_step){turn, turn, signal, task->signal_words[signal]};
}
