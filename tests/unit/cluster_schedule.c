#include "bluff/schedule.h"
#include "unit.h"

enum { MAX_RANKS = 6, MAX_STREAMS = 9, STREAMS_A_RESOURCE = 3, MAX_UNITS = 150, STEPS = 600 };
enum { MAX_WORKERS = BLUFF_LANES * MAX_RANKS };

typedef struct {
    uint32_t stream;
    uint64_t index;
} unit;

/* A schedule, and what it should know, kept in the plainest way. */
typedef struct {
    bluff_schedule *schedule;
    GRand *random;
    int ranks, streams;
    uint64_t sizes[MAX_STREAMS];
    bool done[MAX_STREAMS][MAX_UNITS], abandoned[MAX_STREAMS];
    bool is_remote[MAX_STREAMS];
    int holder[MAX_STREAMS][MAX_UNITS];      /* The worker with a live lease + 1, or 0. */
    gint64 now, due[MAX_STREAMS][MAX_UNITS]; /* A unit rests if it is due after now. */
    GArray *hands[MAX_WORKERS]; /* A stalled worker keeps its units, and may yet do them. */
    bool frozen[MAX_RANKS];
    int failed_on[MAX_STREAMS / STREAMS_A_RESOURCE]; /* A bit for each rank. */
} world;

static int below(world *self, int end)
{
    return g_rand_int_range(self->random, 0, end);
}

static void add_stream(world *self, int stream)
{
    bool is_first = stream % STREAMS_A_RESOURCE == 0;
    self->is_remote[stream] = is_first ? below(self, 2) : self->is_remote[stream - 1];
    if (is_first && self->is_remote[stream])
        bluff_schedule_add_remote_resource(self->schedule);
    else if (is_first)
        bluff_schedule_add_resource(self->schedule, "model", below(self, 300));
    self->sizes[stream] = 1 + below(self, MAX_UNITS);
    bluff_schedule_add_stream(self->schedule, self->sizes[stream], 1 + below(self, 100),
                              1 + below(self, 9));
    int percent_done_before = 50 * below(self, 3);
    for (uint64_t index = 0; index < self->sizes[stream]; index++) {
        self->done[stream][index] = below(self, 100) < percent_done_before;
        if (self->done[stream][index])
            bluff_schedule_finish(self->schedule, -1, stream, index);
    }
}

static bool is_free(const world *self, int stream, uint64_t index)
{
    return !self->abandoned[stream] && !self->done[stream][index] && !self->holder[stream][index] &&
           self->due[stream][index] <= self->now;
}

static bool lease_remote(world *self, int worker, bluff_lease *given)
{
    int stream = below(self, self->streams);
    if (!self->is_remote[stream] || bluff_schedule_is_stalled(self->schedule, worker))
        return false;
    uint64_t first = 0, peeked = 0;
    while (first < self->sizes[stream] && !is_free(self, stream, first))
        first++;
    bool found = bluff_schedule_peek(self->schedule, stream, &peeked);
    assert_int_equal(found ? peeked : self->sizes[stream], first);
    if (found)
        *given = bluff_schedule_take(self->schedule, worker, stream);
    return found;
}

static void lease(world *self, int worker)
{
    bluff_lease given;
    bool is_remote = worker >= self->ranks;
    if (is_remote ? !lease_remote(self, worker, &given)
                  : !bluff_schedule_lease(self->schedule, worker, 1 + below(self, 40), &given))
        return;
    assert_int_equal(self->is_remote[given.stream], is_remote);
    assert_in_range(given.first + given.count, given.first + 1, self->sizes[given.stream]);
    assert_false(self->failed_on[given.stream / STREAMS_A_RESOURCE] >> worker & 1);
    if (!is_remote && self->hands[worker]->len) /* It holds one model at a time. */
        assert_int_equal(g_array_index(self->hands[worker], unit, 0).stream / STREAMS_A_RESOURCE,
                         given.stream / STREAMS_A_RESOURCE);
    for (unit each = {given.stream, given.first}; each.index < given.first + given.count;
         each.index++) {
        assert_true(is_free(self, each.stream, each.index));
        self->holder[each.stream][each.index] = worker + 1;
        g_array_append_val(self->hands[worker], each);
    }
}

/* Finishes one of a worker's units, or releases it. */
static void hand_in(world *self, int worker, bool is_done)
{
    GArray *hand = self->hands[worker];
    if (!hand->len)
        return;
    int place = below(self, hand->len);
    unit it = g_array_index(hand, unit, place);
    g_array_remove_index_fast(hand, place);
    gint64 due = self->now + 1 + below(self, 5);
    if (is_done)
        bluff_schedule_finish(self->schedule, worker, it.stream, it.index);
    else
        bluff_schedule_release(self->schedule, worker, it.stream, it.index, due);
    self->done[it.stream][it.index] |= is_done && !self->abandoned[it.stream];
    if (self->holder[it.stream][it.index] != worker + 1)
        return;
    self->holder[it.stream][it.index] = 0;
    self->due[it.stream][it.index] = is_done ? 0 : due;
}

static void pass_time(world *self)
{
    bluff_schedule_wake(self->schedule, ++self->now);
}

static void forget_leases(world *self, int worker)
{
    for (int stream = 0; stream < self->streams; stream++)
        for (int index = 0; index < MAX_UNITS; index++)
            if (self->holder[stream][index] == worker + 1)
                self->holder[stream][index] = 0;
}

static void expire(world *self, int worker)
{
    bluff_schedule_expire(self->schedule, worker);
    forget_leases(self, worker);
}

static void note_abandoned(world *self, int stream)
{
    for (int each = 0; each < self->streams; each++)
        self->abandoned[each] |= each / STREAMS_A_RESOURCE == stream / STREAMS_A_RESOURCE;
    /* Reports that were on their way still arrive, and must change nothing. Remote workers hand
     * theirs in as usual. */
    for (int rank = 0; rank < self->ranks; rank++)
        for (GArray *hand = self->hands[rank]; hand->len; g_array_remove_index_fast(hand, 0)) {
            unit late = g_array_index(hand, unit, 0);
            if (!self->abandoned[late.stream])
                break;
            bluff_schedule_finish(self->schedule, rank, late.stream, late.index);
            self->holder[late.stream][late.index] = 0;
        }
}

static void abandon(world *self, int stream)
{
    assert_int_equal(bluff_schedule_abandon(self->schedule, stream), !self->abandoned[stream]);
    note_abandoned(self, stream);
}

/* Rank 0 is spared, as it is the one that never freezes. */
static void fail_on(world *self, int rank)
{
    GArray *hand = self->hands[rank];
    if (rank == 0 || rank >= self->ranks || !hand->len)
        return;
    unit late = g_array_index(hand, unit, 0);
    int *failed_on = &self->failed_on[late.stream / STREAMS_A_RESOURCE];
    *failed_on |= 1 << rank;
    bool is_final = __builtin_popcount(*failed_on) == 3;
    assert_int_equal(bluff_schedule_fail(self->schedule, rank, late.stream),
                     is_final ? BLUFF_FAILURE_FINAL : BLUFF_FAILURE_PASSED_ON);
    assert_int_equal(bluff_schedule_fail(self->schedule, rank, late.stream), BLUFF_FAILURE_KNOWN);
    forget_leases(self, rank);
    g_array_set_size(hand, 0);
    if (is_final)
        note_abandoned(self, late.stream);
    bluff_schedule_finish(self->schedule, rank, late.stream, late.index);
    self->done[late.stream][late.index] |= !is_final;
}

static void check_activity(const world *self, int first)
{
    bluff_activity want = {0}, got = bluff_schedule_activity(self->schedule, first);
    for (int stream = first; stream < MIN(first + STREAMS_A_RESOURCE, self->streams); stream++)
        for (uint64_t index = 0; index < self->sizes[stream]; index++) {
            want.leased += self->holder[stream][index] != 0;
            want.resting += self->due[stream][index] > self->now;
        }
    assert_int_equal(got.leased, want.leased);
    assert_int_equal(got.resting, want.resting);
}

/* Gives the number of units that are left. */
static uint64_t check_counts(const world *self)
{
    bluff_progress want = {0}, got = bluff_schedule_progress(self->schedule);
    for (int stream = 0; stream < self->streams; stream++)
        for (uint64_t index = 0; index < self->sizes[stream]; index++) {
            want.total++;
            want.done += self->done[stream][index];
            want.abandoned += self->abandoned[stream] && !self->done[stream][index];
        }
    assert_int_equal(got.total, want.total);
    assert_int_equal(got.done, want.done);
    assert_int_equal(got.abandoned, want.abandoned);
    for (int worker = 0; worker < BLUFF_LANES * self->ranks; worker++)
        assert_int_equal(bluff_schedule_held(self->schedule, worker), self->hands[worker]->len);
    for (int stream = 0; stream < self->streams; stream += STREAMS_A_RESOURCE)
        check_activity(self, stream);
    return want.total - want.done - want.abandoned;
}

static void act_at_random(world *self)
{
    int worker = below(self, BLUFF_LANES * self->ranks), action = below(self, 1000);
    if (action < 400)
        lease(self, worker);
    else if (action < 900)
        hand_in(self, worker, action < 700);
    else if (action < 950)
        pass_time(self);
    else if (action < 970)
        fail_on(self, worker);
    else if (action < 998)
        expire(self, worker);
    else
        abandon(self, below(self, self->streams));
}

/* Some ranks freeze for good, and are treated as the coordinator would. The rest must finish. */
static void run_to_the_end(world *self)
{
    for (int rank = 1; rank < self->ranks; rank++)
        self->frozen[rank] = below(self, 2);
    for (int round = 0; check_counts(self); round++) {
        assert_true(round < MAX_STREAMS * MAX_UNITS);
        pass_time(self);
        for (int worker = 0; worker < BLUFF_LANES * self->ranks; worker++) {
            bool is_frozen = self->frozen[worker % self->ranks];
            for (int tries = worker < self->ranks ? 1 : 8 * MAX_STREAMS; tries > 0; tries--)
                lease(self, worker);
            if (is_frozen)
                expire(self, worker);
            while (!is_frozen && self->hands[worker]->len)
                hand_in(self, worker, true);
        }
    }
}

static void test_every_unit_is_done_once(void **state)
{
    (void)state;
    for (int seed = 0; seed < 200; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        world self = {.random = random, .ranks = 1 + seed % MAX_RANKS};
        g_autoptr(bluff_schedule) schedule = self.schedule = bluff_schedule_new(self.ranks);
        self.streams = 1 + below(&self, MAX_STREAMS);
        for (int stream = 0; stream < self.streams; stream++)
            add_stream(&self, stream);
        for (int worker = 0; worker < MAX_WORKERS; worker++)
            self.hands[worker] = g_array_new(FALSE, FALSE, sizeof(unit));
        for (int step = below(&self, STEPS); step > 0 && check_counts(&self); step--)
            act_at_random(&self);
        run_to_the_end(&self);
        for (bluff_lane lane = 0; lane < BLUFF_LANES; lane++)
            assert_true(bluff_schedule_progress(schedule).cost_left[lane] == 0);
        for (int worker = 0; worker < MAX_WORKERS; worker++)
            g_array_unref(self.hands[worker]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_every_unit_is_done_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
