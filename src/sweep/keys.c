#include "bluff/text.h"
#include "sweep.h"

static bool is_texts(const cJSON *value)
{
    const cJSON *element;
    cJSON_ArrayForEach (element, value)
        if (!cJSON_IsString(element) || !*element->valuestring)
            return false;
    return cJSON_IsArray(value) || (cJSON_IsString(value) && *value->valuestring);
}

static bool has_type(const cJSON *value, const key_rule *rule)
{
    switch (rule->type) {
    case KEY_FLAG:
        return cJSON_IsBool(value);
    case KEY_INTEGER:
        return bluff_json_is_integer(value, rule->low, rule->high);
    case KEY_NUMBER:
        return cJSON_IsNumber(value) && value->valuedouble >= rule->low &&
               value->valuedouble <= rule->high;
    case KEY_TEXTS:
        return is_texts(value);
    case KEY_LIST:
        return cJSON_IsArray(value) && value->child;
    case KEY_OBJECT:
        return cJSON_IsObject(value);
    default:
        return (cJSON_IsString(value) && *value->valuestring) ||
               (rule->type == KEY_TEXT_OR_FALSE && cJSON_IsFalse(value)) ||
               (rule->type == KEY_FLAG_OR_TEXT && cJSON_IsBool(value)) ||
               (rule->type == KEY_TEXT_OR_OBJECT && cJSON_IsObject(value));
    }
}

static bool refuse_value(const cJSON *value, const key_rule *rule, bluff_error *err)
{
    static const char *const wanted[] = {[KEY_TEXT] = "some text in quotes",
                                         [KEY_FLAG] = "true or false",
                                         [KEY_INTEGER] = "a whole number",
                                         [KEY_NUMBER] = "a number",
                                         [KEY_TEXTS] = "a list of texts, none empty",
                                         [KEY_LIST] = "a list with at least one entry",
                                         [KEY_OBJECT] = "an object",
                                         [KEY_TEXT_OR_FALSE] = "some text in quotes, or false",
                                         [KEY_FLAG_OR_TEXT] = "true, false or some text in quotes",
                                         [KEY_TEXT_OR_OBJECT] =
                                             "some text in quotes, or an object"};
    g_autofree char *found = bluff_json_print(value);
    g_autofree char *range =
        rule->high ? g_strdup_printf(" from %.15g to %.15g", rule->low, rule->high) : g_strdup("");
    return bluff_refuse(err, "\"%s\" must be %s%s, not %.60s; for example, \"%s\": %s", rule->name,
                        wanted[rule->type], range, found, rule->name, rule->example);
}

static bool refuse_key(const char *key, const key_rule *rules, bluff_error *err)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (; rules->name; rules++)
        g_strv_builder_add(builder, rules->name);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    const char *nearest = bluff_text_nearest(key, (const char *const *)names);
    if (nearest)
        return bluff_refuse(err, "unknown key \"%.100s\"; did you mean \"%s\"?", key, nearest);
    g_autofree char *known = g_strjoinv(", ", names);
    return bluff_refuse(err, "unknown key \"%.100s\"; remove it, or use one of: %s", key, known);
}

bool keys_check(const cJSON *object, const key_rule *rules, bluff_error *err)
{
    if (!cJSON_IsObject(object))
        return bluff_refuse(err, "must be a JSON object, such as {\"%s\": %s}", rules->name,
                            rules->example);
    const char *repeated = bluff_json_repeated_key(object);
    if (repeated)
        return bluff_refuse(err, "\"%s\" is given twice; remove one", repeated);
    const cJSON *value;
    cJSON_ArrayForEach (value, object) {
        const key_rule *rule = rules;
        while (rule->name && strcmp(rule->name, value->string) != 0)
            rule++;
        if (!rule->name)
            return refuse_key(value->string, rules, err);
        if (!cJSON_IsNull(value) && !has_type(value, rule))
            return refuse_value(value, rule, err);
    }
    return true;
}

bool keys_check_choice(const cJSON *object, const char *key, const char *const *choices,
                       bluff_error *err)
{
    const char *given = bluff_json_text(object, key);
    if (!given || g_strv_contains(choices, given))
        return true;
    g_autofree char *known = g_strjoinv("\", \"", (char **)choices);
    return bluff_refuse(err, "unknown \"%s\": \"%.100s\"; use one of \"%s\"", key, given, known);
}

void keys_set(cJSON *object, const char *key, cJSON *value)
{
    if (cJSON_GetObjectItemCaseSensitive(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    else
        cJSON_AddItemToObject(object, key, value);
}

void keys_default(cJSON *object, const char *key, cJSON *value)
{
    if (bluff_json_get(object, key))
        cJSON_Delete(value);
    else
        keys_set(object, key, value);
}
