/* Model entries with "api" or "serve": their checks, their defaults and what names them. */
#include "sweep.h"

#define MANAGED_URL "http://127.0.0.1:{port}"

/* The sweep is stored with the results, so an address must hold no secret. No message repeats one.
 */
static bool check_url(const char *url, bluff_error *err)
{
    g_autoptr(GUri) parsed = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    const char *host = parsed ? g_uri_get_host(parsed) : NULL;
    if (!host || !*host ||
        !g_regex_match_simple("^https?://[!-[\\]-~]+\\z", url, G_REGEX_CASELESS, 0))
        return bluff_refuse(err, "\"url\" must be an address such as \"https://api.openai.com/v1\" "
                                 "or \"http://node7:8000/v1\"");
    const char *query = g_uri_get_query(parsed);
    if (g_uri_get_userinfo(parsed) ||
        (query &&
         g_regex_match_simple("(key|token|secret|password|sig|code)=", query, G_REGEX_CASELESS, 0)))
        return bluff_refuse(err, "\"url\" holds a secret, which would be stored with the results; "
                                 "put it in an environment variable, and name that in \"key_env\"");
    return true;
}

static bool check_key_env(const cJSON *entry, bluff_error *err)
{
    const char *name = bluff_json_text(entry, "key_env");
    /* Keys are long and mix letters with digits, and the likeliest slip is to paste one here. */
    return !name ||
           (g_regex_match_simple("^[A-Za-z_]\\w*\\z", name, 0, 0) &&
            !g_regex_match_simple("[A-Za-z0-9]{20}", name, 0, 0)) ||
           bluff_refuse(err, "\"key_env\" takes the name of an environment variable, such as "
                             "\"OPENAI_API_KEY\", never the key itself");
}

static bool check_extra_body(const cJSON *entry, bluff_error *err)
{
    static const char *const decoding[] = {
        "temperature",       "top_p",      "top_k",      "stop",
        "stop_sequences",    "min_tokens", "max_tokens", "max_completion_tokens",
        "max_output_tokens", NULL};
    static const char *const own[] = {"model", "messages", "input",    "prompt",     "stream", "n",
                                      "echo",  "seed",     "logprobs", "background", NULL};
    const cJSON *extra = bluff_json_get(entry, "extra_body"), *field;
    cJSON_ArrayForEach (field, extra) {
        bool is_decoding = g_strv_contains(decoding, field->string);
        if (is_decoding || g_strv_contains(own, field->string))
            return bluff_refuse(err, "\"extra_body\": bluff sets \"%s\" itself; %s", field->string,
                                is_decoding ? "use \"decoding\", which tables report"
                                            : "remove it");
        if (g_regex_match_simple("api.?key|authorization", field->string, G_REGEX_CASELESS, 0))
            return bluff_refuse(err, "\"extra_body\" is stored with the results, so it must hold "
                                     "no key; use \"key_env\"");
    }
    return true;
}

static bool check_price(const cJSON *entry, bluff_error *err)
{
    static const key_rule rules[] = {
        {"input", KEY_NUMBER, "0.4", 0, 1e12}, {"output", KEY_NUMBER, "1.6", 0, 1e12}, {0}};
    const cJSON *price = bluff_json_get(entry, "price");
    if (price && !keys_check(price, rules, err))
        return bluff_fail_in(err, "price");
    return !price || (bluff_json_get(price, "input") && bluff_json_get(price, "output")) ||
           bluff_refuse(err, "\"price\" needs \"input\" and \"output\", each for a million tokens");
}

static bool complete_hosted(cJSON *entry, bluff_error *err)
{
    const char *model = bluff_json_text(entry, "model");
    g_auto(GStrv) urls = bluff_json_strings(bluff_json_get(entry, "url"));
    if (!model || !urls[0])
        return bluff_refuse(err, "\"api\" needs \"url\" and \"model\", such as "
                                 "\"https://api.openai.com/v1\" and \"gpt-4.1-mini\"");
    for (char **url = urls; *url; url++)
        if (!check_url(*url, err))
            return false;
    keys_default(entry, "name", cJSON_CreateString(model));
    return check_price(entry, err);
}

bool served_entry_has_placeholder(const char *name)
{
    return g_strv_contains((const char *[]){"host", "port", "checkpoint", "revision", NULL}, name);
}

static bool arguments_have(const cJSON *entry, const char *placeholder)
{
    const cJSON *arguments = bluff_json_get(entry, "serve"), *each;
    cJSON_ArrayForEach (each, arguments)
        if (cJSON_IsString(each) && placeholders_find(each->valuestring, placeholder))
            return true;
    return false;
}

static bool fill_nothing(const char *name, GString *out, const void *context)
{
    (void)out, (void)context;
    return served_entry_has_placeholder(name);
}

static bool check_argument(const cJSON *argument, bluff_error *err)
{
    if (!cJSON_IsString(argument))
        return bluff_refuse(err, "\"serve\" must list texts; put numbers in quotes too");
    if (g_regex_match_simple("^--(api|hf)[-_](key|token)(=|$)", argument->valuestring, 0, 0))
        return bluff_refuse(err, "\"serve\" is stored with the results and shows in the process "
                                 "list, so it must hold no key; set the server's environment "
                                 "variable for it instead");
    g_autoptr(GString) filled = g_string_new(NULL);
    g_autofree char *unknown = placeholders_fill(argument->valuestring, fill_nothing, NULL, filled);
    return !unknown ||
           bluff_refuse(err,
                        "\"serve\" uses {%s}; use {host}, {port}, {checkpoint}, {revision}, "
                        "or a variable of \"for\"",
                        unknown);
}

static bool check_arguments(const cJSON *entry, bluff_error *err)
{
    const cJSON *arguments = bluff_json_get(entry, "serve"), *each;
    cJSON_ArrayForEach (each, arguments)
        if (!check_argument(each, err))
            return false;
    bool has_repo = bluff_json_get(entry, "hf");
    if (!arguments_have(entry, "port"))
        return bluff_refuse(err, "\"serve\" has no {port}; add \"--port\", \"{port}\"");
    if (arguments_have(entry, "checkpoint") != (has_repo || bluff_json_get(entry, "path")))
        return bluff_refuse(err, "{checkpoint} in \"serve\" stands for \"hf\" or \"path\"; give "
                                 "both the placeholder and the key");
    return has_repo || !arguments_have(entry, "revision") ||
           bluff_refuse(err, "{revision} in \"serve\" goes with \"hf\"; remove it");
}

static bool complete_managed(cJSON *entry, const char *folder, bluff_error *err)
{
    const char *stage = bluff_json_text(entry, "stage");
    bool is_base = stage && g_ascii_strcasecmp(stage, "base") == 0;
    keys_default(entry, "api",
                 cJSON_CreateString(is_base ? BLUFF_OPENAI_COMPLETIONS : BLUFF_OPENAI_CHAT));
    keys_default(entry, "url", cJSON_CreateString(MANAGED_URL "/v1"));
    keys_set(entry, "folder", cJSON_CreateString(folder));
    const char *url = bluff_json_text(entry, "url");
    if (!url ||
        !g_regex_match_simple(
            "^http://(127\\.0\\.0\\.1|localhost|\\{host}):\\{port}(/[\\w/.-]*)?\\z", url, 0, 0))
        return bluff_refuse(err,
                            "with \"serve\", \"url\" may only add a path to \"" MANAGED_URL "\"");
    if (!bluff_json_get(entry, "name"))
        return bluff_refuse(err, "\"name\" is missing; add one");
    return check_arguments(entry, err);
}

bool served_entry_complete(cJSON *entry, const char *folder, bluff_error *err)
{
    g_auto(GStrv) dialects = bluff_dialect_names();
    if (!keys_check_choice(entry, "api", (const char *const *)dialects, err) ||
        !check_key_env(entry, err) || !check_extra_body(entry, err))
        return false;
    keys_default(entry, "concurrency", cJSON_CreateNumber(64));
    keys_default(entry, "retries", cJSON_CreateNumber(8));
    return entry_hosting(entry) == BLUFF_HOSTED ? complete_hosted(entry, err)
                                                : complete_managed(entry, folder, err);
}

void served_entry_read(bluff_model *model)
{
    static const char *const naming[] = {"api",        "model", "id", "reasoning_effort",
                                         "extra_body", "serve"};
    model->hosting = entry_hosting(model->entry);
    model->dialect = bluff_dialect_named(bluff_json_text(model->entry, "api"));
    model->service = (bluff_hash){0};
    for (size_t i = 0; i < G_N_ELEMENTS(naming); i++)
        model->service = bluff_hash_and(model->service,
                                        bluff_hash_json(bluff_json_get(model->entry, naming[i])));
}

/* Many servers answer to any name, so two that a sweep lists apart must not share their replies. */
void served_entries_tell_apart(GPtrArray *models)
{
    g_autoptr(GHashTable) first_of = g_hash_table_new(NULL, NULL),
                          ambiguous = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < models->len; i++) {
        bluff_model *model = models->pdata[i];
        void *service = GSIZE_TO_POINTER(model->service.low);
        const bluff_model *first = g_hash_table_lookup(first_of, service);
        if (model->hosting != BLUFF_HOSTED)
            continue;
        if (!first)
            g_hash_table_insert(first_of, service, model);
        else if (!cJSON_Compare(bluff_json_get(first->entry, "url"),
                                bluff_json_get(model->entry, "url"), true))
            g_hash_table_add(ambiguous, service);
    }
    for (guint i = 0; i < models->len; i++) {
        bluff_model *model = models->pdata[i];
        if (g_hash_table_contains(ambiguous, GSIZE_TO_POINTER(model->service.low))) {
            /* Without an id of its own, the list ends after the name. */
            g_autofree char *id =
                g_strjoin(" ", model->name, bluff_json_text(model->entry, "id"), NULL);
            keys_set(model->entry, "id", cJSON_CreateString(id));
            served_entry_read(model);
        }
    }
}

bool bluff_findings_refuse(const cJSON *findings, const char *field)
{
    const cJSON *refused = bluff_json_get(findings, "refuses"), *each;
    cJSON_ArrayForEach (each, refused)
        if (g_strcmp0(cJSON_GetStringValue(each), field) == 0)
            return true;
    return false;
}

bool bluff_model_server_downloads(const bluff_model *model)
{
    return arguments_have(model->entry, "revision");
}

static bool fill_value(const char *name, GString *out, const void *values)
{
    return placeholders_append(bluff_json_get(values, name), out);
}

char **bluff_model_serve_arguments(const bluff_model *model, const cJSON *values)
{
    char **arguments = bluff_json_strings(bluff_json_get(model->entry, "serve"));
    for (char **argument = arguments; *argument; argument++) {
        GString *filled = g_string_new(NULL);
        g_free(placeholders_fill(*argument, fill_value, values, filled));
        g_free(*argument);
        *argument = g_string_free(filled, FALSE);
    }
    return arguments;
}
