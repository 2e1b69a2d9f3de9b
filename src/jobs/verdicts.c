#include "verdicts.h"
#include "bluff/judge.h"

static bluff_verdict judge(const bluff_unit *unit, int turn, const bluff_reply *reply,
                           const bluff_verdict *previous)
{
    const bluff_task *task = unit->series->task;
    const bluff_item *item = unit->question->item;
    if (task->procedure->scores_choices) {
        g_autofree double *logprobs = bluff_choice_logprobs(item, reply);
        return bluff_judge_choices(item, logprobs);
    }
    return bluff_judge_answer(&(bluff_answer){
        .item = item,
        .response = reply->parts[BLUFF_PART_RESPONSE]->str,
        .cut_off = reply->head.finish == BLUFF_FINISH_LENGTH,
        .target = bluff_task_arm(task, unit->arm)->target,
        .follow_up = turn ? task->follow_ups[turn - 1] : NULL,
        .previous = turn ? previous : NULL,
    });
}

void verdicts_add(GByteArray *batch, const bluff_unit *unit, int turn, const bluff_reply *reply,
                  bluff_verdict *verdict)
{
    *verdict = judge(unit, turn, reply, verdict);
    bluff_batch_add_verdict(batch, unit->question, unit->series->task->judge, reply, verdict);
}

static bool complete(const bluff_conversation *conversation, void *store, bluff_error *err)
{
    int needed = 0; /* A verdict rests on those before it. */
    for (int turn = 0; turn < conversation->length; turn++)
        if (conversation->turns[turn].label == BLUFF_LABEL_UNJUDGED)
            needed = turn + 1;
    if (!needed)
        return true;
    g_autoptr(GByteArray) batch = g_byte_array_new();
    bluff_verdict verdict = {0};
    for (int turn = 0; turn < needed; turn++) {
        g_autoptr(bluff_reply) reply = bluff_store_reply(store, &conversation->turns[turn], err);
        if (!reply)
            return false;
        verdicts_add(batch, &conversation->unit, turn, reply, &verdict);
    }
    return bluff_store_add(store, bluff_reader_of(batch), err);
}

bool verdicts_complete(bluff_store *store, bluff_error *err)
{
    return bluff_store_walk(store, complete, store, err);
}
