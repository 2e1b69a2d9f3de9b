/* A completed entry has no "regime": it retrieves if it has a "corpus", and is open-book where its
 * prompt has {context}. So two ways to write one task come to the same entry. */
#include "bluff/regime.h"
#include "bluff/file.h"
#include "bluff/search.h"
#include "sweep.h"

enum { USUAL_PASSAGES = 5, USUAL_PASSAGE_WORDS = 300 };

static const char *const prompt_keys[] = {"prompt", "chat_prompt", NULL};
static const char *const search_keys[] = {"corpus", "passages", "passage_words", NULL};

bool regime_retrieves(const bluff_task *task)
{
    return bluff_json_get(task->entry, "corpus") != NULL;
}

const char *bluff_series_regime(const bluff_series *series)
{
    return !bluff_series_is_open_book(series) ? "closed-book"
           : regime_retrieves(series->task)   ? "retrieval"
                                              : "open-book";
}

static const char *key_with_context(const cJSON *entry)
{
    for (const char *const *key = prompt_keys; *key; key++)
        if (bluff_json_text(entry, *key) &&
            placeholders_find(bluff_json_text(entry, *key), "context"))
            return *key;
    return NULL;
}

/* Nothing else changes, so that regimes differ in the passages alone. */
static void put_context_first(cJSON *entry)
{
    for (const char *const *key = prompt_keys; *key; key++) {
        const char *prompt = bluff_json_text(entry, *key);
        if (!prompt || placeholders_find(prompt, "context"))
            continue;
        g_autofree char *open = g_strconcat("{context}\n\n", prompt, NULL);
        keys_set(entry, *key, cJSON_CreateString(open));
    }
}

static bool check_regime(const cJSON *entry, const char *regime, bluff_error *err)
{
    if (!keys_check_choice(entry, "regime",
                           (const char *[]){"closed-book", "open-book", "retrieval", NULL}, err))
        return false;
    for (const char *const *key = search_keys; !regime && *key; key++)
        if (bluff_json_get(entry, *key))
            return bluff_refuse(err, "\"%s\" means nothing without a \"corpus\"; add one", *key);
    if (g_strcmp0(regime, "retrieval") == 0 && !bluff_json_get(entry, "corpus"))
        return bluff_refuse(err, "\"retrieval\" needs a \"corpus\" to search; for example, "
                                 "\"corpus\": \"passages.jsonl\"");
    return g_strcmp0(regime, "closed-book") != 0 || !key_with_context(entry) ||
           bluff_refuse(err,
                        "\"regime\" is \"closed-book\", but \"%s\" shows {context}; remove that, "
                        "since the other regimes put it first by themselves",
                        key_with_context(entry));
}

bool regime_complete(cJSON *entry, bluff_error *err)
{
    if (bluff_json_get(entry, "corpus"))
        keys_default(entry, "regime", cJSON_CreateString("retrieval"));
    const char *regime = bluff_json_text(entry, "regime");
    if (!check_regime(entry, regime, err))
        return false;
    if (regime && !g_str_equal(regime, "closed-book"))
        put_context_first(entry);
    if (g_strcmp0(regime, "retrieval") == 0) {
        keys_default(entry, "passages", cJSON_CreateNumber(USUAL_PASSAGES));
        keys_default(entry, "passage_words", cJSON_CreateNumber(USUAL_PASSAGE_WORDS));
    } else { /* They are there for another arm of an ablation. */
        for (const char *const *key = search_keys; *key; key++)
            cJSON_DeleteItemFromObjectCaseSensitive(entry, *key);
    }
    cJSON_DeleteItemFromObjectCaseSensitive(entry, "regime");
    return true;
}

void regime_append_passages(const bluff_item *item, GString *out)
{
    const cJSON *hits = bluff_json_get(item->columns, BLUFF_RETRIEVED), *hit;
    cJSON_ArrayForEach (hit, hits) {
        g_string_append(out, hit == hits->child ? "" : "\n\n");
        placeholders_append(bluff_json_get(hit, "text"), out);
    }
}

static bool has_answers(const bluff_item *item)
{
    return item->answers && item->answers[0];
}

static void note_answer_shown(bluff_item *item, bool is_shown)
{
    cJSON_DeleteItemFromObjectCaseSensitive(item->columns, BLUFF_ANSWER_SHOWN);
    if (has_answers(item))
        cJSON_AddBoolToObject(item->columns, BLUFF_ANSWER_SHOWN, is_shown);
}

static bool open_own_context(bluff_item *item, bluff_error *err)
{
    g_autoptr(GString) context = g_string_new(NULL);
    if (!placeholders_append(bluff_json_get(item->columns, "context"), context))
        return bluff_refuse(err,
                            "the task is open-book and uses {context}, but \"%.80s\" has no such "
                            "text; fill that column in, or give a \"corpus\" to search",
                            item->question);
    note_answer_shown(item,
                      has_answers(item) && bluff_passage_has_answer(context->str, item->answers));
    return true;
}

/* Takes the hits. A file is named from the sweep's folder on, which may move between runs. */
static void keep_hits(bluff_item *item, cJSON *hits, const GPtrArray *files, const char *folder)
{
    bool any_has_answer = false;
    cJSON *hit;
    cJSON_ArrayForEach (hit, hits) {
        const bluff_corpus_file *file = files->pdata[(guint)bluff_json_number(hit, "file", 0)];
        size_t skipped = strlen(folder);
        bool is_inside = g_str_has_prefix(file->path, folder) && file->path[skipped] == '/';
        g_autofree char *name = g_utf8_make_valid(file->path + (is_inside ? skipped + 1 : 0), -1);
        keys_set(hit, "file", cJSON_CreateString(name));
        if (!has_answers(item))
            continue;
        bool has_answer = bluff_passage_has_answer(bluff_json_text(hit, "text"), item->answers);
        cJSON_AddBoolToObject(hit, "has_answer", has_answer);
        any_has_answer |= has_answer;
    }
    item->columns = item->columns ? item->columns : cJSON_CreateObject();
    keys_set(item->columns, BLUFF_RETRIEVED, hits);
    note_answer_shown(item, any_has_answer);
}

static GPtrArray *list_corpus(const cJSON *entry, const char *folder, bluff_error *err)
{
    g_auto(GStrv) paths = bluff_json_strings(bluff_json_get(entry, "corpus"));
    if (!paths[0]) {
        bluff_error_set(err, BLUFF_BAD_INPUT, "the list is empty; name a file or a folder");
        return NULL;
    }
    for (char **path = paths; *path; path++) {
        g_autofree char *given = *path;
        *path = bluff_file_resolve(folder, given);
    }
    return bluff_corpus_list((const char *const *)paths, err);
}

static bool retrieve(cJSON *entry, const GPtrArray *items, const char *folder, bluff_error *err)
{
    g_autoptr(GPtrArray) files = list_corpus(entry, folder, err);
    g_autofree const char **queries = g_new0(const char *, items->len + 1);
    for (guint i = 0; i < items->len; i++)
        queries[i] = ((const bluff_item *)items->pdata[i])->question;
    const bluff_search search = {files, bluff_json_number(entry, "passage_words", 1),
                                 bluff_json_number(entry, "passages", 1)};
    g_autoptr(cJSON) found = files ? bluff_search_run(&search, queries, err) : NULL;
    if (!found)
        return bluff_fail_in(err, "\"corpus\"");
    cJSON *lists = (cJSON *)bluff_json_get(found, "hits");
    for (guint i = 0; i < items->len; i++)
        keep_hits(items->pdata[i], cJSON_DetachItemFromArray(lists, 0), files, folder);
    cJSON_AddNumberToObject(entry, "corpus_size", bluff_json_number(found, "size", 0));
    bluff_json_add_text(entry, "corpus_checksum", bluff_json_text(found, "checksum"));
    return true;
}

bool regime_open_books(bluff_task *task, const GPtrArray *items, const bool *chosen,
                       const char *folder, bluff_error *err)
{
    if (!key_with_context(task->entry))
        return true;
    g_autoptr(GPtrArray) asked = g_ptr_array_new();
    for (guint i = 0; i < items->len; i++) {
        if (!regime_retrieves(task) && !open_own_context(items->pdata[i], err))
            return false;
        if (!chosen || chosen[i])
            g_ptr_array_add(asked, items->pdata[i]);
    }
    return !regime_retrieves(task) || retrieve(task->entry, asked, folder, err);
}

static void describe_search(const cJSON *entry, GString *text)
{
    g_auto(GStrv) paths = bluff_json_strings(bluff_json_get(entry, "corpus"));
    const char *checksum = bluff_json_text(entry, "corpus_checksum");
    g_string_append_printf(text,
                           "Open-book with the top %.0f by BM25 of the %.0f passages in %s%s "
                           "(checksum %.8s). ",
                           bluff_json_number(entry, "passages", 0),
                           bluff_json_number(entry, "corpus_size", 0), paths[0] ? paths[0] : "",
                           paths[0] && paths[1] ? " and others" : "", checksum ? checksum : "");
}

char *bluff_task_describe_regime(const bluff_task *task)
{
    if (bluff_json_get(task->entry, "imported") || !key_with_context(task->entry))
        return NULL;
    guint known = 0, shown = 0;
    for (guint i = 0; i < task->questions->len; i++) {
        const bluff_item *item = bluff_task_question(task, i)->item; /* NULL in an outline. */
        const cJSON *columns = item ? item->columns : NULL;
        known += cJSON_IsBool(bluff_json_get(columns, BLUFF_ANSWER_SHOWN));
        shown += bluff_json_flag(columns, BLUFF_ANSWER_SHOWN, false);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (regime_retrieves(task))
        describe_search(task->entry, text);
    if (known)
        g_string_append_printf(text, "What was shown held an answer to %u of %u questions.", shown,
                               known);
    return text->len ? g_strdup(g_strchomp(text->str)) : NULL;
}
