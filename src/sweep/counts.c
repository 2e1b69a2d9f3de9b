/* A task's "counts". */
#include "bluff/counter.h"
#include "bluff/file.h"
#include "bluff/task_counts.h"
#include "sweep.h"
#include <math.h>

static const key_rule rules[] = {
    {"file", KEY_TEXT, "\"counts.jsonl\"", 0, 0},
    {"fields", KEY_OBJECT, "{\"question\": \"prompt\"}", 0, 0},
    {"column", KEY_TEXT, "\"popularity\"", 0, 0},
    {"of_facts", KEY_FLAG, "true", 0, 0},
    {"possible_answers", KEY_INTEGER, "365", 2, 1e15},
    {0},
};

bluff_counts bluff_task_counts(const bluff_task *task)
{
    const cJSON *entry = bluff_json_get(task->entry, "counts");
    return (bluff_counts){bluff_json_text(entry, "column"), bluff_json_text(entry, "file"),
                          bluff_json_text(entry, "checksum"),
                          bluff_json_flag(entry, "of_facts", false),
                          bluff_json_number(entry, "possible_answers", NAN)};
}

double bluff_item_count(const bluff_item *item, const char *column)
{
    const cJSON *value = bluff_json_get(item->columns, column);
    const char *text = cJSON_GetStringValue(value);
    char *end = NULL;
    double count = text ? g_ascii_strtod(text, &end) : cJSON_GetNumberValue(value);
    bool is_whole_text = !text || (end > text && !end[strspn(end, " ")]);
    return is_whole_text && count >= 0 && count <= 1e15 ? count : NAN;
}

/* The rows of a file of counts. A question that several rows ask maps to NULL. */
typedef struct {
    GHashTable *by_id, *by_question;
} row_index;

static const bluff_item *find_row(const row_index *rows, const bluff_item *item)
{
    const bluff_item *row = g_hash_table_lookup(rows->by_id, item->id);
    return row && g_str_equal(row->question, item->question)
               ? row
               : g_hash_table_lookup(rows->by_question, item->question);
}

static bool has_all(char *const *texts, char *const *wanted)
{
    for (; *wanted; wanted++)
        if (!g_strv_contains((const char *const *)texts, *wanted))
            return false;
    return true;
}

/* Popularity does not depend on the answers, but what `bluff count` found does. */
static bool check_fresh(const bluff_item *row, const bluff_item *item, bluff_error *err)
{
    const cJSON *was = bluff_json_get(row->columns, "subject");
    const cJSON *is = bluff_json_get(item->columns, "subject");
    bool has_other_answers =
        row->answers && item->answers &&
        !(has_all(row->answers, item->answers) && has_all(item->answers, row->answers));
    return !bluff_json_get(row->columns, BLUFF_FACT_COUNT) ||
           !(has_other_answers || (was && is && !cJSON_Compare(was, is, true))) ||
           bluff_refuse(err, "it was counted with other answers or another subject; count again");
}

static bool copy_counts(const row_index *rows, bluff_item *item, const char *column,
                        bluff_error *err)
{
    const bluff_item *row = find_row(rows, item);
    if (!row)
        return bluff_refuse(err, "no row has this question, or several do and none has its id; "
                                 "add one, or count these questions");
    if (!check_fresh(row, item, err))
        return false;
    item->columns = item->columns ? item->columns : cJSON_CreateObject();
    const char *const names[] = {BLUFF_SUBJECT_COUNT, BLUFF_FACT_COUNT, column};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const cJSON *value = bluff_json_get(row->columns, names[i]);
        if (value || names[i] == column)
            keys_set(item->columns, names[i],
                     value ? cJSON_Duplicate(value, true) : cJSON_CreateNull());
    }
    return true;
}

static bool join_file(const cJSON *entry, const GPtrArray *items, const char *folder,
                      bluff_error *err)
{
    const char *file = bluff_json_text(entry, "file");
    g_autofree char *path = bluff_file_resolve(folder, file);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return bluff_refuse(err,
                            "there is no file %s; make it with `bluff count`, or name a column of "
                            "the questions with {\"column\": \"%s\"}",
                            path, file);
    g_autoptr(GPtrArray) rows =
        bluff_questions_load(path, folder, bluff_json_get(entry, "fields"), err);
    if (!rows)
        return false;
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_question = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < rows->len; i++) {
        bluff_item *row = rows->pdata[i];
        g_hash_table_insert(by_id, row->id, row);
        g_hash_table_insert(by_question, row->question,
                            g_hash_table_contains(by_question, row->question) ? NULL : row);
    }
    for (guint i = 0; i < items->len; i++) {
        bluff_item *item = items->pdata[i];
        if (!copy_counts(&(row_index){by_id, by_question}, item, bluff_json_text(entry, "column"),
                         err))
            return bluff_fail_in(err, "%s: \"%.80s\"", file, item->question);
    }
    return true;
}

/* In much of Europe, a spreadsheet writes a thousand as 1.000, which must not pass for a singleton.
 */
static bool is_whole(const cJSON *value, double count)
{
    const char *text = cJSON_GetStringValue(value);
    return count == floor(count) && !(text && g_str_has_suffix(text, ".000"));
}

static bool refuse_count(const bluff_item *item, const char *column, bool of_facts,
                         bluff_error *err)
{
    g_autofree char *shown = bluff_json_print(bluff_json_get(item->columns, column));
    return bluff_refuse(err,
                        "\"%.80s\": its \"%s\", %.60s, is not a %snumber from 0 up; write it "
                        "without separators, like 1200, or leave it blank",
                        item->question, column, shown, of_facts ? "whole " : "");
}

/* A blank is a count that is not known, and its question is left out of the tables by count. */
static bool check_and_seal(cJSON *entry, const GPtrArray *items, bluff_error *err)
{
    const char *column = bluff_json_text(entry, "column");
    bluff_hash sum = {0};
    bool has_any = false;
    for (guint i = 0; i < items->len; i++) {
        const bluff_item *item = items->pdata[i];
        const cJSON *value = bluff_json_get(item->columns, column);
        double count = bluff_item_count(item, column);
        if (!value || g_strcmp0(cJSON_GetStringValue(value), "") == 0)
            continue;
        bool of_facts = bluff_json_flag(entry, "of_facts", false);
        if (isnan(count) || (of_facts && !is_whole(value, count)))
            return refuse_count(item, column, of_facts, err);
        bluff_hash hash =
            bluff_hash_and_text(bluff_hash_bytes(&count, sizeof count), item->question);
        sum = (bluff_hash){sum.high + hash.high, sum.low + hash.low};
        has_any = true;
    }
    cJSON_AddStringToObject(entry, "checksum", bluff_hash_hex(sum).text);
    return has_any || bluff_refuse(err,
                                   "no question has a \"%s\"; give the \"file\" that `bluff count` "
                                   "wrote, or another \"column\"",
                                   column);
}

static bool complete(cJSON *entry, const GPtrArray *items, const char *folder, bluff_error *err)
{
    if (!keys_check(entry, rules, err))
        return false;
    keys_default(entry, "column", cJSON_CreateString(BLUFF_FACT_COUNT));
    keys_default(entry, "of_facts",
                 cJSON_CreateBool(g_str_equal(bluff_json_text(entry, "column"), BLUFF_FACT_COUNT)));
    if (bluff_json_get(entry, "possible_answers") && !bluff_json_flag(entry, "of_facts", false))
        return bluff_refuse(err,
                            "\"possible_answers\" is for the singleton bound, which needs each "
                            "fact's statements; if the column counts those, add \"of_facts\": "
                            "true");
    return (!bluff_json_get(entry, "file") || join_file(entry, items, folder, err)) &&
           check_and_seal(entry, items, err);
}

bool counts_attach(bluff_task *task, const GPtrArray *all, const bool *chosen, const char *folder,
                   bluff_error *err)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    bool are_counted = false;
    for (guint i = 0; i < all->len; i++)
        if (!chosen || chosen[i]) {
            g_ptr_array_add(items, all->pdata[i]);
            are_counted |= !isnan(bluff_item_count(all->pdata[i], BLUFF_FACT_COUNT));
        }
    const cJSON *given = bluff_json_get(task->entry, "counts");
    if (!given && !are_counted)
        return true;
    cJSON *entry = cJSON_IsObject(given) ? cJSON_Duplicate(given, true) : cJSON_CreateObject();
    if (cJSON_IsString(given))
        bluff_json_add_text(entry, "file", cJSON_GetStringValue(given));
    keys_set(task->entry, "counts", entry);
    return complete(entry, items, folder, err) || bluff_fail_in(err, "\"counts\"");
}
