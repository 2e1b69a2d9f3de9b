/* A snapshot is refused, or gives a plan. The same bytes are also tried as a "slurm" block. */
#include "bluff/slurm.h"
#include "bluff/snapshot.h"
#include "fuzz.h"

/* No mutation would get past the checksum, so the input goes behind the right one. */
static char *with_head(const char *body)
{
    return g_strdup_printf("{\"checksum\": \"%s\", \"set_aside\": [true, 1, false]}\n%s",
                           bluff_hash_hex(bluff_hash_text(body)).text, body);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autofree char *whole = with_head(text);
    bluff_error err = {0};
    g_autoptr(bluff_plan) bare = bluff_snapshot_parse((const char *)data, size, &err);
    g_assert_true(bare || *err.message);
    g_autoptr(bluff_plan) plan = bluff_snapshot_parse(whole, strlen(whole), &err);
    g_assert_true(!plan || plan->series->len == 0);

    g_autoptr(cJSON) block = bluff_json_parse(text, strlen(text), "block", 1, &err);
    if (bluff_slurm_check(block, &err) && bluff_json_text(block, "time"))
        g_assert_true(bluff_slurm_seconds(bluff_json_text(block, "time")) >= 0);
    return 0;
}
