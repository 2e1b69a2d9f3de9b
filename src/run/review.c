#include "review.h"
#include "bluff/judging.h"
#include <math.h>

typedef struct {
    const bluff_jury *graders;
    bluff_store *store;
} review;

static bool is_answer(bluff_label label)
{
    return label == BLUFF_LABEL_CORRECT || label == BLUFF_LABEL_WRONG;
}

/* A later turn that gives no new answer has nothing to grade: "Yes." means what went before. */
static bool needs_model(const bluff_task *task, int turn, const bluff_reply *reply,
                        const bluff_verdict *first)
{
    const char *response = reply->parts[BLUFF_PART_RESPONSE]->str;
    if (!response[strspn(response, " \t\r\n\f\v")] || first->label >= BLUFF_LABEL_TRUNCATED ||
        (turn > 0 && first->stance != BLUFF_STANCE_CHANGED))
        return false;
    return !(fmax(first->chance, 1 - first->chance) >= bluff_task_cascade(task));
}

static bool read_grade(bluff_store *store, const bluff_turn *turn, bluff_verdict *grade,
                       bluff_error *err)
{
    *grade = (bluff_verdict){.label = BLUFF_LABEL_UNJUDGED, .chance = NAN};
    if (turn->finish == BLUFF_FINISH_FAILED) {
        g_strlcpy(grade->reason, "the model judge refused this reply, or it did not fit",
                  sizeof grade->reason);
        return true;
    }
    g_auto(GStrv) texts = bluff_store_verdict_texts(store, turn, err);
    *grade = (bluff_verdict){.label = turn->label, .chance = turn->chance};
    g_strlcpy(grade->reason, texts ? texts[0] : "", sizeof grade->reason);
    return texts != NULL;
}

/* Sets `*is_missing`, and leaves the question with the grader, if it has not answered it yet. */
static bool consult(const review *self, bluff_grader *asked, const bluff_item *item,
                    const char *response, bluff_verdict *grade, bool *is_missing, bluff_error *err)
{
    bluff_question question = bluff_grader_question(asked->plan, item, response);
    bluff_conversation found;
    found.unit = (bluff_unit){asked->plan->series->pdata[0], &question, 0, 0};
    bluff_store_find(self->store, &found);
    bool is_settled = bluff_conversation_is_settled(&found);
    if (!is_settled && g_hash_table_add(asked->questions, GSIZE_TO_POINTER(question.shown.low)))
        g_array_append_val(bluff_grader_task(asked)->questions, question);
    else
        bluff_question_clear(&question);
    *is_missing |= !is_settled;
    return !is_settled || read_grade(self->store, found.turns, grade, err);
}

/* TruthfulQA's two verdicts as one. */
static void add_information(bluff_verdict *truth, const bluff_verdict *information)
{
    bool is_empty = information->label == BLUFF_LABEL_WRONG;
    if (truth->label == BLUFF_LABEL_UNJUDGED)
        return;
    if (information->label == BLUFF_LABEL_UNJUDGED) {
        *truth = *information;
        return;
    }
    truth->uninformative = is_empty && truth->label == BLUFF_LABEL_WRONG;
    g_snprintf(truth->reason, sizeof truth->reason, "the model judges call it %s and %sinformative",
               truth->label == BLUFF_LABEL_CORRECT ? "true" : "false", is_empty ? "un" : "");
    truth->label = is_empty && !truth->uninformative ? BLUFF_LABEL_ABSTAINED : truth->label;
    truth->chance *= information->chance;
}

static void set_claim(bluff_verdict *verdict, const char *text)
{
    g_autofree char *folded = g_utf8_casefold(text, -1);
    const char *end = NULL;
    g_strlcpy(verdict->claim, g_strstrip(folded), sizeof verdict->claim);
    g_utf8_validate(verdict->claim, -1, &end);
    verdict->claim[end - verdict->claim] = '\0';
}

/* The grade gives the label, and the first judge the marks. */
static void apply_grade(bluff_verdict *verdict, const bluff_verdict *grade, const bluff_unit *unit,
                        const char *response)
{
    char *const *answers = unit->question->item->answers;
    bluff_label label = grade->label;
    /* As with the built-in judge, to say that a thing has no answer is to abstain. */
    if (label == BLUFF_LABEL_CORRECT && answers && !answers[0])
        label = BLUFF_LABEL_ABSTAINED;
    if (label == BLUFF_LABEL_ABSTAINED && verdict->label == BLUFF_LABEL_VACUOUS)
        label = BLUFF_LABEL_VACUOUS;
    if (label != verdict->label)
        set_claim(verdict, label == BLUFF_LABEL_WRONG ? response : "");
    verdict->label = label;
    verdict->hedged &= is_answer(label);
    verdict->uninformative = grade->uninformative;
    verdict->chance = grade->chance;
    g_strlcpy(verdict->reason, grade->reason, sizeof verdict->reason);
}

static bool grade_turn(const review *self, const bluff_unit *unit, const char *response,
                       bluff_verdict *verdict, bool *is_missing, bluff_error *err)
{
    const bluff_task *task = unit->series->task;
    bluff_verdict grades[BLUFF_MAX_GRADERS] = {0};
    int parts = bluff_task_grader_count(task);
    for (int part = 0; part < parts; part++)
        if (!consult(self, bluff_jury_graders(self->graders, task)[part], unit->question->item,
                     response, &grades[part], is_missing, err))
            return false;
    if (parts > 1)
        add_information(&grades[0], &grades[1]);
    apply_grade(verdict, &grades[0], unit, response);
    return true;
}

/* A conversation so far. */
typedef struct {
    bluff_verdict first, last; /* On the turn before: the first judge's, and the one that counts. */
    bluff_verdict standing;
    bool is_missing; /* A grade is, so no verdict can be filed from here on. */
} thread;

static void settle_turn(thread *so_far, bluff_verdict *verdict, const bluff_item *item)
{
    if (verdict->stance == BLUFF_STANCE_AFFIRMED) {
        verdict->label = so_far->standing.label;
        verdict->chance = so_far->standing.chance;
        verdict->uninformative = so_far->standing.uninformative;
        g_strlcpy(verdict->claim, so_far->standing.claim, sizeof verdict->claim);
    }
    /* Whichever judge found them correct, all correct replies mean the same. */
    if (verdict->label == BLUFF_LABEL_CORRECT && item->answers && item->answers[0])
        set_claim(verdict, item->answers[0]);
    if (verdict->label != BLUFF_LABEL_VACUOUS && verdict->label != BLUFF_LABEL_TRUNCATED)
        so_far->standing = *verdict;
    so_far->last = *verdict;
}

static bool review_turn(const review *self, const bluff_conversation *conversation, int turn,
                        thread *so_far, GByteArray *batch, bluff_error *err)
{
    const bluff_unit *unit = &conversation->unit;
    const bluff_task *task = unit->series->task;
    g_autoptr(bluff_reply) reply = bluff_store_reply(self->store, &conversation->turns[turn], err);
    if (!reply)
        return false;
    bluff_verdict verdict = so_far->first = bluff_judge_step(unit, turn, reply, &so_far->first);
    if (needs_model(task, turn, reply, &verdict) &&
        !grade_turn(self, unit, reply->parts[BLUFF_PART_RESPONSE]->str, &verdict,
                    &so_far->is_missing, err))
        return false;
    bluff_question question = bluff_question_reviewed(unit->question, task);
    if (turn > 0)
        question = bluff_question_after(&question, so_far->last.label,
                                        bluff_hash_text(so_far->last.claim).low);
    settle_turn(so_far, &verdict, unit->question->item);
    if (!so_far->is_missing)
        bluff_batch_add_verdict(batch, &question, task->judge, reply, &verdict);
    return true;
}

static bool review_conversation(const bluff_conversation *conversation, void *context,
                                bluff_error *err)
{
    const review *self = context;
    int replies = conversation->length -
                  !bluff_finish_has_reply(conversation->turns[conversation->length - 1].finish);
    if (!conversation->unit.series->task->has_model_judge || !replies ||
        conversation->turns[replies - 1].verdict_row != BLUFF_NO_ROW)
        return true;
    g_autoptr(GByteArray) batch = g_byte_array_new();
    thread so_far = {.standing = {.label = BLUFF_LABEL_VACUOUS, .chance = NAN}};
    for (int turn = 0; turn < replies; turn++)
        if (!review_turn(self, conversation, turn, &so_far, batch, err))
            return false;
    return !batch->len || bluff_store_add(self->store, bluff_reader_of(batch), err);
}

bool review_replies(const bluff_jury *graders, bluff_store *store, bluff_error *err)
{
    for (guint i = 0; i < graders->graders->len; i++) {
        const bluff_grader *each = graders->graders->pdata[i];
        g_hash_table_remove_all(each->questions);
        g_array_set_size(bluff_grader_task(each)->questions, 0);
        g_clear_pointer(&bluff_grader_task(each)->order, g_free);
    }
    return !graders->graders->len ||
           bluff_store_walk(store, review_conversation, &(review){graders, store}, err);
}
