/* An expectation means something only if it came before the results, so each keeps its time. */
#include "bluff/expectations.h"
#include "expectation_cases.h"

static const cJSON *find_kept(const bluff_plan *plan, const cJSON *entry)
{
    const cJSON *list = plan ? plan->expectations : NULL, *kept;
    cJSON_ArrayForEach (kept, list)
        if (expectation_entry(kept) != kept && cJSON_Compare(expectation_entry(kept), entry, true))
            return kept;
    return NULL;
}

static cJSON *stamped(const cJSON *given, const bluff_plan *earlier, const char *now)
{
    const cJSON *entry = expectation_entry(given), *before = find_kept(earlier, entry);
    if (before)
        return cJSON_Duplicate(before, true);
    cJSON *kept = cJSON_CreateObject();
    cJSON_AddItemToObject(kept, "expects", cJSON_Duplicate(entry, true));
    cJSON_AddStringToObject(kept, "stated",
                            entry == given ? now : bluff_json_text(given, "stated"));
    cJSON_AddBoolToObject(kept, "after_results",
                          earlier || bluff_json_flag(given, "after_results", false));
    return kept;
}

bool bluff_expectations_admit(bluff_plan *plan, const bluff_plan *earlier, bluff_error *err)
{
    if (!plan->expectations)
        return true;
    g_autoptr(GDateTime) time = g_date_time_new_now_utc();
    g_autofree char *now = g_date_time_format(time, "%Y-%m-%dT%H:%M:%SZ");
    g_autoptr(cJSON) list = cJSON_CreateArray();
    const cJSON *given;
    cJSON_ArrayForEach (given, plan->expectations) {
        g_autoptr(GArray) cases = expectation_cases(expectation_entry(given), plan, err);
        if (!cases)
            return bluff_fail_in(err, "expectation %d", cJSON_GetArraySize(list) + 1);
        cJSON_AddItemToArray(list, stamped(given, earlier, now));
    }
    cJSON_Delete(plan->expectations);
    plan->expectations = g_steal_pointer(&list);
    return true;
}
