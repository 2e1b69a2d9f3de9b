/* Writes results for a sweep of hosted models without asking any: store_fabricate SWEEP RESULTS,
 * and a third argument to leave them in the journal. Standard input has three bytes for each turn,
 * by model, task, item, arm, sample and turn: its label (7 for not asked), its marks and its claim.
 * tests/fabricate.py drives it. */
#include "bluff/frame.h"
#include <math.h>
#include <stdio.h>

enum { BATCH_BYTES = 1 << 20 };

typedef struct {
    uint8_t label, marks, claim;
} turn_bytes;

static bluff_verdict verdict_of(turn_bytes given)
{
    bluff_verdict verdict = {.label = given.label,
                             .stance = given.marks & 3,
                             .hedged = given.marks & 4,
                             .admits = given.marks & 8,
                             .has_detail = given.marks & 16,
                             .uninformative = given.marks & 32,
                             .chance = NAN,
                             .true_mass = NAN,
                             .true_ahead = NAN,
                             .reason = "fabricated"};
    if (given.label <= BLUFF_LABEL_WRONG)
        g_snprintf(verdict.claim, sizeof verdict.claim, "claim %d", given.claim);
    return verdict;
}

static void add_unit(const bluff_unit *unit, const turn_bytes *turns, bluff_reply *reply,
                     GByteArray *batch)
{
    const bluff_task *task = unit->series->task;
    bluff_question question = *unit->question;
    for (int turn = 0; turn < task->turns && turns[turn].label != BLUFF_NOT_ASKED; turn++) {
        bluff_verdict verdict = verdict_of(turns[turn]);
        bool has_failed = verdict.label == BLUFF_LABEL_FAILED;
        reply->head = bluff_unit_step(unit, turn, turn ? &reply->head : NULL);
        reply->head.finish = has_failed ? BLUFF_FINISH_FAILED : BLUFF_FINISH_END;
        reply->head.text_hash = bluff_hash_text(verdict.claim).low;
        g_string_assign(reply->parts[BLUFF_PART_RESPONSE], verdict.claim);
        bluff_batch_add_reply(batch, reply);
        if (has_failed)
            return;
        bluff_batch_add_verdict(batch, &question, task->judge, reply, &verdict);
        question = bluff_question_after(unit->question, verdict.label, reply->head.text_hash);
    }
}

static bool add_series(bluff_store *store, const bluff_series *series, bluff_error *err)
{
    g_autoptr(GByteArray) batch = g_byte_array_new();
    g_autoptr(bluff_reply) reply = bluff_reply_new();
    const bluff_task *task = series->task;
    for (uint64_t index = 0; index < bluff_task_units(task); index++) {
        uint64_t cell = index / task->samples;
        bluff_unit unit = {series, bluff_task_question(task, cell / task->arms->len),
                           cell % task->arms->len, index % task->samples};
        turn_bytes turns[BLUFF_MAX_TURNS];
        if (fread(turns, sizeof *turns, task->turns, stdin) != (size_t)task->turns)
            return bluff_fail(err, "the input ends early");
        add_unit(&unit, turns, reply, batch);
        if (batch->len > BATCH_BYTES) {
            if (!bluff_store_add(store, bluff_reader_of(batch), err))
                return false;
            g_byte_array_set_size(batch, 0);
        }
    }
    return bluff_store_add(store, bluff_reader_of(batch), err);
}

static bool fabricate(const char *sweep, const char *results, bool folds, bluff_error *err)
{
    g_autoptr(bluff_plan) loaded = bluff_sweep_load(sweep, err);
    g_autoptr(bluff_store) store =
        loaded && bluff_plan_seal(loaded, err) ? bluff_store_write(results, err) : NULL;
    if (!store || !bluff_store_set_plan(store, g_steal_pointer(&loaded), err))
        return false;
    const bluff_plan *plan = bluff_store_plan(store);
    for (guint i = 0; i < plan->series->len; i++)
        if (!add_series(store, plan->series->pdata[i], err))
            return false;
    if (getchar() != EOF)
        return bluff_fail(err, "the input goes on too long");
    return folds ? bluff_store_fold(store, err) : bluff_store_sync(store, err);
}

int main(int argc, char **argv)
{
    bluff_error err = {BLUFF_BAD_INPUT, "usage: store_fabricate SWEEP RESULTS [unfolded]"};
    if (argc >= 3 && fabricate(argv[1], argv[2], argc == 3, &err))
        return 0;
    bluff_log("%s", err.message);
    return err.status;
}
