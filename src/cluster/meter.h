/* Progress on stderr: a bar on a terminal, and a line now and then in a log. */
#pragma once

#include "bluff/schedule.h"

typedef struct {
    int width; /* 0 for a log. */
    bluff_progress at_start;
    gint64 start, next_update;
    bool drawn;
} meter;

meter meter_start(int terminal_width, bluff_progress progress);

/* Cheap when it is not yet time to show anything. */
void meter_update(meter *self, bluff_progress progress);

/* Takes the bar away, so that a line can be printed. */
void meter_clear(meter *self);

void meter_finish(meter *self, bluff_progress progress);
