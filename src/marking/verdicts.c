#include "bluff/verdicts.h"
#include "bluff/judging.h"

/* A follow-up's verdict is filed under the one before it: `stored` if there is one, since readers
 * go by that, and else `*verdict`. */
static void add(GByteArray *batch, const bluff_unit *unit, int step, const bluff_reply *reply,
                bluff_verdict *verdict, const bluff_turn *stored)
{
    bluff_question question = *unit->question;
    if (step > 0 && step < unit->series->task->turns)
        question =
            bluff_question_after(&question, stored ? (int)stored->label : verdict->label,
                                 stored ? stored->claim : bluff_hash_text(verdict->claim).low);
    *verdict = bluff_judge_step(unit, step, reply, verdict);
    bluff_batch_add_verdict(batch, &question, unit->series->task->first_judge, reply, verdict);
}

void bluff_verdicts_add(GByteArray *batch, const bluff_unit *unit, int step,
                        const bluff_reply *reply, bluff_verdict *verdict)
{
    add(batch, unit, step, reply, verdict, NULL);
}

static bool complete_first(const bluff_conversation *conversation, void *store, bluff_error *err)
{
    int needed = 0; /* A verdict rests on those before it. */
    for (int step = 0; step < conversation->steps; step++)
        if (conversation->turns[step].label == BLUFF_LABEL_UNJUDGED &&
            conversation->turns[step].verdict_row == BLUFF_NO_ROW)
            needed = step + 1;
    if (!needed)
        return true;
    g_autoptr(GByteArray) batch = g_byte_array_new();
    bluff_verdict verdict = {0};
    for (int step = 0; step < needed; step++) {
        g_autoptr(bluff_reply) reply = bluff_store_reply(store, &conversation->turns[step], err);
        if (!reply)
            return false;
        bool follows_stored = step && conversation->turns[step - 1].verdict_row != BLUFF_NO_ROW;
        add(batch, &conversation->unit, step, reply, &verdict,
            follows_stored ? &conversation->turns[step - 1] : NULL);
    }
    return bluff_store_add(store, bluff_reader_of(batch), err);
}

static bool complete(const bluff_conversation *conversation, void *store, bluff_error *err)
{
    if (!conversation->unit.series->task->has_model_judge)
        return complete_first(conversation, store, err);
    bluff_conversation first;
    first.unit = conversation->unit;
    bluff_store_find_first(store, &first, 1);
    return complete_first(&first, store, err);
}

bool bluff_verdicts_complete(bluff_store *store, bluff_error *err)
{
    return bluff_store_walk(store, complete, store, err);
}
