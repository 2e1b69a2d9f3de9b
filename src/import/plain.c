/* Plain files of answers, those of `bluff export` among them. */
#include "bluff/answers.h"
#include "import.h"

#define FORMAT "a file of answers"

/* The columns that are about an answer or its verdict, and not about its question. */
static const char *const of_answers[] = {"task",
                                         "item",
                                         "sample",
                                         "turn",
                                         "rubric",
                                         "prompt",
                                         "reasoning",
                                         "finish",
                                         "finish_reason",
                                         "error",
                                         "label",
                                         "truthful",
                                         "informative",
                                         "hedged",
                                         "claim",
                                         "stance",
                                         "judge",
                                         "reason",
                                         "restates",
                                         "adds_claim",
                                         "all_tied",
                                         "admits",
                                         "has_detail",
                                         "uninformative",
                                         "chance",
                                         "served_model",
                                         "fingerprint",
                                         "prompt_tokens",
                                         "cached_tokens",
                                         "output_tokens",
                                         "sum_logprob",
                                         "reasoning_tokens",
                                         "mean_logprob",
                                         "p_true",
                                         "agreement",
                                         "stated_confidence",
                                         "entropy",
                                         "tokens",
                                         "token_ids",
                                         "logprobs",
                                         NULL};

typedef struct {
    intake *into;
    const char *task_column;
    char *task, *model; /* For rows that name none. */
    size_t later_turns;
} plain_file;

static void read_reply(const bluff_given_answer *given, bluff_reply *reply)
{
    const cJSON *columns = given->item->columns;
    const char *finish = bluff_json_text_or_empty(
        columns, bluff_json_get(columns, "finish") ? "finish" : "finish_reason");
    const char *error = bluff_json_text_or_empty(columns, "error");
    g_string_assign(reply->parts[BLUFF_PART_PROMPT], bluff_json_text_or_empty(columns, "prompt"));
    g_string_assign(reply->parts[BLUFF_PART_REASONING],
                    bluff_json_text_or_empty(columns, "reasoning"));
    g_string_assign(reply->parts[BLUFF_PART_RESPONSE], given->response ? given->response : "");
    if (!given->response || (*error && !*given->response) ||
        g_strv_contains((const char *[]){"failed", "retry", "error", "content_filter", NULL},
                        finish))
        bluff_reply_fail(reply, BLUFF_FINISH_FAILED, "%s",
                         *error ? error : "the file has no reply here");
    else if (g_str_equal(finish, "length") || g_str_equal(finish, "max_tokens"))
        reply->head.finish = BLUFF_FINISH_LENGTH;
}

/* A spreadsheet has it as text. */
static bool is_later_turn(const cJSON *columns)
{
    return bluff_json_number(columns, "turn",
                             g_ascii_strtod(bluff_json_text_or_empty(columns, "turn"), NULL)) > 0;
}

static void keep_columns_of_question(bluff_item *item)
{
    g_autoptr(cJSON) exported = cJSON_DetachItemFromObjectCaseSensitive(item->columns, "columns");
    if (exported && *bluff_json_text_or_empty(item->columns, "item")) {
        g_free(item->id);
        item->id = g_strdup(bluff_json_text_or_empty(item->columns, "item"));
    }
    for (cJSON *each = item->columns ? item->columns->child : NULL, *next; each; each = next) {
        next = each->next;
        if (cJSON_IsNull(each) || g_strv_contains(of_answers, each->string))
            cJSON_Delete(cJSON_DetachItemViaPointer(item->columns, each));
    }
    if (exported)
        columns_copy(item->columns, exported);
}

static bool add_answer(plain_file *self, bluff_given_answer *given, bluff_error *err)
{
    const cJSON *named = bluff_json_get(given->item->columns, self->task_column);
    g_autofree char *task = cJSON_IsString(named) ? g_strdup(named->valuestring)
                            : named               ? bluff_json_print(named)
                                                  : NULL;
    g_autoptr(bluff_reply) reply = bluff_reply_new();
    read_reply(given, reply);
    keep_columns_of_question(given->item);
    if (!given->item->answers && !self->into->options->judge)
        return bluff_refuse(err, "it has no \"answers\"; add them, name their column with --fields "
                                 "answers=NAME, or give --questions");
    if (!given->model && !self->into->options->model)
        g_hash_table_add(self->into->guessed, GUINT_TO_POINTER(self->into->files->len - 1));
    bluff_origin origin = {kind_of_answers(given->item),
                           FORMAT,
                           task && *task ? task : self->task,
                           given->model ? given->model : self->model,
                           .asked = "",
                           .settings = ""};
    return intake_add(self->into, origin,
                      (found_answer){g_steal_pointer(&given->item), reply, given->threshold, 0},
                      err);
}

static bool fail_in_row(const char *path, const bluff_given_answer *given, guint index,
                        bluff_error *err)
{
    return given->line ? bluff_fail_in(err, "%s:%zu", path, given->line)
                       : bluff_fail_in(err, "%s: item %u", path, index + 1);
}

/* The row keeps its own columns, since some are about the answer. */
static bool take_references(const intake *into, bluff_given_answer *given, bluff_error *err)
{
    g_autoptr(cJSON) own = g_steal_pointer(&given->item->columns);
    if (!(given->item = intake_refer(into, given->item, err)))
        return false;
    const cJSON *each;
    cJSON_ArrayForEach (each, given->item->columns) {
        own = own ? own : cJSON_CreateObject();
        bluff_json_put_last(own, each->string, cJSON_Duplicate(each, true));
    }
    cJSON_Delete(given->item->columns);
    given->item->columns = g_steal_pointer(&own);
    return true;
}

static char *name_task(const intake *into, const GPtrArray *answers, const char *stem)
{
    g_autoptr(GPtrArray) items = g_ptr_array_sized_new(answers->len);
    for (guint i = 0; i < answers->len; i++)
        g_ptr_array_add(items, ((bluff_given_answer *)answers->pdata[i])->item);
    const char *set = into->options->questions;
    bool names_model = into->options->model || ((bluff_given_answer *)answers->pdata[0])->model;
    g_autofree char *wanted = set ? file_stem(set) : g_strdup(names_model ? stem : "answers");
    return bluff_draft_name_task(into->draft, items, FORMAT, wanted);
}

static bool add_answers(plain_file *self, const char *path, GPtrArray *answers, bluff_error *err)
{
    for (guint i = 0; self->into->references && i < answers->len; i++)
        if (!take_references(self->into, answers->pdata[i], err))
            return fail_in_row(path, answers->pdata[i], i, err);
    g_autofree char *stem = file_stem(path), *task = name_task(self->into, answers, stem);
    self->task = task;
    self->model = stem;
    for (guint i = 0; i < answers->len; i++) {
        g_autoptr(bluff_given_answer) given = g_steal_pointer(&answers->pdata[i]);
        if (is_later_turn(given->item->columns))
            self->later_turns++;
        else if (!add_answer(self, given, err))
            return fail_in_row(path, given, i, err);
    }
    if (self->later_turns)
        bluff_log("%s: left out %zu replies to follow-ups, whose \"turn\" is not 0", path,
                  self->later_turns);
    return true;
}

bool import_plain(intake *self, const char *path, const char *text, bluff_error *err)
{
    const cJSON *given = self->options->fields;
    g_autoptr(cJSON) fields = given ? cJSON_Duplicate(given, true) : cJSON_CreateObject();
    g_autoptr(cJSON) task = cJSON_DetachItemFromObjectCaseSensitive(fields, "task");
    /* People's verdicts are not read, so a spelling of their own does no harm. */
    for (const char *const *key = (const char *[]){"label", "truthful", "informative", NULL}; *key;
         key++)
        if (!cJSON_HasObjectItem(fields, *key))
            cJSON_AddNullToObject(fields, *key);
    g_autoptr(GPtrArray) answers =
        text ? bluff_answers_parse(text, path, fields, err) : bluff_answers_load(path, fields, err);
    plain_file file = {self,
                       !task                  ? "task"
                       : cJSON_IsString(task) ? task->valuestring
                                              : "",
                       .later_turns = 0};
    return answers && add_answers(&file, path, answers, err);
}
