#include "bluff/schedule.h"
#include <math.h>

/* Larger groups are split: what they share is small beside them. */
enum { LARGEST_GROUP = 64, NO_RESOURCE = -1 };

enum { PLACES_TO_FAIL_IN = 3 };

typedef struct {
    uint64_t size, group;
    double unit_cost;
    int resource;
    uint64_t *done, *taken; /* Bitmaps. A unit that is done is taken too. */
    uint64_t done_count, free_count;
    uint64_t cursor; /* No unit before it is free. */
} stream;

typedef struct {
    const char *name;
    double load_cost;
    guint first_stream, end_stream;
    bluff_footprint footprint;
    uint64_t done;
    bluff_lane lane;
    int users;
    bluff_activity activity;
    bool abandoned;
    bool *has_failed; /* On each rank; NULL until it has on any. */
} resource;

typedef struct {
    int resource;
    GHashTable *leased; /* Of unit_key. */
    uint64_t held;      /* Those too that it lost by stalling. */
    bool stalled, must_unload;
    double cost_done;
    bluff_node node;
    uint64_t memory;      /* Granted for its resource. */
    uint64_t node_in_use; /* Kept by a node's first rank. */
} holder;

typedef struct {
    gint64 due;
    void *key;
} resting_unit;

struct bluff_schedule {
    GArray *streams, *resources;
    holder *holders;
    GSequence *resting; /* The soonest first. */
    int ranks;
    bluff_progress progress;
};

static bool bit(const uint64_t *bitmap, uint64_t index)
{
    return bitmap[index / 64] >> index % 64 & 1;
}

static void flip(uint64_t *bitmap, uint64_t index)
{
    bitmap[index / 64] ^= (uint64_t)1 << index % 64;
}

static stream *stream_at(const bluff_schedule *self, guint index)
{
    return &g_array_index(self->streams, stream, index);
}

static resource *resource_at(const bluff_schedule *self, guint index)
{
    return &g_array_index(self->resources, resource, index);
}

/* A stream has under 2^32 units. */
static void *unit_key(uint32_t stream_index, uint64_t unit)
{
    return GSIZE_TO_POINTER((uint64_t)stream_index << 32 | unit);
}

static stream *stream_of_key(const bluff_schedule *self, const void *key)
{
    return stream_at(self, GPOINTER_TO_SIZE(key) >> 32);
}

bluff_schedule *bluff_schedule_new(int ranks)
{
    bluff_schedule *self = g_new(bluff_schedule, 1);
    *self = (bluff_schedule){g_array_new(FALSE, FALSE, sizeof(stream)),
                             g_array_new(FALSE, FALSE, sizeof(resource)),
                             g_new0(holder, ranks * BLUFF_LANES),
                             g_sequence_new(g_free),
                             ranks,
                             {0}};
    for (int worker = 0; worker < ranks * BLUFF_LANES; worker++)
        self->holders[worker] = (holder){.resource = NO_RESOURCE,
                                         .leased = g_hash_table_new(NULL, NULL),
                                         .node = {0, ranks, UINT64_MAX}};
    return self;
}

void bluff_schedule_free(bluff_schedule *self)
{
    for (guint i = 0; i < self->streams->len; i++) {
        g_free(stream_at(self, i)->done);
        g_free(stream_at(self, i)->taken);
    }
    for (guint i = 0; i < self->resources->len; i++)
        g_free(resource_at(self, i)->has_failed);
    for (int worker = 0; worker < self->ranks * BLUFF_LANES; worker++)
        g_hash_table_unref(self->holders[worker].leased);
    g_sequence_free(self->resting);
    g_array_unref(self->streams);
    g_array_unref(self->resources);
    g_free(self->holders);
    g_free(self);
}

void bluff_schedule_add_resource(bluff_schedule *self, const char *name, double load_cost)
{
    resource added = {name, load_cost, self->streams->len, self->streams->len,
                      .lane = BLUFF_LANE_COMPUTE};
    g_array_append_val(self->resources, added);
}

void bluff_schedule_add_remote_resource(bluff_schedule *self)
{
    bluff_schedule_add_resource(self, NULL, 0);
    resource_at(self, self->resources->len - 1)->lane = BLUFF_LANE_REMOTE;
}

static double *cost_left_of(bluff_schedule *self, const stream *in)
{
    return &self->progress.cost_left[resource_at(self, in->resource)->lane];
}

void bluff_schedule_add_stream(bluff_schedule *self, uint64_t units, uint64_t group,
                               double unit_cost)
{
    stream added = {.size = units,
                    .group = MIN(group, LARGEST_GROUP),
                    .unit_cost = unit_cost,
                    .resource = self->resources->len - 1,
                    .done = g_new0(uint64_t, units / 64 + 1),
                    .taken = g_new0(uint64_t, units / 64 + 1),
                    .free_count = units};
    g_array_append_val(self->streams, added);
    resource_at(self, added.resource)->end_stream++;
    self->progress.total += units;
    *cost_left_of(self, &added) += units * unit_cost;
}

void bluff_schedule_place(bluff_schedule *self, const bluff_node *nodes)
{
    for (int rank = 0; rank < self->ranks; rank++)
        self->holders[rank].node = nodes[rank];
}

void bluff_schedule_set_footprint(bluff_schedule *self, uint32_t stream_index,
                                  bluff_footprint footprint)
{
    resource_at(self, stream_at(self, stream_index)->resource)->footprint = footprint;
}

static bool has_failed_on(const resource *of, int rank)
{
    return of->has_failed && of->has_failed[rank];
}

/* False if the lease was no longer in force. */
static bool end_lease(bluff_schedule *self, int worker, uint32_t stream_index, uint64_t unit)
{
    resource *of = resource_at(self, stream_at(self, stream_index)->resource);
    holder *by = &self->holders[worker];
    /* A computing worker's hands were emptied when its resource failed or was dropped. */
    if (of->lane == BLUFF_LANE_COMPUTE && (of->abandoned || has_failed_on(of, worker)))
        return false;
    by->held--;
    of->users += by->stalled;
    by->stalled = false;
    bool in_force = g_hash_table_remove(by->leased, unit_key(stream_index, unit));
    of->activity.leased -= in_force;
    return in_force;
}

void bluff_schedule_finish(bluff_schedule *self, int worker, uint32_t stream_index, uint64_t unit)
{
    stream *in = stream_at(self, stream_index);
    if (worker >= 0) {
        end_lease(self, worker, stream_index, unit);
        self->holders[worker].cost_done += in->unit_cost;
    }
    if (resource_at(self, in->resource)->abandoned)
        return;
    if (!bit(in->taken, unit)) {
        flip(in->taken, unit);
        in->free_count--;
    }
    if (!bit(in->done, unit)) {
        flip(in->done, unit);
        in->done_count++;
        resource_at(self, in->resource)->done++;
        self->progress.done++;
        *cost_left_of(self, in) -= in->unit_cost;
    }
}

static void set_free(bluff_schedule *self, const void *key)
{
    stream *in = stream_of_key(self, key);
    uint64_t unit = (uint32_t)GPOINTER_TO_SIZE(key);
    if (bit(in->done, unit) || resource_at(self, in->resource)->abandoned)
        return;
    flip(in->taken, unit);
    in->free_count++;
    in->cursor = MIN(in->cursor, unit);
}

static int compare_due(gconstpointer first, gconstpointer second, gpointer unused)
{
    (void)unused;
    const resting_unit *a = first, *b = second;
    return (a->due > b->due) - (a->due < b->due);
}

void bluff_schedule_release(bluff_schedule *self, int worker, uint32_t stream_index, uint64_t unit,
                            gint64 due)
{
    if (!end_lease(self, worker, stream_index, unit))
        return;
    resting_unit added = {due, unit_key(stream_index, unit)};
    g_sequence_insert_sorted(self->resting, g_memdup2(&added, sizeof added), compare_due, NULL);
    resource_at(self, stream_at(self, stream_index)->resource)->activity.resting++;
}

void bluff_schedule_wake(bluff_schedule *self, gint64 now)
{
    while (!g_sequence_is_empty(self->resting)) {
        GSequenceIter *first = g_sequence_get_begin_iter(self->resting);
        const resting_unit *soonest = g_sequence_get(first);
        if (soonest->due > now)
            return;
        resource_at(self, stream_of_key(self, soonest->key)->resource)->activity.resting--;
        set_free(self, soonest->key);
        g_sequence_remove(first);
    }
}

bool bluff_schedule_peek(bluff_schedule *self, uint32_t stream_index, uint64_t *unit)
{
    stream *in = stream_at(self, stream_index);
    if (!in->free_count)
        return false;
    while (bit(in->taken, in->cursor))
        in->cursor =
            in->taken[in->cursor / 64] == UINT64_MAX ? (in->cursor | 63) + 1 : in->cursor + 1;
    *unit = in->cursor;
    return true;
}

/* From the cursor, which is at a free unit, up to `end` or to one that is taken. */
static bluff_lease take_until(bluff_schedule *self, int worker, uint32_t stream_index, uint64_t end)
{
    stream *from = stream_at(self, stream_index);
    holder *to = &self->holders[worker];
    bluff_lease lease = {stream_index, 0, from->cursor};
    for (; from->cursor < end && !bit(from->taken, from->cursor); lease.count++) {
        resource_at(self, from->resource)->activity.leased +=
            g_hash_table_add(to->leased, unit_key(stream_index, from->cursor));
        flip(from->taken, from->cursor++);
    }
    from->free_count -= lease.count;
    to->held += lease.count;
    return lease;
}

bluff_lease bluff_schedule_take(bluff_schedule *self, int worker, uint32_t stream_index)
{
    return take_until(self, worker, stream_index, stream_at(self, stream_index)->cursor + 1);
}

static stream *next_free_stream(const bluff_schedule *self, int resource_index)
{
    if (resource_index == NO_RESOURCE)
        return NULL;
    const resource *of = resource_at(self, resource_index);
    for (guint i = of->first_stream; i < of->end_stream; i++)
        if (stream_at(self, i)->free_count)
            return stream_at(self, i);
    return NULL;
}

/* As many of a node's ranks as can have the resource at once share its memory. */
static uint64_t grant_for(bluff_node node, bluff_footprint need)
{
    uint64_t sharers = need.least ? CLAMP(node.memory / need.least, 1, (uint64_t)node.ranks) : 1;
    return CLAMP(node.memory / sharers, need.least, need.most);
}

/* Once it has unloaded what it has. */
static bool can_take(const bluff_schedule *self, const holder *worker, const resource *wanted)
{
    uint64_t of_others = self->holders[worker->node.first_rank].node_in_use - worker->memory;
    return !has_failed_on(wanted, worker - self->holders) &&
           grant_for(worker->node, wanted->footprint) <= worker->node.memory - of_others;
}

static void switch_to(bluff_schedule *self, holder *worker, int index)
{
    uint64_t *in_use = &self->holders[worker->node.first_rank].node_in_use;
    if (worker->resource != NO_RESOURCE)
        resource_at(self, worker->resource)->users--;
    *in_use -= worker->memory;
    worker->resource = index;
    worker->memory = 0;
    if (index == NO_RESOURCE)
        return;
    resource_at(self, index)->users++;
    worker->memory = grant_for(worker->node, resource_at(self, index)->footprint);
    *in_use += worker->memory;
}

static double free_cost(const bluff_schedule *self, const resource *of)
{
    double cost = 0;
    for (guint i = of->first_stream; i < of->end_stream && of->lane == BLUFF_LANE_COMPUTE; i++)
        cost += stream_at(self, i)->free_count * stream_at(self, i)->unit_cost;
    return cost;
}

/* The resource with the most free work for one more rank, so big ones start first. Joining other
 * ranks must save more than the loading costs, and waits until all resources have a rank, unless
 * those ranks would end after all the rest. */
static int best_resource(const bluff_schedule *self, const holder *worker, bool *lacks_room)
{
    int best = NO_RESOURCE;
    bool best_is_pressing = false;
    double most = 0, even = self->progress.cost_left[BLUFF_LANE_COMPUTE] / self->ranks;
    for (guint i = 0; i < self->resources->len; i++) {
        const resource *each = resource_at(self, i);
        double cost = free_cost(self, each), share = cost / (each->users + 1);
        if (share <= (each->users ? each->load_cost : 0))
            continue;
        bool is_pressing = !each->users || cost / each->users > even + each->load_cost;
        if (!can_take(self, worker, each)) {
            *lacks_room = true;
        } else if (is_pressing == best_is_pressing ? share > most : is_pressing) {
            best = i;
            best_is_pressing = is_pressing;
            most = share;
        }
    }
    return best;
}

/* A rank keeps its resource while that has free work, and changes only with empty hands. With
 * nothing to do, it makes room for what its node cannot take yet. */
static stream *choose_stream(bluff_schedule *self, holder *worker)
{
    stream *next = next_free_stream(self, worker->resource);
    if (next || worker->held)
        return next;
    bool lacks_room = false;
    int best = best_resource(self, worker, &lacks_room);
    if (best == NO_RESOURCE && !(lacks_room && worker->memory))
        return NULL;
    worker->must_unload |= best == NO_RESOURCE;
    switch_to(self, worker, best);
    return next_free_stream(self, best);
}

bool bluff_schedule_lease(bluff_schedule *self, int worker, uint64_t capacity, bluff_lease *lease)
{
    holder *to = &self->holders[worker];
    stream *from = to->stalled || capacity <= to->held ? NULL : choose_stream(self, to);
    if (!from)
        return false;
    double fair_share = ceil(*cost_left_of(self, from) / self->ranks / from->unit_cost);
    uint64_t limit = CLAMP(fair_share, 1, capacity), first = 0;
    uint32_t stream_index = from - stream_at(self, 0);
    if (limit <= to->held || !bluff_schedule_peek(self, stream_index, &first))
        return false;
    uint64_t end = first + limit - to->held + from->group - 1;
    *lease = take_until(self, worker, stream_index, MIN(end - end % from->group, from->size));
    return true;
}

bool bluff_schedule_evicts(bluff_schedule *self, int worker)
{
    bool must = self->holders[worker].must_unload;
    self->holders[worker].must_unload = false;
    return must;
}

bluff_holding bluff_schedule_holding(const bluff_schedule *self, int worker)
{
    const holder *by = &self->holders[worker];
    const resource *held = resource_at(self, by->resource);
    return (bluff_holding){held->name, held->first_stream, held->done, by->memory};
}

double bluff_schedule_cost_done(const bluff_schedule *self, int worker)
{
    return self->holders[worker].cost_done;
}

double bluff_schedule_cost_to_relieve(const bluff_schedule *self, int worker, int helper)
{
    const holder *slow = &self->holders[worker], *idle = &self->holders[helper];
    const resource *needed = resource_at(self, slow->resource);
    if (!can_take(self, idle, needed))
        return INFINITY;
    double cost = idle->resource == slow->resource ? 0 : needed->load_cost;
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, slow->leased);
    for (void *key; g_hash_table_iter_next(&walk, &key, NULL);)
        cost += stream_of_key(self, key)->unit_cost;
    return cost;
}

uint64_t bluff_schedule_held(const bluff_schedule *self, int worker)
{
    return self->holders[worker].held;
}

bluff_activity bluff_schedule_activity(const bluff_schedule *self, uint32_t stream_index)
{
    return resource_at(self, stream_at(self, stream_index)->resource)->activity;
}

static gboolean take_back(void *key, void *same, void *schedule)
{
    (void)same;
    resource_at(schedule, stream_of_key(schedule, key)->resource)->activity.leased--;
    set_free(schedule, key);
    return TRUE;
}

bool bluff_schedule_expire(bluff_schedule *self, int worker)
{
    holder *from = &self->holders[worker];
    if (from->stalled || from->held == 0)
        return false;
    from->stalled = true;
    if (from->resource != NO_RESOURCE)
        resource_at(self, from->resource)->users--;
    g_hash_table_foreach_remove(from->leased, take_back, self);
    return true;
}

bool bluff_schedule_is_stalled(const bluff_schedule *self, int worker)
{
    return self->holders[worker].stalled;
}

static void empty_hands(bluff_schedule *self, holder *worker)
{
    g_hash_table_foreach_remove(worker->leased, take_back, self);
    resource_at(self, worker->resource)->users += worker->stalled;
    worker->held = 0;
    worker->stalled = false;
    worker->must_unload = true;
    switch_to(self, worker, NO_RESOURCE);
}

bool bluff_schedule_abandon(bluff_schedule *self, uint32_t stream_index)
{
    int index = stream_at(self, stream_index)->resource;
    resource *dropped = resource_at(self, index);
    if (dropped->abandoned)
        return false;
    dropped->abandoned = true;
    for (guint i = dropped->first_stream; i < dropped->end_stream; i++) {
        stream *each = stream_at(self, i);
        each->free_count = 0;
        self->progress.abandoned += each->size - each->done_count;
        *cost_left_of(self, each) -= (each->size - each->done_count) * each->unit_cost;
    }
    for (holder *each = self->holders; each < self->holders + self->ranks; each++)
        if (each->resource == index)
            empty_hands(self, each);
    return true;
}

static bool is_worth_trying(const bluff_schedule *self, const resource *failing, int failed_worker)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) failed = g_hash_table_new(NULL, NULL);
    bool has_taker = false;
    for (int rank = 0; rank < self->ranks; rank++) {
        bluff_node node = self->holders[rank].node;
        void *place = GINT_TO_POINTER(node.ranks < self->ranks ? node.first_rank : rank);
        g_hash_table_add(places, place);
        if (rank == failed_worker || has_failed_on(failing, rank))
            g_hash_table_add(failed, place);
        else
            has_taker |= failing->footprint.least <= node.memory;
    }
    return has_taker &&
           g_hash_table_size(failed) < MIN(g_hash_table_size(places), PLACES_TO_FAIL_IN);
}

bool bluff_schedule_has_left(const bluff_schedule *self, int worker, uint32_t stream_index)
{
    const resource *needed = resource_at(self, stream_at(self, stream_index)->resource);
    return needed->lane == BLUFF_LANE_COMPUTE && has_failed_on(needed, worker);
}

bool bluff_schedule_pass_on(bluff_schedule *self, int worker, uint32_t stream_index)
{
    int index = stream_at(self, stream_index)->resource;
    resource *failing = resource_at(self, index);
    if (failing->lane != BLUFF_LANE_COMPUTE || failing->abandoned ||
        has_failed_on(failing, worker) || !is_worth_trying(self, failing, worker))
        return false;
    if (!failing->has_failed)
        failing->has_failed = g_new0(bool, self->ranks);
    failing->has_failed[worker] = true;
    if (self->holders[worker].resource == index)
        empty_hands(self, &self->holders[worker]);
    return true;
}

bluff_failure bluff_schedule_fail(bluff_schedule *self, int worker, uint32_t stream_index)
{
    if (bluff_schedule_has_left(self, worker, stream_index))
        return BLUFF_FAILURE_KNOWN;
    if (bluff_schedule_pass_on(self, worker, stream_index))
        return BLUFF_FAILURE_PASSED_ON;
    return bluff_schedule_abandon(self, stream_index) ? BLUFF_FAILURE_FINAL : BLUFF_FAILURE_KNOWN;
}

bluff_progress bluff_schedule_progress(const bluff_schedule *self)
{
    return self->progress;
}

bluff_progress bluff_schedule_stream_progress(const bluff_schedule *self, uint32_t stream_index)
{
    const stream *in = stream_at(self, stream_index);
    bool abandoned = resource_at(self, in->resource)->abandoned;
    return (bluff_progress){
        in->size, in->done_count, abandoned ? in->size - in->done_count : 0, {0}};
}

bool bluff_schedule_is_done(const bluff_schedule *self, uint32_t stream_index, uint64_t unit)
{
    const stream *in = stream_at(self, stream_index);
    return unit < in->size && bit(in->done, unit);
}
