/* What people see a metric as, the same in every table. */
#pragma once

#include "bluff/sheet.h"
#include "bluff/slice.h"

typedef struct {
    const char *words; /* Such as "wrong %". Never freed. */
    bluff_style style;
    bluff_style change_style; /* Of a difference or a slope. */
} metric_heading;

metric_heading heading_of_metric(const bluff_task *task, bluff_metric metric);
metric_heading heading_of_measure(const bluff_task *task, const bluff_measure *measure);
