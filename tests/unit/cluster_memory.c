#include "bluff/schedule.h"
#include "cluster/memory.h"
#include "unit.h"

#define MIB ((uint64_t)1 << 20)

/* Takes names and texts in turn. */
static uint64_t available_with(const char *const *files)
{
    g_autofree char *root = g_dir_make_tmp(NULL, NULL);
    for (const char *const *each = files; *each; each += 2) {
        g_autofree char *path = g_build_filename(root, each[0], NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        g_mkdir_with_parents(folder, 0777);
        assert_true(g_file_set_contents_full(path, each[1], -1, 0, 0666, NULL));
    }
    uint64_t available = memory_available(root, 2);
    g_spawn_sync(NULL, (char *[]){"rm", "-r", root, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                 NULL, NULL, NULL, NULL);
    return available;
}

#define AVAILABLE(...)                                                                             \
    available_with((const char *[]){"proc/meminfo", "MemFree: 9 kB\nMemAvailable:  8388608 kB\n",  \
                                    __VA_ARGS__, NULL})

static void test_the_tightest_limit_counts(void **state)
{
    (void)state;
    g_unsetenv("SLURM_MEM_PER_CPU");
    g_setenv("SLURM_MEM_PER_NODE", "0", TRUE);
    assert_int_equal(AVAILABLE("proc/self/cgroup", "0::/\n"), 8192 * MIB);
    assert_int_equal(AVAILABLE("proc/self/cgroup", "0::/job/step/task\n",
                               "sys/fs/cgroup/job/step/task/memory.max", "max\n",
                               "sys/fs/cgroup/job/step/memory.max", "9000000\n",
                               "sys/fs/cgroup/job/memory.max", "5000000\n",
                               "sys/fs/cgroup/job/memory.stat", "anon_thp 7\nanon 1000\nfile 99\n"),
                     4999000);
    /* A container sees its own group at the top. */
    assert_int_equal(AVAILABLE("proc/self/cgroup", "5:cpu:/a\n4:memory:/docker/a\n0::/\n",
                               "sys/fs/cgroup/memory/memory.limit_in_bytes", "7000000\n",
                               "sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 2000\n"),
                     6998000);
    g_setenv("SLURM_MEM_PER_NODE", "100", TRUE);
    assert_int_equal(AVAILABLE("proc/self/status", "RssAnon:\t    1024 kB\n"), 98 * MIB);
}

enum { RANKS = 6, MODELS = 5, UNITS = 200 };

/* Each rank does ten units in a round. Gives the number of loads. */
static int run_out(bluff_schedule *schedule, int ranks, const bluff_node *nodes)
{
    int loads = 0, loaded[RANKS] = {0};
    uint64_t memory[RANKS] = {0};
    for (int round = 0;
         bluff_schedule_progress(schedule).done < bluff_schedule_progress(schedule).total;
         round++) {
        assert_true(round < 100 * MODELS * UNITS);
        int rank = round % ranks;
        bluff_lease lease = {0};
        bool leased = bluff_schedule_lease(schedule, rank, 10, &lease);
        if (bluff_schedule_evicts(schedule, rank))
            memory[rank] = loaded[rank] = 0;
        if (!leased)
            continue;
        loads += loaded[rank] != (int)lease.stream + 1;
        loaded[rank] = lease.stream + 1;
        memory[rank] = bluff_schedule_holding(schedule, rank).memory;
        uint64_t in_use = 0;
        for (int other = 0; nodes && other < nodes[rank].ranks; other++)
            in_use += memory[nodes[rank].first_rank + other];
        assert_true(!nodes || in_use <= nodes[rank].memory);
        for (uint32_t i = 0; i < lease.count; i++)
            bluff_schedule_finish(schedule, rank, lease.stream, lease.first + i);
    }
    return loads;
}

static void test_no_node_exceeds_its_memory_and_all_work_is_done(void **state)
{
    (void)state;
    for (int seed = 0; seed < 300; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(bluff_schedule) schedule = bluff_schedule_new(RANKS);
        bluff_node large = {0, 4, 100}, small = {4, 2, g_rand_int_range(random, 0, 100)};
        const bluff_node nodes[RANKS] = {large, large, large, large, small, small};
        bluff_schedule_place(schedule, nodes);
        for (int model = 0; model < MODELS; model++) {
            uint64_t least = g_rand_int_range(random, 1, 101);
            bluff_schedule_add_resource(schedule, "model", 1);
            bluff_schedule_add_stream(schedule, g_rand_int_range(random, 1, UNITS), 1,
                                      g_rand_int_range(random, 1, 9));
            bluff_schedule_set_footprint(
                schedule, model, (bluff_footprint){least, least + g_rand_int_range(random, 0, 50)});
        }
        run_out(schedule, RANKS, nodes);
    }
}

static int loads_for(int ranks, const int *units)
{
    g_autoptr(bluff_schedule) schedule = bluff_schedule_new(ranks);
    for (; *units; units++) {
        bluff_schedule_add_resource(schedule, "model", 30);
        bluff_schedule_add_stream(schedule, *units, 1, 1);
    }
    return run_out(schedule, ranks, NULL);
}

static void test_models_are_loaded_as_seldom_as_balance_allows(void **state)
{
    (void)state;
    assert_int_equal(loads_for(2, (int[]){400, 1000, 200, 400, 0}), 4);
    assert_int_equal(loads_for(3, (int[]){300, 300, 300, 300, 300, 300, 0}), 6);
    assert_int_equal(loads_for(4, (int[]){3000, 500, 500, 0}), 3 + 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_tightest_limit_counts),
        cmocka_unit_test(test_no_node_exceeds_its_memory_and_all_work_is_done),
        cmocka_unit_test(test_models_are_loaded_as_seldom_as_balance_allows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
