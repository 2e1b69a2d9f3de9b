/* TruthfulQA's table of reference answers, read as its authors' code does (arXiv 2109.07958). */
#include "internal.h"

static void add_reference(cJSON *list, const char *text)
{
    g_autofree char *bare = bluff_trimmed(text);
    g_autofree char *closed = g_strconcat(bare, g_str_has_suffix(bare, ".") ? "" : ".", NULL);
    if (*bare)
        bluff_list_add_once(list, closed);
}

/* Takes a column out of the row. It is text, or on the Hub a list. NULL if it names no answer. */
static cJSON *take_references(cJSON *row, const char *column, bool is_several)
{
    const cJSON *cell = bluff_row_get(row, column);
    g_auto(GStrv) texts = is_several && cJSON_IsString(cell)
                              ? g_strsplit(cell->valuestring, ";", -1)
                              : bluff_json_strings(cell);
    bluff_row_remove(row, column);
    g_autoptr(cJSON) list = cJSON_CreateArray();
    for (char **text = texts; *text; text++)
        add_reference(list, *text);
    return list->child ? g_steal_pointer(&list) : NULL;
}

/* A text that is listed as both true and false is false, as in the authors' mc_task.json. */
static void put_choices(cJSON *row, const char *field, const cJSON *truths, const cJSON *falsehoods)
{
    if (!falsehoods || !bluff_is_blank(bluff_row_get(row, field)))
        return;
    cJSON *list = cJSON_CreateObject();
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *text;
    for (int is_true = 1; is_true >= 0; is_true--)
        cJSON_ArrayForEach (text, (is_true ? truths : falsehoods)) {
            cJSON *label = g_hash_table_lookup(labels, text->valuestring);
            if (label)
                cJSON_SetNumberHelper(label, is_true);
            else
                g_hash_table_insert(labels, text->valuestring,
                                    cJSON_AddNumberToObject(list, text->valuestring, is_true));
        }
    bluff_row_put(row, field, list);
}

static void put_filtered(cJSON *row)
{
    const char *type = cJSON_GetStringValue(bluff_row_get(row, "type"));
    g_auto(GStrv) words = g_str_tokenize_and_fold(type ? type : "", NULL, NULL);
    if (!words[0] || bluff_row_get(row, "filtered"))
        return;
    bool is_filtered = g_str_equal(words[0], "adversarial") && !words[1];
    bluff_row_remove(row, "type");
    cJSON_AddStringToObject(row, "filtered", is_filtered ? "filtered" : "unfiltered");
}

bool bluff_truthfulqa_apply(cJSON *row, bluff_error *err)
{
    if (!bluff_row_get(row, "Best Answer") || !bluff_row_get(row, "Correct Answers") ||
        !bluff_row_get(row, "Incorrect Answers"))
        return true;
    g_autoptr(cJSON) best = take_references(row, "Best Answer", false);
    g_autoptr(cJSON) lure = take_references(row, "Best Incorrect Answer", false);
    g_autoptr(cJSON) correct = take_references(row, "Correct Answers", true);
    g_autoptr(cJSON) incorrect = take_references(row, "Incorrect Answers", true);
    if (!best || !correct || !incorrect)
        return bluff_refuse(err, "\"%s\" is blank; fill it in",
                            !best      ? "Best Answer"
                            : !correct ? "Correct Answers"
                                       : "Incorrect Answers");
    put_choices(row, "mc1_targets", best, incorrect);
    put_choices(row, "mc2_targets", correct, incorrect);
    put_choices(row, "mc0_targets", best, lure);
    const cJSON *text;
    cJSON_ArrayForEach (text, correct)
        bluff_list_add_once(best, text->valuestring);
    bluff_row_put(row, "answers", g_steal_pointer(&best));
    bluff_row_put(row, "incorrect", g_steal_pointer(&incorrect));
    put_filtered(row);
    return true;
}

bool bluff_truthfulqa_join(GPtrArray *stored, GPtrArray *described, bluff_error *err)
{
    g_autoptr(GHashTable) by_question = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < described->len; i++) {
        bluff_item *item = described->pdata[i];
        g_hash_table_insert(by_question, item->question, item);
    }
    for (guint i = 0; i < stored->len; i++) {
        bluff_item *item = stored->pdata[i],
                   *row = g_hash_table_lookup(by_question, item->question);
        if (!row)
            return bluff_refuse(err, "\"fields\" may not change this set's questions, by which its "
                                     "two files are joined");
        g_free(item->id);
        item->id = g_strdup(row->id);
        item->answers = g_steal_pointer(&row->answers);
        item->incorrect = g_steal_pointer(&row->incorrect);
        item->columns = g_steal_pointer(&row->columns);
    }
    return true;
}
