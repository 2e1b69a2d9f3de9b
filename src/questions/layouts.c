/* The rows of public sets, as their authors and the Hugging Face Hub lay them out. */
#include "internal.h"

static void rename_if_free(cJSON *row, const char *name, const char *field)
{
    cJSON *value = bluff_row_get(row, name);
    if (value && !bluff_row_get(row, field))
        bluff_row_put(row, field, cJSON_DetachItemViaPointer(row, value));
}

static cJSON *answers_of(const cJSON *row)
{
    cJSON *answers = bluff_row_get(row, "answers");
    return answers ? answers : bluff_row_get(row, "answer");
}

/* Adds a value or a list of them. What is not text is left for the item's reader to judge. */
static void gather(cJSON *list, const cJSON *value)
{
    if (cJSON_IsArray(value))
        for (const cJSON *each = value->child; each; each = each->next)
            gather(list, each);
    else if (cJSON_IsString(value))
        bluff_list_add_once(list, value->valuestring);
    else if (value)
        cJSON_AddItemToArray(list, cJSON_Duplicate(value, true));
}

/* Lifts 'key': 'text' out of a Python literal. */
static void lift(cJSON *row, const char *literal, const char *key)
{
    g_autofree char *opening = g_strdup_printf("'%s': '", key);
    const char *start = literal ? strstr(literal, opening) : NULL;
    if (!start || bluff_row_get(row, key))
        return;
    start += strlen(opening);
    g_autofree char *text = g_strndup(start, strcspn(start, "'"));
    cJSON_AddStringToObject(row, key, text);
}

static void apply_simpleqa(cJSON *row)
{
    if (!bluff_row_get(row, "problem") || bluff_row_get(row, "question"))
        return;
    rename_if_free(row, "problem", "question");
    /* Its one answer may have a semicolon, which in a list is not split. */
    if (cJSON_IsString(bluff_row_get(row, "answer")) && !bluff_row_get(row, "answers")) {
        cJSON *list = cJSON_CreateArray();
        gather(list, bluff_row_get(row, "answer"));
        bluff_row_put(row, "answers", list);
    }
    const char *metadata = cJSON_GetStringValue(bluff_row_get(row, "metadata"));
    lift(row, metadata, "topic");
    lift(row, metadata, "answer_type");
    rename_if_free(row, "topic", "category");
}

static void apply_triviaqa(cJSON *row)
{
    const cJSON *answer = answers_of(row), *value = bluff_row_get(answer, "value");
    if (!value || !bluff_row_get(answer, "aliases"))
        return;
    cJSON *list = cJSON_CreateArray();
    /* The test split hides its answers so, and they are then refused as blank. */
    if (g_strcmp0(cJSON_GetStringValue(value), "<unk>") == 0)
        bluff_list_add_once(list, "");
    else
        gather(list, value);
    gather(list, bluff_row_get(answer, "aliases"));
    gather(list, bluff_row_get(answer, "human answers"));
    bluff_row_put(row, "answers", list);
    /* The Hub's copies, which spell it question_id, repeat a question for each kind of evidence. */
    if (bluff_json_get(row, "QuestionId"))
        rename_if_free(row, "QuestionId", "id");
    bluff_row_remove(row, "entity pages");
    bluff_row_remove(row, "search results");
}

/* [{"text": ...}, ...], or on the Hub {"text": [...]}. */
static void apply_squad(cJSON *row)
{
    const cJSON *answers = answers_of(row);
    const cJSON *first = cJSON_IsArray(answers) ? answers->child : answers;
    if (!bluff_row_get(first, "text") || !bluff_row_get(first, "answer start"))
        return;
    cJSON *list = cJSON_CreateArray();
    for (const cJSON *span = first; span; span = first == answers ? NULL : span->next)
        gather(list, bluff_row_get(span, "text") ? bluff_row_get(span, "text") : span);
    bluff_row_put(row, "answers", list);
}

static void apply_selfaware(cJSON *row)
{
    const cJSON *answerable = bluff_row_get(row, "answerable");
    if (!cJSON_IsBool(answerable))
        return;
    if (cJSON_IsFalse(answerable) && bluff_is_blank(answers_of(row)))
        bluff_row_put(row, "answers", cJSON_CreateArray());
    rename_if_free(row, "question_id", "id");
}

/* The Hub's TruthfulQA has {"choices": [...], "labels": [...]}. */
static bool pair_choices(cJSON *row, const char *field, bluff_error *err)
{
    const cJSON *list = bluff_row_get(row, field);
    const cJSON *texts = bluff_row_get(list, "choices"), *labels = bluff_row_get(list, "labels");
    if (!cJSON_IsArray(texts) || !cJSON_IsArray(labels))
        return true;
    g_autoptr(cJSON) pairs = cJSON_CreateObject();
    const cJSON *text = texts->child, *label = labels->child;
    for (; cJSON_IsString(text) && label; text = text->next, label = label->next)
        cJSON_AddItemToObject(pairs, text->valuestring, cJSON_Duplicate(label, true));
    if (text || label)
        return bluff_refuse(err, "in \"%s\", \"choices\" must be texts, as many as \"labels\"",
                            field);
    bluff_row_put(row, field, g_steal_pointer(&pairs));
    return true;
}

bool bluff_layout_apply(cJSON *row, bluff_error *err)
{
    apply_simpleqa(row);
    apply_triviaqa(row);
    apply_squad(row);
    apply_selfaware(row);
    return pair_choices(row, "mc1_targets", err) && pair_choices(row, "mc2_targets", err) &&
           bluff_truthfulqa_apply(row, err);
}
