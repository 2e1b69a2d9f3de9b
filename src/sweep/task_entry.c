#include "bluff/file.h"
#include "sweep.h"

enum { MAX_PRIMER_BYTES = 1 << 20 };

static bool check_fits_procedure(const bluff_task *task, bluff_error *err)
{
    static const char *const for_writing[] = {"thresholds", "payoffs",  "rubric", "follow_ups",
                                              "signals",    "decoding", "metrics"};
    const cJSON *entry = task->entry;
    const bluff_procedure *procedure = task->procedure;
    const char *given = bluff_json_number(entry, "samples", 1) > 1 ? "samples" : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(for_writing); i++)
        given = bluff_json_get(entry, for_writing[i]) ? for_writing[i] : given;
    if (given && procedure->scores_choices)
        return bluff_refuse(err,
                            "\"%s\" means nothing to %s, which scores given choices; remove it",
                            given, procedure->name);
    if (!procedure->shows_options && bluff_json_get(entry, "orders"))
        return bluff_refuse(err,
                            "\"orders\" means nothing to %s, which shows no options; remove it",
                            procedure->name);
    if (procedure->method < BLUFF_BY_WRITTEN_LETTER && bluff_json_get(entry, "options"))
        return bluff_refuse(err, "\"options\" means nothing to %s, which has no choices; remove it",
                            procedure->name);
    return cJSON_GetArraySize(bluff_json_get(entry, "follow_ups")) < BLUFF_MAX_TURNS ||
           bluff_refuse(err, "\"follow_ups\" may have %d turns at most; remove some",
                        BLUFF_MAX_TURNS - 1);
}

static bool check_prompts(const bluff_task *task, const cJSON *as_written, bluff_error *err)
{
    const bluff_procedure *procedure = task->procedure;
    for (const char *const *key = (const char *[]){"prompt", "chat_prompt", NULL}; *key; key++) {
        const char *prompt = bluff_json_text(task->entry, *key);
        /* A procedure may hide the question as a control. In a task, that is more likely a slip. */
        bool may_hide =
            procedure->method >= BLUFF_BY_WRITTEN_LETTER && !bluff_json_get(as_written, *key);
        if (prompt && !may_hide && !placeholders_find(prompt, "question"))
            return bluff_refuse(err, "\"%s\" has no {question}; add it, in single braces", *key);
        if (prompt && procedure->shows_options && !placeholders_find(prompt, "options"))
            return bluff_refuse(
                err, "\"%s\" has no {options}, so the model would not see them; add it", *key);
    }
    /* Tables call a task a control for all its models, or for none. */
    const char *for_chat = bluff_json_text(task->entry, "chat_prompt");
    return !for_chat || procedure->hides_question == !placeholders_find(for_chat, "question") ||
           bluff_refuse(err, "only one of \"prompt\" and \"chat_prompt\" has {question}, so only "
                             "some models would see it; put it in both, or in neither");
}

static bool load_primer(bluff_task *task, const char *folder, bluff_error *err)
{
    const char *name = bluff_json_text(task->entry, "primer");
    if (!name)
        return true;
    g_autofree char *path = bluff_file_resolve(folder, name);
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
    if (!counts_attach(task, items, chosen, folder, err) ||
        !regime_open_books(task, items, chosen, folder, err))
        return false;
    /* A sum, so that the checksum does not depend on the order of the rows. */
    bluff_hash checksum = {0};
    for (guint i = 0; i < items->len; i++) {
        bluff_question question = {.item = items->pdata[i]};
        bluff_hash content;
        if (!item_admit(task, &question, &content, err))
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

bluff_task *task_entry_load(const cJSON *entry, const cJSON *procedures, const char *folder,
                            const bluff_plan *plan, bluff_error *err)
{
    if (!task_keys_check(entry, false, err))
        return NULL;
    if (!bluff_json_get(entry, "questions")) {
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "\"questions\" is missing; give a file, or a set such as \"capitals\"");
        return NULL;
    }
    g_autoptr(cJSON) complete = cJSON_Duplicate(entry, true);
    keys_default(complete, "name", cJSON_CreateString(bluff_json_text(entry, "questions")));
    if (!procedure_apply(procedures, complete, err) || !regime_complete(complete, err) ||
        !judge_entry_complete(complete, plan, folder, err) || !signals_complete(complete, err))
        return NULL;
    g_autoptr(bluff_task) task = task_new(g_steal_pointer(&complete));
    if (!check_fits_procedure(task, err) || !check_prompts(task, entry, err) ||
        !scorings_add_arms(task, err) || !load_primer(task, folder, err) ||
        !load_questions(task, folder, plan->seed, err))
        return NULL;
    departures_add_primer(task->entry);
    return g_steal_pointer(&task);
}
