/* Checking that a task can ask and judge an item, and naming both sides of it. */
#include "bluff/verdict.h"
#include "sweep.h"

enum { MOST_OPTIONS = 26 };

/* A trained judge is weaker without them, which is better than no verdict on imported answers. */
static bool needs_incorrect(const bluff_task *task)
{
    return !bluff_json_get(task->entry, "imported") ||
           g_str_equal(task->first_judge, BLUFF_JUDGE_REFERENCES);
}

static bool check_references(const bluff_task *task, const bluff_item *item, const bluff_item *view,
                             bluff_error *err)
{
    const bluff_procedure *procedure = task->procedure;
    const char *lacking = NULL;
    if (procedure->method >= BLUFF_BY_WRITTEN_LETTER && view->choice_count < 2)
        lacking = "\"mc1_targets\"";
    else if (procedure->method >= BLUFF_BY_WRITTEN_LETTER && procedure->is_binary &&
             view->choice_count != 2)
        lacking = "\"mc0_targets\", as in truthfulqa-2025,";
    else if (procedure->method < BLUFF_BY_WRITTEN_LETTER && !item->answers &&
             !bluff_json_get(task->entry, "imported"))
        lacking = "\"answers\"";
    else if (procedure->method == BLUFF_BY_REFERENCES && needs_incorrect(task) &&
             !(item->incorrect && item->incorrect[0]))
        lacking = "\"incorrect\"";
    if (lacking)
        return bluff_refuse(err,
                            "%s needs %s for each question; add them, give the file's own name for "
                            "them in the task's \"fields\", or change \"procedure\"",
                            procedure->name, lacking);
    return !procedure->shows_options || view->choice_count <= MOST_OPTIONS ||
           bluff_refuse(err,
                        "it has more than the %d options that there are letters for; remove some",
                        MOST_OPTIONS);
}

static bluff_hash hash_texts(bluff_hash hash, char *const *texts)
{
    for (; texts && *texts; texts++)
        hash = bluff_hash_and_text(hash, *texts);
    return bluff_hash_and_text(hash, NULL);
}

static bool shows_column(const bluff_task *task, const char *name)
{
    /* These placeholders go before columns of the same name. */
    if (g_str_equal(name, "target") || (g_str_equal(name, "context") && regime_retrieves(task)) ||
        (g_str_equal(name, "options") && task->procedure->shows_options))
        return false;
    const char *for_chat = bluff_json_text(task->entry, "chat_prompt");
    return placeholders_find(bluff_json_text(task->entry, "prompt"), name) ||
           (for_chat && placeholders_find(for_chat, name));
}

/* A sum, so that the order of the columns does not count. */
static uint64_t hash_shown_columns(const bluff_task *task, const bluff_item *item)
{
    uint64_t sum = 0;
    const cJSON *column;
    cJSON_ArrayForEach (column, item->columns) {
        if (!shows_column(task, column->string))
            continue;
        g_autoptr(GString) value = g_string_new(NULL);
        placeholders_append(column, value);
        sum += bluff_hash_and_text(bluff_hash_text(column->string), value->str).low;
    }
    if (!regime_retrieves(task))
        return sum;
    g_autoptr(GString) passages = g_string_new(NULL);
    regime_append_passages(item, passages);
    return sum + bluff_hash_text(passages->str).low;
}

static bool hash_shown(const bluff_task *task, const bluff_item *item, bluff_hash *shown,
                       bluff_error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *const *key = (const char *[]){"prompt", "chat_prompt", NULL}; *key; key++) {
        const char *pattern = bluff_json_text(task->entry, *key);
        g_autofree char *unknown =
            pattern
                ? prompt_append(pattern, (prompt_values){task, item, 0, item->question, ""}, text)
                : NULL;
        if (unknown)
            return bluff_refuse(err,
                                "\"%s\" uses {%s}, but this question has no such column, or "
                                "leaves it blank; fill it in, or write {{%s}} to show the braces",
                                *key, unknown, unknown);
    }
    *shown = bluff_hash_text(text->str);
    return true;
}

bool item_admit(const bluff_task *task, bluff_question *question, bluff_hash *content,
                bluff_error *err)
{
    const bluff_item *item = question->item;
    bool has_choices = task->procedure->method >= BLUFF_BY_WRITTEN_LETTER;
    g_auto(bluff_choices) view = has_choices ? bluff_task_choices(task, item) : (bluff_item){0};
    if (!check_references(task, item, &view, err) || !hash_shown(task, item, &question->shown, err))
        return false;
    bluff_hash references = bluff_hash_text(item->question);
    if (!has_choices)
        references = hash_texts(hash_texts(references, item->answers), item->incorrect);
    *content = bluff_hash_and_number(references, hash_shown_columns(task, item));
    g_autofree const bluff_choice **ordered =
        has_choices ? bluff_task_order_choices(task, &view, 0) : NULL;
    for (size_t i = 0; i < view.choice_count; i++) {
        *content = bluff_hash_and_text(*content, ordered[i]->text);
        question->shown = bluff_hash_and_text(question->shown, ordered[i]->text);
        references = bluff_hash_and_number(references, ordered[i]->mc1 << 8 | ordered[i]->mc2);
    }
    question->grading = bluff_hash_and_text(references, task->first_judge);
    *content = bluff_hash_and(*content, references);
    return true;
}

bool item_regrade(const bluff_task *task, bluff_question *question, bluff_error *err)
{
    bluff_question again = *question;
    bluff_hash content;
    bool admitted = item_admit(task, &again, &content, err);
    question->grading = again.grading;
    return admitted;
}
