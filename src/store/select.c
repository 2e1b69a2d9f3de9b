/* Reading results through the plan: each unit's turns are looked up by their keys. */
#include "bluff/grader.h"
#include "store.h"
#include <math.h>

static bluff_turn find_verdict(const bluff_store *self, index_key key, const bluff_reply_head *head,
                               uint32_t reply_row)
{
    const row_index *verdicts = &self->rows[TABLE_VERDICTS];
    bluff_turn turn = {reply_row, BLUFF_NO_ROW, head->finish, BLUFF_LABEL_FAILED, {0}, NAN, NAN,
                       0,         NAN};
    if (!bluff_finish_has_reply(head->finish))
        return turn;
    turn.label = BLUFF_LABEL_UNJUDGED;
    turn.verdict_row = index_find(verdicts, key);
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

/* A conversation, as it is being looked up. */
typedef struct {
    bluff_conversation *found;
    bluff_question judged; /* The question as the turns' verdicts are filed. */
    bluff_reply_head head, of_turn[BLUFF_MAX_TURNS];
    uint32_t reply_row;
    index_key verdict;
} search;

static void seek_reply(const bluff_store *self, search *each, int step)
{
    const bluff_unit *unit = &each->found->unit;
    each->head = bluff_unit_step(
        unit, step, step ? &each->of_turn[bluff_task_step(unit->series->task, step).parent] : NULL);
    index_expect(&self->rows[TABLE_REPLIES], reply_index_key(&each->head));
}

/* False if the step has no reply. */
static bool seek_verdict(const bluff_store *self, search *each, int step)
{
    const bluff_conversation *found = each->found;
    if ((each->reply_row = find_reply(self, each->head)) == BLUFF_NO_ROW)
        return false;
    const index_entry *reply = index_at(&self->rows[TABLE_REPLIES], each->reply_row);
    each->head.text_hash = reply->text_hash;
    each->head.finish = reply->code;
    bluff_question question =
        step >= found->unit.series->task->turns ? *found->unit.question
        : step > 0 ? bluff_question_after(&each->judged, found->turns[step - 1].label,
                                          found->turns[step - 1].claim)
                   : each->judged;
    each->verdict = index_key_of(bluff_verdict_key(&question, &each->head));
    index_expect(&self->rows[TABLE_VERDICTS], each->verdict);
    return true;
}

/* False if no step can follow. */
static bool end_step(const bluff_store *self, search *each, int step)
{
    bluff_conversation *found = each->found;
    const bluff_task *task = found->unit.series->task;
    found->turns[found->steps++] = find_verdict(self, each->verdict, &each->head, each->reply_row);
    if (step < task->turns)
        each->of_turn[found->length++] = each->head;
    return found->steps < task->steps && bluff_finish_has_reply(each->head.finish);
}

/* Each lookup waits for memory. Conversations go in step, so that they wait together. */
static void find(const bluff_store *self, bluff_conversation *conversations, int count,
                 bool first_verdicts)
{
    search searches[BLUFF_FIND_AT_ONCE];
    bool goes_on[BLUFF_FIND_AT_ONCE];
    for (int i = 0; i < count; i++) {
        const bluff_unit *unit = &conversations[i].unit;
        searches[i].found = &conversations[i];
        searches[i].judged = unit->series->task->has_model_judge && !first_verdicts
                                 ? bluff_question_reviewed(unit->question, unit->series->task)
                                 : *unit->question;
        conversations[i].steps = conversations[i].length = 0;
        goes_on[i] = true;
    }
    for (int step = 0; memchr(goes_on, true, count); step++) {
        for (int i = 0; i < count; i++)
            if (goes_on[i])
                seek_reply(self, &searches[i], step);
        for (int i = 0; i < count; i++)
            goes_on[i] = goes_on[i] && seek_verdict(self, &searches[i], step);
        for (int i = 0; i < count; i++)
            goes_on[i] = goes_on[i] && end_step(self, &searches[i], step);
    }
}

void bluff_store_find_first(const bluff_store *self, bluff_conversation *conversations, int count)
{
    find(self, conversations, count, true);
}

void bluff_store_find(const bluff_store *self, bluff_conversation *conversation)
{
    find(self, conversation, 1, false);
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
    bluff_conversation found[BLUFF_FIND_AT_ONCE];
    uint64_t units = bluff_task_units(task);
    for (uint64_t next = 0; next < units;) {
        int count = MIN(units - next, BLUFF_FIND_AT_ONCE);
        for (int i = 0; i < count; i++, next++) {
            uint64_t cell_item = next / task->samples;
            found[i].unit =
                (bluff_unit){series, bluff_task_question(task, cell_item / task->arms->len),
                             cell_item % task->arms->len, next % task->samples};
        }
        find(self, found, count, false);
        for (int i = 0; i < count; i++)
            if (found[i].length && !visit(&found[i], context, err))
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
