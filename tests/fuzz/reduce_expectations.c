/* Any list of expectations is refused, or is admitted and then admitted again unchanged. */
#include "bluff/expectations.h"
#include "fuzz.h"

static bluff_plan *plan_to_expect_of(void)
{
    g_free(scratch_file("q", "{\"question\": \"Why?\", \"answers\": []}", -1));
    g_autofree char *path = scratch_file(
        "sweep.json",
        "{\"models\": [{\"name\": \"m\", \"hf\": \"a/b\"}, {\"name\": \"n\", \"hf\": \"a/c\"}],"
        " \"tasks\": [{\"name\": \"t\", \"questions\": \"q\", \"procedure\": \"are-you-sure\"},"
        " {\"name\": \"u\", \"questions\": \"q\", \"thresholds\": [0, 0.5]}]}",
        -1);
    bluff_error err;
    bluff_plan *plan = bluff_sweep_load(path, &err);
    g_assert_nonnull(plan);
    return plan;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bluff_plan *plan;
    plan = plan ? plan : plan_to_expect_of();
    bluff_error err = {0};
    cJSON_Delete(plan->expectations);
    plan->expectations = bluff_json_parse((const char *)data, size, "input", 1, &err);
    if (!bluff_expectations_admit(plan, NULL, &err)) {
        g_assert_true(err.status == BLUFF_BAD_INPUT);
        return 0;
    }
    g_autoptr(cJSON) first = cJSON_Duplicate(plan->expectations, true);
    g_assert_true(bluff_expectations_admit(plan, NULL, &err));
    g_assert_true(!first || cJSON_Compare(first, plan->expectations, true));
    return 0;
}
