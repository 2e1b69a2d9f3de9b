/* API keys. Each rank reads its own from the environment, so no key travels or is stored. */
#pragma once

#include "bluff/plan.h"

/* For g_free: empty if the model needs none, and NULL if it lacks one. */
char *key_read(const bluff_model *model, bluff_error *err);

/* Blots out a key that a server has repeated. True if it was there. Accepts NULL. */
bool key_scrub(const char *key, GString *text);
