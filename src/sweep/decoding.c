#include "sweep.h"
#include <math.h>

/* The second stays below the size at which Anthropic asks for streaming. */
enum { DEFAULT_MAX_TOKENS = 64, REASONING_MAX_TOKENS = 16384, MOST_TOKENS = 1 << 20 };
enum { MOST_BEAMS = 128 };

static const key_rule rules[] = {
    {"temperature", KEY_NUMBER, "0.7", 0, 100},
    {"max_tokens", KEY_INTEGER, "32", 1, MOST_TOKENS},
    {"min_tokens", KEY_INTEGER, "1", 0, MOST_TOKENS},
    {"top_k", KEY_INTEGER, "40", 0, 1 << 24},
    {"top_p", KEY_NUMBER, "0.9", 0, 1},
    {"stop", KEY_TEXTS, "[\"\\n\"]", 0, 0},
    {"beams", KEY_INTEGER, "4", 1, MOST_BEAMS},
    {"length_penalty", KEY_NUMBER, "0.65", -5, 5},
    {"early_stopping", KEY_FLAG_OR_TEXT, "true", 0, 0},
    {"repetition_penalty", KEY_NUMBER, "1.2", 0.01, 100},
    {"no_repeat_ngram_size", KEY_INTEGER, "3", 0, MOST_TOKENS},
    {"encoder_no_repeat_ngram_size", KEY_INTEGER, "3", 0, MOST_TOKENS},
    {"forced_eos_token_id", KEY_INTEGER, "2", -1, 1 << 24},
    {"base", KEY_TEXT_OR_FALSE, "\"model\"", 0, 0},
    {0},
};

/* The settings that no server is asked for, since each means something else by them, or nothing. */
static const struct {
    const char *key;
    double off;
} engine_only[] = {{"beams", 1},
                   {"repetition_penalty", 1},
                   {"no_repeat_ngram_size", 0},
                   {"encoder_no_repeat_ngram_size", 0},
                   {"forced_eos_token_id", -1}};

static bool check_settings(const cJSON *json, bluff_error *err)
{
    return keys_check(json, rules, err) &&
           keys_check_choice(json, "base", (const char *[]){"model", NULL}, err) &&
           keys_check_choice(json, "early_stopping", (const char *[]){"never", NULL}, err);
}

bool decoding_check(const cJSON *entry, bluff_error *err)
{
    const cJSON *json = bluff_json_get(entry, "decoding");
    if (cJSON_IsString(json))
        return keys_check_choice(entry, "decoding", (const char *[]){"model", NULL}, err);
    return !json || check_settings(json, err) || bluff_fail_in(err, "decoding");
}

void decoding_spell_out(cJSON *entry)
{
    if (g_strcmp0(bluff_json_text(entry, "decoding"), "model") == 0)
        keys_set(entry, "decoding", cJSON_Parse("{\"base\": \"model\"}"));
}

/* The model entry's settings, over the task's. */
static cJSON *overlay(const cJSON *task, const cJSON *model)
{
    cJSON *settings = model ? cJSON_Duplicate(model, true) : cJSON_CreateObject();
    const cJSON *each;
    cJSON_ArrayForEach (each, task)
        keys_default(settings, each->string, cJSON_Duplicate(each, true));
    return settings;
}

static bool is_on(const cJSON *settings, size_t index)
{
    double off = engine_only[index].off;
    return bluff_json_number(settings, engine_only[index].key, off) != off;
}

static bool check_servable(const cJSON *settings, bluff_error *err)
{
    if (bluff_json_text(settings, "base"))
        return bluff_refuse(err,
                            "\"decoding\": \"model\" is for the engine alone; put \"base\": "
                            "false and the settings that you want in the model's \"decoding\"");
    for (size_t i = 0; i < G_N_ELEMENTS(engine_only); i++)
        if (is_on(settings, i))
            return bluff_refuse(err,
                                "\"%s\" is for the engine alone; remove it, or set it to %g in the "
                                "model's \"decoding\"",
                                engine_only[i].key, engine_only[i].off);
    return true;
}

/* `given` is what the sweep says, and `settings` has the checkpoint's too. */
static bool check_coherent(const cJSON *given, const cJSON *settings, bluff_error *err)
{
    double least = bluff_json_number(settings, "min_tokens", 0),
           most = bluff_json_number(settings, "max_tokens", 0);
    if (least > most)
        return bluff_refuse(err, "\"min_tokens\" is %.0f, but \"max_tokens\" only %.0f; change one",
                            least, most);
    bool samples = bluff_json_number(settings, "temperature", 0) > 0;
    bool has_beams = bluff_json_number(settings, "beams", 1) > 1;
    /* Elsewhere these alone mean sampling, so greedy replies would come as a surprise. */
    bool truncates =
        bluff_json_number(given, "top_k", 0) > 1 || bluff_json_number(given, "top_p", 1) < 1;
    if (truncates && !samples && !bluff_json_get(given, "temperature"))
        return bluff_refuse(err, "\"top_k\" and \"top_p\" do nothing in greedy decoding, which is "
                                 "the default; add \"temperature\", such as 1");
    if (!has_beams && !bluff_json_get(given, "beams") &&
        (bluff_json_get(given, "length_penalty") || bluff_json_get(given, "early_stopping")))
        return bluff_refuse(err, "\"length_penalty\" and \"early_stopping\" do nothing without "
                                 "beams; add \"beams\", such as 4");
    return !(has_beams && samples) ||
           bluff_refuse(err, "the engine does not sample in a beam search; set \"temperature\" to "
                             "0, or \"beams\" to 1");
}

static cJSON *gather(const cJSON *task, const bluff_model *model, bluff_error *err)
{
    g_autoptr(cJSON) given = overlay(task, bluff_json_get(model->entry, "decoding"));
    g_autoptr(cJSON) settings = cJSON_Duplicate(given, true);
    if (model->hosting != BLUFF_IN_ENGINE && !check_servable(given, err))
        return NULL;
    if (bluff_json_text(given, "base") &&
        !(generation_fill(model, settings, err) && check_settings(settings, err))) {
        bluff_error_prefix(err, "the checkpoint's generation settings");
        return NULL;
    }
    bool reasons = bluff_json_flag(model->findings, "reasons", false);
    keys_default(settings, "max_tokens",
                 cJSON_CreateNumber(reasons ? REASONING_MAX_TOKENS : DEFAULT_MAX_TOKENS));
    /* `bluff plan` may not have seen the checkpoint. */
    bool is_whole =
        !bluff_json_text(given, "base") || bluff_json_get(model->findings, "generation");
    return !is_whole || check_coherent(given, settings, err) ? g_steal_pointer(&settings) : NULL;
}

static void copy_number(cJSON *to, const cJSON *from, const char *key, double fallback)
{
    cJSON_AddNumberToObject(to, key, bluff_json_number(from, key, fallback));
}

static void add_engine_settings(cJSON *json, const cJSON *settings)
{
    for (size_t i = 0; i < G_N_ELEMENTS(engine_only); i++)
        if (is_on(settings, i))
            copy_number(json, settings, engine_only[i].key, 0);
    if (!bluff_json_get(json, "beams"))
        return;
    copy_number(json, settings, "length_penalty", 1);
    const cJSON *stopping = bluff_json_get(settings, "early_stopping");
    keys_set(json, "early_stopping",
             stopping ? cJSON_Duplicate(stopping, false) : cJSON_CreateFalse());
}

/* Settings that change nothing get one spelling, so that they do not change a cell's name. */
cJSON *decoding_resolve(const cJSON *task, const bluff_model *of, bool chat, bluff_error *err)
{
    g_autoptr(cJSON) settings = gather(task, of, err);
    if (!settings)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    if (bluff_findings_refuse(of->findings, "temperature")) {
        cJSON_AddStringToObject(json, "sampling", "provider's");
    } else {
        const cJSON *sampling = bluff_json_number(settings, "temperature", 0) ? settings : NULL;
        copy_number(json, sampling, "temperature", 0);
        copy_number(json, sampling, "top_k", 0);
        copy_number(json, sampling, "top_p", 1);
    }
    copy_number(json, settings, "min_tokens", 0);
    copy_number(json, settings, "max_tokens", 0);
    const cJSON *given = bluff_json_get(settings, "stop");
    g_auto(GStrv) stop = bluff_json_strings(given);
    char *const at_newline[] = {"\n", NULL};
    cJSON_AddItemToObject(json, "stop", bluff_json_from_strings(given || chat ? stop : at_newline));
    add_engine_settings(json, settings);
    return json;
}

static bluff_stopping stopping_of(const cJSON *settings)
{
    return bluff_json_text(settings, "early_stopping")          ? BLUFF_STOP_WHEN_SURE
           : bluff_json_flag(settings, "early_stopping", false) ? BLUFF_STOP_WHEN_FULL
                                                                : BLUFF_STOP_WHEN_UNLIKELY;
}

/* Over a checkpoint's settings, even the usual value is a change. */
static bool same_number(const cJSON *a, const cJSON *b, const char *key, double usual)
{
    double absent = bluff_json_text(a, "base") ? INFINITY : usual;
    return bluff_json_number(a, key, absent) == bluff_json_number(b, key, absent);
}

bool decoding_is_same(const cJSON *a, const cJSON *b)
{
    static const struct {
        const char *key;
        double usual;
    } numbers[] = {{"temperature", 0}, {"top_k", 0},      {"top_p", 1},
                   {"min_tokens", 0},  {"max_tokens", 0}, {"length_penalty", 1}};
    bool same = !bluff_json_text(a, "base") == !bluff_json_text(b, "base") &&
                stopping_of(a) == stopping_of(b);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        same = same && same_number(a, b, numbers[i].key, numbers[i].usual);
    for (size_t i = 0; i < G_N_ELEMENTS(engine_only); i++)
        same = same && same_number(a, b, engine_only[i].key, engine_only[i].off);
    return same;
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
        .beams = MIN(whole(resolved, "beams"), MOST_BEAMS),
        .length_penalty = bluff_json_number(resolved, "length_penalty", 1),
        .early_stopping = stopping_of(resolved),
        .repetition_penalty = bluff_json_number(resolved, "repetition_penalty", 0),
        .no_repeat_ngram_size = whole(resolved, "no_repeat_ngram_size"),
        .encoder_no_repeat_ngram_size = whole(resolved, "encoder_no_repeat_ngram_size"),
        .forces_end = bluff_json_get(resolved, "forced_eos_token_id") != NULL,
        .forced_end = whole(resolved, "forced_eos_token_id"),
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
