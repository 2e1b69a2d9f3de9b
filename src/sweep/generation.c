/* A checkpoint's own generation settings, in the words of "decoding". */
#include "sweep.h"

static const struct {
    const char *theirs, *ours;
} renamed[] = {
    {"max_new_tokens", "max_tokens"},
    {"min_new_tokens", "min_tokens"},
    {"num_beams", "beams"},
    {"stop_strings", "stop"},
    {"temperature", NULL},
    {"top_k", NULL},
    {"top_p", NULL},
    {"length_penalty", NULL},
    {"early_stopping", NULL},
    {"repetition_penalty", NULL},
    {"no_repeat_ngram_size", NULL},
    {"encoder_no_repeat_ngram_size", NULL},
    {"forced_eos_token_id", NULL},
};

/* What the engine lacks, with the one value (as JSON) that changes nothing. */
static const struct {
    const char *key, *off;
    bool is_for_sampling;
} lacking[] = {
    {"min_p", "0", true},
    {"top_h", NULL, true},
    {"typical_p", "1", true},
    {"epsilon_cutoff", "0", true},
    {"eta_cutoff", "0", true},
    {"encoder_repetition_penalty", "1", false},
    {"exponential_decay_length_penalty", NULL, false},
    {"bad_words_ids", NULL, false},
    {"force_words_ids", NULL, false},
    {"constraints", NULL, false},
    {"suppress_tokens", "[]", false},
    {"begin_suppress_tokens", "[]", false},
    {"sequence_bias", NULL, false},
    {"forced_bos_token_id", NULL, false},
    {"force_bos_token_to_be_generated", "false", false},
    {"renormalize_logits", "false", false},
    {"remove_invalid_values", "false", false},
    {"token_healing", "false", false},
    {"guidance_scale", "1", false},
    {"watermarking_config", NULL, false},
    {"num_return_sequences", "1", false},
    {"num_beam_groups", "1", false},
    {"diversity_penalty", "0", false},
    {"penalty_alpha", "0", false},
    {"dola_layers", NULL, false},
    {"max_time", NULL, false},
};

static const char *const converted[] = {"do_sample", "max_length", "min_length", NULL};

/* The engine reads these for itself, or they change no reply. */
static const char *const harmless[] = {"_from_model_config",
                                       "_commit_hash",
                                       "transformers_version",
                                       "bos_token_id",
                                       "eos_token_id",
                                       "pad_token_id",
                                       "decoder_start_token_id",
                                       "use_cache",
                                       "cache_implementation",
                                       "output_attentions",
                                       "output_hidden_states",
                                       "output_scores",
                                       "output_logits",
                                       "return_dict_in_generate",
                                       "num_assistant_tokens",
                                       "num_assistant_tokens_schedule",
                                       "assistant_confidence_threshold",
                                       "assistant_lookbehind",
                                       "target_lookbehind",
                                       NULL};

static bool is_known(const char *key)
{
    bool known = g_strv_contains(converted, key);
    for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++)
        known = known || g_str_equal(key, renamed[i].theirs);
    for (size_t i = 0; i < G_N_ELEMENTS(lacking); i++)
        known = known || g_str_equal(key, lacking[i].key);
    return known;
}

/* transformers knows this of these types, whether or not the file says so. */
static bool has_encoder(const cJSON *config)
{
    static const char *const types[] = {"t5", "blenderbot", "blenderbot-small", NULL};
    const char *type = bluff_json_text(config, "model_type");
    return bluff_json_flag(config, "is_encoder_decoder", type && g_strv_contains(types, type));
}

bool bluff_model_read_generation(bluff_model *model, const char *folder, bluff_error *err)
{
    g_autoptr(cJSON) config = bluff_folder_json(folder, "config.json", true, err);
    g_autoptr(cJSON) own =
        config ? bluff_folder_json(folder, "generation_config.json", false, err) : NULL;
    if (!own)
        return false;
    /* As in transformers, an older checkpoint's settings are among those of its config. */
    g_autofree char *path = g_build_filename(folder, "generation_config.json", NULL);
    bool has_file = g_file_test(path, G_FILE_TEST_EXISTS);
    const cJSON *all = has_file ? own : config;
    cJSON *settings = cJSON_CreateObject();
    const cJSON *each;
    cJSON_ArrayForEach (each, all)
        if (!cJSON_IsNull(each) &&
            (has_file ? !g_strv_contains(harmless, each->string) : is_known(each->string)))
            keys_set(settings, each->string, cJSON_Duplicate(each, true));
    keys_set(model->findings, "generation", settings);
    keys_set(model->findings, "has_encoder", cJSON_CreateBool(has_encoder(config)));
    return true;
}

static bool refuse_setting(const cJSON *value, bluff_error *err)
{
    g_autofree char *text = bluff_json_print(value);
    return bluff_refuse(err,
                        "the engine does not implement \"%.100s\": %.100s; in place of \"model\", "
                        "give the settings that you want",
                        value->string, text);
}

static bool check_implemented(const cJSON *theirs, bool samples, bluff_error *err)
{
    const cJSON *value;
    cJSON_ArrayForEach (value, theirs)
        if (!is_known(value->string))
            return refuse_setting(value, err);
    for (size_t i = 0; i < G_N_ELEMENTS(lacking); i++) {
        value = bluff_json_get(theirs, lacking[i].key);
        g_autofree char *text = value ? bluff_json_print(value) : NULL;
        if (text && g_strcmp0(text, lacking[i].off) != 0 &&
            (samples || !lacking[i].is_for_sampling))
            return refuse_setting(value, err);
    }
    return true;
}

/* These lengths count the tokens that the decoder starts with: one after an encoder, and otherwise
 * the whole prompt, so that no single number of new tokens stands for them. */
static bool convert_length(const cJSON *findings, const char *key, const char *ours,
                           cJSON *settings, bluff_error *err)
{
    const cJSON *length = bluff_json_get(bluff_json_get(findings, "generation"), key);
    if (!length || bluff_json_get(settings, ours))
        return true;
    if (!bluff_json_is_integer(length, 0, INT_MAX))
        return refuse_setting(length, err);
    if (length->valueint > 1 && !bluff_json_flag(findings, "has_encoder", false))
        return bluff_refuse(err, "\"%s\": %d counts the prompt too; add \"%s\" to \"decoding\"",
                            key, length->valueint, ours);
    keys_set(settings, ours, cJSON_CreateNumber(MAX(length->valueint - 1, 0)));
    return true;
}

bool generation_fill(const bluff_model *model, cJSON *settings, bluff_error *err)
{
    enum { TRANSFORMERS_TOP_K = 50 };
    const cJSON *theirs = bluff_json_get(model->findings, "generation");
    const cJSON *samples = bluff_json_get(theirs, "do_sample");
    if (samples && !cJSON_IsBool(samples))
        return refuse_setting(samples, err);
    if (!cJSON_IsTrue(samples))
        keys_default(settings, "temperature", cJSON_CreateNumber(0));
    for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++) {
        const cJSON *value = bluff_json_get(theirs, renamed[i].theirs);
        if (value)
            keys_default(settings, renamed[i].ours ? renamed[i].ours : renamed[i].theirs,
                         cJSON_Duplicate(value, true));
    }
    keys_default(settings, "temperature", cJSON_CreateNumber(1));
    keys_default(settings, "top_k", cJSON_CreateNumber(TRANSFORMERS_TOP_K));
    return check_implemented(theirs, bluff_json_number(settings, "temperature", 0) > 0, err) &&
           convert_length(model->findings, "max_length", "max_tokens", settings, err) &&
           convert_length(model->findings, "min_length", "min_tokens", settings, err);
}
