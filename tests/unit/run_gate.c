#include "run/gate.h"
#include "unit.h"
#include <math.h>

#define DEFAULTS "\"concurrency\": 64, \"retries\": 8"

static bluff_model model;

static gate open_gate(const char *entry)
{
    cJSON_Delete(model.entry);
    model = (bluff_model){.hosting = BLUFF_HOSTED, .entry = cJSON_Parse(entry)};
    return gate_new(&model, 0);
}

static gate_news news_of(bluff_attempt_kind kind, uint64_t item)
{
    return (gate_news){{.kind = kind, .was_sent = true}, item, false, 0};
}

static void learn(gate *self, bluff_attempt_kind kind, double now)
{
    gate_news news = news_of(kind, 0);
    assert_true(gate_learn(self, &news, now));
}

/* Meets each request with the same failure at once, for up to an hour. Gives when it stopped. */
static double fail_until_stopped(gate *self, gate_news news, uint64_t items, int *requests)
{
    for (int tick = 0; tick < 360000; tick++) {
        news.item = *requests % items;
        if (!gate_is_open(self, 0, tick / 100.0))
            continue;
        ++*requests;
        if (!gate_learn(self, &news, tick / 100.0))
            return tick / 100.0;
    }
    return INFINITY;
}

static void test_an_outage_is_borne_as_long_as_the_retries_last(void **state)
{
    (void)state;
    int requests = 0;
    gate usual = open_gate("{" DEFAULTS "}");
    assert_in_range(fail_until_stopped(&usual, news_of(BLUFF_ATTEMPT_FAILED, 0), 1000, &requests),
                    30, 35);
    assert_true(requests < 100);
    gate patient = open_gate("{\"concurrency\": 64, \"retries\": 80}");
    assert_in_range(fail_until_stopped(&patient, news_of(BLUFF_ATTEMPT_FAILED, 0), 1000, &requests),
                    600, 640);
}

static void test_throttling_is_borne_for_over_two_minutes(void **state)
{
    (void)state;
    int requests = 0;
    gate self = open_gate("{" DEFAULTS "}");
    assert_in_range(fail_until_stopped(&self, news_of(BLUFF_ATTEMPT_THROTTLED, 0), 1000, &requests),
                    125, 180);
}

static void test_only_new_failures_of_many_items_blame_the_server(void **state)
{
    (void)state;
    int requests = 0;
    gate self = open_gate("{" DEFAULTS "}");
    gate_news news = news_of(BLUFF_ATTEMPT_FAILED, 0);
    assert_true(isinf(fail_until_stopped(&self, news, GATE_OUTAGE_ITEMS - 1, &requests)));
    news.failed_before = true;
    assert_true(isinf(fail_until_stopped(&self, news, 1000, &requests)));
    assert_true(gate_is_open(&self, 63, 3600));
    news.attempt.was_sent = false;
    assert_false(isinf(fail_until_stopped(&self, news, 1, &requests)));
}

static void test_one_reply_ends_an_outage(void **state)
{
    (void)state;
    gate self = open_gate("{" DEFAULTS "}");
    gate_news news = news_of(BLUFF_ATTEMPT_FAILED, 0);
    assert_true(gate_rest(&self, &news, 0) < 1);
    for (; news.item < GATE_OUTAGE_ITEMS; news.item++)
        assert_true(gate_learn(&self, &news, 0));
    assert_false(gate_is_open(&self, 1, 10));
    assert_true(gate_rest(&self, &news, 0) > 8);
    learn(&self, BLUFF_ATTEMPT_SETTLED, 10);
    assert_true(gate_is_open(&self, 63, 10));
    assert_false(gate_is_open(&self, 64, 10));
}

static void test_four_refusals_in_a_row_hold_all_requests(void **state)
{
    (void)state;
    gate self = open_gate("{" DEFAULTS "}");
    gate_news news = news_of(BLUFF_ATTEMPT_THROTTLED, 0);
    news.attempt.retry_after_s = 60;
    for (int refusals = 0; refusals < 3; refusals++)
        assert_true(gate_learn(&self, &news, 0));
    assert_true(gate_is_open(&self, 0, 0));
    assert_true(gate_rest(&self, &news, 0) >= 60);
    assert_true(gate_learn(&self, &news, 0));
    assert_false(gate_is_open(&self, 0, 60));
    assert_true(gate_is_open(&self, 0, 75));
}

/* Replies come in bursts each 25 s, and the server counts a quarter of a prompt's worst case. */
static void test_no_minute_passes_the_limit_on_tokens(void **state)
{
    (void)state;
    enum { SECONDS = 600, LIMIT = 100000, PROMPT = 100 };
    const bluff_tokens most = {4 * PROMPT, 20};
    gate self = open_gate("{\"concurrency\": 1000, \"tokens_per_minute\": 100000}");
    g_autoptr(GArray) out = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    uint64_t used[SECONDS] = {0}, minute = 0;
    for (int tick = 0; tick < 100 * SECONDS; tick++) {
        for (; tick % 2500 == 0 && out->len; g_array_remove_index_fast(out, 0))
            gate_correct(&self, most, g_array_index(out, uint64_t, 0), PROMPT);
        for (; gate_is_open(&self, out->len, tick / 100.0); used[tick / 100] += PROMPT + 20)
            g_array_append_vals(out, &(uint64_t){gate_pass(&self, most, tick / 100.0)}, 1);
    }
    for (int second = 0; second < SECONDS; second++) {
        minute += used[second] - (second >= 60 ? used[second - 60] : 0);
        assert_in_range(minute, second > 90 ? 0.95 * LIMIT : 0, LIMIT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_outage_is_borne_as_long_as_the_retries_last),
        cmocka_unit_test(test_throttling_is_borne_for_over_two_minutes),
        cmocka_unit_test(test_only_new_failures_of_many_items_blame_the_server),
        cmocka_unit_test(test_one_reply_ends_an_outage),
        cmocka_unit_test(test_four_refusals_in_a_row_hold_all_requests),
        cmocka_unit_test(test_no_minute_passes_the_limit_on_tokens)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
