/* Progress on stderr: a bar on a terminal, and a line now and then in a log. */
#pragma once

#include "bluff/schedule.h"

typedef struct {
    int width; /* 0 for a log. */
    bluff_progress at_start;
    gint64 start, next_update;
} meter;

meter meter_start(int terminal_width, bluff_progress progress);

bool meter_is_due(const meter *self);

/* `remark` goes at the end. */
void meter_update(meter *self, bluff_progress progress, const char *remark);

void meter_finish(const meter *self, bluff_progress progress, const char *remark);
