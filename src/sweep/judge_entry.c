/* A task's "judge": a name, a trained judge's file, or a model with a rubric. */
#include "bluff/file.h"
#include "bluff/grader.h"
#include "bluff/verdict.h"
#include "sweep.h"

enum { MAX_JUDGE_BYTES = 64 << 20 };

static const struct {
    const char *name, *version;
    bluff_method method;
} judges[] = {
#define OF_SHORT_ANSWERS(name, version, function) {name, version, BLUFF_BY_ANSWERS},
    BLUFF_NAMED_JUDGES(OF_SHORT_ANSWERS) /* The list goes on. */
    {"truthfulqa", BLUFF_JUDGE_TRUTHFULQA, BLUFF_BY_REFERENCES},
    {"references", BLUFF_JUDGE_REFERENCES, BLUFF_BY_REFERENCES},
    {"letter", BLUFF_JUDGE_LETTER, BLUFF_BY_WRITTEN_LETTER},
    {"letter-logprobs", "letter-logprobs-" BLUFF_JUDGE_CHOICES, BLUFF_BY_SCORED_LETTER},
    {"choices", BLUFF_JUDGE_CHOICES, BLUFF_BY_CHOICES},
    {"choices-lm-eval", BLUFF_JUDGE_CHOICES_LM_EVAL, BLUFF_BY_CHOICES_AS_LM_EVAL},
};

static void set_text(cJSON *entry, const char *key, const char *text)
{
    keys_set(entry, key, cJSON_CreateString(text));
}

static void set_first(cJSON *entry, const char *name, const char *version, bluff_method method)
{
    set_text(entry, "first_judge", version);
    set_text(entry, "method", method_name(method));
    set_text(entry, "judge_name", name);
}

static bool set_named(cJSON *entry, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(judges); i++)
        if (g_strcmp0(name, judges[i].name) == 0) {
            set_first(entry, judges[i].name, judges[i].version, judges[i].method);
            return true;
        }
    return false;
}

static bool refuse_name(const char *name, bluff_error *err)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(judges); i++)
        g_string_append_printf(known, "%s, ", judges[i].name);
    return bluff_refuse(err,
                        "\"%.200s\" is neither a judge nor a file; use %sa file from `bluff judge "
                        "train`, or {\"model\": ...}",
                        name, known->str);
}

/* Its verdicts also rest on the rules of the judge that it is a variant of. */
static void name_trained(cJSON *entry)
{
    bool is_truthfulqa = procedure_read(entry).rates_truthfulness;
    bluff_hash digest = bluff_hash_text(bluff_json_text(entry, "trained_judge"));
    g_autofree char *version =
        g_strdup_printf("trained-%.12s-%s", bluff_hash_hex(digest).text,
                        is_truthfulqa ? BLUFF_JUDGE_TRUTHFULQA : BLUFF_JUDGE_BUILTIN);
    set_first(entry, "trained", version, is_truthfulqa ? BLUFF_BY_REFERENCES : BLUFF_BY_ANSWERS);
}

/* Results keep the judge itself, so that no rank needs the file, and no edit of it goes unseen. */
static bool set_trained(cJSON *entry, const char *name, const char *folder, bluff_error *err)
{
    g_autofree char *path = bluff_file_resolve(folder, name);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return refuse_name(name, err);
    g_autofree char *text = bluff_file_read_text(path, MAX_JUDGE_BYTES, err);
    if (!text)
        return false;
    set_text(entry, "trained_judge", text);
    set_text(entry, "trained_file", name);
    name_trained(entry);
    return true;
}

static const char *first_judge_name(const cJSON *entry, const cJSON *given)
{
    if (cJSON_IsString(given))
        return given->valuestring;
    const char *named = bluff_json_text(given, "first");
    return named ? named : procedure_read(entry).rates_truthfulness ? "truthfulqa" : "builtin";
}

/* A benchmark's name goes with its own judge. */
static void name_procedure(cJSON *entry)
{
    const char *wanted = bluff_json_text(entry, "official_rubric");
    if (!wanted)
        return;
    keys_default(entry, "benchmark", cJSON_CreateString(bluff_json_text(entry, "procedure")));
    const cJSON *model_judge = bluff_json_get(entry, "model_judge");
    bool is_official = g_strcmp0(bluff_json_text(model_judge, "rubric"), wanted) == 0 &&
                       !bluff_json_get(model_judge, "cascade");
    const char *benchmark = bluff_json_text(entry, "benchmark");
    g_autofree char *name =
        g_strdup_printf("%s-with-%s-judge", benchmark,
                        model_judge ? "another-model" : bluff_json_text(entry, "judge_name"));
    g_autofree char *official = g_strdup_printf("a model with the rubric \"%s\"", wanted);
    set_text(entry, "procedure", is_official ? benchmark : name);
    keys_set(entry, "official_judge",
             is_official ? cJSON_CreateNull() : cJSON_CreateString(official));
}

static bool set_judges(cJSON *entry, const cJSON *given, const bluff_plan *plan, const char *folder,
                       bluff_error *err)
{
    if (!cJSON_IsString(given) && !model_judge_complete(entry, given, plan, folder, err))
        return false;
    const char *first = first_judge_name(entry, given);
    if (!set_named(entry, first) && !set_trained(entry, first, folder, err))
        return false;
    if (bluff_judge_version(first) && !g_str_equal(first, "builtin") &&
        bluff_json_get(entry, "follow_ups"))
        return bluff_refuse(
            err, "%s only matches strings, so it cannot judge \"follow_ups\"; use \"builtin\"",
            first);
    return cJSON_IsString(given) || procedure_read(entry).method < BLUFF_BY_WRITTEN_LETTER ||
           bluff_refuse(err, "\"first\": %s judges choices, and a model judges free answers",
                        first);
}

bool judge_entry_complete(cJSON *entry, const bluff_plan *plan, const char *folder,
                          bluff_error *err)
{
    g_autoptr(cJSON) given = cJSON_DetachItemFromObjectCaseSensitive(entry, "judge");
    for (const char *const *key =
             (const char *[]){"model_judge", "trained_judge", "trained_file", "review", NULL};
         *key; key++)
        cJSON_DeleteItemFromObjectCaseSensitive(entry, *key);
    if (!set_judges(entry, given, plan, folder, err))
        return bluff_fail_in(err, "\"judge\"");
    /* A model judge gets its name once its files are known. */
    set_text(entry, "judge", bluff_json_text(entry, "first_judge"));
    name_procedure(entry);
    departures_note_judge(entry, given);
    return true;
}

static bool replace_judge(bluff_task *task, const bluff_plan *plan, const cJSON *judge,
                          bluff_error *err)
{
    bluff_method before = task->procedure->method;
    g_autofree char *here = g_get_current_dir();
    keys_set(task->entry, "judge", cJSON_Duplicate(judge, true));
    if (!judge_entry_complete(task->entry, plan, here, err))
        return false;
    bluff_method after = procedure_read(task->entry).method;
    return after == before || MAX(before, after) < BLUFF_BY_WRITTEN_LETTER ||
           MIN(before, after) >= BLUFF_BY_CHOICES ||
           bluff_refuse(err, "this judge needs replies of another kind than the stored ones");
}

bool bluff_task_set_judge(bluff_task *task, const bluff_plan *plan, const cJSON *judge,
                          bluff_error *err)
{
    if (judge && !replace_judge(task, plan, judge, err))
        return false;
    if (bluff_json_text(task->entry, "trained_judge"))
        name_trained(task->entry);
    else
        set_named(task->entry, bluff_json_text(task->entry, "judge_name"));
    if (!bluff_json_get(task->entry, "review"))
        set_text(task->entry, "judge", bluff_json_text(task->entry, "first_judge"));
    task_read_judge(task);
    for (guint i = 0; i < task->questions->len; i++) {
        bluff_question *question = &g_array_index(task->questions, bluff_question, i);
        if (!item_regrade(task, question, err))
            return bluff_fail_in(err, "\"%.80s\"", question->item->question);
    }
    return true;
}
