/* Any bytes give answers and a plan that can be read again, or a refusal. */
#include "fuzz.h"
#include "import/import.h"
#include <math.h>

static void check_plan(intake *found)
{
    bluff_error err = {0};
    g_autoptr(bluff_plan) plan = bluff_draft_finish(found->draft, &err);
    g_assert_nonnull(plan);
    for (guint i = 0; i < found->replies->len; i++)
        g_assert_nonnull(
            bluff_slot_unit(plan, &g_array_index(found->replies, given_reply, i).slot, 0)
                .question->item);
    g_autoptr(bluff_draft) again = bluff_draft_new(plan, NULL, &err);
    g_assert_nonnull(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", size);
    g_autoptr(GBytes) bytes = bluff_foreign_is_zip((const char *)data, size)
                                  ? g_bytes_new(data, size)
                                  : g_bytes_new_static(text, strlen(text));
    const bluff_import_options options = {.threshold = NAN};
    g_auto(intake) found = {0};
    g_autoptr(batch) requests = batch_new();
    bluff_error err = {0};
    if (!intake_init(&found, &options, NULL, &err) ||
        !import_bytes(&found, requests, bytes, false, "samples_t.jsonl", &err) ||
        !batch_finish(requests, &found, &err))
        g_assert_cmpint(err.status, ==, BLUFF_BAD_INPUT);
    else if (found.replies->len)
        check_plan(&found);
    return 0;
}
