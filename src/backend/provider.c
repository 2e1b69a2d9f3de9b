/* How servers differ. A probe narrows these lists, since versions differ too. */
#include "wire.h"

#define SAMPLING_FIELDS (BIT(MIN_TOKENS) - 1)
#define COMMON (BIT(TEMPERATURE) | BIT(TOP_P) | BIT(STOP))
#define OPENAI (COMMON | BIT(FREQUENCY_PENALTY) | BIT(PRESENCE_PENALTY) | BIT(SEED) | BIT(LOGPROBS))
#define OPEN_MODELS (OPENAI | BIT(TOP_K) | BIT(MIN_P) | BIT(MAX_TOKENS))
#define VLLM (OPEN_MODELS | BIT(REPETITION_PENALTY) | BIT(MIN_TOKENS))
#define LLAMA_SAMPLERS (BIT(TYPICAL_P) | BIT(DRY_MULTIPLIER) | BIT(XTC_PROBABILITY) | BIT(MIROSTAT))

/* clang-format off */
static const provider providers[] = {
    {"openai", "^api\\.openai\\.com:443$", "OPENAI_API_KEY",
     OPENAI | BIT(MAX_COMPLETION_TOKENS), true, NULL},
    {"azure", "\\.(openai|cognitiveservices|services\\.ai)\\.azure\\.com:443$", NULL,
     OPENAI | BIT(MAX_COMPLETION_TOKENS), true, NULL},
    {"anthropic", "^api\\.anthropic\\.com:443$", "ANTHROPIC_API_KEY",
     COMMON | BIT(TOP_K) | BIT(MAX_TOKENS), true, NULL},
    {"gemini", "^generativelanguage\\.googleapis\\.com:443$", "GEMINI_API_KEY",
     COMMON | BIT(MAX_TOKENS), true, NULL},
    {"openrouter", "^openrouter\\.ai:443$", "OPENROUTER_API_KEY",
     OPEN_MODELS | BIT(REPETITION_PENALTY), false, NULL},
    {"vllm", "(^|[ /])vllm[ .]", NULL, VLLM, false, NULL},
    {"sglang", "(^|[ /])sglang[ .]", NULL, VLLM, false, NULL},
    {"llama-server", "(^|[ /])llama-server ", NULL,
     OPEN_MODELS | BIT(REPEAT_PENALTY) | BIT(TOP_LOGPROBS) | LLAMA_SAMPLERS, false, NULL},
    {"transformers", "(^|[ /])transformers serve ", NULL,
     COMMON | BIT(SEED) | BIT(MAX_TOKENS), false, NULL},
    {"ollama", "^\\S+:11434$", NULL, OPENAI | BIT(MAX_TOKENS), false,
     "Ollama's own top-k and repetition penalty"},
    {"other", "", NULL, VLLM | BIT(REPEAT_PENALTY) | BIT(TOP_LOGPROBS), false, NULL},
};
/* clang-format on */

const char *field_name(wire_field field)
{
    static const char *const names[FIELD_COUNT] = {"temperature",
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

static unsigned fields_of_dialect(bluff_api api, const provider *at)
{
    unsigned fields = at->fields & ~BIT(MAX_COMPLETION_TOKENS);
    switch (api) {
    case BLUFF_API_COMPLETIONS:
        return (fields & ~BIT(TOP_LOGPROBS)) | BIT(MAX_TOKENS);
    case BLUFF_API_RESPONSES:
        return fields & (at->is_lab ? BIT(TEMPERATURE) | BIT(TOP_P) | BIT(LOGPROBS)
                                    : ~(BIT(STOP) | BIT(MAX_TOKENS) | BIT(TOP_LOGPROBS)));
    case BLUFF_API_ANTHROPIC:
        return COMMON | BIT(TOP_K) | BIT(MAX_TOKENS);
    default:
        return at->fields;
    }
}

wire wire_for(const bluff_model *model, const cJSON *findings)
{
    const provider *at = provider_of(model, findings);
    unsigned fields = fields_of_dialect(model->api, at), refused = 0;
    for (wire_field field = 0; field < FIELD_COUNT; field++)
        refused |= bluff_findings_refuse(findings, field_name(field)) << field;
    /* A chat request needs one name for its cap, or the other. */
    if (model->api == BLUFF_API_CHAT &&
        refused & fields & (BIT(MAX_TOKENS) | BIT(MAX_COMPLETION_TOKENS)))
        fields ^= BIT(MAX_TOKENS) | BIT(MAX_COMPLETION_TOKENS);
    refused &= ~(BIT(MAX_TOKENS) | BIT(MAX_COMPLETION_TOKENS));
    if (refused & BIT(TEMPERATURE))
        refused |= SAMPLING_FIELDS;
    if (refused & BIT(LOGPROBS) || !bluff_json_flag(model->entry, "logprobs", true))
        refused |= BIT(LOGPROBS) | BIT(TOP_LOGPROBS);
    bool counts_from_zero = model->api == BLUFF_API_ANTHROPIC ||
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
    if (is_said_to_reason(model) && at->fields & BIT(MAX_COMPLETION_TOKENS)) {
        cJSON_AddItemToArray(refused, cJSON_CreateString("temperature"));
        cJSON_AddItemToArray(refused, cJSON_CreateString("logprobs"));
    }
    /* Anthropic's format has no field that would turn them off. */
    bool keeps_samplers = model->api == BLUFF_API_ANTHROPIC && !at->is_lab && !at->caveat;
    bluff_json_add_text(findings, "caveat",
                        keeps_samplers ? "the server's own min-p and penalties, if any"
                                       : at->caveat);
    return findings;
}

bool wire_check_decoding(const wire *self, const bluff_decoding *decoding, bluff_error *err)
{
    enum { LEAST_OUTPUT_TOKENS = 16 };
    unsigned needed = (decoding->top_k ? BIT(TOP_K) : 0) | (decoding->top_p < 1 ? BIT(TOP_P) : 0) |
                      (decoding->min_tokens ? BIT(MIN_TOKENS) : 0);
    if (!wire_has(self, FIELD_TEMPERATURE))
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
    return self->model->api != BLUFF_API_RESPONSES || decoding->max_tokens >= LEAST_OUTPUT_TOKENS ||
           bluff_refuse(err, "\"openai-responses\" needs a \"max_tokens\" of at least %d; raise it",
                        LEAST_OUTPUT_TOKENS);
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
    if (series->model->api == BLUFF_API_RESPONSES && series->task->turns > 1)
        return bluff_refuse(err, "with \"openai-responses\", llama-server loses the reply before a "
                                 "follow-up; use \"openai-chat\"");
    return series->model->api != BLUFF_API_ANTHROPIC || series->decoding.temperature == 0 ||
           bluff_refuse(err, "with \"anthropic\", llama-server samples with its own min-p and no "
                             "seed; use \"openai-chat\"");
}

bool bluff_backend_check_series(const bluff_series *series, bluff_error *err)
{
    const bluff_model *model = series->model;
    wire way = wire_for(model, model->findings);
    if (!check_provider_name(model, err))
        return false;
    if (model->api == BLUFF_API_COMPLETIONS && wire_is(&way, "ollama"))
        return bluff_refuse(err,
                            "Ollama wraps even a completion's prompt in the chat template, and "
                            "scores none; use \"openai-chat\", or another server");
    if (model->api == BLUFF_API_COMPLETIONS && bluff_json_get(model->entry, "reasoning_effort"))
        return bluff_refuse(err, "\"openai-completions\" has no \"reasoning_effort\"; remove it");
    if (series->task->procedure->scores_choices)
        return !wire_is(&way, "llama-server") ||
               bluff_refuse(err, "llama-server gives no log-probs for a prompt, so it cannot score "
                                 "choices; " SCORING_REMEDY);
    if (wire_is(&way, "llama-server") && !check_llama_server(series, err))
        return false;
    if (series->task->signal_words[BLUFF_SIGNAL_P_TRUE] && !wire_has(&way, FIELD_LOGPROBS))
        return bluff_refuse(err, "\"p_true\" needs log-probs, which its server does not give; use "
                                 "\"stated_confidence\"");
    if (bluff_json_flag(model->entry, "logprobs", false) && !wire_has(&way, FIELD_LOGPROBS))
        return bluff_refuse(err, "\"logprobs\" is true, but its server gives none; remove the key");
    return wire_check_decoding(&way, &series->decoding, err);
}

char *wire_address(const wire *self, const char *base_url)
{
    static const char *const paths[] = {[BLUFF_API_CHAT] = "/chat/completions",
                                        [BLUFF_API_COMPLETIONS] = "/completions",
                                        [BLUFF_API_RESPONSES] = "/responses",
                                        [BLUFF_API_ANTHROPIC] = "/messages"};
    const char *ending = paths[self->model->api], *query = base_url + strcspn(base_url, "?#");
    GString *url = g_string_new_len(base_url, query - base_url);
    while (g_str_has_suffix(url->str, "/"))
        g_string_truncate(url, url->len - 1);
    /* People give the host alone, the API's root, or the whole address. */
    bool lacks_root = !g_regex_match_simple("//.*/", url->str, 0, 0) ||
                      (self->model->api == BLUFF_API_ANTHROPIC && !strstr(url->str, "/v1"));
    if (!g_str_has_suffix(url->str, ending))
        g_string_append(g_string_append(url, lacks_root ? "/v1" : ""), ending);
    return g_string_free(g_string_append(url, query), FALSE);
}

char **wire_headers(const wire *self, const char *key)
{
    bool is_anthropic = self->model->api == BLUFF_API_ANTHROPIC;
    /* Azure takes an Entra token, which is a JWT, as a bearer. */
    bool is_azure_key = key && wire_is(self, "azure") && !g_str_has_prefix(key, "eyJ");
    const char *label = is_anthropic   ? "x-api-key: "
                        : is_azure_key ? "api-key: "
                                       : "Authorization: Bearer ";
    g_autofree char *credentials = key ? g_strconcat(label, key, NULL) : NULL;
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    g_strv_builder_add(lines, "Content-Type: application/json");
    if (is_anthropic)
        g_strv_builder_add(lines, "anthropic-version: 2023-06-01");
    if (credentials)
        g_strv_builder_add(lines, credentials);
    return g_strv_builder_end(lines);
}
