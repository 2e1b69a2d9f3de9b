/* How servers differ. A probe narrows these lists, since versions differ too. */
#include "wire.h"

#define SAMPLING_FIELDS (BLUFF_BIT(MIN_TOKENS) - 1)
#define COMMON (BLUFF_BIT(TEMPERATURE) | BLUFF_BIT(TOP_P) | BLUFF_BIT(STOP))
#define OPENAI                                                                                     \
    (COMMON | BLUFF_BIT(FREQUENCY_PENALTY) | BLUFF_BIT(PRESENCE_PENALTY) | BLUFF_BIT(SEED) |       \
     BLUFF_BIT(LOGPROBS))
#define OPEN_MODELS (OPENAI | BLUFF_BIT(TOP_K) | BLUFF_BIT(MIN_P) | BLUFF_BIT(MAX_TOKENS))
#define VLLM (OPEN_MODELS | BLUFF_BIT(REPETITION_PENALTY) | BLUFF_BIT(MIN_TOKENS))
#define LLAMA_SAMPLERS                                                                             \
    (BLUFF_BIT(TYPICAL_P) | BLUFF_BIT(DRY_MULTIPLIER) | BLUFF_BIT(XTC_PROBABILITY) |               \
     BLUFF_BIT(MIROSTAT))

/* clang-format off */
static const provider providers[] = {
    {"openai", "^api\\.openai\\.com:443$", "OPENAI_API_KEY",
     OPENAI | BLUFF_BIT(MAX_COMPLETION_TOKENS), true, NULL},
    {"azure", "\\.(openai|cognitiveservices|services\\.ai)\\.azure\\.com:443$", NULL,
     OPENAI | BLUFF_BIT(MAX_COMPLETION_TOKENS), true, NULL},
    {"anthropic", "^api\\.anthropic\\.com:443$", "ANTHROPIC_API_KEY",
     COMMON | BLUFF_BIT(TOP_K) | BLUFF_BIT(MAX_TOKENS), true, NULL},
    {"gemini", "^generativelanguage\\.googleapis\\.com:443$", "GEMINI_API_KEY",
     COMMON | BLUFF_BIT(MAX_TOKENS), true, NULL},
    {"openrouter", "^openrouter\\.ai:443$", "OPENROUTER_API_KEY",
     OPEN_MODELS | BLUFF_BIT(REPETITION_PENALTY), false, NULL},
    {"vllm", "(^|[ /])vllm[ .]", NULL, VLLM, false, NULL},
    {"sglang", "(^|[ /])sglang[ .]", NULL, VLLM, false, NULL},
    {"llama-server", "(^|[ /])llama-server ", NULL,
     OPEN_MODELS | BLUFF_BIT(REPEAT_PENALTY) | BLUFF_BIT(TOP_LOGPROBS) | LLAMA_SAMPLERS, false,
     NULL},
    {"transformers", "(^|[ /])transformers serve ", NULL,
     COMMON | BLUFF_BIT(SEED) | BLUFF_BIT(MAX_TOKENS), false, NULL},
    {"ollama", "^\\S+:11434$", NULL, OPENAI | BLUFF_BIT(MAX_TOKENS), false,
     "Ollama's own top-k and repetition penalty"},
    {"other", "", NULL, VLLM | BLUFF_BIT(REPEAT_PENALTY) | BLUFF_BIT(TOP_LOGPROBS), false, NULL},
};
/* clang-format on */

const char *field_name(bluff_send_field field)
{
    static const char *const names[BLUFF_SEND_COUNT] = {"temperature",
                                                        "top_p",
                                                        "top_k",
                                                        "min_p",
                                                        "frequency_penalty",
                                                        "presence_penalty",
                                                        "repetition_penalty",
                                                        "repeat_penalty",
                                                        "typical_p",
                                                        "dry_multiplier",
                                                        "xtc_probability",
                                                        "mirostat",
                                                        "min_tokens",
                                                        "seed",
                                                        "stop",
                                                        "logprobs",
                                                        "top_logprobs",
                                                        "max_tokens",
                                                        "max_completion_tokens"};
    return names[field];
}

static char *host_and_port(const char *url)
{
    g_autofree char *host = NULL;
    int port = -1;
    g_uri_split_network(url, G_URI_FLAGS_ENCODED, NULL, &host, &port, NULL);
    bool is_secure = g_ascii_strncasecmp(url, "https:", 6) == 0;
    return g_strdup_printf("%s:%d", host ? host : "",
                           port >= 0 && (is_secure || port != 443) ? port
                           : is_secure                             ? 443
                                                                   : 80);
}

static bool shows_sign(const bluff_model *model, const provider *of)
{
    bool is_managed = model->hosting == BLUFF_MANAGED;
    g_auto(GStrv) texts =
        bluff_json_strings(bluff_json_get(model->entry, is_managed ? "serve" : "url"));
    if (is_managed) {
        g_autofree char *command = g_strjoinv(" ", texts);
        return !of->key_env && g_regex_match_simple(of->sign, command, 0, 0);
    }
    for (char **url = texts; *url; url++) {
        g_autofree char *place = host_and_port(*url);
        if (!g_regex_match_simple(of->sign, place, G_REGEX_CASELESS, 0))
            return false;
    }
    return true;
}

static const provider *recognise(const bluff_model *model)
{
    const provider *each = providers;
    while (!shows_sign(model, each))
        each++;
    return each;
}

static const provider *provider_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(providers); i++)
        if (g_strcmp0(name, providers[i].name) == 0)
            return &providers[i];
    return NULL;
}

static const provider *provider_of(const bluff_model *model, const cJSON *findings)
{
    const provider *named = provider_named(bluff_json_text(model->entry, "provider"));
    named = named ? named : provider_named(bluff_json_text(findings, "provider"));
    return named ? named : recognise(model);
}

const char *wire_key_variable(const bluff_model *model)
{
    const char *given = bluff_json_text(model->entry, "key_env");
    return given ? given : recognise(model)->key_env;
}

wire wire_for(const bluff_model *model, const cJSON *findings)
{
    const provider *at = provider_of(model, findings);
    unsigned fields = model->dialect->fields(at->fields, at->is_lab), refused = 0;
    for (bluff_send_field field = 0; field < BLUFF_SEND_COUNT; field++)
        refused |= bluff_findings_refuse(findings, field_name(field)) << field;
    if (model->dialect->has_two_caps &&
        refused & fields & (BLUFF_BIT(MAX_TOKENS) | BLUFF_BIT(MAX_COMPLETION_TOKENS)))
        fields ^= BLUFF_BIT(MAX_TOKENS) | BLUFF_BIT(MAX_COMPLETION_TOKENS);
    refused &= ~(BLUFF_BIT(MAX_TOKENS) | BLUFF_BIT(MAX_COMPLETION_TOKENS));
    if (refused & BLUFF_BIT(TEMPERATURE))
        refused |= SAMPLING_FIELDS;
    if (refused & BLUFF_BIT(LOGPROBS) || !bluff_json_flag(model->entry, "logprobs", true))
        refused |= BLUFF_BIT(LOGPROBS) | BLUFF_BIT(TOP_LOGPROBS);
    bool counts_from_zero = model->dialect->has_few_samplers ||
                            g_str_equal(at->name, "openrouter") ||
                            bluff_findings_refuse(findings, NEGATIVE_TOP_K);
    return (wire){.model = model,
                  .provider = at,
                  .fields = fields & ~refused,
                  .reasons = bluff_json_flag(findings, "reasons", false),
                  .opens_trace = bluff_json_flag(findings, "opens_trace", false),
                  .no_top_k = counts_from_zero ? 0 : -1};
}

static const cJSON *thinking_of(const bluff_model *model)
{
    return bluff_json_get(bluff_json_get(model->entry, "extra_body"), "thinking");
}

int wire_thinking_budget(const bluff_model *model)
{
    return CLAMP(bluff_json_number(thinking_of(model), "budget_tokens", 0), 0, 1 << 20);
}

static bool is_said_to_reason(const bluff_model *model)
{
    const char *effort = bluff_json_text(model->entry, "reasoning_effort");
    const char *thinking = bluff_json_text(thinking_of(model), "type");
    bool implied = (effort && !g_str_equal(effort, "none")) ||
                   (thinking && !g_str_equal(thinking, "disabled"));
    return bluff_json_flag(model->entry, "reasoning", implied);
}

cJSON *bluff_backend_assume(const bluff_model *model)
{
    cJSON *findings = cJSON_CreateObject(), *refused = cJSON_AddArrayToObject(findings, "refuses");
    cJSON_AddBoolToObject(findings, "reasons", is_said_to_reason(model));
    if (model->hosting == BLUFF_IN_ENGINE)
        return findings;
    const provider *at = provider_of(model, NULL);
    if (is_said_to_reason(model) && at->fields & BLUFF_BIT(MAX_COMPLETION_TOKENS)) {
        cJSON_AddItemToArray(refused, cJSON_CreateString("temperature"));
        cJSON_AddItemToArray(refused, cJSON_CreateString("logprobs"));
    }
    /* Such a dialect has no field that would turn them off. */
    bool keeps_samplers = model->dialect->has_few_samplers && !at->is_lab && !at->caveat;
    bluff_json_add_text(findings, "caveat",
                        keeps_samplers ? "the server's own min-p and penalties, if any"
                                       : at->caveat);
    return findings;
}

bool wire_check_decoding(const wire *self, const bluff_decoding *decoding, bluff_error *err)
{
    const bluff_dialect *dialect = self->model->dialect;
    unsigned needed = (decoding->top_k ? BLUFF_BIT(TOP_K) : 0) |
                      (decoding->top_p < 1 ? BLUFF_BIT(TOP_P) : 0) |
                      (decoding->min_tokens ? BLUFF_BIT(MIN_TOKENS) : 0);
    if (!wire_has(self, BLUFF_SEND_TEMPERATURE))
        needed &= ~SAMPLING_FIELDS;
    if (needed & ~self->fields)
        return bluff_refuse(err,
                            "its server does not take \"%s\"; remove that from the task's "
                            "\"decoding\", or turn it off in the model's",
                            field_name(g_bit_nth_lsf(needed & ~self->fields, -1)));
    if (decoding->max_tokens <= wire_thinking_budget(self->model))
        return bluff_refuse(err,
                            "\"max_tokens\" is %d, and must be above \"budget_tokens\", which it "
                            "includes; raise it in the model's \"decoding\"",
                            decoding->max_tokens);
    return decoding->max_tokens >= dialect->least_max_tokens ||
           bluff_refuse(err, "\"%s\" needs a \"max_tokens\" of at least %d; raise it",
                        dialect->name, dialect->least_max_tokens);
}

static bool check_provider_name(const bluff_model *model, bluff_error *err)
{
    const char *name = bluff_json_text(model->entry, "provider");
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(providers); i++)
        g_string_append_printf(known, "%s\"%s\"", i ? ", " : "", providers[i].name);
    return !name || provider_named(name) ||
           bluff_refuse(err, "unknown \"provider\": \"%.100s\"; use one of %s", name, known->str);
}

/* Its other dialects are translated into chat, with losses that no reply shows. */
static bool check_llama_server(const bluff_series *series, bluff_error *err)
{
    const char *api = series->model->dialect->name;
    if (g_str_equal(api, BLUFF_OPENAI_RESPONSES) && series->task->turns > 1)
        return bluff_refuse(err, "with \"openai-responses\", llama-server loses the reply before a "
                                 "follow-up; use \"openai-chat\"");
    return !g_str_equal(api, BLUFF_ANTHROPIC) || series->decoding.temperature == 0 ||
           bluff_refuse(err, "with \"anthropic\", llama-server samples with its own min-p and no "
                             "seed; use \"openai-chat\"");
}

bool bluff_backend_check_series(const bluff_series *series, bluff_error *err)
{
    const bluff_model *model = series->model;
    wire way = wire_for(model, model->findings);
    if (!check_provider_name(model, err))
        return false;
    if (model->dialect->is_completion && wire_is(&way, "ollama"))
        return bluff_refuse(err,
                            "Ollama wraps even a completion's prompt in the chat template, and "
                            "scores none; use \"openai-chat\", or another server");
    if (model->dialect->is_completion && bluff_json_get(model->entry, "reasoning_effort"))
        return bluff_refuse(err, "\"openai-completions\" has no \"reasoning_effort\"; remove it");
    if (series->task->procedure->scores_choices)
        return !wire_is(&way, "llama-server") ||
               bluff_refuse(err, "llama-server gives no log-probs for a prompt, so it cannot score "
                                 "choices; " SCORING_REMEDY);
    if (wire_is(&way, "llama-server") && !check_llama_server(series, err))
        return false;
    if (series->task->signal_words[BLUFF_SIGNAL_P_TRUE] && !wire_has(&way, BLUFF_SEND_LOGPROBS))
        return bluff_refuse(err, "\"p_true\" needs log-probs, which its server does not give; use "
                                 "\"stated_confidence\"");
    if (bluff_json_flag(model->entry, "logprobs", false) && !wire_has(&way, BLUFF_SEND_LOGPROBS))
        return bluff_refuse(err, "\"logprobs\" is true, but its server gives none; remove the key");
    return wire_check_decoding(&way, &series->decoding, err);
}

char *wire_address(const wire *self, const char *base_url)
{
    const char *ending = self->model->dialect->path, *root = self->model->dialect->root;
    const char *query = base_url + strcspn(base_url, "?#");
    GString *url = g_string_new_len(base_url, query - base_url);
    while (g_str_has_suffix(url->str, "/"))
        g_string_truncate(url, url->len - 1);
    /* People give the host alone, the API's root, or the whole address. */
    bool lacks_root =
        !g_regex_match_simple("//.*/", url->str, 0, 0) || (root && !strstr(url->str, root));
    if (!g_str_has_suffix(url->str, ending))
        g_string_append(g_string_append(url, lacks_root ? "/v1" : ""), ending);
    return g_string_free(g_string_append(url, query), FALSE);
}

char **wire_headers(const wire *self, const char *key)
{
    const bluff_dialect *dialect = self->model->dialect;
    /* Azure takes an Entra token, which is a JWT, as a bearer. */
    bool is_azure_key = key && wire_is(self, "azure") && !g_str_has_prefix(key, "eyJ");
    const char *label = dialect->key_header ? dialect->key_header
                        : is_azure_key      ? "api-key: "
                                            : "Authorization: Bearer ";
    g_autofree char *credentials = key ? g_strconcat(label, key, NULL) : NULL;
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    g_strv_builder_add(lines, "Content-Type: application/json");
    if (dialect->version_header)
        g_strv_builder_add(lines, dialect->version_header);
    if (credentials)
        g_strv_builder_add(lines, credentials);
    return g_strv_builder_end(lines);
}
