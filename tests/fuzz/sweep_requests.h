#pragma once

#include "bluff/plan.h"

/* Builds the first and last request of each series' last unit, as a worker would. */
static inline void build_requests(const bluff_plan *plan)
{
    g_autoptr(bluff_reply) reply = bluff_reply_new();
    bluff_reply *earlier[BLUFF_MAX_STEPS];
    for (int turn = 0; turn < BLUFF_MAX_STEPS; turn++)
        earlier[turn] = reply;
    for (guint i = 0; i < plan->series->len; i++) {
        const bluff_series *series = plan->series->pdata[i];
        uint64_t units = bluff_series_units(series);
        for (int last = 0; units && last < 2; last++) {
            bluff_unit unit = bluff_series_unit(series, units - 1, NULL);
            bluff_request request =
                bluff_unit_request(&unit, last * (series->task->steps - 1), earlier);
            g_assert_true(g_utf8_validate(request.messages[0], -1, NULL));
            bluff_request_clear(&request);
        }
    }
}
