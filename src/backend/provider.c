/* How servers differ. A probe narrows these lists, since versions differ too. */
#include "wire.h"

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

bool provider_check_name(const bluff_model *model, bluff_error *err)
{
    const char *name = bluff_json_text(model->entry, "provider");
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(providers); i++)
        g_string_append_printf(known, "%s\"%s\"", i ? ", " : "", providers[i].name);
    return !name || provider_named(name) ||
           bluff_refuse(err, "unknown \"provider\": \"%.100s\"; use one of %s", name, known->str);
}
