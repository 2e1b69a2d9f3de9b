/* A checkpoint's generation settings, in either file, are refused or are fit for the engine. */
#include "fuzz.h"
#include "sweep/sweep.h"
#include <glib/gstdio.h>

static void resolve(void)
{
    g_autoptr(cJSON) entry = cJSON_Parse("{\"decoding\": {\"base\": \"model\"}}");
    g_autoptr(cJSON) findings = cJSON_CreateObject();
    bluff_model model = {.entry = entry, .hosting = BLUFF_IN_ENGINE, .findings = findings};
    bluff_error err = {0};
    if (!bluff_model_read_generation(&model, scratch_folder(), &err))
        return;
    g_autoptr(cJSON) resolved = decoding_resolve(NULL, &model, true, &err);
    if (!resolved)
        return;
    bluff_decoding decoding = decoding_read(resolved);
    g_strfreev(decoding.stop);
    g_assert_true(decoding.max_tokens > 0 && decoding.min_tokens <= decoding.max_tokens);
    g_assert_true(decoding.beams <= 1 || decoding.temperature == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_free(scratch_file("config.json", data, size));
    resolve();
    g_autofree char *path = scratch_file("generation_config.json", data, size);
    resolve();
    g_remove(path);
    return 0;
}
