/* Cross-validation. Each fold's judge is trained, written and read as any other, so that nothing
 * of the answers that it is checked on can reach it. */
#include "truth.h"

/* With more models than this, they are held out in groups. */
enum { MAX_MODEL_FOLDS = 10 };

typedef enum { BY_QUESTION, BY_ANSWER, BY_MODEL } parting;

typedef struct {
    const GPtrArray *answers;
    bluff_training how;
    int *folds; /* Of each answer, or -1 if it is always trained on. */
    bool *is_unscored;
    bluff_verdict *verdicts;
} trial;

static bool has_label(const bluff_given_answer *given, bluff_trained_kind kind)
{
    return kind == BLUFF_TRAINED_TRUTHFULQA ? given->truthful || given->informative
                                            : given->label != BLUFF_HUMAN_NONE;
}

/* Answers with the same key are held out together. NULL for one that never is. */
static char *key_of(const bluff_given_answer *given, parting by)
{
    if (by == BY_MODEL)
        return g_strdup(given->model);
    g_autofree char *question = bluff_wording_key(given->item->question);
    if (by == BY_QUESTION)
        return g_steal_pointer(&question);
    g_autofree char *response = bluff_wording_key(given->response);
    return bluff_labelled_is_reference(given) ? NULL : g_strconcat(question, "\n", response, NULL);
}

/* Deals the keys out in turn, and gives the number of folds that got one. */
static int deal(const trial *self, parting by)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint folds = by == BY_MODEL ? MAX_MODEL_FOLDS : self->how.folds;
    for (guint i = 0; i < self->answers->len; i++) {
        g_autofree char *key = key_of(self->answers->pdata[i], by);
        if (key && !g_hash_table_contains(numbers, key))
            g_hash_table_insert(numbers, g_strdup(key),
                                GUINT_TO_POINTER(g_hash_table_size(numbers) % folds));
        self->folds[i] = key ? GPOINTER_TO_INT(g_hash_table_lookup(numbers, key)) : -1;
    }
    return (int)MIN(folds, g_hash_table_size(numbers));
}

static void run_fold(void *number, void *context)
{
    const trial *self = context;
    int fold = GPOINTER_TO_INT(number) - 1;
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    for (guint i = 0; i < self->answers->len; i++)
        if (self->folds[i] != fold)
            g_ptr_array_add(rest, self->answers->pdata[i]);
    bluff_error err;
    g_autofree char *text = bluff_trained_fit(rest, self->how, &err);
    g_autoptr(bluff_trained) judge = text ? bluff_trained_parse(text, "fold", &err) : NULL;
    if (!judge)
        bluff_log("cross-validation leaves out a fold: %s", err.message);
    for (guint i = 0; i < self->answers->len; i++) {
        if (self->folds[i] != fold || self->is_unscored[i])
            continue;
        const bluff_given_answer *given = self->answers->pdata[i];
        const bluff_answer answer = {.item = given->item, .response = given->response};
        /* Another model may have given the same answer. */
        self->is_unscored[i] = !judge || bluff_trained_recalls(judge, &answer);
        if (!self->is_unscored[i])
            self->verdicts[i] = bluff_trained_judge(judge, &answer);
    }
}

static void add_row(cJSON *rows, const char *held_out, cJSON *figures)
{
    cJSON *row = cJSON_CreateObject();
    bluff_json_add_text(row, "held_out", held_out);
    const cJSON *figure;
    cJSON_ArrayForEach (figure, figures)
        if (cJSON_IsNumber(figure))
            cJSON_AddNumberToObject(row, figure->string, figure->valuedouble);
    cJSON_AddItemToArray(rows, row);
}

static void add_rows(cJSON *rows, const trial *self, parting by)
{
    static const char *const names[] = {"questions", "answers", "models"};
    g_autoptr(cJSON) report =
        bluff_labelled_compare(self->answers, self->verdicts, self->is_unscored);
    if (bluff_json_number(report, "n", 0) == 0)
        return;
    add_row(rows, names[by], report);
    cJSON *model;
    cJSON_ArrayForEach (model, (by == BY_MODEL ? bluff_json_get(report, "by_model") : NULL)) {
        g_autofree char *name = g_strconcat("model ", bluff_json_text(model, "model"), NULL);
        add_row(rows, name, model);
    }
}

static void try_parting(cJSON *rows, const GPtrArray *answers, bluff_training how, parting by)
{
    g_autofree int *folds = g_new(int, answers->len);
    g_autofree bluff_verdict *verdicts = g_new(bluff_verdict, answers->len);
    g_autofree bool *is_unscored = bluff_labelled_find_copies(answers);
    trial self = {answers, how, folds, is_unscored, verdicts};
    int count = deal(&self, by);
    if (count < 2)
        return;
    for (guint i = 0; i < answers->len; i++)
        is_unscored[i] |= folds[i] < 0 || !has_label(answers->pdata[i], how.kind);
    GThreadPool *pool =
        g_thread_pool_new(run_fold, &self, MIN(count, (int)g_get_num_processors()), FALSE, NULL);
    for (int fold = 0; fold < count; fold++)
        g_thread_pool_push(pool, GINT_TO_POINTER(fold + 1), NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    add_rows(rows, &self, by);
}

cJSON *bluff_trained_validate(const GPtrArray *answers, bluff_training how)
{
    cJSON *rows = cJSON_CreateArray();
    for (parting by = BY_QUESTION; how.folds && by <= BY_MODEL; by++)
        /* The judge of short answers learns nothing about a question. */
        if (by != BY_ANSWER || how.kind == BLUFF_TRAINED_TRUTHFULQA)
            try_parting(rows, answers, how, by);
    return rows;
}
