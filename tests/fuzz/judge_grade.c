#include "bluff/grade.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(bluff_reply) reply = bluff_reply_new();
    bluff_reply_add(reply, BLUFF_PART_RESPONSE, size ? (const void *)data : "", size);
    const bluff_verdict verdicts[] = {bluff_grade_read(reply->parts[BLUFF_PART_RESPONSE]->str),
                                      bluff_grade_read_yes(reply)};
    for (size_t i = 0; i < G_N_ELEMENTS(verdicts); i++)
        g_assert_true(g_utf8_validate(verdicts[i].reason, -1, NULL));
    return 0;
}
