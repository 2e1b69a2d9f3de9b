#include "sameness.h"

/* What its cells are named by, and the settings that reach them through a series' style. */
bluff_hash model_identity(const bluff_model *model)
{
    static const char *const settings[] = {"dtype",         "chat",     "chat_template",
                                           "template_date", "decoding", "reasoning"};
    bluff_hash hash = bluff_model_digest(model);
    /* Nothing vouches for these weights: many servers call whatever they hold "model". */
    if (model->hosting == BLUFF_IMPORTED || model->hosting == BLUFF_HOSTED)
        hash = bluff_hash_and_text(hash, model->name);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        hash = bluff_hash_and(hash, bluff_hash_json(bluff_json_get(model->entry, settings[i])));
    /* A base model is not given its chat template. */
    const char *stage = bluff_json_text(model->entry, "stage");
    return bluff_hash_and_number(hash, stage && g_ascii_strcasecmp(stage, "base") == 0);
}

static bluff_hash question_identity(const bluff_question *question)
{
    return bluff_hash_and(question->shown, question->grading);
}

/* Every key counts unless it is known to be a mere name, so a new key cannot cause a false merge.
 */
bluff_hash task_identity(const bluff_task *task)
{
    static const char *const names[] = {"name", "questions", "fields", "limit", "for", "corpus"};
    g_autoptr(cJSON) entry = cJSON_Duplicate(task->entry, true);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(entry, names[i]);
    if (bluff_json_text(entry, "primer_text"))
        cJSON_DeleteItemFromObjectCaseSensitive(entry, "primer");
    bluff_hash hash = bluff_hash_json(entry), questions = {0};
    for (guint i = 0; i < task->arms->len; i++)
        hash = bluff_hash_and_text(hash, bluff_task_arm(task, i)->target);
    for (guint i = 0; i < task->questions->len; i++)
        questions = bluff_hash_sum(questions, question_identity(bluff_task_question(task, i)));
    return bluff_hash_and(hash, questions);
}

typedef bluff_hash question_hash(const bluff_question *question);

/* Items with equal hashes pair off in order. */
static guint *match(const bluff_task *task, const bluff_task *other, question_hash *hash_of)
{
    g_autoptr(GHashTable) first_free = g_hash_table_new(NULL, NULL); /* Index + 1. */
    g_autofree guint *next = g_new(guint, other->questions->len + 1);
    for (guint i = other->questions->len; i-- > 0;) {
        void *key = GSIZE_TO_POINTER(hash_of(bluff_task_question(other, i)).low);
        next[i] = GPOINTER_TO_UINT(g_hash_table_lookup(first_free, key));
        g_hash_table_insert(first_free, key, GUINT_TO_POINTER(i + 1));
    }
    guint *places = g_new(guint, task->questions->len + 1);
    for (guint i = 0; i < task->questions->len; i++) {
        void *key = GSIZE_TO_POINTER(hash_of(bluff_task_question(task, i)).low);
        guint found = GPOINTER_TO_UINT(g_hash_table_lookup(first_free, key));
        places[i] = found ? found - 1 : BLUFF_NO_ITEM;
        if (found)
            g_hash_table_insert(first_free, key, GUINT_TO_POINTER(next[found - 1]));
    }
    return places;
}

guint *places_of_same_items(const bluff_task *task, const bluff_task *other)
{
    if (task->questions == other->questions)
        return NULL;
    g_autofree guint *places = match(task, other, question_identity);
    for (guint i = 0; i < task->questions->len; i++)
        if (places[i] != i)
            return g_steal_pointer(&places);
    return NULL;
}

/* Whatever a procedure shows of it, and whoever judges it. */
static bluff_hash item_content(const bluff_question *question)
{
    g_autoptr(cJSON) answers =
        question->item->answers ? bluff_json_from_strings(question->item->answers) : NULL;
    bluff_hash context = bluff_hash_json(bluff_json_get(question->item->columns, "context"));
    return bluff_hash_and_text(bluff_hash_and(bluff_hash_json(answers), context),
                               question->item->question);
}

guint *bluff_task_match_items(const bluff_task *task, const bluff_task *other)
{
    return match(task, other, item_content);
}

bool bluff_tasks_share_an_item(const bluff_task *task, const bluff_task *other)
{
    g_autofree guint *matches = bluff_task_match_items(task, other);
    for (guint i = 0; i < task->questions->len; i++)
        if (matches[i] != BLUFF_NO_ITEM)
            return true;
    return false;
}
