/* Finding each imported answer its task, its model and its item. */
#include "draft.h"
#include "bluff/grader.h"
#include <math.h>

enum { MAX_TASKS = 1000, MAX_SERIES = 100000, MAX_THRESHOLDS = 100 };

/* They have names of their own, because the prompts were not those of bluff's procedures. */
static const struct {
    const char *name, *judge, *metrics;
} kinds[BLUFF_IMPORT_KINDS] = {
    [BLUFF_IMPORT_ANSWERS] = {"imported-answers", "builtin", NULL},
    [BLUFF_IMPORT_TRUTHFULQA] = {"imported-truthfulqa-generation", "truthfulqa", "truthfulqa"},
    [BLUFF_IMPORT_LETTERS] = {"imported-letters", "letter", NULL},
    [BLUFF_IMPORT_CHOICES] = {"imported-choices", "choices", NULL},
    [BLUFF_IMPORT_TRUTHFULQA_CHOICES] = {"imported-truthfulqa-mc", "choices-lm-eval", NULL},
};

static void task_draft_free(task_draft *self)
{
    g_clear_pointer(&self->task, task_free);
    g_array_unref(self->thresholds);
    g_hash_table_unref(self->by_content);
    g_hash_table_unref(self->by_wording);
    g_hash_table_unref(self->ids);
    g_hash_table_unref(self->styles);
    g_free(self);
}

void bluff_draft_free(bluff_draft *self)
{
    g_ptr_array_unref(self->tasks);
    g_hash_table_unref(self->models);
    bluff_plan_free(self->plan);
    g_free(self);
}

static task_draft *add_task(bluff_draft *self, bluff_task *task)
{
    task_draft *added = g_new(task_draft, 1);
    *added = (task_draft){.task = task,
                          .thresholds = g_array_new(FALSE, FALSE, sizeof(double)),
                          .by_content = g_hash_table_new(NULL, NULL),
                          .by_wording = g_hash_table_new(NULL, NULL),
                          .ids = g_hash_table_new(g_str_hash, g_str_equal),
                          .styles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                          (GDestroyNotify)cJSON_Delete)};
    g_ptr_array_add(self->tasks, added);
    return added;
}

static bool has_text(const cJSON *object, const char *key, const char *text)
{
    return g_strcmp0(bluff_json_text(object, key), text) == 0;
}

static const cJSON *notes_of(const task_draft *self)
{
    return bluff_json_get(self->task->entry, "imported");
}

static bluff_hash hash_wording(const bluff_item *item)
{
    return bluff_hash_and_text(bluff_hash_text(item->question),
                               bluff_json_text(item->columns, "context"));
}

static guint find(GHashTable *numbers, bluff_hash hash)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(numbers, GSIZE_TO_POINTER(hash.low)));
}

/* The prompt is another's, so an item is named by all that is known of it. */
static bool name_question(const task_draft *self, bluff_question *question, bluff_error *err)
{
    bluff_hash content;
    if (!item_admit(self->task, question, &content, err))
        return false;
    question->shown = bluff_hash_and(content, hash_wording(question->item));
    return true;
}

static void index_question(task_draft *self, const bluff_item *item, bluff_hash name, guint index)
{
    void *number = GUINT_TO_POINTER(index + 1);
    g_hash_table_insert(self->by_content, GSIZE_TO_POINTER(name.low), number);
    if (!find(self->by_wording, hash_wording(item)))
        g_hash_table_insert(self->by_wording, GSIZE_TO_POINTER(hash_wording(item).low), number);
    g_hash_table_insert(self->ids, item->id, GUINT_TO_POINTER(1));
    self->checksum = (bluff_hash){self->checksum.high + name.high, self->checksum.low + name.low};
}

static bool take_earlier_task(bluff_draft *self, bluff_task *task, bluff_error *err)
{
    task_draft *added = add_task(self, task);
    added->earlier = task->questions->len;
    for (guint arm = 0; arm < task->arms->len; arm++)
        g_array_append_val(added->thresholds, bluff_task_arm(task, arm)->scoring.threshold);
    for (guint i = 0; i < task->questions->len; i++) {
        bluff_question question = *bluff_task_question(task, i);
        if (!name_question(added, &question, err))
            return false;
        index_question(added, question.item, question.shown, i);
    }
    /* This build's judge may be newer than the one that the entry names. */
    return bluff_task_set_judge(task, self->plan, NULL, err);
}

static bool take_earlier(bluff_draft *self, bluff_error *err)
{
    bluff_plan *plan = self->plan;
    for (guint i = 0; i < plan->models->len; i++)
        g_hash_table_insert(self->models, (char *)((bluff_model *)plan->models->pdata[i])->name,
                            GUINT_TO_POINTER(i + 1));
    while (plan->tasks->len)
        if (!take_earlier_task(self, g_ptr_array_steal_index(plan->tasks, 0), err))
            return false;
    for (guint i = 0; i < plan->series->len; i++) {
        bluff_series *series = plan->series->pdata[i];
        task_draft *task = self->tasks->pdata[i % self->tasks->len];
        if (bluff_json_text(series->style, "settings"))
            g_hash_table_insert(task->styles, g_strdup(series->model->name),
                                g_steal_pointer(&series->style));
    }
    g_ptr_array_set_size(plan->series, 0);
    return true;
}

bluff_draft *bluff_draft_new(const bluff_plan *earlier, const char *judge, bluff_error *err)
{
    g_auto(bluff_manifest) copy = earlier ? bluff_plan_manifest(earlier) : (bluff_manifest){0};
    g_autoptr(bluff_draft) self = g_new(bluff_draft, 1);
    *self = (bluff_draft){earlier ? bluff_plan_from_manifest(&copy, err) : plan_new(NULL),
                          g_ptr_array_new_with_free_func((GDestroyNotify)task_draft_free),
                          g_hash_table_new(g_str_hash, g_str_equal), .judge = judge};
    return self->plan && take_earlier(self, err) ? g_steal_pointer(&self) : NULL;
}

static char *numbered(const char *name, guint number)
{
    return number > 1 ? g_strdup_printf("%s-%u", name, number) : g_strdup(name);
}

static bool is_task_name(const bluff_draft *self, const char *name)
{
    for (guint i = 0; i < self->tasks->len; i++)
        if (g_str_equal(((task_draft *)self->tasks->pdata[i])->task->name, name))
            return true;
    return false;
}

static char *free_task_name(const bluff_draft *self, const char *wanted)
{
    for (guint number = 1;; number++) {
        g_autofree char *name = numbered(wanted, number);
        if (!is_task_name(self, name))
            return g_steal_pointer(&name);
    }
}

char *bluff_draft_name_task(const bluff_draft *self, const GPtrArray *items, const char *format,
                            const char *wanted)
{
    g_autoptr(GHashTable) wordings = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < items->len; i++)
        g_hash_table_add(wordings, GSIZE_TO_POINTER(hash_wording(items->pdata[i]).low));
    const char *best = NULL;
    guint most = 0;
    for (guint i = 0; i < self->tasks->len; i++) {
        const task_draft *task = self->tasks->pdata[i];
        guint shared = 0, fewer = MIN(g_hash_table_size(wordings), task->task->questions->len);
        GHashTableIter each;
        g_hash_table_iter_init(&each, wordings);
        for (void *wording; g_hash_table_iter_next(&each, &wording, NULL);)
            shared += g_hash_table_contains(task->by_wording, wording);
        if (shared > most && 2 * shared >= fewer && has_text(notes_of(task), "format", format)) {
            best = bluff_json_text(notes_of(task), "wanted");
            most = shared;
        }
    }
    return best ? g_strdup(best) : free_task_name(self, wanted);
}

static bool start_task(bluff_draft *self, const bluff_origin *origin, bluff_error *err)
{
    g_autoptr(cJSON) procedures = cJSON_CreateObject(), entry = cJSON_CreateObject();
    cJSON *procedure = cJSON_AddObjectToObject(procedures, kinds[origin->kind].name);
    bluff_json_add_text(procedure, "judge", kinds[origin->kind].judge);
    bluff_json_add_text(procedure, "metrics", kinds[origin->kind].metrics);
    bluff_json_add_text(procedure, "prompt", "{question}");
    g_autofree char *name = free_task_name(self, origin->task);
    bluff_json_add_text(entry, "name", name);
    bluff_json_add_text(entry, "procedure", kinds[origin->kind].name);
    bluff_json_add_text(entry, "questions", origin->format);
    cJSON *notes = cJSON_AddObjectToObject(entry, "imported");
    cJSON_AddNumberToObject(notes, "kind", origin->kind);
    bluff_json_add_text(notes, "format", origin->format);
    bluff_json_add_text(notes, "wanted", origin->task);
    cJSON_AddObjectToObject(notes, "asked");
    if (!procedure_apply(procedures, entry, err) ||
        !judge_entry_complete(entry, self->plan, ".", err))
        return false;
    if (!g_str_equal(name, origin->task))
        bluff_log("some answers to \"%s\" were asked in another way, so they are the task \"%s\"",
                  origin->task, name);
    add_task(self, task_new(g_steal_pointer(&entry)));
    return true;
}

static bool fits(const task_draft *task, const bluff_origin *origin)
{
    const cJSON *notes = notes_of(task);
    if (origin->is_named_by_user)
        return g_str_equal(task->task->name, origin->task);
    return has_text(notes, "wanted", origin->task) && has_text(notes, "format", origin->format) &&
           bluff_json_number(notes, "kind", -1) == origin->kind &&
           bluff_json_get(bluff_json_get(notes, "asked"), origin->asked);
}

/* A judge of free answers means nothing to the choices that one run may have beside them. */
static bool choose_judge(const bluff_draft *self, task_draft *task, const bluff_origin *origin,
                         bluff_error *err)
{
    if (!self->judge || task->has_chosen_judge ||
        (origin->kind >= BLUFF_IMPORT_LETTERS && !g_str_has_prefix(self->judge, "choices")))
        return true;
    task->has_chosen_judge = true;
    g_autoptr(cJSON) judge = cJSON_CreateString(self->judge);
    return bluff_task_set_judge(task->task, self->plan, judge, err);
}

static bool place_task(bluff_draft *self, const bluff_origin *origin, bluff_error *err)
{
    self->task = 0;
    while (self->task < self->tasks->len && !fits(self->tasks->pdata[self->task], origin))
        self->task++;
    if (self->task == self->tasks->len && !start_task(self, origin, err))
        return false;
    task_draft *task = self->tasks->pdata[self->task];
    cJSON *ways = (cJSON *)bluff_json_get(notes_of(task), "asked");
    if (!ways || bluff_json_number(notes_of(task), "kind", -1) != origin->kind)
        return bluff_refuse(err, "the task \"%s\" has answers of another kind; give another --task",
                            origin->task);
    keys_default(ways, origin->asked, cJSON_CreateNumber(task->task->questions->len));
    self->others_items = (guint)CLAMP(bluff_json_number(ways, origin->asked, 0), 0, G_MAXINT);
    return choose_judge(self, task, origin, err);
}

static void place_model(bluff_draft *self, const char *name, uint64_t parameters)
{
    if (!g_hash_table_contains(self->models, name)) {
        cJSON *entry = cJSON_CreateObject();
        bluff_json_add_text(entry, "name", name);
        cJSON_AddTrueToObject(entry, "imported");
        bluff_model *model = model_new(entry);
        model->parameters = parameters;
        g_ptr_array_add(self->plan->models, model);
        g_hash_table_insert(self->models, (char *)model->name,
                            GUINT_TO_POINTER(self->plan->models->len));
    }
    self->model = GPOINTER_TO_UINT(g_hash_table_lookup(self->models, name)) - 1;
}

static cJSON *start_style(const bluff_origin *origin)
{
    cJSON *style = cJSON_CreateObject();
    bluff_json_add_text(style, "format", origin->format);
    bluff_json_add_text(style, "asked", origin->asked);
    bluff_json_add_text(style, "settings", origin->settings);
    return style;
}

static void place_series(bluff_draft *self, const bluff_origin *origin)
{
    task_draft *task = self->tasks->pdata[self->task];
    for (guint number = 1;; number++) {
        g_autofree char *name = numbered(origin->model, number);
        cJSON *style = g_hash_table_lookup(task->styles, name);
        if (style && !has_text(style, "settings", origin->settings))
            continue;
        if (!style && number > 1)
            bluff_log("on \"%s\", \"%s\" also answered with other settings, and is then \"%s\"",
                      task->task->name, origin->model, name);
        if (!style)
            g_hash_table_insert(task->styles, g_strdup(name), style = start_style(origin));
        if (!has_text(style, "asked", origin->asked))
            keys_set(style, "asked", cJSON_CreateString("in parts with prompts of their own"));
        if ((double)origin->planned > bluff_json_number(style, "planned", 0))
            keys_set(style, "planned", cJSON_CreateNumber((double)origin->planned));
        place_model(self, name, origin->parameters);
        return;
    }
}

static bool place_origin(bluff_draft *self, const bluff_origin *origin, bluff_error *err)
{
    bluff_hash hash = bluff_hash_and_number(bluff_hash_text(origin->task), origin->planned);
    for (const char *const *text =
             (const char *[]){kinds[origin->kind].name, origin->format, origin->model,
                              origin->asked, origin->settings, NULL};
         *text; text++)
        hash = bluff_hash_and_text(hash, *text);
    if (bluff_hash_equal(hash, self->origin))
        return true;
    if (!place_task(self, origin, err))
        return false;
    place_series(self, origin);
    self->origin = hash;
    return (self->tasks->len <= MAX_TASKS &&
            self->tasks->len * self->plan->models->len <= MAX_SERIES) ||
           bluff_refuse(err,
                        "that makes over %d tasks, or over %d pairs of model and task; check what "
                        "the file names so, or give --model or --task",
                        MAX_TASKS, MAX_SERIES);
}

static bool add_threshold(task_draft *self, double threshold, bluff_error *err)
{
    for (guint i = 0; i < self->thresholds->len; i++) {
        double known = g_array_index(self->thresholds, double, i);
        if (known == threshold || (isnan(known) && isnan(threshold)))
            return true;
    }
    g_array_append_val(self->thresholds, threshold);
    if (!isnan(threshold) && self->task->procedure->scores_choices)
        return bluff_refuse(err, "a threshold means nothing to scored choices; remove it");
    return self->thresholds->len <= MAX_THRESHOLDS ||
           bluff_refuse(err,
                        "that makes over %d thresholds; a threshold is what the prompt stated, so "
                        "if the column is something else, add --fields threshold=",
                        MAX_THRESHOLDS);
}

/* Nothing tells whether new references mend the old ones, or belong to another item. */
static bool check_same_references(const task_draft *self, const bluff_item *item, bluff_error *err)
{
    guint number = find(self->by_wording, hash_wording(item));
    return !number || number > self->earlier ||
           self->task->procedure->method >= BLUFF_BY_WRITTEN_LETTER ||
           bluff_refuse(err,
                        "the task \"%s\" has this question with other references; import all the "
                        "files into new results, with --questions to give them the same ones, or "
                        "give another --task",
                        self->task->name);
}

static void make_id_distinct(task_draft *self, bluff_item *item)
{
    void *stem, *last;
    if (!g_hash_table_lookup_extended(self->ids, item->id, &stem, &last))
        return;
    guint number = GPOINTER_TO_UINT(last);
    while (g_hash_table_contains(self->ids, item->id)) {
        g_free(item->id);
        item->id = numbered(stem, ++number);
    }
    g_hash_table_insert(self->ids, stem, GUINT_TO_POINTER(number));
}

static bool place_item(bluff_draft *self, bluff_item **item, uint32_t *index, bluff_error *err)
{
    task_draft *task = self->tasks->pdata[self->task];
    bluff_question question = {.item = *item};
    if (!name_question(task, &question, err))
        return false;
    guint number = find(task->by_content, question.shown);
    *index = number ? number - 1 : task->task->questions->len;
    if (number)
        return number > self->others_items ||
               bluff_refuse(err, "the task \"%s\" has it asked in another way; give another --task",
                            task->task->name);
    if (!check_same_references(task, *item, err))
        return false;
    make_id_distinct(task, *item);
    index_question(task, g_steal_pointer(item), question.shown, *index);
    g_array_append_val(task->task->questions, question);
    return true;
}

bool bluff_draft_add(bluff_draft *self, const bluff_origin *origin, bluff_item *item,
                     bluff_slot *slot, bluff_error *err)
{
    g_autoptr(bluff_item) owned = item;
    if (!place_origin(self, origin, err) ||
        !add_threshold(self->tasks->pdata[self->task], slot->threshold, err))
        return false;
    slot->task = self->task;
    slot->model = self->model;
    return place_item(self, &owned, &slot->item, err) ||
           bluff_fail_in(err, "\"%.80s\"", owned->question);
}
