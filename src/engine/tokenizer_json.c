/* What the parts of tokenizer.json have in common. */
#include "tokenizer_steps.h"

const char *bluff_step_type(const cJSON *step)
{
    const char *type = bluff_json_text(step, "type");
    return type ? type : "a step without a type";
}

static void add_steps(GPtrArray *steps, const cJSON *step, const char *members)
{
    const cJSON *list = bluff_json_get(step, members), *member;
    if (!g_str_equal(bluff_step_type(step), "Sequence") || !cJSON_IsArray(list))
        g_ptr_array_add(steps, (void *)step);
    else
        cJSON_ArrayForEach (member, list)
            add_steps(steps, member, members);
}

GPtrArray *bluff_step_list(const cJSON *part, const char *members)
{
    GPtrArray *steps = g_ptr_array_new();
    if (part)
        add_steps(steps, part, members);
    return steps;
}

bool bluff_step_replaces(const cJSON *step, const char *from, const char *to)
{
    return g_str_equal(bluff_step_type(step), "Replace") &&
           g_strcmp0(bluff_json_text(bluff_json_get(step, "pattern"), "String"), from) == 0 &&
           g_strcmp0(bluff_json_text(step, "content"), to) == 0;
}

const char *bluff_step_prepend_scheme(const cJSON *step)
{
    const char *scheme = bluff_json_text(step, "prepend_scheme");
    if (!bluff_json_flag(step, "add_prefix_space", true))
        return "never";
    return scheme ? scheme : "always";
}

bool bluff_step_refuse(const char *key, const char *name, bluff_error *err)
{
    return bluff_refuse(err,
                        "%s: %.200s is not implemented in the engine; put this model behind a "
                        "server instead",
                        key, name);
}
