#include "bluff/schedule.h"
#include "unit.h"

enum { MAX_RANKS = 6, MAX_STREAMS = 9, STREAMS_A_RESOURCE = 3, MAX_UNITS = 150, STEPS = 600 };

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
    int holder[MAX_STREAMS][MAX_UNITS]; /* The rank with a live lease + 1, or 0. */
    GArray *hands[MAX_RANKS];           /* A stalled rank keeps its units, and may yet do them. */
    bool frozen[MAX_RANKS];
} world;

static int below(world *self, int end)
{
    return g_rand_int_range(self->random, 0, end);
}

static void add_stream(world *self, int stream)
{
    if (stream % STREAMS_A_RESOURCE == 0)
        bluff_schedule_add_resource(self->schedule, below(self, 300));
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

static void lease(world *self, int rank)
{
    bluff_lease given;
    if (!bluff_schedule_lease(self->schedule, rank, 1 + below(self, 40), &given))
        return;
    assert_false(self->abandoned[given.stream]);
    assert_in_range(given.first + given.count, given.first + 1, self->sizes[given.stream]);
    if (self->hands[rank]->len) /* A worker holds one model at a time. */
        assert_int_equal(g_array_index(self->hands[rank], unit, 0).stream / STREAMS_A_RESOURCE,
                         given.stream / STREAMS_A_RESOURCE);
    for (unit each = {given.stream, given.first}; each.index < given.first + given.count;
         each.index++) {
        assert_false(self->done[each.stream][each.index]);
        assert_int_equal(self->holder[each.stream][each.index], 0);
        self->holder[each.stream][each.index] = rank + 1;
        g_array_append_val(self->hands[rank], each);
    }
}

static void finish_one(world *self, int rank)
{
    GArray *hand = self->hands[rank];
    if (!hand->len)
        return;
    int place = below(self, hand->len);
    unit finished = g_array_index(hand, unit, place);
    g_array_remove_index_fast(hand, place);
    bluff_schedule_finish(self->schedule, rank, finished.stream, finished.index);
    self->done[finished.stream][finished.index] = true;
}

static void expire(world *self, int rank)
{
    bluff_schedule_expire(self->schedule, rank);
    for (int stream = 0; stream < self->streams; stream++)
        for (int index = 0; index < MAX_UNITS; index++)
            if (self->holder[stream][index] == rank + 1)
                self->holder[stream][index] = 0;
}

static void abandon(world *self, int stream)
{
    assert_int_equal(bluff_schedule_abandon(self->schedule, stream), !self->abandoned[stream]);
    for (int each = 0; each < self->streams; each++)
        self->abandoned[each] |= each / STREAMS_A_RESOURCE == stream / STREAMS_A_RESOURCE;
    /* Reports that were on their way still arrive, and must change nothing. */
    for (int rank = 0; rank < self->ranks; rank++)
        for (GArray *hand = self->hands[rank]; hand->len; g_array_remove_index_fast(hand, 0)) {
            unit late = g_array_index(hand, unit, 0);
            if (!self->abandoned[late.stream])
                break;
            bluff_schedule_finish(self->schedule, rank, late.stream, late.index);
        }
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
    for (int rank = 0; rank < self->ranks; rank++)
        assert_int_equal(bluff_schedule_held(self->schedule, rank), self->hands[rank]->len);
    return want.total - want.done - want.abandoned;
}

static void act_at_random(world *self)
{
    int rank = below(self, self->ranks), action = below(self, 1000);
    if (action < 300)
        lease(self, rank);
    else if (action < 950)
        finish_one(self, rank);
    else if (action < 998)
        expire(self, rank);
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
        for (int rank = 0; rank < self->ranks; rank++) {
            lease(self, rank);
            if (self->frozen[rank])
                expire(self, rank);
            while (!self->frozen[rank] && self->hands[rank]->len)
                finish_one(self, rank);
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
        for (int rank = 0; rank < self.ranks; rank++)
            self.hands[rank] = g_array_new(FALSE, FALSE, sizeof(unit));
        for (int step = below(&self, STEPS); step > 0 && check_counts(&self); step--)
            act_at_random(&self);
        run_to_the_end(&self);
        assert_true(bluff_schedule_progress(schedule).cost_left[BLUFF_LANE_COMPUTE] == 0);
        for (int rank = 0; rank < self.ranks; rank++)
            g_array_unref(self.hands[rank]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_every_unit_is_done_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
