/* What the weights of a model on the Hub will take, before any are downloaded. */
#pragma once

#include "bluff/model.h"

typedef struct {
    char *name;
    char *checksum; /* The Hub's. NULL for a file that was copied into the cache by hand. */
    uint64_t size;
    char *link, *blob; /* Its name in the cache, and where its content lies, or will. */
    bool is_cached;
} bluff_weight_file;

/* The bluff_weight_files of a source at a commit. The Hub is asked only about those not cached. */
GArray *bluff_source_list_weights(const bluff_source *source, const char *commit, bluff_error *err);

/* The absolute folder of the Hugging Face cache, for g_free. */
char *bluff_hub_cache_folder(void);

/* States the size of a download, and refuses it if the cache's disk lacks the room. */
bool bluff_download_admit(uint64_t bytes, bluff_error *err);
