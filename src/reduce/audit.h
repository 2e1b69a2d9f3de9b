/* What the audit's files share. */
#pragma once

#include "bluff/audit.h"

/* A draw with empty strata. */
bluff_draw *draw_new(void);
void draw_free(bluff_draw *self);

/* Stores a round of draws, all or none. */
bool audit_save_draws(bluff_audit *self, bluff_store *store, const GPtrArray *draws,
                      bluff_error *err);

static inline void *id_key(uint64_t id)
{
    return GSIZE_TO_POINTER(id);
}

static inline uint64_t draw_id(const bluff_draw *self, int verdict, guint index)
{
    return g_array_index(self->ids[verdict], uint64_t, index);
}
