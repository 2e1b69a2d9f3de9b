/* Who does which work. A job's work is streams of numbered units; each stream needs a resource (a
 * model) that is costly to load. The schedule holds two bits for a unit, and no list of them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct bluff_schedule bluff_schedule;

typedef struct {
    uint32_t stream;
    uint32_t count;
    uint64_t first;
} bluff_lease;

bluff_schedule *bluff_schedule_new(int ranks);
void bluff_schedule_free(bluff_schedule *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_schedule, bluff_schedule_free)

/* Resources and streams are numbered in the order of adding, and a stream belongs to the resource
 * added last. Costs are estimates in any one measure. Runs of `group` units share work. */
void bluff_schedule_add_resource(bluff_schedule *self, double load_cost);
void bluff_schedule_add_stream(bluff_schedule *self, uint64_t units, uint64_t group,
                               double unit_cost);

/* Marks a unit as done: by `rank`, which had it on lease, or by an earlier run if that is -1. */
void bluff_schedule_finish(bluff_schedule *self, int rank, uint32_t stream, uint64_t unit);

/* Gives a rank more work, as long as it holds under `capacity` units and under its fair share. */
bool bluff_schedule_lease(bluff_schedule *self, int rank, uint64_t capacity, bluff_lease *lease);

/* Units that a rank has on lease and has not finished. */
uint64_t bluff_schedule_held(const bluff_schedule *self, int rank);

/* Lets others take a stalled rank's units. It gets no more until it finishes one. False if that has
 * been done already. */
bool bluff_schedule_expire(bluff_schedule *self, int rank);

/* Drops what is left of the resource that a stream needs. False if that has been done already. */
bool bluff_schedule_abandon(bluff_schedule *self, uint32_t stream);

typedef struct {
    uint64_t total, done, abandoned;
    double cost_left;
} bluff_progress;

bluff_progress bluff_schedule_progress(const bluff_schedule *self);
