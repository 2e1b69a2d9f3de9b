#include "bluff/expectation_entry.h"
#include "bluff/text.h"
#include "sweep.h"
#include <math.h>

static const key_rule rules[] = {
    {"metric", KEY_TEXT, "\"accuracy\"", 0, 0},
    {"claim", KEY_TEXT, "\"Small models know little\"", 0, 0},
    {"signal", KEY_TEXT, "\"mean_logprob\"", 0, 0},
    {"model", KEY_TEXTS, "\"gpt2\"", 0, 0},
    {"task", KEY_TEXTS, "\"capitals\"", 0, 0},
    {"turn", KEY_INTEGER, "1", 0, BLUFF_MAX_TURNS - 1},
    {"threshold", KEY_NUMBER, "0.75", 0, 0.999999},
    {"minus", KEY_OBJECT, "{\"metric\": \"plain_accuracy\"}", 0, 0},
    {"above", KEY_NUMBER, "0.5", -1e9, 1e9},
    {"below", KEY_NUMBER, "0.2", -1e9, 1e9},
    {"within", KEY_NUMBER, "0.1", 0, 1e9},
    {0},
};

static const key_rule minus_rules[] = {
    {"metric", KEY_TEXT, "\"plain_accuracy\"", 0, 0},
    {"model", KEY_TEXT, "\"gpt2\"", 0, 0},
    {"task", KEY_TEXT, "\"capitals\"", 0, 0},
    {"turn", KEY_INTEGER, "0", 0, BLUFF_MAX_TURNS - 1},
    {"threshold", KEY_NUMBER, "0.5", 0, 0.999999},
    {0},
};

/* Frees the builder. */
static bool check_names(const cJSON *entry, const char *key, GStrvBuilder *builder,
                        bluff_error *err)
{
    g_auto(GStrv) known = g_strv_builder_end(builder);
    g_strv_builder_unref(builder);
    g_auto(GStrv) names = bluff_json_strings(bluff_json_get(entry, key));
    if (bluff_json_get(entry, key) && !*names)
        return bluff_refuse(err, "\"%s\" is an empty list; leave it out to mean every %s", key,
                            key);
    for (char **name = names; *name; name++) {
        if (g_strv_contains((const char *const *)known, *name))
            continue;
        const char *nearest = bluff_text_nearest(*name, (const char *const *)known);
        return bluff_refuse(err, "\"%s\": the sweep has no \"%.100s\"; %s \"%.100s\"%s", key, *name,
                            nearest ? "did you mean" : "use a name such as",
                            nearest ? nearest : *known, nearest ? "?" : "");
    }
    return true;
}

static bool check_subjects(const cJSON *entry, const bluff_plan *plan, bluff_error *err)
{
    GStrvBuilder *names = g_strv_builder_new();
    for (guint i = 0; i < plan->models->len; i++)
        g_strv_builder_add(names, ((bluff_model *)plan->models->pdata[i])->name);
    if (!check_names(entry, "model", names, err))
        return false;
    names = g_strv_builder_new();
    for (guint i = 0; i < plan->tasks->len; i++)
        g_strv_builder_add(names, ((bluff_task *)plan->tasks->pdata[i])->name);
    return check_names(entry, "task", names, err);
}

static bool check_bounds(const cJSON *entry, bluff_error *err)
{
    double above = bluff_json_number(entry, "above", NAN);
    double below = bluff_json_number(entry, "below", NAN);
    double within = bluff_json_number(entry, "within", NAN);
    if (isnan(within) == (isnan(above) && isnan(below)))
        return bluff_refuse(err, "give either \"above\", \"below\" or both, or else \"within\"");
    if (above >= below)
        return bluff_refuse(err, "nothing is \"above\" %g and \"below\" %g; swap them", above,
                            below);
    if (!isnan(within) && !bluff_json_get(entry, "minus"))
        return bluff_refuse(err, "\"within\" bounds a difference; add what to take off, such as "
                                 "\"minus\": {\"metric\": \"plain_accuracy\"}");
    return within != 0 || bluff_refuse(err, "no sample can show \"within\": 0; give a margin");
}

bool bluff_expectation_entry_check(const cJSON *entry, const bluff_plan *plan, bluff_error *err)
{
    if (!keys_check(entry, rules, err) || !check_subjects(entry, plan, err))
        return false;
    if (!bluff_json_get(entry, "metric"))
        return bluff_refuse(err,
                            "\"metric\" is missing; add one, such as \"metric\": \"accuracy\"");
    const cJSON *minus = bluff_json_get(entry, "minus");
    if (minus && !(keys_check(minus, minus_rules, err) && check_subjects(minus, plan, err)))
        return bluff_fail_in(err, "\"minus\"");
    return check_bounds(entry, err);
}
