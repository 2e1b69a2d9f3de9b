/* A stored manifest, here its sweep's line and then its questions, gives an error or a plan that
 * is safe to use and to store again. */
#include "fuzz.h"
#include "sweep_requests.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", size);
    char *end = strchr(text, '\n');
    if (end)
        *end = '\0';
    bluff_plan_free(bluff_plan_outline(text, 100));
    bluff_error err = {0};
    g_autoptr(bluff_plan) plan =
        bluff_plan_from_manifest(&(bluff_manifest){text, end ? end + 1 : NULL}, &err);
    if (!plan) {
        g_assert_true(*err.message);
        return 0;
    }
    build_requests(plan);
    g_auto(bluff_manifest) stored = bluff_plan_manifest(plan);
    g_autoptr(bluff_plan) again = bluff_plan_from_manifest(&stored, &err);
    g_assert_true(again && bluff_plan_units(again) == bluff_plan_units(plan));
    return 0;
}
