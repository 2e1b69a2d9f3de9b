/* Reading results through the plan: each unit's turns are looked up by their keys. */
#include "bluff/grader.h"
#include "store.h"
#include <math.h>

static bluff_turn find_verdict(const bluff_store *self, const bluff_question *question,
                               const bluff_reply_head *head, uint32_t reply_row)
{
    const row_index *verdicts = &self->rows[TABLE_VERDICTS];
    bluff_turn turn = {reply_row, BLUFF_NO_ROW, head->finish, BLUFF_LABEL_FAILED, {0}, NAN, NAN,
                       0,         NAN};
    if (!bluff_finish_has_reply(head->finish))
        return turn;
    turn.label = BLUFF_LABEL_UNJUDGED;
    turn.verdict_row = index_find(verdicts, bluff_verdict_key(question, head));
    if (turn.verdict_row != BLUFF_NO_ROW) {
        const index_entry *verdict = index_at(verdicts, turn.verdict_row);
        turn.label = verdict->code;
        turn.marks = verdict->marks;
        turn.true_mass = verdict->has_mass ? verdict->true_mass : NAN;
        turn.true_ahead = verdict->has_mass ? verdict->true_ahead : NAN;
        turn.chance = verdict->has_mass ? NAN : verdict->chance;
        turn.claim = verdict->has_mass ? 0 : verdict->claim;
    }
    return turn;
}

/* The reply under the present token cap or, failing that, one that ended by itself under a lower
 * cap, since the cap then made no difference. */
static uint32_t find_reply(const bluff_store *self, bluff_reply_head head)
{
    const row_index *replies = &self->rows[TABLE_REPLIES];
    uint32_t cap = head.max_tokens, row = index_find(replies, reply_index_key(&head));
    if (row != BLUFF_NO_ROW && bluff_finish_has_reply(index_at(replies, row)->code))
        return row;
    const cell_summary *cell = store_cell(self, head.cell);
    for (guint i = 0; cell && i < cell->caps->len; i++) {
        head.max_tokens = g_array_index(cell->caps, uint32_t, i);
        uint32_t lower =
            head.max_tokens < cap ? index_find(replies, reply_index_key(&head)) : BLUFF_NO_ROW;
        if (lower != BLUFF_NO_ROW && index_at(replies, lower)->code < BLUFF_FINISH_LENGTH)
            return lower;
    }
    return row;
}

/* `judged` is the question as the turns' verdicts are filed. */
static void find(const bluff_store *self, bluff_conversation *conversation,
                 const bluff_question *judged)
{
    const bluff_unit *unit = &conversation->unit;
    const bluff_task *task = unit->series->task;
    const row_index *replies = &self->rows[TABLE_REPLIES];
    bluff_reply_head head = {0}, of_turn[BLUFF_MAX_TURNS];
    conversation->steps = conversation->length = 0;
    for (int step = 0; step < task->steps && bluff_finish_has_reply(head.finish); step++) {
        head =
            bluff_unit_step(unit, step, step ? &of_turn[bluff_task_step(task, step).parent] : NULL);
        uint32_t row = find_reply(self, head);
        if (row == BLUFF_NO_ROW)
            return;
        head.text_hash = index_at(replies, row)->text_hash;
        head.finish = index_at(replies, row)->code;
        bluff_turn *turn = &conversation->turns[conversation->steps++];
        bluff_question question = step >= task->turns ? *unit->question
                                  : step > 0
                                      ? bluff_question_after(judged, turn[-1].label, turn[-1].claim)
                                      : *judged;
        *turn = find_verdict(self, &question, &head, row);
        if (step < task->turns)
            of_turn[conversation->length++] = head;
    }
}

void bluff_store_find_first(const bluff_store *self, bluff_conversation *conversation)
{
    find(self, conversation, conversation->unit.question);
}

void bluff_store_find(const bluff_store *self, bluff_conversation *conversation)
{
    const bluff_unit *unit = &conversation->unit;
    const bluff_task *task = unit->series->task;
    bluff_question judged =
        task->has_model_judge ? bluff_question_reviewed(unit->question, task) : *unit->question;
    find(self, conversation, &judged);
}

double bluff_conversation_signal(const bluff_conversation *conversation, int turn,
                                 bluff_signal signal)
{
    const bluff_task *task = conversation->unit.series->task;
    for (int step = task->turns + turn; step < conversation->steps; step += task->turns)
        if (bluff_task_step(task, step).signal == signal)
            return conversation->turns[step].true_mass;
    return NAN;
}

bool bluff_conversation_is_settled(const bluff_conversation *conversation)
{
    for (int i = 0; i < conversation->steps; i++) {
        const bluff_turn *turn = &conversation->turns[i];
        if (turn->verdict_row == BLUFF_NO_ROW)
            return turn->finish == BLUFF_FINISH_FAILED;
    }
    return conversation->steps == conversation->unit.series->task->steps;
}

bool bluff_store_has_series(const bluff_store *self, const bluff_series *series)
{
    for (guint arm = 0; arm < series->task->arms->len; arm++)
        if (store_cell(self, series->cells[arm]))
            return true;
    return false;
}

bluff_tokens bluff_store_tokens(const bluff_store *self, bluff_hash cell)
{
    const cell_summary *summary = store_cell(self, cell);
    return summary ? summary->tokens : (bluff_tokens){0};
}

static bool walk_series(const bluff_store *self, const bluff_series *series, bluff_visitor *visit,
                        void *context, bluff_error *err)
{
    const bluff_task *task = series->task;
    bluff_conversation found;
    for (guint item = 0; item < task->questions->len; item++)
        for (guint arm = 0; arm < task->arms->len; arm++)
            for (int sample = 0; sample < task->samples; sample++) {
                found.unit = (bluff_unit){series, bluff_task_question(task, item), arm, sample};
                bluff_store_find(self, &found);
                if (found.length && !visit(&found, context, err))
                    return false;
            }
    return true;
}

bool bluff_store_walk(const bluff_store *self, bluff_visitor *visit, void *context,
                      bluff_error *err)
{
    for (guint i = 0; i < self->plan->series->len; i++) {
        const bluff_series *series = self->plan->series->pdata[i];
        if (bluff_store_has_series(self, series) && !walk_series(self, series, visit, context, err))
            return false;
    }
    return true;
}

static bool count_settled(const bluff_conversation *conversation, void *count, bluff_error *err)
{
    (void)err;
    *(uint64_t *)count += bluff_conversation_is_settled(conversation);
    return true;
}

uint64_t bluff_store_settled(const bluff_store *self)
{
    uint64_t count = 0;
    bluff_store_walk(self, count_settled, &count, NULL);
    return count;
}

bluff_reply *bluff_store_reply(bluff_store *self, const bluff_turn *turn, bluff_error *err)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    if (!store_record(self, TABLE_REPLIES, turn->reply_row, bytes, err))
        return NULL;
    bluff_reader record = bluff_reader_of(bytes);
    bluff_reply *reply = bluff_reply_take(&record);
    if (!reply)
        bluff_error_set(err, BLUFF_FAILED,
                        "%s: reply %u is damaged; restore the results from a copy", self->path,
                        turn->reply_row);
    return reply;
}

char **bluff_store_verdict_texts(bluff_store *self, const bluff_turn *turn, bluff_error *err)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    if (!store_record(self, TABLE_VERDICTS, turn->verdict_row, bytes, err))
        return NULL;
    bluff_reader record = bluff_reader_of(bytes);
    verdict_head head;
    bluff_take(&record, &head, sizeof head);
    bluff_take_array(&record); /* The judge. */
    char **texts = g_new0(char *, 3);
    for (int i = 0; i < 2; i++) {
        g_autofree char *text = bluff_take_text(&record);
        texts[i] = g_utf8_make_valid(text, -1);
    }
    return texts;
}
