#include "bluff/schedule.h"
#include <math.h>

/* Larger groups are split: what they share is small beside them. */
enum { LARGEST_GROUP = 64, NO_RESOURCE = -1 };

typedef struct {
    uint64_t size, group;
    double unit_cost;
    int resource;
    uint64_t *done, *taken; /* Bitmaps. A unit that is done is taken too. */
    uint64_t done_count, free_count;
    uint64_t cursor; /* No unit before it is free. */
} stream;

typedef struct {
    double load_cost;
    guint first_stream, end_stream;
    int users;
    bool abandoned;
} resource;

typedef struct {
    int resource;
    GQueue leases; /* The oldest first, from the first with a unit that is not done. */
    uint64_t held;
    bool stalled;
} holder;

struct bluff_schedule {
    GArray *streams, *resources;
    holder *holders;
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

bluff_schedule *bluff_schedule_new(int ranks)
{
    bluff_schedule *self = g_new(bluff_schedule, 1);
    *self = (bluff_schedule){g_array_new(FALSE, FALSE, sizeof(stream)),
                             g_array_new(FALSE, FALSE, sizeof(resource)),
                             g_new0(holder, ranks),
                             ranks,
                             {0}};
    for (int rank = 0; rank < ranks; rank++)
        self->holders[rank].resource = NO_RESOURCE;
    return self;
}

void bluff_schedule_free(bluff_schedule *self)
{
    for (guint i = 0; i < self->streams->len; i++) {
        g_free(stream_at(self, i)->done);
        g_free(stream_at(self, i)->taken);
    }
    for (int rank = 0; rank < self->ranks; rank++)
        g_queue_clear_full(&self->holders[rank].leases, g_free);
    g_array_unref(self->streams);
    g_array_unref(self->resources);
    g_free(self->holders);
    g_free(self);
}

void bluff_schedule_add_resource(bluff_schedule *self, double load_cost)
{
    resource added = {load_cost, self->streams->len, self->streams->len, 0, false};
    g_array_append_val(self->resources, added);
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
    self->progress.cost_left += units * unit_cost;
}

static bool is_finished(const bluff_schedule *self, const bluff_lease *lease)
{
    /* Units end roughly in order, so the last is the likeliest to be open. */
    for (uint64_t unit = lease->first + lease->count; unit-- > lease->first;)
        if (!bit(stream_at(self, lease->stream)->done, unit))
            return false;
    return true;
}

void bluff_schedule_finish(bluff_schedule *self, int rank, uint32_t stream_index, uint64_t unit)
{
    stream *in = stream_at(self, stream_index);
    if (resource_at(self, in->resource)->abandoned)
        return;
    if (!bit(in->taken, unit)) {
        flip(in->taken, unit);
        in->free_count--;
    }
    if (!bit(in->done, unit)) {
        flip(in->done, unit);
        in->done_count++;
        self->progress.done++;
        self->progress.cost_left -= in->unit_cost;
    }
    if (rank < 0)
        return;
    holder *by = &self->holders[rank];
    by->held--;
    resource_at(self, in->resource)->users += by->stalled;
    by->stalled = false;
    while (by->leases.length && is_finished(self, g_queue_peek_head(&by->leases)))
        g_free(g_queue_pop_head(&by->leases));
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

/* The resource with the most free work for one more rank, so big ones start first. Joining other
 * ranks must save more than the loading costs. */
static int best_resource(const bluff_schedule *self)
{
    int best = NO_RESOURCE;
    double most = 0;
    for (guint i = 0; i < self->resources->len; i++) {
        const resource *each = resource_at(self, i);
        double share = 0;
        for (guint s = each->first_stream; s < each->end_stream; s++)
            share +=
                stream_at(self, s)->free_count * stream_at(self, s)->unit_cost / (each->users + 1);
        if (share > most && (each->users == 0 || share > each->load_cost)) {
            best = i;
            most = share;
        }
    }
    return best;
}

/* A rank keeps its resource while that has free work, and changes only with empty hands. */
static stream *choose_stream(bluff_schedule *self, holder *for_rank)
{
    stream *next = next_free_stream(self, for_rank->resource);
    int best = next || for_rank->held ? NO_RESOURCE : best_resource(self);
    if (best == NO_RESOURCE)
        return next;
    if (for_rank->resource != NO_RESOURCE)
        resource_at(self, for_rank->resource)->users--;
    for_rank->resource = best;
    resource_at(self, best)->users++;
    return next_free_stream(self, best);
}

bool bluff_schedule_lease(bluff_schedule *self, int rank, uint64_t capacity, bluff_lease *lease)
{
    holder *to = &self->holders[rank];
    stream *from = to->stalled || capacity <= to->held ? NULL : choose_stream(self, to);
    if (!from)
        return false;
    double fair_share = ceil(self->progress.cost_left / self->ranks / from->unit_cost);
    uint64_t limit = CLAMP(fair_share, 1, capacity);
    if (limit <= to->held)
        return false;
    while (bit(from->taken, from->cursor))
        from->cursor++;
    uint64_t end = from->cursor + limit - to->held + from->group - 1;
    end = MIN(end - end % from->group, from->size);
    *lease = (bluff_lease){from - stream_at(self, 0), 0, from->cursor};
    for (; from->cursor < end && !bit(from->taken, from->cursor); lease->count++)
        flip(from->taken, from->cursor++);
    from->free_count -= lease->count;
    to->held += lease->count;
    g_queue_push_tail(&to->leases, g_memdup2(lease, sizeof *lease));
    return true;
}

uint64_t bluff_schedule_held(const bluff_schedule *self, int rank)
{
    return self->holders[rank].held;
}

bool bluff_schedule_expire(bluff_schedule *self, int rank)
{
    holder *from = &self->holders[rank];
    if (from->stalled || from->held == 0)
        return false;
    from->stalled = true;
    resource_at(self, from->resource)->users--;
    for (bluff_lease *lease; (lease = g_queue_pop_head(&from->leases)); g_free(lease)) {
        stream *in = stream_at(self, lease->stream);
        in->cursor = MIN(in->cursor, lease->first);
        for (uint64_t unit = lease->first; unit < lease->first + lease->count; unit++)
            if (bit(in->taken, unit) && !bit(in->done, unit)) {
                flip(in->taken, unit);
                in->free_count++;
            }
    }
    return true;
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
        self->progress.cost_left -= (each->size - each->done_count) * each->unit_cost;
    }
    for (holder *each = self->holders; each < self->holders + self->ranks; each++)
        if (each->resource == index) {
            g_queue_clear_full(&each->leases, g_free);
            *each = (holder){.resource = NO_RESOURCE};
        }
    return true;
}

bluff_progress bluff_schedule_progress(const bluff_schedule *self)
{
    return self->progress;
}
