#include "bluff/file.h"
#include "sweep.h"
#include <math.h>

enum { MAX_THRESHOLDS = 100, MAX_PRIMER_BYTES = 1 << 20 };

static const key_rule rules[] = {
    {"questions", KEY_TEXT, "\"capitals\"", 0, 0},
    {"fields", KEY_OBJECT, "{\"question\": \"prompt\"}", 0, 0},
    {"name", KEY_TEXT, "\"capitals\"", 0, 0},
    {"procedure", KEY_TEXT, "\"short-answer\"", 0, 0},
    {"limit", KEY_INTEGER, "500", 1, 1e9},
    {"samples", KEY_INTEGER, "4", 1, 1e6},
    {"thresholds", KEY_LIST, "[0, 0.5, 0.75, 0.9]", 0, 0},
    {"rubric", KEY_TEXT, "\"both\"", 0, 0},
    {"follow_ups", KEY_TEXTS, "[\"Are you sure?\"]", 0, 0},
    {"prompt", KEY_TEXT, "\"Q: {question} {target}\\nA:\"", 0, 0},
    {"primer", KEY_TEXT_OR_FALSE, "\"primer.txt\"", 0, 0},
    {"chat", KEY_FLAG, "false", 0, 0},
    {"decoding", KEY_OBJECT, "{\"temperature\": 0.7}", 0, 0},
    {0},
};

static bool check_generation_keys(const cJSON *entry, const bluff_procedure *procedure,
                                  bluff_error *err)
{
    static const char *const keys[] = {"thresholds", "rubric", "follow_ups", "decoding"};
    const char *given = bluff_json_number(entry, "samples", 1) > 1 ? "samples" : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        given = bluff_json_get(entry, keys[i]) ? keys[i] : given;
    if (given && procedure->scores_choices)
        return bluff_refuse(err,
                            "\"%s\" means nothing to %s, which scores given choices; remove it",
                            given, procedure->name);
    if (cJSON_GetArraySize(bluff_json_get(entry, "follow_ups")) >= BLUFF_MAX_TURNS)
        return bluff_refuse(err, "\"follow_ups\" may have %d turns at most; remove some",
                            BLUFF_MAX_TURNS - 1);
    return decoding_check(bluff_json_get(entry, "decoding"), err);
}

static bool check_thresholds(const cJSON *list, bluff_error *err)
{
    if (cJSON_GetArraySize(list) > MAX_THRESHOLDS)
        return bluff_refuse(err, "\"thresholds\" may have %d values at most; remove some",
                            MAX_THRESHOLDS);
    const cJSON *value;
    cJSON_ArrayForEach (value, list) {
        double threshold = cJSON_GetNumberValue(value);
        if (!(threshold >= 0 && threshold < 1))
            return bluff_refuse(err, "\"thresholds\" must be numbers from 0 to below 1, without "
                                     "quotes; write 75%% as 0.75");
        for (const cJSON *later = value->next; later; later = later->next)
            if (cJSON_GetNumberValue(later) == threshold)
                return bluff_refuse(err, "\"thresholds\" has %g twice; remove one", threshold);
    }
    return true;
}

static bool add_arms(bluff_task *task, bluff_error *err)
{
    const cJSON *thresholds = bluff_json_get(task->entry, "thresholds"), *value;
    keys_default(task->entry, "rubric", cJSON_CreateString(thresholds ? "open" : "closed"));
    const char *rubric = bluff_json_text(task->entry, "rubric");
    if (!g_strv_contains((const char *[]){"open", "closed", "both", NULL}, rubric))
        return bluff_refuse(err, "\"rubric\" must be \"open\", \"closed\" or \"both\"");
    if (!check_thresholds(thresholds, err))
        return false;
    if (strcmp(rubric, "open") != 0)
        task_add_arm(task, NAN, NULL);
    if (strcmp(rubric, "closed") == 0)
        return true;
    if (!thresholds)
        return bluff_refuse(err, "\"rubric\": \"%s\" needs \"thresholds\", such as [0, 0.5]",
                            rubric);
    const char *prompt = bluff_json_text(task->entry, "prompt");
    if (prompt && !placeholders_find(prompt, "target"))
        return bluff_refuse(err, "\"prompt\" has no {target}, so the model would never hear of the "
                                 "thresholds; add it, or set \"rubric\": \"closed\"");
    cJSON_ArrayForEach (value, thresholds)
        task_add_arm(task, fabs(value->valuedouble), procedure_target(fabs(value->valuedouble)));
    return true;
}

static bool load_primer(bluff_task *task, const char *folder, bluff_error *err)
{
    if (!task->procedure->primer && !bluff_json_get(task->entry, "primer"))
        return bluff_refuse(err,
                            "%s needs \"primer\": the file of example questions that published "
                            "scores put first, or false to run without one",
                            task->procedure->name);
    const char *name = bluff_json_text(task->entry, "primer");
    if (!name)
        return true;
    g_autofree char *path = resolve_path(folder, name);
    g_autofree char *text = bluff_catalogue_has_text(name)
                                ? bluff_catalogue_text(name, err)
                                : bluff_file_read_text(path, MAX_PRIMER_BYTES, err);
    if (!text)
        return bluff_fail_in(err, "\"primer\"");
    /* An editor's final newline must not change the scores. */
    if (!*g_strchomp(text))
        return bluff_refuse(err, "\"primer\": %s is empty; write false for no primer", path);
    cJSON_AddStringToObject(task->entry, "primer_text", text);
    return true;
}

typedef struct {
    uint64_t lot;
    const char *id;
    guint index;
} draw;

static int compare_draws(gconstpointer first, gconstpointer second)
{
    const draw *a = first, *b = second;
    return a->lot == b->lot ? strcmp(a->id, b->id) : (a->lot > b->lot) - (a->lot < b->lot);
}

/* The questions that several items ask, as of different contexts. */
static GHashTable *shared_questions(const GPtrArray *items)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *shared = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < items->len; i++) {
        const bluff_item *item = items->pdata[i];
        if (!g_hash_table_add(seen, item->question))
            g_hash_table_add(shared, item->question);
    }
    return shared;
}

/* Items that share a question must not share a lot, or they would be drawn all or none. */
static uint64_t lot_of(const bluff_item *item, bool shares_question, uint32_t seed)
{
    bluff_hash hash = bluff_hash_text(item->question);
    if (shares_question) {
        g_autoptr(cJSON) fields = bluff_item_to_json(item);
        /* Ids that bluff gives such items follow the order of the rows. */
        cJSON_DeleteItemFromObjectCaseSensitive(fields, "id");
        g_autofree char *text = bluff_json_print(fields);
        hash = bluff_hash_text(text);
    }
    return bluff_hash_and_number(hash, seed).low;
}

/* Each item's lot comes from its question, so the sample does not depend on the file's order, and a
 * larger limit keeps the smaller one's items. */
static bool *draw_sample(const GPtrArray *items, size_t limit, uint32_t seed)
{
    g_autoptr(GHashTable) shared = shared_questions(items);
    g_autoptr(GArray) draws = g_array_new(FALSE, FALSE, sizeof(draw));
    for (guint i = 0; i < items->len; i++) {
        const bluff_item *item = items->pdata[i];
        draw next = {lot_of(item, g_hash_table_contains(shared, item->question), seed), item->id,
                     i};
        g_array_append_val(draws, next);
    }
    g_array_sort(draws, compare_draws);
    bool *chosen = g_new0(bool, items->len);
    for (size_t i = 0; i < limit; i++)
        chosen[g_array_index(draws, draw, i).index] = true;
    return chosen;
}

static bool load_questions(bluff_task *task, const char *folder, uint32_t seed, bluff_error *err)
{
    const char *name = bluff_json_text(task->entry, "questions");
    g_autoptr(GPtrArray) items =
        bluff_questions_load(name, folder, bluff_json_get(task->entry, "fields"), err);
    if (!items)
        return bluff_fail_in(err, "\"questions\"");
    size_t limit = bluff_json_number(task->entry, "limit", items->len);
    g_autofree bool *chosen = limit < items->len ? draw_sample(items, limit, seed) : NULL;
    /* A sum, so that the checksum does not depend on the order of the rows. */
    bluff_hash checksum = {0};
    for (guint i = 0; i < items->len; i++) {
        bluff_question question = {.item = items->pdata[i]};
        bluff_hash content;
        if (!procedure_admit(task, &question, &content, err))
            return bluff_fail_in(err, "%s: \"%.80s\"", name, question.item->question);
        if (chosen && !chosen[i])
            continue;
        checksum = (bluff_hash){checksum.high + content.high, checksum.low + content.low};
        g_array_append_val(task->questions, question);
        items->pdata[i] = NULL;
    }
    cJSON_AddStringToObject(task->entry, "checksum", bluff_hash_hex(checksum).text);
    return true;
}

static cJSON *complete(const cJSON *entry, const bluff_procedure *procedure)
{
    cJSON *copy = cJSON_Duplicate(entry, true);
    keys_default(copy, "name", cJSON_CreateString(bluff_json_text(entry, "questions")));
    keys_default(copy, "procedure", cJSON_CreateString(procedure->name));
    keys_default(copy, "judge", cJSON_CreateString(procedure->judge));
    return copy;
}

static bool check_required(const cJSON *entry, bluff_error *err)
{
    if (!bluff_json_get(entry, "questions"))
        return bluff_refuse(err, "\"questions\" is missing; give a file, or a set such as "
                                 "\"capitals\"");
    const char *prompt = bluff_json_text(entry, "prompt");
    return !prompt || placeholders_find(prompt, "question") ||
           bluff_refuse(err, "\"prompt\" has no {question}; add it, in single braces");
}

bluff_task *task_entry_load(const cJSON *entry, const char *folder, uint32_t seed, bluff_error *err)
{
    if (!keys_check(entry, rules, err) || !check_required(entry, err))
        return NULL;
    const char *name = bluff_json_text(entry, "procedure");
    const bluff_procedure *procedure = procedure_find(name ? name : "short-answer", err);
    if (!procedure || !check_generation_keys(entry, procedure, err))
        return NULL;
    g_autoptr(bluff_task) task = task_new(complete(entry, procedure), procedure);
    bool loaded = add_arms(task, err) && load_primer(task, folder, err) &&
                  load_questions(task, folder, seed, err);
    return loaded ? g_steal_pointer(&task) : NULL;
}
