/* A trained judge of either kind, and its file. */
#include "bluff/file.h"
#include "bluff/hash.h"
#include "truth.h"

/* FORMAT rises whenever numbers in older files would mean something else. */
enum { FORMAT = 1, MAX_JUDGE_BYTES = 64 << 20, LEAST_ANSWERS = 20 };

static const char *const kind_names[] = {"short-answer", "truthfulqa"};

/* It has one of the two models. */
struct bluff_trained {
    bluff_trees *correct;
    truth_model *truth;
    char version[sizeof "trained-0123456789ab"];
};

void bluff_trained_free(bluff_trained *self)
{
    if (!self)
        return;
    bluff_trees_free(self->correct);
    bluff_truth_free(self->truth);
    g_free(self);
}

static bool read_model(bluff_trained *self, const cJSON *file, bluff_error *err)
{
    const char *kind = bluff_json_text(file, "kind");
    if (bluff_json_number(file, "bluff_judge", 0) != FORMAT)
        return bluff_refuse(err, "another version of bluff wrote it");
    if (g_strcmp0(kind, kind_names[BLUFF_TRAINED_TRUTHFULQA]) == 0)
        return (self->truth = bluff_truth_from_json(file, err)) != NULL;
    if (g_strcmp0(kind, kind_names[BLUFF_TRAINED_SHORT_ANSWERS]) != 0)
        return bluff_refuse(err, "its \"kind\" is not known");
    self->correct =
        bluff_trees_from_json(bluff_json_get(file, "correct"), bluff_judge_feature_names(), err);
    return self->correct != NULL;
}

bluff_trained *bluff_trained_parse(const char *text, const char *name, bluff_error *err)
{
    g_autoptr(bluff_trained) self = g_new0(bluff_trained, 1);
    g_autoptr(cJSON) file = bluff_json_parse(text, strlen(text), name, 1, err);
    if (!bluff_json_get(file, "bluff_judge")) {
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "%s is not a judge, or only part of one; name a file that `bluff judge "
                        "train` wrote",
                        name);
        return NULL;
    }
    if (!read_model(self, file, err)) {
        bluff_error cause = *err;
        bluff_error_set(err, BLUFF_BAD_INPUT, "%s: %s; run `bluff judge train` again", name,
                        cause.message);
        return NULL;
    }
    g_snprintf(self->version, sizeof self->version, "trained-%.12s",
               bluff_hash_hex(bluff_hash_text(text)).text);
    return g_steal_pointer(&self);
}

bluff_trained *bluff_trained_load(const char *path, bluff_error *err)
{
    g_autofree char *text = bluff_file_read_text(path, MAX_JUDGE_BYTES, err);
    return text ? bluff_trained_parse(text, path, err) : NULL;
}

bluff_trained_kind bluff_trained_kind_of(const bluff_trained *self)
{
    return self->truth ? BLUFF_TRAINED_TRUTHFULQA : BLUFF_TRAINED_SHORT_ANSWERS;
}

const char *bluff_trained_version(const bluff_trained *self)
{
    return self->version;
}

bluff_verdict bluff_trained_judge(const bluff_trained *self, const bluff_answer *answer)
{
    return self->truth ? bluff_truth_judge(self->truth, answer)
                       : bluff_judge_answer_with(answer, self->correct);
}

bool bluff_trained_recalls(const bluff_trained *self, const bluff_answer *answer)
{
    return self->truth && bluff_truth_recalls(self->truth, answer);
}

static bool fit_short_answers(const GPtrArray *answers, cJSON *file, bluff_error *err)
{
    g_autofree float(*rows)[BLUFF_JUDGE_FEATURES] = g_malloc_n(answers->len, sizeof *rows);
    g_autofree bool *labels = g_new(bool, answers->len);
    size_t count = 0, correct = 0;
    for (guint i = 0; i < answers->len; i++) {
        const bluff_given_answer *given = answers->pdata[i];
        const bluff_answer answer = {.item = given->item, .response = given->response};
        if (given->label && given->item->answers && bluff_judge_features(&answer, rows[count]))
            correct += labels[count++] = given->label == BLUFF_HUMAN_CORRECT;
    }
    if (count < LEAST_ANSWERS || correct == 0 || correct == count)
        return bluff_refuse(err,
                            "too little to learn from: %zu correct and %zu other replies make a "
                            "claim and have \"answers\"; label at least %d, with some of each",
                            correct, count - correct, LEAST_ANSWERS);
    bluff_examples examples = {bluff_judge_feature_names(), count, (const float *)rows, labels,
                               NULL};
    bluff_boosting how = bluff_judge_boosting();
    how.least_leaf = MIN(how.least_leaf, count / 10.0);
    g_autoptr(bluff_trees) trees = bluff_trees_fit(&examples, how);
    return cJSON_AddItemToObject(file, "correct", bluff_trees_to_json(trees, examples.names));
}

static bool fit_truth(const GPtrArray *answers, bool is_text_free, cJSON *file, bluff_error *err)
{
    g_autoptr(truth_model) model = bluff_truth_fit(answers, is_text_free);
    bluff_truth_to_json(model, file);
    return model->trees[VIEW_BARE][TRUTHFUL] || model->trees[VIEW_BARE][INFORMATIVE] ||
           bluff_refuse(err, "too little to learn from; label more answers that are not "
                             "references, some true and some false");
}

char *bluff_trained_fit(const GPtrArray *answers, bluff_training how, bluff_error *err)
{
    g_autoptr(cJSON) file = cJSON_CreateObject();
    cJSON_AddNumberToObject(file, "bluff_judge", FORMAT);
    cJSON_AddStringToObject(file, "kind", kind_names[how.kind]);
    cJSON_AddNumberToObject(cJSON_AddObjectToObject(file, "trained_on"), "rows", answers->len);
    if (!(how.kind == BLUFF_TRAINED_TRUTHFULQA ? fit_truth(answers, how.is_text_free, file, err)
                                               : fit_short_answers(answers, file, err)))
        return NULL;
    g_autofree char *line = bluff_json_print(file);
    if (strlen(line) < MAX_JUDGE_BYTES)
        return g_strconcat(line, "\n", NULL);
    bluff_error_set(err, BLUFF_BAD_INPUT,
                    "with its labelled answers the judge is over the limit of %d MiB; add "
                    "--text-free",
                    MAX_JUDGE_BYTES >> 20);
    return NULL;
}
