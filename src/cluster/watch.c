#include "watch.h"

/* A remote worker only waits for servers, and reports all the while. What it holds counts against
 * limits that all ranks share, so it is given up on sooner. */
enum { REMOTE_STALL_SECONDS = 60 };

/* So many stall times without progress end a resource, or the job. */
enum { STALLS = 3, SHORTEST_STANDSTILL_SECONDS = 10 };

enum { FIRST_PATIENCE_SECONDS = 5 };

/* Times are in seconds. */
typedef struct {
    double quiet;      /* Since it was heard from, or had nothing to do. */
    double busy, idle; /* Without a break; one of them is 0. */
    double all_busy;
    bool is_silent;
} worker_state;

/* A resource's stalls since its last finished unit. */
typedef struct {
    uint64_t done;
    int count;
    double last;
} stall_record;

struct watch {
    bluff_schedule *schedule;
    int ranks, stall_seconds;
    worker_state *workers;
    GHashTable *stalls; /* By the resource's first stream. */
    double now, standstill, patience;
};

watch *watch_new(bluff_schedule *schedule, int ranks, int stall_seconds)
{
    watch *self = g_new(watch, 1);
    *self = (watch){schedule,
                    ranks,
                    stall_seconds,
                    g_new0(worker_state, ranks * BLUFF_LANES),
                    g_hash_table_new_full(NULL, NULL, NULL, g_free),
                    .patience = FIRST_PATIENCE_SECONDS};
    return self;
}

void watch_free(watch *self)
{
    g_hash_table_unref(self->stalls);
    g_free(self->workers);
    g_free(self);
}

void watch_hear(watch *self, int worker)
{
    self->workers[worker].quiet = 0;
    self->workers[worker].is_silent = false;
}

bool watch_is_silent(const watch *self, int worker)
{
    return self->workers[worker].is_silent;
}

/* A resource that hangs whoever takes it, as on a dead file server, would use up every rank. Ranks
 * that stall together count once: their node may have frozen. */
static void blame_resource(watch *self, int worker)
{
    bluff_holding held = bluff_schedule_holding(self->schedule, worker);
    stall_record *record = g_hash_table_lookup(self->stalls, GUINT_TO_POINTER(held.first_stream));
    if (!record) {
        record = g_new0(stall_record, 1);
        g_hash_table_insert(self->stalls, GUINT_TO_POINTER(held.first_stream), record);
    }
    if (record->done != held.done)
        *record = (stall_record){.done = held.done};
    if (record->count && self->now - record->last < self->stall_seconds / 2.0)
        return;
    record->last = self->now;
    if (++record->count == STALLS && bluff_schedule_abandon(self->schedule, held.first_stream))
        bluff_log("model \"%s\" is stopped, and the others go on: %d ranks in a row have stalled "
                  "on it; if it only loads slowly, raise --stall-seconds",
                  held.name, STALLS);
}

static void check_for_stall(watch *self, int worker)
{
    worker_state *state = &self->workers[worker];
    bool computes = worker < self->ranks;
    int limit = computes ? self->stall_seconds : MIN(self->stall_seconds, REMOTE_STALL_SECONDS);
    if (state->is_silent || state->quiet <= limit)
        return;
    state->is_silent = true;
    bluff_log("rank %d has made no progress for %d s; others may take its work",
              worker % self->ranks, limit);
    bluff_schedule_expire(self->schedule, worker);
    if (computes)
        blame_resource(self, worker);
}

/* The cost that a worker gets through in a second. */
static double speed_of(const watch *self, int worker)
{
    double seconds = self->workers[worker].all_busy;
    return seconds > 0 ? bluff_schedule_cost_done(self->schedule, worker) / seconds : 0;
}

static int fastest_idle_rank(const watch *self)
{
    int best = -1;
    for (int rank = 0; rank < self->ranks; rank++)
        if (self->workers[rank].idle > self->patience && !self->workers[rank].is_silent &&
            (best < 0 || speed_of(self, rank) > speed_of(self, best)))
            best = rank;
    return best;
}

/* A rank is slow if an idle one could have done its work twice over while waiting. Whichever of
 * them ends a unit first counts, so a mistake costs only idle time. */
static void relieve_slow_ranks(watch *self)
{
    int helper = fastest_idle_rank(self);
    bool relieved = false;
    for (int rank = 0; helper >= 0 && rank < self->ranks; rank++) {
        double waited = MIN(self->workers[helper].idle, self->workers[rank].busy);
        if (waited > self->patience &&
            waited * speed_of(self, helper) >
                2 * bluff_schedule_cost_to_relieve(self->schedule, rank, helper) &&
            bluff_schedule_expire(self->schedule, rank)) {
            bluff_log("rank %d is slow; idle ranks may take its work", rank);
            relieved = true;
        }
    }
    self->patience *= relieved ? 2 : 1;
}

bool watch_advance(watch *self, double seconds, bluff_error *err)
{
    bool any_silent = false, any_working = false;
    self->now += seconds;
    for (int worker = 0; worker < self->ranks * BLUFF_LANES; worker++) {
        worker_state *state = &self->workers[worker];
        bool has_work = bluff_schedule_held(self->schedule, worker) > 0;
        state->quiet = has_work ? state->quiet + seconds : 0;
        state->busy = has_work ? state->busy + seconds : 0;
        state->idle = has_work ? 0 : state->idle + seconds;
        state->all_busy += has_work ? seconds : 0;
        check_for_stall(self, worker);
        any_silent |= state->is_silent;
        any_working |= has_work && !state->is_silent;
    }
    relieve_slow_ranks(self);
    /* Remote work may be waiting for its rate, and rank 0 can always take it. */
    any_working |= bluff_schedule_progress(self->schedule).cost_left[BLUFF_LANE_REMOTE] >= 1 &&
                   !watch_is_silent(self, self->ranks);
    self->standstill = any_silent && !any_working ? self->standstill + seconds : 0;
    return self->standstill <
               MAX(STALLS * (double)self->stall_seconds, SHORTEST_STANDSTILL_SECONDS) ||
           bluff_fail(
               err, "no rank can take the work that is left, since those above have "
                    "stalled; the same command resumes, and leaves out a model that has ended two "
                    "runs so. If models only load slowly, raise --stall-seconds");
}
