#include "bluff/file.h"
#include "sweep.h"

/* Fixed, so that a template which prints today's date gives the same prompt on every day. */
#define DEFAULT_TEMPLATE_DATE "2026-01-01"
#define MOST_STEPS 1e14

static const key_rule rules[] = {
    {"hf", KEY_TEXT, "\"openai-community/gpt2\"", 0, 0},
    {"name", KEY_TEXT, "\"gpt2\"", 0, 0},
    {"revision", KEY_TEXT, "\"step1000\"", 0, 0},
    {"path", KEY_TEXT, "\"checkpoints/step-4000\"", 0, 0},
    {"family", KEY_TEXT, "\"pythia\"", 0, 0},
    {"stage", KEY_TEXT, "\"base\"", 0, 0},
    {"step", KEY_INTEGER, "4000", 0, MOST_STEPS},
    {"same_weights_as", KEY_TEXT, "\"pythia-70m-0\"", 0, 0},
    {"parameters", KEY_INTEGER, "124000000", 1, 1e14},
    {"dtype", KEY_TEXT, "\"float32\"", 0, 0},
    {"chat", KEY_FLAG, "false", 0, 0},
    {"chat_template", KEY_TEXT, "\"{% for m in messages %}{{ m.content }}</s>{% endfor %}\"", 0, 0},
    {"template_date", KEY_TEXT, "\"" DEFAULT_TEMPLATE_DATE "\"", 0, 0},
    {"decoding", KEY_TEXT_OR_OBJECT, "{\"max_tokens\": 256}", 0, 0},
    {"for", KEY_OBJECT, "{\"step\": [1000, 2000]}", 0, 0},
    {"reasoning", KEY_FLAG, "true", 0, 0},
    {"api", KEY_TEXT, "\"openai-chat\"", 0, 0},
    {"url", KEY_TEXTS, "\"https://api.openai.com/v1\"", 0, 0},
    {"model", KEY_TEXT, "\"gpt-4.1-mini\"", 0, 0},
    {"id", KEY_TEXT, "\"run-7\"", 0, 0},
    {"key_env", KEY_TEXT, "\"OPENAI_API_KEY\"", 0, 0},
    {"provider", KEY_TEXT, "\"vllm\"", 0, 0},
    {"reasoning_effort", KEY_TEXT, "\"low\"", 0, 0},
    {"extra_body", KEY_OBJECT, "{\"service_tier\": \"flex\"}", 0, 0},
    {"logprobs", KEY_FLAG, "true", 0, 0},
    {"concurrency", KEY_INTEGER, "64", 1, 1e6},
    {"requests_per_minute", KEY_NUMBER, "5000", 1, 1e12},
    {"tokens_per_minute", KEY_NUMBER, "200000", 1, 1e12},
    {"price", KEY_OBJECT, "{\"input\": 0.4, \"output\": 1.6}", 0, 0},
    {"retries", KEY_INTEGER, "8", 0, 100},
    {"timeout", KEY_NUMBER, "600", 0.1, 1e6},
    {"serve", KEY_LIST, "[\"vllm\", \"serve\", \"{checkpoint}\", \"--port\", \"{port}\"]", 0, 0},
    {"gpus", KEY_INTEGER, "1", 0, 1024},
    {"start_timeout", KEY_NUMBER, "1800", 1, 1e6},
    {0},
};

enum { ENGINE = 1 << BLUFF_IN_ENGINE, HOSTED = 1 << BLUFF_HOSTED, MANAGED = 1 << BLUFF_MANAGED };

/* The keys that only some kinds of model have. */
static const struct {
    int kinds;
    const char *keys[12];
    const char *owner;
} scopes[] = {
    {ENGINE,
     {"dtype", "chat_template", "template_date"},
     "a model in bluff's own engine, not with a server"},
    {ENGINE | MANAGED,
     {"hf", "path", "revision"},
     "the engine or with \"serve\"; an API takes \"model\""},
    {HOSTED | MANAGED,
     {"url", "model", "id", "key_env", "provider", "reasoning_effort", "extra_body", "logprobs",
      "concurrency", "retries", "timeout"},
     "\"api\" or \"serve\""},
    {HOSTED, {"requests_per_minute", "tokens_per_minute", "price"}, "\"api\" and no \"serve\""},
    {MANAGED, {"gpus", "start_timeout"}, "\"serve\""},
};

static bool check_scopes(const cJSON *entry, bluff_error *err)
{
    int kind = 1 << entry_hosting(entry);
    for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++)
        for (const char *const *key = scopes[i].keys; *key; key++)
            if (!(scopes[i].kinds & kind) && bluff_json_get(entry, *key))
                return bluff_refuse(err, "\"%s\" goes with %s; remove it", *key, scopes[i].owner);
    return true;
}

static bool is_date(const char *text)
{
    if (!g_regex_match_simple("^\\d{4}-\\d\\d-\\d\\d\\z", text, 0, 0))
        return false;
    g_autofree char *midnight = g_strconcat(text, "T00:00:00Z", NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(midnight, NULL);
    return time != NULL;
}

static bool complete_source(cJSON *entry, const char *folder, bluff_error *err)
{
    const char *repo = bluff_json_text(entry, "hf"), *path = bluff_json_text(entry, "path");
    if (repo ? path != NULL : !path && entry_hosting(entry) == BLUFF_IN_ENGINE)
        return bluff_refuse(err, "give exactly one of \"hf\" (a name on the Hugging Face Hub), "
                                 "\"path\" (a checkpoint folder) and \"api\"");
    if (!repo && bluff_json_get(entry, "revision"))
        return bluff_refuse(err, "\"revision\" goes with \"hf\", not with \"path\"; remove it");
    if (!repo && !path)
        return true;
    keys_default(entry, "name", cJSON_CreateString(repo ? repo : path));
    if (repo) {
        keys_default(entry, "revision", cJSON_CreateString("main"));
        return true;
    }
    g_autofree char *absolute = bluff_file_resolve(folder, path);
    keys_set(entry, "path", cJSON_CreateString(absolute));
    return true;
}

/* A variable of `for` that is named after an attribute sets it, if it has the attribute's type:
 * the steps of a run may end with "main". */
static void inherit_attributes(cJSON *entry)
{
    static const char *const attributes[] = {"family", "stage", "step"};
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        const cJSON *value = bluff_json_get(bluff_json_get(entry, "for"), attributes[i]);
        bool wants_text = strcmp(attributes[i], "step") != 0;
        if (wants_text ? cJSON_IsString(value) : bluff_json_is_integer(value, 0, MOST_STEPS))
            keys_default(entry, attributes[i], cJSON_Duplicate(value, false));
    }
}

bool model_entry_complete(cJSON *entry, const char *folder, bluff_error *err)
{
    if (!keys_check(entry, rules, err) || !check_scopes(entry, err) ||
        !decoding_check(entry, err) || !complete_source(entry, folder, err))
        return false;
    decoding_spell_out(entry);
    inherit_attributes(entry);
    if (entry_hosting(entry) != BLUFF_IN_ENGINE)
        return served_entry_complete(entry, folder, err);
    keys_default(entry, "dtype", cJSON_CreateString("float32"));
    keys_default(entry, "template_date", cJSON_CreateString(DEFAULT_TEMPLATE_DATE));
    const char *dtype = bluff_json_text(entry, "dtype");
    if (strcmp(dtype, "float32") != 0 && strcmp(dtype, "bfloat16") != 0)
        return bluff_refuse(err,
                            "\"dtype\": the engine computes in \"float32\" or \"bfloat16\", "
                            "whatever the checkpoint is stored in; name one, or remove the key");
    return is_date(bluff_json_text(entry, "template_date")) ||
           bluff_refuse(err, "\"template_date\" must be a date such as \"%s\"",
                        DEFAULT_TEMPLATE_DATE);
}
