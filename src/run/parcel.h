/* A unit as it stands in the store, packed for a worker in the form that ask_lease.h gives. */
#pragma once

#include "ask_lease.h"

typedef struct {
    bluff_unit unit;
    GPtrArray *replies;
    permit permit;
} parcel;

/* Fills in a parcel that has its unit. Either way, it needs parcel_clear. */
bool parcel_load(parcel *self, bluff_store *store, bluff_error *err);

/* False if it is only to be judged again. */
bool parcel_needs_asking(const parcel *self);

/* The worst case of its next request. */
bluff_tokens parcel_most_tokens(const parcel *self);

/* `question` is as printed, or empty if it is that of the parcel before. */
void parcel_put(const parcel *self, const char *question, GByteArray *payload);

void parcel_clear(parcel *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(parcel, parcel_clear)
