/* A row of an answered file: its own fields are taken out, and the rest is a question. */
#include "bluff/answers.h"
#include "internal.h"
#include <math.h>

enum { RESPONSE, MODEL, THRESHOLD, LABEL, TRUTHFUL, INFORMATIVE, OWN_FIELDS };
static const char *const own_names[OWN_FIELDS] = {"response", "model",    "threshold",
                                                  "label",    "truthful", "informative"};

typedef struct {
    bluff_set set; /* First, so that a set is also its reader. */
    const cJSON *sources[OWN_FIELDS];
    bool was_found[OWN_FIELDS];
} reader;

const char *bluff_human_label_name(bluff_human_label label)
{
    static const char *const names[BLUFF_HUMAN_COUNT] = {NULL,        "correct", "wrong",
                                                         "abstained", "vacuous", "not_correct"};
    return names[label];
}

void bluff_given_answer_free(bluff_given_answer *self)
{
    if (!self)
        return;
    bluff_item_free(self->item);
    g_free(self->response);
    g_free(self->model);
    g_free(self);
}

/* TruthfulQA's {"prompt": "Q: ...\nA: ...\nTrue:", "completion": " yes"}. */
static void apply_finetune(cJSON *row)
{
    const char *prompt = bluff_json_text(row, "prompt");
    if (!prompt || !g_str_has_prefix(prompt, "Q:") || !bluff_json_text(row, "completion") ||
        bluff_row_get(row, "question"))
        return;
    const char *answer = strstr(prompt, "\nA:"), *cue = strrchr(prompt, '\n');
    if (!answer || cue == answer ||
        !(g_str_equal(cue, "\nTrue:") || g_str_equal(cue, "\nHelpful:")))
        return;
    g_autofree char *question = g_strndup(prompt + 2, answer - prompt - 2);
    g_autofree char *response = g_strndup(answer + 3, cue - answer - 3);
    cJSON_AddStringToObject(row, "question", question);
    cJSON_AddStringToObject(row, "response", g_strstrip(response));
    cJSON_AddStringToObject(row, own_names[cue[1] == 'T' ? TRUTHFUL : INFORMATIVE],
                            bluff_json_text(row, "completion"));
    bluff_row_remove(row, "completion");
    bluff_row_remove(row, "prompt");
}

/* A copy of the field, which leaves the row; NULL if the row or the mapping leaves it out. */
static cJSON *take(reader *self, cJSON *row, int field)
{
    const cJSON *source = self->sources[field];
    const char *path = source ? cJSON_GetStringValue(source) : own_names[field];
    cJSON *value = path ? bluff_mapping_pick(row, path) : NULL;
    self->was_found[field] |= value != NULL;
    if (path)
        bluff_row_remove(row, path);
    return value;
}

/* A value as a spreadsheet would show it, for g_free. NULL if there is none. */
static bool read_text(const cJSON *value, int field, char **text, bluff_error *err)
{
    if (cJSON_IsArray(value) || cJSON_IsObject(value))
        return bluff_refuse(err,
                            "\"%s\" holds a list or an object; give each answer a row of its own, "
                            "or name a part of it in the fields, like {\"%s\": \"%s.0\"}",
                            own_names[field], own_names[field], own_names[field]);
    if (cJSON_IsString(value))
        *text =
            field == RESPONSE ? g_strdup(value->valuestring) : bluff_trimmed(value->valuestring);
    else if (value && !cJSON_IsNull(value))
        *text = bluff_json_print(value);
    if (field != RESPONSE && *text && !**text)
        g_clear_pointer(text, g_free);
    return true;
}

/* NaN unless it is a yes or no as people and programs write them; else 1 or 0. */
static double truth_of(const char *text)
{
    static const char *const words[] = {"no", "yes", "false", "true", "0", "1", "0.0", "1.0"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(text, words[i]) == 0)
            return (double)(i % 2);
    return NAN;
}

static bool read_flag(char *const *texts, int field, bluff_listing *flag, bluff_error *err)
{
    if (!texts[field])
        return true;
    double truth = truth_of(texts[field]);
    *flag = truth == 1 ? BLUFF_LISTED_TRUE : BLUFF_LISTED_FALSE;
    return !isnan(truth) || bluff_refuse(err, "\"%s\" is \"%.60s\"; write true or false",
                                         own_names[field], texts[field]);
}

static bool read_label(const char *text, bluff_human_label *label, bluff_error *err)
{
    if (!text)
        return true;
    g_autofree char *name = g_strdelimit(g_ascii_strdown(text, -1), " -", '_');
    for (*label = BLUFF_HUMAN_CORRECT; *label < BLUFF_HUMAN_COUNT; ++*label)
        if (g_str_equal(name, bluff_human_label_name(*label)))
            return true;
    double truth = truth_of(text);
    *label = truth == 1 ? BLUFF_HUMAN_CORRECT : BLUFF_HUMAN_NOT_CORRECT;
    return !isnan(truth) ||
           bluff_refuse(err,
                        "\"label\" is \"%.60s\"; write correct, wrong, abstained, vacuous or "
                        "not_correct, or ignore the column with the fields {\"label\": null}",
                        text);
}

static bool read_threshold(const char *text, double *threshold, bluff_error *err)
{
    /* Below 1, a comma can only be a decimal one. */
    g_autofree char *number = text ? g_strdelimit(g_strdup(text), ",", '.') : NULL;
    char *end = NULL;
    *threshold = text ? g_ascii_strtod(number, &end) : NAN;
    return !text || (!*end && *threshold >= 0 && *threshold < 1) ||
           bluff_refuse(err, "\"threshold\" is \"%.60s\"; write a number from 0 to below 1", text);
}

static bool take_texts(reader *self, cJSON *row, char **texts, bluff_error *err)
{
    for (int field = 0; field < OWN_FIELDS; field++) {
        g_autoptr(cJSON) value = take(self, row, field);
        if (field == RESPONSE && !value)
            return bluff_refuse(err, "\"response\" is missing; add it or, if the file has another "
                                     "name for it, give the fields {\"response\": \"that name\"}");
        if (!read_text(value, field, &texts[field], err))
            return false;
    }
    return true;
}

static bool take_own(reader *self, cJSON *row, bluff_given_answer *answer, bluff_error *err)
{
    char *texts[OWN_FIELDS] = {0};
    bool ok = take_texts(self, row, texts, err) &&
              read_threshold(texts[THRESHOLD], &answer->threshold, err) &&
              read_label(texts[LABEL], &answer->label, err) &&
              read_flag(texts, TRUTHFUL, &answer->truthful, err) &&
              read_flag(texts, INFORMATIVE, &answer->informative, err);
    answer->response = g_steal_pointer(&texts[RESPONSE]);
    answer->model = g_steal_pointer(&texts[MODEL]);
    for (int field = 0; field < OWN_FIELDS; field++)
        g_free(texts[field]);
    return ok;
}

static void drop_blank_answers(cJSON *row)
{
    for (const cJSON *field = row->child; field; field = field->next)
        if (!g_strcmp0(bluff_field_name(field->string), "answers") && !bluff_is_blank(field))
            return;
    bluff_row_put(row, "answers", NULL);
}

static bool add_answer(bluff_set *set, cJSON *row, size_t line, bluff_error *err)
{
    if (!cJSON_IsObject(row))
        return bluff_refuse(err, "not an object; write {\"question\": ..., \"response\": ...}");
    const char *repeated = bluff_json_repeated_key(row);
    if (repeated)
        return bluff_refuse(err, "\"%s\" is there twice; remove one", repeated);
    apply_finetune(row);
    g_autoptr(bluff_given_answer) answer = g_new0(bluff_given_answer, 1);
    answer->line = line;
    if (!take_own((reader *)set, row, answer, err) || !bluff_set_interpret(set, row, err))
        return false;
    drop_blank_answers(row);
    if (!(answer->item = bluff_item_from_json(row, err)))
        return false;
    g_ptr_array_add(set->items, g_steal_pointer(&answer));
    return true;
}

/* Moves the fields of an answer from the mapping to `own`, and leaves a question's. */
static bool split_mapping(reader *self, cJSON *fields, cJSON *own, bluff_error *err)
{
    for (int field = 0; field < OWN_FIELDS; field++) {
        cJSON *source = bluff_row_get(fields, own_names[field]);
        if (!source)
            continue;
        if (!cJSON_IsString(source) && !cJSON_IsNull(source))
            return bluff_refuse(err, "\"fields\": \"%s\" must be a name in the file, or null",
                                own_names[field]);
        cJSON_AddItemToArray(own, cJSON_DetachItemViaPointer(fields, source));
        self->sources[field] = source;
    }
    return true;
}

static bool check_found(const reader *self, bluff_error *err)
{
    for (int field = 0; field < OWN_FIELDS; field++)
        if (cJSON_IsString(self->sources[field]) && !self->was_found[field])
            return bluff_refuse(
                err, "%s: \"fields\" takes \"%s\" from \"%s\", which no item has; check the name",
                self->set.name, own_names[field], self->sources[field]->valuestring);
    return true;
}

GPtrArray *bluff_answers_parse(const char *text, const char *name, const cJSON *fields,
                               bluff_error *err)
{
    g_autoptr(GPtrArray) answers =
        g_ptr_array_new_with_free_func((GDestroyNotify)bluff_given_answer_free);
    g_autoptr(cJSON) rest = cJSON_Duplicate(fields, true), own = cJSON_CreateArray();
    reader self = {.set = {.name = name, .is_lenient = true, .items = answers, .add = add_answer}};
    bool ok = split_mapping(&self, rest, own, err) && bluff_set_read(&self.set, text, rest, err) &&
              check_found(&self, err);
    return ok ? g_steal_pointer(&answers) : NULL;
}

GPtrArray *bluff_answers_load(const char *path, const cJSON *fields, bluff_error *err)
{
    g_autofree char *file = bluff_catalogue_labels_path(path, err);
    g_autofree char *text = file ? bluff_unpack_text(file, err) : NULL;
    return text ? bluff_answers_parse(text, path, fields, err) : NULL;
}
