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
    {"parameters", KEY_INTEGER, "124000000", 1, 1e14},
    {"dtype", KEY_TEXT, "\"float32\"", 0, 0},
    {"chat", KEY_FLAG, "false", 0, 0},
    {"template_date", KEY_TEXT, "\"" DEFAULT_TEMPLATE_DATE "\"", 0, 0},
    {"decoding", KEY_OBJECT, "{\"max_tokens\": 256}", 0, 0},
    {"for", KEY_OBJECT, "{\"step\": [1000, 2000]}", 0, 0},
    {0},
};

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
    if (!repo == !path)
        return bluff_refuse(err, "give exactly one of \"hf\" (a name on the Hugging Face Hub) and "
                                 "\"path\" (a checkpoint folder)");
    if (path && bluff_json_get(entry, "revision"))
        return bluff_refuse(err, "\"revision\" goes with \"hf\", not with \"path\"; remove it");
    keys_default(entry, "name", cJSON_CreateString(repo ? repo : path));
    if (repo) {
        keys_default(entry, "revision", cJSON_CreateString("main"));
        return true;
    }
    g_autofree char *absolute = resolve_path(folder, path);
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
    if (bluff_json_get(entry, "api") || bluff_json_get(entry, "serve"))
        return bluff_refuse(err, "\"api\" and \"serve\": this version runs models only in its own "
                                 "engine; give \"hf\" or \"path\" instead");
    if (!keys_check(entry, rules, err) || !decoding_check(bluff_json_get(entry, "decoding"), err) ||
        !complete_source(entry, folder, err))
        return false;
    inherit_attributes(entry);
    keys_default(entry, "dtype", cJSON_CreateString("float32"));
    keys_default(entry, "template_date", cJSON_CreateString(DEFAULT_TEMPLATE_DATE));
    if (strcmp(bluff_json_text(entry, "dtype"), "float32") != 0)
        return bluff_refuse(err, "\"dtype\": the engine computes in \"float32\" alone, whatever "
                                 "the checkpoint is stored in; remove the key");
    return is_date(bluff_json_text(entry, "template_date")) ||
           bluff_refuse(err, "\"template_date\" must be a date such as \"%s\"",
                        DEFAULT_TEMPLATE_DATE);
}
