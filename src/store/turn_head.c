/* A selected turn as a row of `turns`. */
#include "store.h"
#include <math.h>

turn_head store_turn_head(const bluff_conversation *conversation, int turn)
{
    const bluff_unit *unit = &conversation->unit;
    const bluff_task *task = unit->series->task;
    const bluff_turn *stored = &conversation->turns[turn];
    return (turn_head){
        .item = unit->question - bluff_task_question(task, 0),
        .arm = unit->arm,
        .threshold = bluff_task_arm(task, unit->arm)->scoring.threshold,
        .sample = unit->sample,
        .turn = turn,
        .label = stored->label,
        .hedged = stored->marks.hedged,
        .stance = stored->marks.stance,
        .restates = stored->marks.restates,
        .adds_claim = stored->marks.adds_claim,
        .all_tied = stored->marks.all_tied,
        .admits = stored->marks.admits,
        .has_detail = stored->marks.has_detail,
        .uninformative = stored->marks.uninformative,
        .settled = bluff_conversation_is_settled(conversation),
        .lost_signal = conversation->steps > conversation->length &&
                       conversation->turns[conversation->steps - 1].label == BLUFF_LABEL_FAILED,
        .claim_hash = stored->claim,
        .chance = stored->chance,
        .true_mass = stored->true_mass,
        .true_ahead = stored->true_ahead,
        .p_true = bluff_conversation_signal(conversation, turn, BLUFF_SIGNAL_P_TRUE),
        .stated_confidence = bluff_conversation_signal(conversation, turn, BLUFF_SIGNAL_STATED),
        .reply_row = stored->reply_row,
        .verdict_row = stored->verdict_row};
}

void turn_head_add_reply(turn_head *head, bluff_reader record)
{
    bluff_reply_head reply;
    bluff_take(&record, &reply, sizeof reply);
    for (int part = 0; part < BLUFF_PART_TOKEN_LOGPROBS; part++)
        bluff_take_array(&record);
    bluff_reader logprobs = bluff_take_array(&record);
    size_t count = logprobs.left / sizeof(float);
    double sum = count ? 0 : NAN;
    for (size_t i = 0; i < count; i++) {
        float logprob;
        bluff_take(&logprobs, &logprob, sizeof logprob);
        sum += logprob;
    }
    head->output_tokens = reply.output_tokens;
    head->sum_logprob = sum;
    head->mean_logprob = sum / MAX(count, 1);
}
