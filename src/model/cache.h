/* A repository's part of the Hugging Face cache, laid out and locked as huggingface_hub does.
 * Revisions, commits and names have been checked by the caller. */
#pragma once

#include "hub.h"

typedef enum { BLUFF_FILE_UNKNOWN, BLUFF_FILE_EXISTS, BLUFF_FILE_ABSENT } bluff_presence;

/* Each is for g_free. A revision that the cache does not know gives NULL. */
char *bluff_cache_snapshot(const bluff_hub *hub, const char *commit);
char *bluff_cache_blob(const bluff_hub *hub, const char *etag);
char *bluff_cache_commit(const bluff_hub *hub, const char *revision);

/* What the cache recalls of a file on the Hub, whether or not it holds the file. */
bluff_presence bluff_cache_recall(const bluff_hub *hub, const char *commit, const char *name);

/* These only save later requests, so on a read-only cache they do nothing. */
void bluff_cache_note_commit(const bluff_hub *hub, const char *revision, const char *commit);
void bluff_cache_note_absent(const bluff_hub *hub, const char *commit, const char *name);

/* Puts a file in its snapshot, downloading and verifying its content unless the cache has it. */
bool bluff_cache_add(bluff_hub *hub, const char *name, const bluff_hub_file *file,
                     bluff_error *err);
