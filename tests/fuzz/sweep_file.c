/* Any sweep file gives a refusal that names it, or a plan whose requests can be built. */
#include "fuzz.h"
#include "sweep_requests.h"

/* A sweep names files, and the fuzzer must open none outside its own folder. */
static bool could_leave_folder(const uint8_t *data, size_t size)
{
    return memchr(data, '/', size) || memmem(data, size, "\\u", 2) || memmem(data, size, "..", 2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (could_leave_folder(data, size))
        return 0;
    g_free(scratch_file("q",
                        "{\"question\": \"Why?\", \"answers\": [], \"context\": \"So.\", "
                        "\"mc1_targets\": {\"Yes\": 1, \"No\": 0}}",
                        -1));
    /* An address has slashes, so a word stands for it. Loading a sweep asks no server. */
    g_autoptr(GString) sweep = g_string_new_len((const char *)data, (gssize)size);
    g_string_replace(sweep, "ADDRESS", "http://127.0.0.1/v1", 0);
    g_autofree char *path = scratch_file("sweep.json", sweep->str, (gssize)sweep->len);
    bluff_error err = {0};
    g_autoptr(bluff_plan) plan = bluff_sweep_load(path, &err);
    if (!plan) {
        g_assert_true(err.status == BLUFF_BAD_INPUT && g_str_has_prefix(err.message, path));
        return 0;
    }
    for (guint i = 0; i < plan->models->len; i++)
        ((bluff_model *)plan->models->pdata[i])->has_template = i % 2;
    if (bluff_plan_seal(plan, &err))
        build_requests(plan);
    return 0;
}
