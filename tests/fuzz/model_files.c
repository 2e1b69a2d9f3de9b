/* The same bytes as an index of shards, a tokenizer's config and a checkpoint's record. */
#include "bluff/chat.h"
#include "fuzz.h"
#include "model/folder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bluff_error err = {0};
    g_free(scratch_file(bluff_weight_formats->index, data, size));
    g_auto(GStrv) shards = bluff_folder_shards(scratch_folder(), bluff_weight_formats, &err);
    for (char **name = shards; name && *name; name++)
        if (strchr(*name, '/'))
            abort();

    g_free(scratch_file("tokenizer_config.json", data, size));
    bluff_chat_close(bluff_chat_open(scratch_folder(), NULL, "2024-01-01", NULL, &err));

    g_autoptr(cJSON) json = bluff_json_parse((const char *)data, size, "record", 1, &err);
    g_autoptr(bluff_checkpoint) checkpoint = bluff_checkpoint_from_json(json, &err);
    if (checkpoint)
        cJSON_Delete(bluff_checkpoint_to_json(checkpoint));
    return 0;
}
