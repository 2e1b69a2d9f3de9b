/* The Hub's headers about a file, one value a line. What passes must be safe in a path. */
#include "fuzz.h"
#include "model/hub.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", 4);
    bluff_hub_file file;
    if (g_strv_length(lines) >= 3 && bluff_hub_parse_file(lines[0], lines[1], lines[2], &file) &&
        (strpbrk(file.commit, "./") || strpbrk(file.etag, "./") || !*file.etag))
        abort();
    return 0;
}
