/* A few small requests that show whether a server can do what a sweep needs, and which fields it
 * takes. Versions differ too much to go by a server's name. */
#pragma once

#include "client.h"

typedef struct probe probe;

/* Checks the model's series. Borrows its arguments; `purse` may be NULL. */
probe *probe_start(client *to, const bluff_plan *plan, const bluff_model *model,
                   bluff_purse *purse);

/* Sends the next request if it is due. Bad input means that the server lacks an ability, and
 * BLUFF_STOPPED that the budget is spent. */
bool probe_step(probe *self, bluff_error *err);

/* NULL until it has ended. */
const cJSON *probe_findings(const probe *self);

/* Close its client first, unless it has ended. */
void probe_free(probe *self);
