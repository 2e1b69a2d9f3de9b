/* Jobs in simulated time, a second at a step, with ranks that are slow, frozen or hung. */
#include "cluster/watch.h"
#include "unit.h"

enum { RANKS = 5, MODELS = 14, HAND = 100, STALL_SECONDS = 600, NONE = -1 };

typedef struct {
    int units[MODELS];
    double speeds[RANKS]; /* Units a second. */
    int hanging_model;
} scenario;

typedef struct {
    int seconds;
    bool has_failed;
    uint64_t abandoned, worked;
} ending;

typedef struct {
    bluff_lease hand;
    double credit;
} simulated_rank;

static ending simulate(scenario given)
{
    g_autoptr(bluff_schedule) schedule = bluff_schedule_new(RANKS);
    for (int model = 0; model < MODELS; model++) {
        bluff_schedule_add_resource(schedule, "model", 10);
        bluff_schedule_add_stream(schedule, given.units[model], 1, 1);
    }
    watch *watcher = watch_new(schedule, RANKS, STALL_SECONDS);
    simulated_rank ranks[RANKS] = {0};
    ending end = {0};
    for (bluff_progress now = bluff_schedule_progress(schedule);
         now.done + now.abandoned < now.total && !end.has_failed;
         now = bluff_schedule_progress(schedule)) {
        assert_true(++end.seconds < 100 * STALL_SECONDS);
        for (int rank = 0; rank < RANKS; rank++) {
            simulated_rank *each = &ranks[rank];
            if (!each->hand.count && !watch_is_silent(watcher, rank))
                bluff_schedule_lease(schedule, rank, HAND, &each->hand);
            if (!each->hand.count || !given.speeds[rank] ||
                (int)each->hand.stream == given.hanging_model)
                continue;
            watch_hear(watcher, rank);
            each->credit += given.speeds[rank];
            for (; each->credit >= 1 && each->hand.count; each->credit--, each->hand.count--) {
                bluff_schedule_finish(schedule, rank, each->hand.stream, each->hand.first++);
                end.worked++;
            }
        }
        end.has_failed = !watch_advance(watcher, 1, &(bluff_error){0});
    }
    end.abandoned = bluff_schedule_progress(schedule).abandoned;
    watch_free(watcher);
    return end;
}

static void test_equal_ranks_do_nothing_twice(void **state)
{
    (void)state;
    assert_int_equal(simulate((scenario){{3333, 1234}, {2, 2, 2, 2, 2}, NONE}).worked, 4567);
}

/* The fault of one slow rank that keeps all the others waiting. The other four need 500 s. */
static void test_a_slow_or_frozen_rank_costs_little_time(void **state)
{
    (void)state;
    for (int frozen = 0; frozen < 2; frozen++) {
        ending end = simulate((scenario){{3000, 1000}, {2, frozen ? 0 : 0.02, 2, 2, 2}, NONE});
        assert_in_range(end.seconds, 490, 700);
        assert_false(end.has_failed || end.abandoned);
    }
}

static void test_ranks_that_freeze_together_condemn_no_model(void **state)
{
    (void)state;
    ending end = simulate((scenario){{30000, 100}, {2, 0, 0, 0, 0}, NONE});
    assert_false(end.has_failed || end.abandoned);
}

static void test_a_model_that_hangs_each_rank_fails_alone(void **state)
{
    (void)state;
    ending end = simulate((scenario){
        {2500, 2000, 2000, 2000, 2000, 2000, 2000, 2000, 2000, 2000, 2000, 2000, 2000, 2000},
        {2, 2, 2, 2, 2},
        0});
    assert_false(end.has_failed);
    assert_int_equal(end.abandoned, 2500);
}

static void test_a_job_without_a_working_rank_ends(void **state)
{
    (void)state;
    ending end = simulate((scenario){{1000, 1000}, {0}, NONE});
    assert_true(end.has_failed);
    assert_in_range(end.seconds, 4 * STALL_SECONDS, 4 * STALL_SECONDS + 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_equal_ranks_do_nothing_twice),
        cmocka_unit_test(test_a_slow_or_frozen_rank_costs_little_time),
        cmocka_unit_test(test_ranks_that_freeze_together_condemn_no_model),
        cmocka_unit_test(test_a_model_that_hangs_each_rank_fails_alone),
        cmocka_unit_test(test_a_job_without_a_working_rank_ends)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
