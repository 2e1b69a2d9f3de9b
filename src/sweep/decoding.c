#include "sweep.h"

/* The second stays below the size at which Anthropic asks for streaming. */
enum { DEFAULT_MAX_TOKENS = 64, REASONING_MAX_TOKENS = 16384, MOST_TOKENS = 1 << 20 };

static const key_rule rules[] = {
    {"temperature", KEY_NUMBER, "0.7", 0, 100},
    {"max_tokens", KEY_INTEGER, "32", 1, MOST_TOKENS},
    {"min_tokens", KEY_INTEGER, "1", 0, MOST_TOKENS},
    {"top_k", KEY_INTEGER, "40", 0, 1 << 24},
    {"top_p", KEY_NUMBER, "0.9", 0, 1},
    {"stop", KEY_TEXTS, "[\"\\n\"]", 0, 0},
    {"beams", KEY_INTEGER, "1", 1, 1024},
    {0},
};

bool decoding_check(const cJSON *json, bluff_error *err)
{
    bool valid = !json || keys_check(json, rules, err);
    if (valid && bluff_json_number(json, "beams", 1) > 1)
        valid = bluff_refuse(err, "\"beams\": the engine has no beam search; remove the key");
    return valid || bluff_fail_in(err, "decoding");
}

static double setting(const cJSON *task, const cJSON *model, const char *key, double fallback)
{
    return bluff_json_number(model, key, bluff_json_number(task, key, fallback));
}

/* Settings that change nothing get one spelling, so that they do not change a cell's name. */
cJSON *decoding_resolve(const cJSON *task, const bluff_model *of, bool chat, bluff_error *err)
{
    const cJSON *model = bluff_json_get(of->entry, "decoding");
    bool reasons = bluff_json_flag(of->findings, "reasons", false);
    double temperature = setting(task, model, "temperature", 0);
    double least = setting(task, model, "min_tokens", 0);
    double most =
        setting(task, model, "max_tokens", reasons ? REASONING_MAX_TOKENS : DEFAULT_MAX_TOKENS);
    if (least > most) {
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "\"min_tokens\" is %.0f, but \"max_tokens\" only %.0f; change one", least,
                        most);
        return NULL;
    }
    /* Elsewhere these alone mean sampling, so greedy replies would come as a surprise. */
    bool truncates = setting(task, model, "top_k", 0) > 1 || setting(task, model, "top_p", 1) < 1;
    if (truncates && setting(task, model, "temperature", -1) < 0) {
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "\"top_k\" and \"top_p\" do nothing in greedy decoding, which is the "
                        "default; add \"temperature\", such as 1");
        return NULL;
    }
    cJSON *json = cJSON_CreateObject();
    if (bluff_findings_refuse(of->findings, "temperature")) {
        cJSON_AddStringToObject(json, "sampling", "provider's");
    } else {
        cJSON_AddNumberToObject(json, "temperature", temperature);
        cJSON_AddNumberToObject(json, "top_k", temperature ? setting(task, model, "top_k", 0) : 0);
        cJSON_AddNumberToObject(json, "top_p", temperature ? setting(task, model, "top_p", 1) : 1);
    }
    cJSON_AddNumberToObject(json, "min_tokens", least);
    cJSON_AddNumberToObject(json, "max_tokens", most);
    const cJSON *given = bluff_json_get(bluff_json_get(model, "stop") ? model : task, "stop");
    g_auto(GStrv) stop = bluff_json_strings(given);
    char *const at_newline[] = {"\n", NULL};
    cJSON_AddItemToObject(json, "stop", bluff_json_from_strings(given || chat ? stop : at_newline));
    return json;
}

static int whole(const cJSON *json, const char *key)
{
    const cJSON *value = bluff_json_get(json, key);
    return bluff_json_is_integer(value, 0, INT_MAX) ? value->valueint : 0;
}

bluff_decoding decoding_read(const cJSON *resolved)
{
    return (bluff_decoding){
        .by_provider = bluff_json_get(resolved, "sampling") != NULL,
        .temperature = bluff_json_number(resolved, "temperature", 0),
        .top_p = bluff_json_number(resolved, "top_p", 1),
        .top_k = whole(resolved, "top_k"),
        .min_tokens = whole(resolved, "min_tokens"),
        .max_tokens = whole(resolved, "max_tokens"),
        .stop = bluff_json_strings(bluff_json_get(resolved, "stop")),
    };
}

/* A task's own stop texts could cut a number, as "." does 0.85. A task with none keeps none, since
 * no probe has then shown that its server takes any. */
bluff_decoding decoding_for_signals(const bluff_series *series)
{
    enum { SHORT_TOKENS = 16 };
    static char *at_newline[] = {"\n", NULL}, *nowhere[] = {NULL};
    const bluff_decoding *usual = &series->decoding;
    bool reasons = bluff_json_flag(series->model->findings, "reasons", false);
    return (bluff_decoding){.by_provider = usual->by_provider,
                            .top_p = 1,
                            .max_tokens = reasons ? usual->max_tokens : SHORT_TOKENS,
                            .stop = series->chat || !usual->stop[0] ? nowhere : at_newline};
}
