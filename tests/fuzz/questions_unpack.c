/* Any file, compressed or not, gives UTF-8 with plain line ends, or a refusal. */
#include "fuzz.h"
#include "questions/internal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *path = scratch_file("questions", data, size);
    bluff_error err = {0};
    g_autofree char *text = bluff_unpack_text(path, &err);
    g_assert_true(text ? g_utf8_validate(text, -1, NULL) && !strchr(text, '\r')
                       : err.status == BLUFF_BAD_INPUT);
    return 0;
}
