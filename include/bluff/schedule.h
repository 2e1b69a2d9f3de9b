/* Who does which work. A job's work is streams of numbered units; each stream needs a resource (a
 * model), which is costly to load unless it is remote. The schedule holds two bits for a unit, and
 * lists only those in hand.
 *
 * Each rank has two workers, so that requests to remote resources go on while it computes. Worker
 * number `rank` loads one resource at a time, and number `ranks + rank` serves all remote ones. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum { BLUFF_LANE_COMPUTE, BLUFF_LANE_REMOTE, BLUFF_LANES } bluff_lane;

typedef struct bluff_schedule bluff_schedule;

typedef struct {
    uint32_t stream;
    uint32_t count;
    uint64_t first;
} bluff_lease;

/* The ranks that share a machine's memory. */
typedef struct {
    int first_rank, ranks;
    uint64_t memory;
} bluff_node;

/* The memory that a rank needs for a resource, and the most that it can use. */
typedef struct {
    uint64_t least, most;
} bluff_footprint;

bluff_schedule *bluff_schedule_new(int ranks);
void bluff_schedule_free(bluff_schedule *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_schedule, bluff_schedule_free)

/* Resources and streams are numbered in the order of adding, and a stream belongs to the resource
 * added last. Costs are estimates in any one measure. Runs of `group` units share work. The name is
 * borrowed. */
void bluff_schedule_add_resource(bluff_schedule *self, const char *name, double load_cost);
void bluff_schedule_add_remote_resource(bluff_schedule *self);
void bluff_schedule_add_stream(bluff_schedule *self, uint64_t units, uint64_t group,
                               double unit_cost);

/* Takes each rank's node. From then on, a node's resources stay within its memory. */
void bluff_schedule_place(bluff_schedule *self, const bluff_node *nodes);

/* For the resource that a stream needs, which otherwise takes no memory. */
void bluff_schedule_set_footprint(bluff_schedule *self, uint32_t stream, bluff_footprint footprint);

/* Marks a unit as done: by `worker`, which had it on lease, or by an earlier run if that is -1. */
void bluff_schedule_finish(bluff_schedule *self, int worker, uint32_t stream, uint64_t unit);

/* Takes a unit back undone. It rests until bluff_schedule_wake is given a time after `due`. */
void bluff_schedule_release(bluff_schedule *self, int worker, uint32_t stream, uint64_t unit,
                            gint64 due);
void bluff_schedule_wake(bluff_schedule *self, gint64 now);

/* Gives a computing worker more work, as long as it holds under `capacity` units and under its fair
 * share. */
bool bluff_schedule_lease(bluff_schedule *self, int worker, uint64_t capacity, bluff_lease *lease);

/* True, once, if a computing worker is to unload its resource before its next lease. */
bool bluff_schedule_evicts(bluff_schedule *self, int worker);

/* The resource that a computing worker has, which it must. */
typedef struct {
    const char *name;
    uint32_t first_stream;
    uint64_t done;   /* Of its units, by all workers. */
    uint64_t memory; /* What this worker may use for it. */
} bluff_holding;

bluff_holding bluff_schedule_holding(const bluff_schedule *self, int worker);

/* Of all the units that a worker has finished. */
double bluff_schedule_cost_done(const bluff_schedule *self, int worker);

/* Of a computing worker's leases to an idle one, loading included; infinite if it lacks the room.
 */
double bluff_schedule_cost_to_relieve(const bluff_schedule *self, int worker, int helper);

/* For remote resources, whose job picks the units: a stream's first free unit, and its lease. */
bool bluff_schedule_peek(bluff_schedule *self, uint32_t stream, uint64_t *unit);
bluff_lease bluff_schedule_take(bluff_schedule *self, int worker, uint32_t stream);

/* Units that a worker has on lease and has not finished. */
uint64_t bluff_schedule_held(const bluff_schedule *self, int worker);

typedef struct {
    uint64_t leased, resting; /* A stalled worker's units are neither. */
} bluff_activity;

/* Of the resource that a stream needs. */
bluff_activity bluff_schedule_activity(const bluff_schedule *self, uint32_t stream);

/* Lets others take a stalled worker's units. It gets no more until it gives one back. False if that
 * has been done already. */
bool bluff_schedule_expire(bluff_schedule *self, int worker);
bool bluff_schedule_is_stalled(const bluff_schedule *self, int worker);

/* Drops what is left of the resource that a stream needs. False if that has been done already. */
bool bluff_schedule_abandon(bluff_schedule *self, uint32_t stream);

typedef enum {
    BLUFF_FAILURE_KNOWN,     /* That worker has said so before, or the resource is dropped. */
    BLUFF_FAILURE_PASSED_ON, /* Its units are free for others. It gets that resource no more. */
    BLUFF_FAILURE_FINAL,     /* The resource is dropped now. */
} bluff_failure;

/* A worker cannot use the resource that a stream needs. Its own node or GPU may be the cause, and
 * would then fail every resource in turn. So one is dropped only once it has failed in three
 * places, or in all: on nodes or, if there is but one, on ranks. */
bluff_failure bluff_schedule_fail(bluff_schedule *self, int worker, uint32_t stream);

/* The same for a worker that is only suspect: it keeps a resource that would be dropped. */
bool bluff_schedule_pass_on(bluff_schedule *self, int worker, uint32_t stream);
bool bluff_schedule_has_left(const bluff_schedule *self, int worker, uint32_t stream);

typedef struct {
    uint64_t total, done, abandoned;
    double cost_left[BLUFF_LANES];
} bluff_progress;

bluff_progress bluff_schedule_progress(const bluff_schedule *self);

/* The counts of one stream, without costs. */
bluff_progress bluff_schedule_stream_progress(const bluff_schedule *self, uint32_t stream);

/* False beyond the stream's end. */
bool bluff_schedule_is_done(const bluff_schedule *self, uint32_t stream, uint64_t unit);
