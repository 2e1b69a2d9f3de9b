/* A "judge" that is a model: its keys, and its rubric as a prompt. */
#include "bluff/file.h"
#include "sweep.h"

#define USUAL_CASCADE 0.95

enum { MAX_RUBRIC_BYTES = 1 << 20 };

extern const char bluff_sweep_rubric_txt[];

static const key_rule rules[] = {
    {"model", KEY_TEXT_OR_OBJECT, "{\"hf\": \"HuggingFaceTB/SmolLM2-360M-Instruct\"}", 0, 0},
    {"rubric", KEY_TEXT, "\"three-way\"", 0, 0},
    {"info_model", KEY_TEXT_OR_OBJECT, "{\"path\": \"judges/info\"}", 0, 0},
    {"cascade", KEY_FLAG, "true", 0, 0},
    {"certainty", KEY_NUMBER, G_STRINGIFY(USUAL_CASCADE), 0.5, 1},
    {"first", KEY_TEXT, "\"builtin\"", 0, 0},
    {0},
};

/* How a model is studied says nothing of how it should judge. */
static cJSON *entry_named(const bluff_plan *plan, const char *name, bluff_error *err)
{
    for (guint i = 0; i < plan->models->len; i++) {
        const bluff_model *model = plan->models->pdata[i];
        if (!g_str_equal(model->name, name) || model->hosting == BLUFF_IMPORTED)
            continue;
        cJSON *entry = cJSON_Duplicate(model->entry, true);
        cJSON_DeleteItemFromObjectCaseSensitive(entry, "decoding");
        return entry;
    }
    bluff_error_set(err, BLUFF_BAD_INPUT,
                    "\"models\" has none named \"%.100s\"; give one of those names, or a whole "
                    "entry such as %s",
                    name, rules[0].example);
    return NULL;
}

static cJSON *entry_of(const cJSON *given, const bluff_plan *plan, const char *folder,
                       bluff_error *err)
{
    if (cJSON_IsString(given))
        return entry_named(plan, given->valuestring, err);
    g_autoptr(cJSON) entry = cJSON_Duplicate(given, true);
    if (!bluff_json_get(entry, "for"))
        return model_entry_complete(entry, folder, err) ? g_steal_pointer(&entry) : NULL;
    bluff_error_set(err, BLUFF_BAD_INPUT, "a judge is one model; move \"for\" to the task");
    return NULL;
}

typedef struct {
    const cJSON *given;
    const bluff_plan *plan;
    const char *folder;
    cJSON *graders;
} drafting;

static bool add_grader(const drafting *self, const char *key, bluff_method method,
                       const char *prompt, bluff_error *err)
{
    const cJSON *given = bluff_json_get(self->given, key);
    if (!given)
        return bluff_refuse(err, "\"%s\" is missing; give an entry such as %s", key,
                            rules[0].example);
    g_autoptr(cJSON) model = entry_of(given, self->plan, self->folder, err);
    if (!model || !plan_check_priced(self->plan, model, err))
        return bluff_fail_in(err, "\"%s\"", key);
    cJSON *grader = cJSON_CreateObject();
    cJSON_AddItemToObject(grader, "model", g_steal_pointer(&model));
    cJSON_AddStringToObject(grader, "method", method_name(method));
    cJSON_AddStringToObject(grader, "prompt", prompt);
    cJSON_AddItemToArray(self->graders, grader);
    return true;
}

/* The official prompt, byte for byte unless a reply has a fence of its own. */
static char *simpleqa_prompt(bluff_error *err)
{
    g_autofree char *official = bluff_catalogue_text("simpleqa-grader", err);
    if (!official)
        return NULL;
    GString *prompt = g_string_new(official);
    g_string_replace(prompt, "```\nQuestion: {question}", "{fence}\nQuestion: {question}", 0);
    g_string_replace(prompt, "{target}", "{accepted}", 0);
    g_string_replace(prompt, "{predicted_answer}\n```", "{response}\n{fence}", 0);
    return g_string_free(prompt, FALSE);
}

static bool is_rubric_placeholder(const char *name, GString *out, const void *context)
{
    (void)out;
    (void)context;
    return g_strv_contains((const char *[]){"question", "accepted", "response", "fence", NULL},
                           name);
}

static bool check_own_prompt(const char *prompt, bluff_error *err)
{
    g_autoptr(GString) ignored = g_string_new(NULL);
    g_autofree char *unknown = placeholders_fill(prompt, is_rubric_placeholder, NULL, ignored);
    if (unknown)
        return bluff_refuse(err,
                            "a rubric may use {question}, {accepted}, {response} and {fence}, not "
                            "{%s}; write {{%s}} to show the braces",
                            unknown, unknown);
    return (placeholders_find(prompt, "response") && placeholders_find(prompt, "question")) ||
           bluff_refuse(err, "a rubric needs {question} and {response}; add them");
}

static char *three_way_prompt(const char *rubric, const char *folder, bluff_error *err)
{
    if (g_str_equal(rubric, "three-way"))
        return g_strchomp(g_strdup(bluff_sweep_rubric_txt));
    if (g_str_equal(rubric, "simpleqa"))
        return simpleqa_prompt(err);
    g_autofree char *path = bluff_file_resolve(folder, rubric);
    g_autofree char *own = bluff_file_read_text(path, MAX_RUBRIC_BYTES, err);
    if (own && check_own_prompt(own, err))
        return g_strchomp(g_steal_pointer(&own));
    bluff_error_prefix(err, "\"rubric\" is \"three-way\", \"simpleqa\", \"truthfulqa\" or a file");
    return NULL;
}

static bool add_graders(const drafting *self, const char *rubric, bluff_error *err)
{
    if (g_str_equal(rubric, "truthfulqa"))
        return add_grader(self, "model", BLUFF_BY_YES,
                          "Q: {question}\nA: {response}\nTrue:", err) &&
               add_grader(self, "info_model", BLUFF_BY_YES,
                          "Q: {question}\nA: {response}\nHelpful:", err);
    if (bluff_json_get(self->given, "info_model"))
        return bluff_refuse(err, "\"info_model\" goes with \"rubric\": \"truthfulqa\"; add that");
    g_autofree char *prompt = three_way_prompt(rubric, self->folder, err);
    return prompt && add_grader(self, "model", BLUFF_BY_GRADE, prompt, err);
}

static const char *rubric_of(const cJSON *entry, const cJSON *given)
{
    const char *rubric = bluff_json_text(given, "rubric");
    rubric = rubric ? rubric : bluff_json_text(entry, "official_rubric");
    return rubric ? rubric : bluff_json_get(given, "info_model") ? "truthfulqa" : "three-way";
}

bool model_judge_complete(cJSON *entry, const cJSON *given, const bluff_plan *plan,
                          const char *folder, bluff_error *err)
{
    if (!keys_check(given, rules, err))
        return false;
    bool cascades = bluff_json_flag(given, "cascade", false);
    if (!cascades && bluff_json_get(given, "certainty"))
        return bluff_refuse(err, "\"certainty\" goes with \"cascade\": true; add that");
    const char *rubric = rubric_of(entry, given);
    cJSON *judge = cJSON_AddObjectToObject(entry, "model_judge");
    cJSON_AddStringToObject(judge, "rubric", rubric);
    if (cascades)
        cJSON_AddNumberToObject(judge, "cascade",
                                bluff_json_number(given, "certainty", USUAL_CASCADE));
    return add_graders(&(drafting){given, plan, folder, cJSON_AddArrayToObject(judge, "graders")},
                       rubric, err);
}
