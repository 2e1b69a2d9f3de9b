/* The worker's half of asking, and what a lease carries to it. */
#pragma once

#include "bluff/jobs.h"
#include "bluff/store.h"

/* The brief is the manifest's sweep, a stream is a series, and `resources` are bluff_resources. */
void ask_work(bluff_worker *worker, bluff_reader brief, const void *resources);

/* Appends each unit's question and the replies that it already has, so that a worker reads no
 * question file, and no turn is asked twice. */
bool ask_pack(bluff_store *store, const bluff_lease *lease, GByteArray *payload, bluff_error *err);
