/* OpenAI's batch files. Requests and replies are matched by "custom_id", and come in any order. */
#include "import.h"
#include <math.h>

typedef struct {
    char *id;
    /* From the input, or NULL. `asked` is the user's last message. */
    char *model, *prompt, *asked, *settings;
    GPtrArray *outcomes; /* The outputs' "response" and "error", as text. */
    bluff_item *item;
    bluff_hash form; /* Of the prompt without the item. */
} request;

struct batch {
    GHashTable *by_id;
    GPtrArray *requests;
    GHashTable *seen;   /* Hashes of the outcomes. */
    GHashTable *served; /* The model that was asked for, or "", to the first that answered. */
    char *name;         /* Of the first output. */
    bool has_input;
};

static void request_free(request *self)
{
    g_free(self->id);
    g_free(self->model);
    g_free(self->prompt);
    g_free(self->asked);
    g_free(self->settings);
    g_ptr_array_unref(self->outcomes);
    bluff_item_free(self->item);
    g_free(self);
}

batch *batch_new(void)
{
    batch *self = g_new(batch, 1);
    *self = (batch){g_hash_table_new(g_str_hash, g_str_equal),
                    g_ptr_array_new_with_free_func((GDestroyNotify)request_free),
                    g_hash_table_new(NULL, NULL),
                    g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free), .name = NULL};
    return self;
}

void batch_free(batch *self)
{
    g_hash_table_unref(self->served);
    g_hash_table_unref(self->seen);
    g_hash_table_unref(self->by_id);
    g_ptr_array_unref(self->requests);
    g_free(self->name);
    g_free(self);
}

static request *request_for(batch *self, const char *id)
{
    request *found = g_hash_table_lookup(self->by_id, id);
    if (found)
        return found;
    found = g_new(request, 1);
    *found = (request){g_strdup(id), .outcomes = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(self->requests, found);
    g_hash_table_insert(self->by_id, found->id, found);
    return found;
}

static bool read_request(request *self, const cJSON *body, bluff_error *err)
{
    static const char *const keys[] = {"temperature",
                                       "top_p",
                                       "max_tokens",
                                       "max_completion_tokens",
                                       "max_output_tokens",
                                       "stop",
                                       "reasoning_effort",
                                       "reasoning",
                                       NULL};
    const cJSON *given = NULL;
    for (const char *const *key = (const char *[]){"messages", "input", "prompt", NULL}; *key;
         key++)
        given = given ? given : bluff_json_get(body, *key);
    g_autoptr(GString) prompt = g_string_new(bluff_json_text(body, "instructions")),
                       asked = g_string_new(NULL), settings = g_string_new(NULL);
    message_append(asked, cJSON_IsString(given) ? given : messages_append(prompt, given, NULL));
    if (cJSON_IsString(given))
        g_string_append_printf(prompt, "%s%s", prompt->len ? "\n\n" : "", given->valuestring);
    settings_append(settings, body, keys);
    const char *model = bluff_json_text(body, "model") ? bluff_json_text(body, "model") : "";
    if (self->prompt)
        return (g_str_equal(self->prompt, prompt->str) && g_str_equal(self->model, model) &&
                g_str_equal(self->settings, settings->str)) ||
               bluff_refuse(err,
                            "another request has the \"custom_id\" \"%.80s\" too; import each "
                            "batch with a command of its own",
                            self->id);
    self->model = g_strdup(model);
    self->prompt = g_strdup(prompt->str);
    self->asked = g_strstrip(g_strdup(asked->str));
    self->settings = g_strdup(settings->str);
    return true;
}

typedef struct {
    batch *all;
    const char *name;
} batch_file;

static bool add_line(cJSON *line, void *context, bluff_error *err)
{
    const batch_file *file = context;
    batch *self = file->all;
    const char *id = bluff_json_text(line, "custom_id");
    if (!id)
        return bluff_refuse(err, "a line of a batch needs a \"custom_id\"; remove this one");
    if (bluff_json_get(line, "body")) {
        self->has_input = true;
        return read_request(request_for(self, id), bluff_json_get(line, "body"), err);
    }
    self->name = self->name ? self->name : g_strdup(file->name);
    g_autofree char *text = bluff_json_print(line);
    if (g_hash_table_add(self->seen, GSIZE_TO_POINTER(bluff_hash_text(text).low)))
        g_ptr_array_add(request_for(self, id)->outcomes, g_steal_pointer(&text));
    return true;
}

bool batch_read(batch *self, json_scan *scan, bluff_error *err)
{
    static const char *const wanted[] = {"id", "custom_id", "body", "response", "error", NULL};
    return scan_rows(scan, wanted, add_line, &(batch_file){self, scan->name}, err);
}

static bool find_item(const batch *self, const intake *into, request *each, bluff_error *err)
{
    if (!each->prompt && self->has_input)
        return bluff_refuse(err, "no request has this id; give the input file that goes with it");
    if (!each->prompt && !into->references)
        return bluff_refuse(err, "a batch's output does not say what was asked; give its input "
                                 "file too, or --questions whose ids are the \"custom_id\"s");
    g_autoptr(cJSON) bare = cJSON_CreateObject();
    bluff_json_add_text(bare, "id", each->id);
    bluff_json_add_text(bare, "question", each->asked);
    each->item = into->references ? references_find(into->references, each->asked, each->id, err)
                                  : bluff_item_from_json(bare, err);
    if (!each->item)
        return false;
    const char *context = bluff_json_text(each->item->columns, "context");
    g_autoptr(GString) form = g_string_new(each->prompt);
    if (context && *context)
        g_string_replace(form, context, "", 0);
    g_string_replace(form, each->item->question, "", 0);
    each->form = bluff_hash_text(form->str);
    return true;
}

typedef enum { ONE_FORM, OWN_FORMS, RIVAL_FORMS } prompt_forms;

/* Prompts may differ from item to item within a procedure. Two for one item are two procedures. */
static prompt_forms forms_of(const batch *self)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    prompt_forms found = ONE_FORM;
    for (guint i = 0; i < self->requests->len; i++) {
        request *each = self->requests->pdata[i];
        const request *first = g_hash_table_lookup(firsts, each->item->id);
        if (first && !bluff_hash_equal(first->form, each->form))
            return RIVAL_FORMS;
        g_hash_table_insert(firsts, each->item->id, each);
        if (!bluff_hash_equal(each->form, ((request *)self->requests->pdata[0])->form))
            found = OWN_FORMS;
    }
    return found;
}

static cJSON *body_of(const cJSON *outcome)
{
    return (cJSON *)bluff_json_get(bluff_json_get(outcome, "response"), "body");
}

static const char *failure_of(const cJSON *outcome)
{
    const cJSON *error = bluff_json_get(outcome, "error");
    error = error ? error : bluff_json_get(body_of(outcome), "error");
    const char *message =
        cJSON_IsString(error) ? error->valuestring : bluff_json_text(error, "message");
    double status = bluff_json_number(bluff_json_get(outcome, "response"), "status_code", 200);
    return message                                       ? message
           : error || status != 200 || !body_of(outcome) ? "the request failed"
                                                         : NULL;
}

static const char *asked_model(const request *each)
{
    return each->model ? each->model : "";
}

/* A failure names no model, so it goes with the one that answered the others. */
static void note_served(batch *self, const request *each)
{
    for (guint i = 0;
         i < each->outcomes->len && !g_hash_table_contains(self->served, asked_model(each)); i++) {
        g_autoptr(cJSON) outcome = cJSON_Parse(each->outcomes->pdata[i]);
        const char *model = bluff_json_text(body_of(outcome), "model");
        if (model)
            g_hash_table_insert(self->served, (char *)asked_model(each), g_strdup(model));
    }
}

static bool add_reply(const batch *self, intake *into, bluff_origin origin, const request *each,
                      bluff_reply *reply, bluff_error *err)
{
    const char *served = reply->parts[BLUFF_PART_SERVED_MODEL]->str;
    served = *served ? served : g_hash_table_lookup(self->served, asked_model(each));
    origin.model = served ? served : *asked_model(each) ? each->model : "batch";
    origin.kind = kind_of_answers(each->item);
    origin.settings = each->settings ? each->settings : "";
    g_string_assign(reply->parts[BLUFF_PART_PROMPT], each->prompt ? each->prompt : "");
    g_autoptr(cJSON) copy = bluff_item_to_json(each->item);
    bluff_item *item = bluff_item_from_json(copy, err);
    return item && intake_add(into, origin, (found_answer){item, reply, NAN, 0}, err);
}

/* A reply in one file, from a retry, goes before a failure in another. */
static bool add_request(const batch *self, intake *into, bluff_origin origin, const request *each,
                        bluff_error *err)
{
    g_autoptr(bluff_reply) failure = bluff_reply_new();
    bluff_reply_fail(failure, BLUFF_FINISH_FAILED,
                     "the batch's output has no reply to this request");
    bool is_answered = false;
    for (guint i = 0; i < each->outcomes->len; i++) {
        g_autoptr(cJSON) outcome = cJSON_Parse(each->outcomes->pdata[i]);
        if (failure_of(outcome)) {
            bluff_reply_fail(failure, BLUFF_FINISH_FAILED, "%s", failure_of(outcome));
            continue;
        }
        is_answered = true;
        cJSON *body = body_of(outcome), *choices = (cJSON *)bluff_json_get(body, "choices");
        do {
            g_autoptr(bluff_reply) reply = bluff_reply_new();
            bluff_reply_read_saved(reply, body);
            if (!add_reply(self, into, origin, each, reply, err))
                return false;
            cJSON_DeleteItemFromArray(choices, 0);
            cJSON_DeleteItemFromObjectCaseSensitive(body, "usage"); /* It is of all the choices. */
        } while (cJSON_GetArraySize(choices));
    }
    return is_answered || add_reply(self, into, origin, each, failure, err);
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp((*(request *const *)a)->id, (*(request *const *)b)->id);
}

static bool fail_in_request(const batch *self, const request *each, bluff_error *err)
{
    return bluff_fail_in(err, "%s: \"custom_id\" \"%.80s\"", self->name, each->id);
}

bool batch_finish(batch *self, intake *into, bluff_error *err)
{
    if (!self->name)
        return !self->has_input ||
               bluff_refuse(err, "a batch's input has no replies; give its output file too");
    g_ptr_array_sort(self->requests, compare_ids);
    for (guint i = 0; i < self->requests->len; i++) {
        note_served(self, self->requests->pdata[i]);
        if (!find_item(self, into, self->requests->pdata[i], err))
            return fail_in_request(self, self->requests->pdata[i], err);
    }
    intake_begin(into, self->name);
    prompt_forms forms = forms_of(self);
    g_autofree char *task = file_stem(into->references ? into->options->questions : "batch");
    for (guint i = 0; i < self->requests->len; i++) {
        const request *each = self->requests->pdata[i];
        g_autofree char *asked =
            !each->prompt        ? g_strdup("")
            : forms == OWN_FORMS ? g_strdup("a prompt of its own for each question")
                                 : g_strdup_printf("prompt %.8s", bluff_hash_hex(each->form).text);
        bluff_origin origin = {.format = "an OpenAI batch", .task = task, .asked = asked};
        if (!add_request(self, into, origin, each, err))
            return fail_in_request(self, each, err);
    }
    return true;
}
