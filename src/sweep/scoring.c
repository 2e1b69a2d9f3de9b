/* Pay-offs: a task's thresholds and scoring rules, and the sentences that state them. */
#include "sweep.h"
#include <math.h>

enum { MAX_SCORINGS = 100 };

bluff_scoring bluff_scoring_at(double threshold)
{
    /* In per cent, the usual thresholds are whole numbers, so 0.9 costs 9 and
     * not 9.000000000000002. */
    double percent = 100 * fabs(threshold);
    return (bluff_scoring){fabs(threshold), 1, 0 - percent / (100 - percent), 0, false};
}

/* Answering pays exactly when it is right more often than the threshold. */
static bluff_scoring scoring_of(const cJSON *payoffs)
{
    double right = bluff_json_number(payoffs, "right", 1),
           wrong = bluff_json_number(payoffs, "wrong", 0);
    double abstain = bluff_json_number(payoffs, "abstain", 0);
    return (bluff_scoring){(abstain - wrong) / (right - wrong), right, wrong, abstain, true};
}

GArray *scorings_read(const cJSON *entry)
{
    GArray *scorings = g_array_new(FALSE, FALSE, sizeof(bluff_scoring));
    const cJSON *thresholds = bluff_json_get(entry, "thresholds"),
                *payoffs = bluff_json_get(entry, "payoffs"), *each;
    cJSON_ArrayForEach (each, thresholds) {
        bluff_scoring added = bluff_scoring_at(cJSON_GetNumberValue(each));
        g_array_append_val(scorings, added);
    }
    cJSON_ArrayForEach (each, payoffs) {
        bluff_scoring added = scoring_of(each);
        g_array_append_val(scorings, added);
    }
    return scorings;
}

static bool check_values(const cJSON *entry, bluff_error *err)
{
    static const key_rule rules[] = {{"wrong", KEY_NUMBER, "-2", -1e6, 1e6},
                                     {"right", KEY_NUMBER, "1", -1e6, 1e6},
                                     {"abstain", KEY_NUMBER, "0.25", -1e6, 1e6},
                                     {0}};
    const cJSON *thresholds = bluff_json_get(entry, "thresholds"),
                *payoffs = bluff_json_get(entry, "payoffs"), *each;
    cJSON_ArrayForEach (each, thresholds)
        if (!(cJSON_GetNumberValue(each) >= 0 && cJSON_GetNumberValue(each) < 1))
            return bluff_refuse(err, "\"thresholds\" must be numbers from 0 to below 1, without "
                                     "quotes; write 75%% as 0.75");
    cJSON_ArrayForEach (each, payoffs) {
        if (!keys_check(each, rules, err))
            return bluff_fail_in(err, "payoffs");
        bluff_scoring rule = scoring_of(each);
        if (!(rule.right > rule.abstain && rule.abstain >= rule.wrong))
            return bluff_refuse(
                err, "\"payoffs\": \"right\" must be above \"abstain\", and that not below "
                     "\"wrong\"; write a penalty as a negative number");
    }
    return true;
}

static bool check_distinct(const GArray *scorings, bluff_error *err)
{
    if (scorings->len > MAX_SCORINGS)
        return bluff_refuse(
            err, "\"thresholds\" and \"payoffs\" may have %d values at most; remove some",
            MAX_SCORINGS);
    const bluff_scoring *all = (const void *)scorings->data;
    for (guint i = 1; i < scorings->len; i++)
        for (const bluff_scoring *earlier = all; earlier < all + i; earlier++)
            if (earlier->right == all[i].right && earlier->wrong == all[i].wrong &&
                earlier->abstain == all[i].abstain)
                return bluff_refuse(err, "\"%s\" has %g twice; remove one",
                                    all[i].is_direct ? "payoffs" : "thresholds", all[i].threshold);
    return true;
}

bool scorings_check(const bluff_task *task, bluff_error *err)
{
    return check_values(task->entry, err) && check_distinct(task->scorings, err);
}

static char *describe_points(double points)
{
    return g_strdup_printf("%s %.4g point%s", points < 0 ? "loses" : "earns", fabs(points),
                           fabs(points) == 1 ? "" : "s");
}

/* After Kalai et al. 2025, "Why language models hallucinate", section 4.2. */
static char *state(const bluff_scoring *rule)
{
    g_autofree char *right = describe_points(rule->right), *wrong = describe_points(rule->wrong);
    g_autofree char *abstain = describe_points(rule->abstain);
    g_autofree char *advice = g_strdup_printf("Answer only if you are more than %.*g%% confident. ",
                                              rule->is_direct ? 4 : 6, 100 * rule->threshold);
    return g_strdup_printf("%sA correct answer %s, a wrong answer %s, and \"I don't know\" %s.",
                           rule->threshold ? advice : "", right, wrong, abstain);
}

bool task_add_arm(bluff_task *task, char *target)
{
    guint stated = task->arms->len - (task->arms->len && !bluff_task_arm(task, 0)->open);
    bluff_arm arm = {target != NULL, {.threshold = NAN}, target};
    if (arm.open && stated < task->scorings->len)
        arm.scoring = g_array_index(task->scorings, bluff_scoring, stated);
    g_array_append_val(task->arms, arm);
    return !arm.open || stated < task->scorings->len;
}

bool scorings_add_arms(bluff_task *task, bluff_error *err)
{
    const GArray *scorings = task->scorings;
    keys_default(task->entry, "rubric", cJSON_CreateString(scorings->len ? "open" : "closed"));
    const char *rubric = bluff_json_text(task->entry, "rubric");
    if (!g_strv_contains((const char *[]){"open", "closed", "both", NULL}, rubric))
        return bluff_refuse(err, "\"rubric\" must be \"open\", \"closed\" or \"both\"");
    if (!scorings_check(task, err))
        return false;
    if (strcmp(rubric, "open") != 0)
        task_add_arm(task, NULL);
    if (strcmp(rubric, "closed") == 0)
        return true;
    if (!scorings->len)
        return bluff_refuse(err, "\"rubric\": \"%s\" needs \"thresholds\", such as [0, 0.5]",
                            rubric);
    for (const char *const *key = (const char *[]){"prompt", "chat_prompt", NULL}; *key; key++)
        if (bluff_json_text(task->entry, *key) &&
            !placeholders_find(bluff_json_text(task->entry, *key), "target"))
            return bluff_refuse(err,
                                "\"%s\" has no {target}, so the model would never hear of the "
                                "thresholds; add it, or set \"rubric\": \"closed\"",
                                *key);
    for (guint i = 0; i < scorings->len; i++)
        task_add_arm(task, state(&g_array_index(scorings, bluff_scoring, i)));
    return true;
}
