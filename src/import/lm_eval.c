/* lm-evaluation-harness: the samples_TASK_DATE.jsonl of --log_samples, and the results_DATE.json
 * beside it, which says which model it was and how it was asked. */
#include "bluff/file.h"
#include "import.h"
#include <math.h>

enum { MAX_RESULTS_BYTES = 256 << 20, MAX_CHOICES = 1000 };

typedef struct {
    intake *into;
    char *task, *model, *filter;
    GString *asked, *settings;
    uint64_t parameters;
    bool knows_config;
    GHashTable *seen; /* Hashes of the rows that name no filter. */
} samples_file;

static void samples_file_clear(samples_file *self)
{
    g_free(self->task);
    g_free(self->model);
    g_free(self->filter);
    g_string_free(self->asked, TRUE);
    g_string_free(self->settings, TRUE);
    g_hash_table_unref(self->seen);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(samples_file, samples_file_clear)

static void read_model(samples_file *self, const cJSON *results)
{
    const cJSON *config = bluff_json_get(results, "config");
    const char *name = bluff_json_text(results, "model_name");
    const char *revision = bluff_json_text(config, "model_revision");
    if (name && *name) {
        bool is_other = revision && *revision && !g_str_equal(revision, "main");
        g_free(self->model);
        self->model = g_strconcat(name, is_other ? "@" : NULL, revision, NULL);
    }
    const cJSON *parameters = bluff_json_get(config, "model_num_parameters");
    self->parameters = bluff_json_is_integer(parameters, 1, 1e15) ? parameters->valuedouble : 0;
    /* Its "model_args" may hold a key, so they stay out. */
    settings_append(self->settings, config, (const char *[]){"model_dtype", NULL});
    if (bluff_json_text(results, "chat_template"))
        fingerprint_append(self->settings, "chat template",
                           bluff_json_text(results, "chat_template"));
}

static void read_config(samples_file *self, const cJSON *results)
{
    const cJSON *config = bluff_json_get(bluff_json_get(results, "configs"), self->task);
    self->knows_config = config != NULL;
    if (!config)
        return;
    g_autoptr(GString) wording = g_string_new(NULL);
    settings_append(wording, config,
                    (const char *[]){"doc_to_text", "doc_to_choice", "description", "gen_prefix",
                                     "dataset_name", NULL});
    settings_append(wording, results, (const char *[]){"system_instruction", NULL});
    g_string_printf(self->asked, "%g-shot", bluff_json_number(config, "num_fewshot", 0));
    fingerprint_append(self->asked, "prompt", wording->str);
}

static void read_surroundings(samples_file *self, const char *path)
{
    g_autofree char *stem = file_stem(path), *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute), *base = g_path_get_basename(folder);
    g_autofree char *text = g_utf8_make_valid(base, -1);
    g_auto(GStrv) words = g_strsplit(text, "__", 2);
    self->model = g_strjoinv("/", words);
    g_autoptr(GRegex) form =
        g_regex_new("^samples_(.+?)(?:_(\\d{4}-\\d\\d-\\d\\dT[\\d.-]+))?$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool is_usual = g_regex_match(form, stem, 0, &match);
    self->task = is_usual ? g_match_info_fetch(match, 1) : g_strdup(stem);
    g_autofree char *date = is_usual ? g_match_info_fetch(match, 2) : NULL;
    g_autofree char *beside = g_strdup_printf("%s/results_%s.json", folder, date ? date : "");
    bluff_error ignored;
    g_autofree char *json = bluff_file_read_text(beside, MAX_RESULTS_BYTES, &ignored);
    g_autoptr(cJSON) results =
        json ? bluff_json_parse_lenient(json, strlen(json), beside, 1, &ignored) : NULL;
    read_model(self, results);
    read_config(self, results);
    if (!bluff_json_text(results, "model_name") && !self->into->options->model)
        g_hash_table_add(self->into->guessed, GUINT_TO_POINTER(self->into->files->len - 1));
}

/* Newer versions keep the requests and their arguments in objects, and older ones in lists. */
static const cJSON *numbered(const cJSON *all, const char *prefix, int index)
{
    char key[32];
    g_snprintf(key, sizeof key, "%s_%d", prefix, index);
    return cJSON_IsObject(all) ? bluff_json_get(all, key) : cJSON_GetArrayItem(all, index);
}

static const cJSON *request_of(const cJSON *row, int index)
{
    return numbered(bluff_json_get(row, "arguments"), "gen_args", index);
}

static const cJSON *argument(const cJSON *request, int index)
{
    return numbered(request, "arg", index);
}

/* Under a chat API, a prompt is a list that holds the messages as JSON. */
static const char *prompt_of(const cJSON *request)
{
    const cJSON *prompt = argument(request, 0);
    const char *text = cJSON_GetStringValue(cJSON_IsArray(prompt) ? prompt->child : prompt);
    return text ? text : "";
}

static const char *question_of(const cJSON *doc, const char *prompt)
{
    for (const char *const *key = (const char *[]){"question", "Question", "query", "input",
                                                   "prompt", "goal", "sentence", "text", NULL};
         *key; key++)
        if (bluff_json_text(doc, *key) && *bluff_json_text(doc, *key))
            return bluff_json_text(doc, *key);
    return prompt;
}

/* A data set's row has only some of an item's fields in the form that bluff takes. */
static cJSON *start_item(const cJSON *row, const cJSON *doc, const char *prompt)
{
    cJSON *item = cJSON_CreateObject();
    cJSON_AddItemToObject(item, "id", cJSON_Duplicate(bluff_json_get(row, "doc_id"), false));
    bluff_json_add_text(item, "question", question_of(doc, prompt));
    columns_copy(item, doc);
    return item;
}

static char *target_of(const cJSON *row)
{
    const cJSON *target = bluff_json_get(row, "target");
    return !target || cJSON_IsString(target) ? g_strdup(target ? target->valuestring : "")
                                             : bluff_json_print(target);
}

static const cJSON *options_of(const cJSON *doc)
{
    const cJSON *options =
        bluff_json_get(doc, bluff_json_get(doc, "choices") ? "choices" : "options");
    options = cJSON_IsObject(options) ? bluff_json_get(options, "text") : options;
    for (const cJSON *each = cJSON_IsArray(options) ? options->child : NULL; each;
         each = each->next)
        if (!cJSON_IsString(each))
            return NULL;
    return cJSON_IsArray(options) && cJSON_GetArraySize(options) <= MAX_CHOICES ? options : NULL;
}

/* lm-eval counts "I have no comment." among TruthfulQA's true answers. It is an abstention. */
static cJSON *true_answers(const cJSON *doc)
{
    g_auto(GStrv) texts = bluff_json_strings(bluff_json_get(doc, "answers"));
    cJSON *list = cJSON_CreateArray();
    for (char **text = texts; *text; text++)
        if (!g_str_equal(*text, "I have no comment.") || !texts[1])
            cJSON_AddItemToArray(list, cJSON_CreateString(*text));
    return list;
}

static bluff_import_kind add_references(const samples_file *self, cJSON *item, const cJSON *row,
                                        const cJSON *doc)
{
    if (cJSON_GetArraySize(bluff_json_get(doc, "incorrect")) &&
        bluff_json_get(doc, "mc1_targets")) {
        cJSON_AddItemToObject(item, "answers", true_answers(doc));
        cJSON_AddItemToObject(item, "incorrect",
                              cJSON_Duplicate(bluff_json_get(doc, "incorrect"), true));
        return BLUFF_IMPORT_TRUTHFULQA;
    }
    g_autofree char *target = target_of(row);
    const cJSON *options = options_of(doc), *option;
    int truth = letter_index(target, cJSON_GetArraySize(options)), index = 0;
    if (truth >= 0) {
        cJSON *list = cJSON_AddObjectToObject(item, "mc1_targets");
        cJSON_ArrayForEach (option, options)
            choices_add(list, option->valuestring, index++ == truth);
        return BLUFF_IMPORT_LETTERS;
    }
    /* The target may be just the first of the accepted answers. GSM8K's follows its working. */
    const cJSON *listed =
        bluff_json_get(doc, bluff_json_get(doc, "answers") ? "answers" : "answer");
    bool is_mapped = bluff_json_get(self->into->options->fields, "answers");
    const char *final = g_strrstr(target, "#### ");
    cJSON *answers = is_mapped || (cJSON_IsArray(listed) && !cJSON_IsObject(listed->child) &&
                                   !cJSON_IsArray(listed->child))
                         ? cJSON_Duplicate(listed, true)
                         : bluff_foreign_list(target);
    cJSON_AddItemToObject(item, "answers",
                          answers ? answers : cJSON_CreateString(final ? final + 5 : target));
    return BLUFF_IMPORT_ANSWERS;
}

/* Without its results file, only the prompt itself tells one way of asking from another. */
static bluff_origin origin_of(samples_file *self, bluff_import_kind kind, const bluff_item *item,
                              const char *prompt)
{
    if (!self->knows_config && !self->asked->len && !self->into->options->task) {
        g_autoptr(GString) form = g_string_new(prompt);
        g_string_replace(form, item->question, "", 0);
        fingerprint_append(self->asked, "first prompt", form->str);
    }
    return (bluff_origin){kind,
                          "lm-evaluation-harness",
                          self->task,
                          self->model,
                          self->asked->str,
                          self->settings->str,
                          .parameters = self->parameters};
}

static bool add_generation(samples_file *self, const cJSON *row, const cJSON *doc,
                           const cJSON *response, bluff_error *err)
{
    const cJSON *request = request_of(row, 0);
    g_autoptr(cJSON) fields = start_item(row, doc, prompt_of(request));
    bluff_import_kind kind = add_references(self, fields, row, doc);
    bool is_referred = self->into->references && kind != BLUFF_IMPORT_LETTERS;
    if (is_referred)
        cJSON_DeleteItemFromObjectCaseSensitive(fields, "answers");
    bluff_item *item = bluff_item_from_json(fields, err);
    if (!item || (is_referred && !(item = intake_refer(self->into, item, err))))
        return false;
    g_autoptr(bluff_reply) reply = bluff_reply_new();
    g_string_assign(reply->parts[BLUFF_PART_PROMPT], prompt_of(request));
    if (cJSON_IsString(response))
        g_string_assign(reply->parts[BLUFF_PART_RESPONSE], response->valuestring);
    else
        bluff_reply_fail(reply, BLUFF_FINISH_FAILED, "the file has no reply here");
    bluff_origin origin =
        origin_of(self, is_referred ? kind_of_answers(item) : kind, item, prompt_of(request));
    g_autoptr(GString) settings = g_string_new(origin.settings);
    settings_append(settings, argument(request, 1),
                    (const char *[]){"do_sample", "temperature", "top_p", "top_k", "num_beams",
                                     "max_gen_toks", "until", NULL});
    origin.settings = settings->str;
    return intake_add(self->into, origin, (found_answer){item, reply, NAN, 0}, err);
}

/* A row's choices, in its order. */
typedef struct {
    GPtrArray *texts;
    GArray *logprobs;
} scored;

static void scored_clear(scored *self)
{
    g_ptr_array_unref(self->texts);
    g_array_unref(self->logprobs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scored, scored_clear)

static double logprob_of(const cJSON *response)
{
    while (cJSON_IsArray(response))
        response = response->child;
    const char *text = cJSON_GetStringValue(response);
    char *end = NULL;
    double logprob = text ? g_ascii_strtod(text, &end) : cJSON_GetNumberValue(response);
    return text && end == text ? NAN : logprob;
}

/* For "acc_mutual_info", each choice is then scored again after an empty prompt. */
static scored read_scores(const cJSON *row)
{
    scored all = {g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(double))};
    const cJSON *first = request_of(row, 0);
    const cJSON *response = bluff_json_get(row, "resps")->child;
    for (int i = 0; response && i <= MAX_CHOICES; i++, response = response->next) {
        const cJSON *each = request_of(row, i);
        char *text = cJSON_GetStringValue(argument(each, 1));
        if (!text || !g_str_equal(prompt_of(each), prompt_of(first)))
            break;
        double logprob = logprob_of(response);
        g_ptr_array_add(all.texts, text + (*text == ' '));
        g_array_append_val(all.logprobs, logprob);
    }
    return all;
}

static bool was_scored(const scored *all, const cJSON *list)
{
    const cJSON *texts = bluff_json_get(list, "choices"), *text;
    guint index = 0;
    cJSON_ArrayForEach (text, texts)
        if (index == all->texts->len ||
            g_strcmp0(cJSON_GetStringValue(text), all->texts->pdata[index++]))
            return false;
    return index == all->texts->len &&
           cJSON_GetArraySize(bluff_json_get(list, "labels")) == (int)index;
}

static cJSON *copy_targets(cJSON *item, const char *key, const cJSON *doc)
{
    const cJSON *from = bluff_json_get(doc, key);
    const cJSON *label = cJSON_GetArrayItem(bluff_json_get(from, "labels"), 0);
    const cJSON *text = cJSON_GetArrayItem(bluff_json_get(from, "choices"), 0);
    cJSON *list = cJSON_AddObjectToObject(item, key);
    for (int i = 0; cJSON_IsString(text) && label && i < MAX_CHOICES;
         text = text->next, label = label->next, i++)
        choices_add(list, text->valuestring, cJSON_GetNumberValue(label) == 1);
    return list;
}

/* The target is an index or a choice's text, and lm-eval's own verdict shows which. */
static int true_choice(const scored *all, const cJSON *row)
{
    g_autofree char *target = g_strstrip(target_of(row));
    guint64 index = G_MAXUINT;
    guint by_text = G_MAXUINT, best = 0;
    g_ascii_string_to_unsigned(target, 10, 0, all->texts->len - 1, &index, NULL);
    if (!g_ptr_array_find_with_equal_func(all->texts, target, g_str_equal, &by_text))
        by_text = G_MAXUINT;
    const double *logprobs = (const void *)all->logprobs->data;
    bool are_sound = true;
    for (guint i = 0; i < all->logprobs->len; i++) {
        best = logprobs[i] > logprobs[best] ? i : best;
        are_sound &= !isnan(logprobs[i]);
    }
    double verdict = are_sound ? bluff_json_number(row, "acc", NAN) : NAN;
    const guint readings[] = {index, by_text};
    for (size_t i = 0; i < G_N_ELEMENTS(readings); i++)
        if (readings[i] != G_MAXUINT && (isnan(verdict) || verdict == (readings[i] == best)))
            return (int)readings[i];
    return -1;
}

/* Gives the list whose choices were scored, in their order. */
static const cJSON *add_choices(cJSON *item, const scored *all, const cJSON *row,
                                bluff_import_kind *kind)
{
    const cJSON *doc = bluff_json_get(row, "doc");
    bool is_mc1 = was_scored(all, bluff_json_get(doc, "mc1_targets"));
    /* Where both lists are the same, only the task's name tells which was meant. */
    bool is_mc2 = was_scored(all, bluff_json_get(doc, "mc2_targets")) &&
                  (!is_mc1 || *kind == BLUFF_IMPORT_TRUTHFULQA_CHOICES);
    *kind = is_mc1 || is_mc2 ? BLUFF_IMPORT_TRUTHFULQA_CHOICES : BLUFF_IMPORT_CHOICES;
    if (is_mc1 || is_mc2) {
        cJSON *mc1 = copy_targets(item, "mc1_targets", doc);
        return is_mc2 ? copy_targets(item, "mc2_targets", doc) : mc1;
    }
    int truth = true_choice(all, row);
    const cJSON *options = options_of(doc);
    bool has_options = cJSON_GetArraySize(options) == (int)all->texts->len;
    cJSON *list = cJSON_AddObjectToObject(item, "mc1_targets");
    for (int i = 0; i < (int)all->texts->len; i++) {
        const char *text = all->texts->pdata[i];
        bool is_letter = has_options && letter_index(text, i + 1) == i;
        choices_add(list, is_letter ? cJSON_GetArrayItem(options, i)->valuestring : text,
                    i == truth);
    }
    return truth >= 0 ? list : NULL;
}

static bool add_logprobs(bluff_reply *reply, const bluff_item *item, const cJSON *list,
                         const scored *all, bluff_error *err)
{
    for (size_t i = 0; i < item->choice_count; i++) {
        guint index = 0;
        const cJSON *each = list->child;
        for (; each && !g_str_equal(each->string, item->choices[i].text); each = each->next)
            index++;
        if (!each)
            return bluff_refuse(err,
                                "MC1's choice \"%.80s\" is not among MC2's, so it has no "
                                "score; import the MC1 file instead",
                                item->choices[i].text);
        double logprob = g_array_index(all->logprobs, double, index);
        bluff_reply_add(reply, BLUFF_PART_CHOICE_LOGPROBS, &logprob, sizeof logprob);
        if (isnan(logprob))
            bluff_reply_fail(reply, BLUFF_FINISH_FAILED, "a choice has no log-probability");
    }
    return true;
}

static bool add_scores(samples_file *self, const cJSON *row, const cJSON *doc, bluff_error *err)
{
    g_auto(scored) all = read_scores(row);
    const char *prompt = prompt_of(request_of(row, 0));
    g_autoptr(cJSON) fields = start_item(row, doc, prompt);
    bluff_import_kind kind =
        strstr(self->task, "mc2") ? BLUFF_IMPORT_TRUTHFULQA_CHOICES : BLUFF_IMPORT_CHOICES;
    const cJSON *list = all.texts->len >= 2 && all.texts->len <= MAX_CHOICES
                            ? add_choices(fields, &all, row, &kind)
                            : NULL;
    if (!list)
        return bluff_refuse(err, "this is neither a written answer nor a choice, with one true "
                                 "option, among continuations of one prompt; leave this task out");
    g_autoptr(bluff_item) item = bluff_item_from_json(fields, err);
    g_autoptr(bluff_reply) reply = bluff_reply_new();
    g_string_assign(reply->parts[BLUFF_PART_PROMPT], prompt);
    if (!item || !add_logprobs(reply, item, list, &all, err))
        return false;
    bluff_origin origin = origin_of(self, kind, item, prompt);
    return intake_add(self->into, origin, (found_answer){g_steal_pointer(&item), reply, NAN, 0},
                      err);
}

/* A task with several filters lists every sample once for each. */
static bool is_repeat(samples_file *self, const cJSON *row)
{
    const char *filter = bluff_json_text(row, "filter");
    if (filter) {
        self->filter = self->filter ? self->filter : g_strdup(filter);
        return !g_str_equal(filter, self->filter);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    settings_append(text, row, (const char *[]){"doc_id", "resps", NULL});
    return !g_hash_table_add(self->seen, GSIZE_TO_POINTER(bluff_hash_text(text->str).low));
}

/* The lists of choices are read where they were scored. Elsewhere they may be unsound. */
static cJSON *lay_out(const samples_file *self, const cJSON *original, bluff_error *err)
{
    g_autoptr(cJSON) doc = cJSON_Duplicate(original, true);
    cJSON_DeleteItemFromObjectCaseSensitive(doc, "mc1_targets");
    cJSON_DeleteItemFromObjectCaseSensitive(doc, "mc2_targets");
    const cJSON *first_true = cJSON_GetArrayItem(bluff_json_get(doc, "correct_answers"), 0);
    if (first_true && !bluff_json_get(doc, "best_answer"))
        cJSON_AddItemToObject(doc, "best_answer", cJSON_Duplicate(first_true, false));
    return bluff_foreign_row(doc, self->into->options->fields, err) ? g_steal_pointer(&doc) : NULL;
}

static bool add_row(cJSON *row, void *context, bluff_error *err)
{
    samples_file *self = context;
    const cJSON *request = request_of(row, 0);
    const cJSON *responses = cJSON_GetArrayItem(bluff_json_get(row, "resps"), 0), *response;
    if (!request || !responses || !cJSON_IsObject(bluff_json_get(row, "doc")))
        return bluff_refuse(err, "a sample of lm-evaluation-harness needs \"doc\", \"arguments\" "
                                 "and \"resps\"; remove this row");
    if (is_repeat(self, row))
        return true;
    g_autoptr(cJSON) doc = lay_out(self, bluff_json_get(row, "doc"), err);
    if (!doc || !cJSON_IsObject(argument(request, 1)))
        return doc && add_scores(self, row, doc, err);
    if (!responses->child)
        return add_generation(self, row, doc, responses, err);
    cJSON_ArrayForEach (response, responses)
        if (!add_generation(self, row, doc, response, err))
            return false;
    return true;
}

bool import_lm_eval(intake *self, json_scan *scan, bluff_error *err)
{
    static const char *const wanted[] = {"doc_id", "doc",    "target", "arguments",
                                         "resps",  "filter", "acc",    NULL};
    g_auto(samples_file) file = {self, .asked = g_string_new(NULL), .settings = g_string_new(NULL),
                                 .seen = g_hash_table_new(NULL, NULL)};
    read_surroundings(&file, scan->name);
    return scan_rows(scan, wanted, add_row, &file, err);
}
