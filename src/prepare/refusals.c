#include "bluff/refusals.h"
#include <string.h>

bool bluff_refusals_blame_sweep(const bluff_error *err)
{
    return err->status == BLUFF_BAD_INPUT && !strstr(err->message, "forbids downloads");
}

bool bluff_refusals_add(bluff_refusals *self, const bluff_error *err)
{
    if (self->count == 1)
        bluff_log("%s", self->first.message);
    if (!bluff_refusals_blame_sweep(err))
        return false;
    if (self->count++)
        bluff_log("%s", err->message);
    else
        self->first = *err;
    return true;
}

bool bluff_refusals_end(const bluff_refusals *self, bluff_error *err)
{
    if (self->count == 1)
        *err = self->first;
    else if (self->count)
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "%u models cannot be run, as named above; mend them, or go on without: "
                        "take them out of \"models\" or its \"for\" lists. Putting them back later "
                        "costs only their own turns",
                        self->count);
    return !self->count;
}
