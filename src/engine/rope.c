#include "rope.h"
#include <math.h>

/* NaN for what is not a number, which no check of a range lets through. */
static double number_or(const cJSON *object, const char *key, double fallback)
{
    return key && bluff_json_get(object, key) ? bluff_json_number(object, key, NAN) : fallback;
}

static bool has_only(const cJSON *object, const char *const *keys)
{
    const cJSON *each;
    if (object && !cJSON_IsObject(object))
        return false;
    cJSON_ArrayForEach (each, object)
        if (!cJSON_IsNull(each) && !g_strv_contains(keys, each->string))
            return false;
    return true;
}

static bool read_scaling(const cJSON *config, const cJSON *settings, int context,
                         rope_settings *rope)
{
    /* Each type takes the keys from some place in this list on. */
    static const char *const keys[] = {"original_max_position_embeddings",
                                       "low_freq_factor",
                                       "high_freq_factor",
                                       "factor",
                                       "rope_type",
                                       "type",
                                       "rope_theta",
                                       "partial_rotary_factor",
                                       NULL};
    const cJSON *named = bluff_json_get(settings, "rope_type");
    named = named ? named : bluff_json_get(settings, "type");
    const char *type = named ? cJSON_GetStringValue(named) : "default";
    if (g_strcmp0(type, "default") == 0)
        return has_only(settings, keys + 4);
    rope->factor = number_or(settings, "factor", NAN);
    if (g_strcmp0(type, "linear") == 0)
        return has_only(settings, keys + 3) && rope->factor > 0;
    rope->original_context = number_or(config, keys[0], number_or(settings, keys[0], context));
    rope->low_factor = number_or(settings, "low_freq_factor", NAN);
    rope->high_factor = number_or(settings, "high_freq_factor", NAN);
    return g_strcmp0(type, "llama3") == 0 && has_only(settings, keys) && rope->factor > 0 &&
           rope->original_context > 0 && rope->low_factor > 0 &&
           rope->high_factor >= rope->low_factor;
}

/* What `settings` (which may be NULL) leaves out comes from the older keys of the config. */
static bool read_settings(const cJSON *config, const cJSON *settings, config_number theta,
                          const network_shape *shape, rope_settings *rope, bluff_error *err)
{
    config_number partial = shape->architecture->rotary_share;
    *rope = (rope_settings){.factor = 1};
    if (!read_scaling(config, settings, shape->context, rope))
        return shape_refuse_option(settings->string, settings, err);
    rope->theta = number_or(settings, "rope_theta", number_or(config, theta.key, theta.fallback));
    double share = partial.key ? number_or(config, partial.key, partial.fallback)
                               : number_or(config, "partial_rotary_factor", 1);
    share = number_or(settings, "partial_rotary_factor", share);
    if (!(share > 0 && share <= 1) || (!partial.key && share != 1))
        return shape_refuse_option(partial.key ? partial.key : "partial_rotary_factor", NULL, err);
    rope->size = shape->head_size * share;
    return (rope->theta > 0 && rope->size > 0 && rope->size % 2 == 0) ||
           bluff_refuse(err,
                        "rotary positions need a positive \"%s\" and an even number of dimensions",
                        theta.key);
}

bool rope_read(const cJSON *config, network_shape *shape, bluff_error *err)
{
    const architecture *table = shape->architecture;
    if (!table->rope_theta.key)
        return true;
    const cJSON *older = bluff_json_get(config, "rope_scaling");
    const cJSON *newer = bluff_json_get(config, "rope_parameters");
    const cJSON *full = older && (older->child || !cJSON_IsObject(older)) ? older : newer;
    const cJSON *sliding = full;
    config_number sliding_theta = table->rope_theta;
    if (table->local_rope_theta.key) {
        static const char *const kinds[] = {"full_attention", "sliding_attention", NULL};
        if (newer && (older || !has_only(newer, kinds)))
            return shape_refuse_option("rope_parameters", newer, err);
        full = older ? older : bluff_json_get(newer, kinds[0]);
        sliding = bluff_json_get(newer, kinds[1]);
        sliding_theta = table->local_rope_theta;
    }
    return read_settings(config, full, table->rope_theta, shape, &shape->rope[0], err) &&
           read_settings(config, sliding, sliding_theta, shape, &shape->rope[1], err);
}

/* In single precision and in transformers' order, since a position multiplies any difference. */
float rope_frequency(const rope_settings *self, int pair)
{
    float frequency = 1 / powf(self->theta, 2.f * pair / self->size), factor = self->factor;
    float wavelength = (float)(2 * G_PI) / frequency;
    if (!self->original_context || wavelength > self->original_context / self->low_factor)
        return frequency / factor;
    if (wavelength < self->original_context / self->high_factor)
        return frequency;
    float kept = ((float)self->original_context / wavelength - (float)self->low_factor) /
                 (float)(self->high_factor - self->low_factor);
    return (1 - kept) * frequency / factor + kept * frequency;
}
