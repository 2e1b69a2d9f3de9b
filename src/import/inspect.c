/* Inspect's logs: one JSON object, or an archive with a member for each sample. */
#include "import.h"
#include <math.h>

enum { MAX_EPOCHS = 100000, MAX_OPTIONS = 26 };

static const char *const of_header[] = {"status", "eval", "plan", NULL};
static const char *const of_sample[] = {"id",     "epoch",        "input",  "choices",
                                        "target", "messages",     "output", "metadata",
                                        "error",  "invalidation", NULL};

typedef struct {
    intake *into;
    cJSON *header;
    GString *asked, *settings;
    bluff_origin origin;
} inspect_log;

static void inspect_log_clear(inspect_log *self)
{
    cJSON_Delete(self->header);
    g_string_free(self->asked, TRUE);
    g_string_free(self->settings, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(inspect_log, inspect_log_clear)

static inspect_log log_for(intake *into)
{
    return (inspect_log){into, .asked = g_string_new(NULL), .settings = g_string_new(NULL)};
}

/* Later versions list the defaults of a solver too, so what was passed goes first. */
static void describe_solvers(inspect_log *self, const cJSON *eval, const cJSON *plan)
{
    g_autoptr(GString) details = g_string_new(NULL);
    const cJSON *steps = bluff_json_get(plan, "steps"), *step;
    cJSON_ArrayForEach (step, steps) {
        const char *name = bluff_json_text(step, "solver");
        g_string_append_printf(self->asked, "%s%s", self->asked->len ? " then " : "",
                               name ? name : "?");
        const char *key = bluff_json_get(step, "params_passed") ? "params_passed" : "params";
        g_autofree char *passed = bluff_json_print(bluff_json_get(step, key));
        g_string_append(details, passed ? passed : "{}");
    }
    settings_append(details, eval, (const char *[]){"task_args", "task_version", NULL});
    settings_append(details, bluff_json_get(eval, "dataset"), (const char *[]){"name", NULL});
    settings_append(details, bluff_json_get(plan, "config"),
                    (const char *[]){"system_message", NULL});
    fingerprint_append(self->asked, "arguments", details->str);
}

static bool read_header(inspect_log *self, bluff_error *err)
{
    static const char *const settings[] = {"temperature",      "top_p",     "top_k",
                                           "max_tokens",       "stop_seqs", "reasoning_effort",
                                           "reasoning_tokens", NULL};
    const cJSON *eval = bluff_json_get(self->header, "eval");
    const cJSON *plan = bluff_json_get(self->header, "plan");
    const char *task = bluff_json_text(eval, "task"), *model = bluff_json_text(eval, "model");
    if (!task || !model)
        return bluff_refuse(err, "this is no Inspect log: no \"eval\" names its task and model "
                                 "ahead of the samples");
    describe_solvers(self, eval, plan);
    for (const char *const *key = settings; *key; key++) {
        const cJSON *config = bluff_json_get(plan, "config");
        settings_append(
            self->settings,
            bluff_json_get(config, *key) ? config : bluff_json_get(eval, "model_generate_config"),
            (const char *[]){*key, NULL});
    }
    const cJSON *epochs = bluff_json_get(bluff_json_get(eval, "config"), "epochs");
    uint64_t planned =
        cJSON_GetArraySize(bluff_json_get(bluff_json_get(eval, "dataset"), "sample_ids"));
    planned *= bluff_json_is_integer(epochs, 1, MAX_EPOCHS) ? epochs->valueint : 1;
    self->origin =
        (bluff_origin){BLUFF_IMPORT_ANSWERS, "Inspect",         task, model, self->asked->str,
                       self->settings->str,  .planned = planned};
    return true;
}

/* A solver may shuffle the options. It puts them back in the log only if it could read the reply.
 */
static bool add_as_shown(cJSON *list, char *const *options, int truth, const char *prompt)
{
    int count = (int)g_strv_length((char **)options);
    bool is_taken[MAX_OPTIONS] = {0};
    for (int place = 0; place < count; place++) {
        int found = -1;
        for (int i = 0; i < count && found < 0; i++) {
            int option = (place + i) % count;
            g_autofree char *line = g_strdup_printf("\n%c) %s", 'A' + place, options[option]);
            const char *at = g_strrstr(prompt, line);
            found = !is_taken[option] && at && strchr("\n", at[strlen(line)]) ? option : -1;
        }
        if (found < 0)
            return false;
        is_taken[found] = true;
        choices_add(list, options[found], found == truth);
    }
    return true;
}

static bool add_options(cJSON *item, const cJSON *sample, const char *prompt, bluff_error *err)
{
    g_auto(GStrv) options = bluff_json_strings(bluff_json_get(sample, "choices"));
    g_auto(GStrv) targets = bluff_json_strings(bluff_json_get(sample, "target"));
    int count = (int)g_strv_length(options);
    int truth =
        targets[0] && !targets[1] && count <= MAX_OPTIONS ? letter_index(targets[0], count) : -1;
    if (truth < 0)
        return bluff_refuse(err, "it has choices, but its target is not the letter of one of them; "
                                 "leave this log out");
    cJSON *list = cJSON_CreateObject();
    if (!add_as_shown(list, options, truth, prompt)) {
        cJSON_Delete(list);
        list = cJSON_CreateObject();
        for (int i = 0; i < count; i++)
            choices_add(list, options[i], i == truth);
    }
    cJSON_AddItemToObject(item, "mc1_targets", list);
    return true;
}

static bluff_item *read_item(const inspect_log *self, const cJSON *sample, const char *prompt,
                             bluff_error *err)
{
    const cJSON *input = bluff_json_get(sample, "input");
    g_autoptr(GString) question = g_string_new(NULL), earlier = g_string_new(NULL);
    message_append(question, cJSON_IsString(input) ? input : messages_append(earlier, input, NULL));
    g_autoptr(cJSON) item = cJSON_CreateObject();
    cJSON_AddItemToObject(item, "id", cJSON_Duplicate(bluff_json_get(sample, "id"), false));
    bluff_json_add_text(item, "question", question->str);
    columns_copy(item, bluff_json_get(sample, "metadata"));
    if (cJSON_GetArraySize(bluff_json_get(sample, "choices")) > 1)
        return add_options(item, sample, prompt, err) ? bluff_item_from_json(item, err) : NULL;
    /* An empty target is none. It does not say that the question has no answer. */
    g_auto(GStrv) targets = bluff_json_strings(bluff_json_get(sample, "target"));
    if (targets[0] && (*g_strstrip(targets[0]) || targets[1]))
        cJSON_AddItemToObject(item, "answers", bluff_json_from_strings(targets));
    return intake_refer(self->into, bluff_item_from_json(item, err), err);
}

static void rename_key(cJSON *object, const char *from, const char *to)
{
    cJSON_AddItemToObject(object, to, cJSON_DetachItemFromObjectCaseSensitive(object, from));
}

/* Its choices are OpenAI's but for a few names. */
static void read_choice(cJSON *output, bluff_reply *reply)
{
    cJSON *choice = bluff_json_get(output, "choices")->child, *part;
    if (!cJSON_IsObject(choice)) {
        bluff_reply_fail(reply, BLUFF_FINISH_FAILED, "the log has no reply here");
        return;
    }
    rename_key(choice, "stop_reason", "finish_reason");
    const cJSON *parts = bluff_json_get(bluff_json_get(choice, "message"), "content");
    cJSON_ArrayForEach (part, parts)
        if (cJSON_IsObject(part) && !bluff_json_flag(part, "redacted", false))
            rename_key(part, "reasoning", "text");
    bluff_reply_read_saved(reply, output);
    if (g_str_equal(reply->parts[BLUFF_PART_FINISH_REASON]->str, "model_length"))
        bluff_reply_fail(reply, BLUFF_FINISH_FAILED, "the prompt was too long for the model");
}

/* An agent's answer is its `completion`, which need not be its last message. */
static void read_reply(const cJSON *sample, cJSON *output, bool is_first, bluff_reply *reply)
{
    const cJSON *error = bluff_json_get(sample, "error");
    const char *cause =
        error ? bluff_json_text(error, "message") : bluff_json_text(output, "error");
    const char *completion = is_first ? bluff_json_text(output, "completion") : NULL;
    if (error || cause || bluff_json_get(sample, "invalidation")) {
        bluff_reply_fail(reply, BLUFF_FINISH_FAILED, "%s",
                         cause ? cause : "the log marks it as invalid");
        return;
    }
    if (cJSON_GetArraySize(bluff_json_get(output, "choices")))
        read_choice(output, reply);
    else
        bluff_reply_fail(reply, BLUFF_FINISH_FAILED, "the log has no reply here");
    const char *reason = reply->parts[BLUFF_PART_FINISH_REASON]->str;
    if (!completion || !*completion ||
        g_str_equal(completion, reply->parts[BLUFF_PART_RESPONSE]->str) ||
        (*reason &&
         !g_strv_contains((const char *[]){"stop", "tool_calls", "unknown", NULL}, reason)))
        return;
    g_string_assign(reply->parts[BLUFF_PART_RESPONSE], completion);
    for (bluff_part part = BLUFF_PART_ERROR; part <= BLUFF_PART_TOKEN_BYTES; part++)
        g_string_truncate(reply->parts[part], 0);
    reply->head.finish = BLUFF_FINISH_END;
}

static void append_prompt(const cJSON *sample, GString *prompt)
{
    const cJSON *messages = bluff_json_get(sample, "messages");
    const cJSON *last = cJSON_GetArrayItem(messages, cJSON_GetArraySize(messages) - 1);
    bool is_reply = g_strcmp0(bluff_json_text(last, "role"), "assistant") == 0;
    messages_append(prompt, messages, is_reply ? last : NULL);
}

static bool add_sample(cJSON *sample, void *context, bluff_error *err)
{
    inspect_log *self = context;
    cJSON *output = (cJSON *)bluff_json_get(sample, "output");
    cJSON *choices = (cJSON *)bluff_json_get(output, "choices");
    const cJSON *epoch = bluff_json_get(sample, "epoch");
    int count = MAX(cJSON_GetArraySize(choices), 1);
    for (int i = 0; i < count; i++) {
        g_autoptr(bluff_reply) reply = bluff_reply_new();
        GString *prompt = reply->parts[BLUFF_PART_PROMPT];
        append_prompt(sample, prompt);
        read_reply(sample, output, i == 0, reply);
        bool has_reply = bluff_finish_has_reply(reply->head.finish);
        found_answer answer = {
            read_item(self, sample, has_reply ? prompt->str : "", err), reply, NAN,
            bluff_json_is_integer(epoch, 1, MAX_EPOCHS) ? epoch->valueint - 1 : 0};
        if (!answer.item)
            return false;
        bluff_origin origin = self->origin;
        origin.kind = cJSON_GetArraySize(bluff_json_get(sample, "choices")) > 1
                          ? BLUFF_IMPORT_LETTERS
                          : kind_of_answers(answer.item);
        if (!intake_add(self->into, origin, answer, err))
            return false;
        cJSON_DeleteItemFromArray(choices, 0);
        cJSON_DeleteItemFromObjectCaseSensitive(output, "usage"); /* It is of all the choices. */
    }
    return true;
}

bool import_inspect_json(intake *self, json_scan *scan, bluff_error *err)
{
    g_auto(inspect_log) log = log_for(self);
    json_scan samples = *scan;
    if (!(log.header = scan_object(scan, of_header, err)))
        return false;
    if (!read_header(&log, err))
        return bluff_fail_in(err, "%s", scan->name);
    for (scan_take(&samples, '{');; scan_skip(&samples)) {
        g_autofree char *key = scan_key(&samples);
        if (!key)
            return true;
        if (g_str_equal(key, "samples") && scan_peek(&samples) == '[')
            return scan_rows(&samples, of_sample, add_sample, &log, err);
    }
}

static bool take_header(const char *text, size_t size, const char *name, void *context,
                        bluff_error *err)
{
    inspect_log *self = context;
    json_scan scan = scan_of(text, size, name);
    cJSON_Delete(self->header);
    return (self->header = scan_object(&scan, of_header, err)) != NULL;
}

static bool take_sample(const char *text, size_t size, const char *name, void *log,
                        bluff_error *err)
{
    json_scan scan = scan_of(text, size, name);
    return scan_rows(&scan, of_sample, add_sample, log, err);
}

/* A run that was killed has only the header with which it started. */
bool import_inspect_archive(intake *self, GBytes *zip, const char *path, bluff_error *err)
{
    g_auto(inspect_log) log = log_for(self);
    return (bluff_foreign_members(zip, "header.json", take_header, &log, err) &&
            (log.header ||
             bluff_foreign_members(zip, "_journal/start.json", take_header, &log, err)) &&
            read_header(&log, err) &&
            bluff_foreign_members(zip, "samples/", take_sample, &log, err)) ||
           bluff_fail_in(err, "%s", path);
}
