/* What the files of this folder share. */
#pragma once

#include "bluff/plan.h"

enum { MAX_ORDERS = 26, MAX_SAMPLES = 1000 * 1000 };

/* keys.c */

typedef enum {
    KEY_TEXT,
    KEY_FLAG,
    KEY_INTEGER,
    KEY_NUMBER,
    KEY_TEXTS, /* A list, or one bare text. */
    KEY_LIST,
    KEY_OBJECT,
    KEY_TEXT_OR_FALSE,
    KEY_TEXT_OR_OBJECT,
    KEY_FLAG_OR_TEXT,
} key_type;

/* Tables of these end with an entry that has no name. */
typedef struct {
    const char *name;
    key_type type;
    const char *example;
    double low, high;
} key_rule;

/* Refuses unknown, repeated and ill-typed keys. Null counts as absent. */
bool keys_check(const cJSON *object, const key_rule *rules, bluff_error *err);

/* Refuses a text under `key` that is none of the choices, a NULL-terminated list. */
bool keys_check_choice(const cJSON *object, const char *key, const char *const *choices,
                       bluff_error *err);

/* Sets a key that is absent or null, and takes `value` either way. */
void keys_default(cJSON *object, const char *key, cJSON *value);
void keys_set(cJSON *object, const char *key, cJSON *value);

/* placeholders.c */

/* Appends a placeholder's value, or gives false if there is none of that name. */
typedef bool placeholder_fn(const char *name, GString *out, const void *context);

/* Appends `pattern` with each {name} filled in; {{name}} stands for the text {name}. Values are
 * never scanned in turn. Gives the first name that had no value (for g_free), or NULL. */
char *placeholders_fill(const char *pattern, placeholder_fn *fill, const void *context,
                        GString *out);

/* Appends a JSON text or number. */
bool placeholders_append(const cJSON *value, GString *out);

/* Where `pattern` first has the placeholder, or NULL. */
const char *placeholders_find(const char *pattern, const char *name);

/* expand.c: appends to `entries` a copy of `entry` for each combination of its `for` values. */
bool expand_entry(const cJSON *entry, bool is_task, size_t limit, GPtrArray *entries,
                  bluff_error *err);

/* expand_task.c: one such copy. `labels` are the values as names show them. */
cJSON *expand_task(const cJSON *entry, const cJSON *values, const cJSON *labels, bluff_error *err);

/* counts.c: completes the task's "counts", and puts them in the columns of its items. `chosen`
 * marks those of `all` that it asks, or is NULL. */
bool counts_attach(bluff_task *task, const GPtrArray *all, const bool *chosen, const char *folder,
                   bluff_error *err);

/* decoding.c */
bool decoding_check(const cJSON *entry, bluff_error *err);
void decoding_spell_out(cJSON *entry);                 /* Makes an object of "model". */
bool decoding_is_same(const cJSON *a, const cJSON *b); /* Stop texts aside. */
cJSON *decoding_resolve(const cJSON *task, const bluff_model *of, bool chat, bluff_error *err);
bluff_decoding decoding_read(const cJSON *resolved);
bluff_decoding decoding_for_signals(const bluff_series *series);

/* generation.c: adds the checkpoint's own settings to a "decoding", where that has none. */
bool generation_fill(const bluff_model *model, cJSON *settings, bluff_error *err);

/* model_entry.c and task_entry.c: each checks an entry of the sweep, and fills in its defaults. */
bool model_entry_complete(cJSON *entry, const char *folder, bluff_error *err);
bluff_task *task_entry_load(const cJSON *entry, const cJSON *procedures, const char *folder,
                            const bluff_plan *plan, bluff_error *err);

/* task_keys.c: a procedure takes most of a task's keys, and a few of its own. */
bool task_keys_check(const cJSON *entry, bool is_procedure, bluff_error *err);

/* served_entry.c: the keys of a model with "api" or "serve". */

static inline bluff_hosting entry_hosting(const cJSON *entry)
{
    return bluff_json_get(entry, "imported") ? BLUFF_IMPORTED
           : bluff_json_get(entry, "serve")  ? BLUFF_MANAGED
           : bluff_json_get(entry, "api")    ? BLUFF_HOSTED
                                             : BLUFF_IN_ENGINE;
}

bool served_entry_complete(cJSON *entry, const char *folder, bluff_error *err);

/* True for the names that a managed server's arguments may have in braces. */
bool served_entry_has_placeholder(const char *name);

/* Sets the model's hosting, api and service from its entry. */
void served_entry_read(bluff_model *model);

/* Gives an "id" to hosted models that only their addresses tell apart. */
void served_entries_tell_apart(GPtrArray *models);

/* procedure.c */

/* The built-in procedures and the sweep's own, by name. */
cJSON *procedures_gather(const cJSON *sweep, bluff_error *err);

/* Fills in a task's keys from its procedure. */
bool procedure_apply(const cJSON *all, cJSON *entry, bluff_error *err);

/* Borrows from a task's completed entry. */
bluff_procedure procedure_read(const cJSON *entry);

/* False for a completed entry from a build that has other judges, options or metrics. */
bool procedure_is_known(const cJSON *entry);

const char *method_name(bluff_method method);

/* judge_entry.c: turns the "judge" that procedure_apply left in an entry into the keys that results
 * keep. A model judge may name one of the plan's models. */
bool judge_entry_complete(cJSON *entry, const bluff_plan *plan, const char *folder,
                          bluff_error *err);

/* model_judge.c: adds "model_judge" to a task's entry. */
bool model_judge_complete(cJSON *entry, const cJSON *given, const bluff_plan *plan,
                          const char *folder, bluff_error *err);

/* departures.c */
cJSON *departures_list(const cJSON *entry, const cJSON *procedure);
void departures_note_judge(cJSON *entry, const cJSON *given);
void departures_add_primer(cJSON *entry);

/* scoring.c */
GArray *scorings_read(const cJSON *entry);
bool scorings_check(const bluff_task *task, bluff_error *err);
bool scorings_add_arms(bluff_task *task, bluff_error *err);

/* Takes `target`. An open arm gets the task's next scoring; false if there is none left. */
bool task_add_arm(bluff_task *task, char *target);

/* signals.c */
bool signals_complete(cJSON *entry, bluff_error *err);
void signals_read(bluff_task *task);

/* regime.c */

/* Turns an entry's "regime" into its prompts, and fills in the defaults of retrieval. */
bool regime_complete(cJSON *entry, bluff_error *err);
bool regime_retrieves(const bluff_task *task);

/* Adds the columns of regime.h. Only the `chosen` items (NULL for all) are searched for. */
bool regime_open_books(bluff_task *task, const GPtrArray *items, const bool *chosen,
                       const char *folder, bluff_error *err);
void regime_append_passages(const bluff_item *item, GString *out);

/* prompt.c */

typedef struct {
    const bluff_task *task;
    const bluff_item *item;
    int sample;
    const char *question, *target;
} prompt_values;

/* Gives the first placeholder that has no value (for g_free), or NULL. */
char *prompt_append(const char *pattern, prompt_values values, GString *out);

/* admit.c: checks that a task can ask and judge an item, and hashes both sides. `content` covers
 * what is shown of the item and its references, but neither the prompt's words nor the judge. */
bool item_admit(const bluff_task *task, bluff_question *question, bluff_hash *content,
                bluff_error *err);

/* Names its references anew, after the task's judge has changed. */
bool item_regrade(const bluff_task *task, bluff_question *question, bluff_error *err);

/* plan.c. Each takes its JSON. */
bluff_plan *plan_new(const cJSON *sweep);
bluff_model *model_new(cJSON *entry);
bluff_task *task_new(cJSON *entry);

/* Reads again all that a task borrows from its entry about its judge. */
void task_read_judge(bluff_task *task);

/* Refuses a model entry that would escape the plan's budget. */
bool plan_check_priced(const bluff_plan *plan, const cJSON *entry, bluff_error *err);

void task_free(bluff_task *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_task, task_free)
bluff_series *plan_add_series(bluff_plan *plan, cJSON *style);
