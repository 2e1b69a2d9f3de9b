/* Rotary positions: their settings, as transformers 4 and 5 spell them, and their frequencies. */
#pragma once

#include "shape.h"

/* Fills in `shape->rope`. Needs the head size. */
bool rope_read(const cJSON *config, network_shape *shape, bluff_error *err);

/* Radians for each position, of one of the size / 2 pairs of dimensions. */
float rope_frequency(const rope_settings *self, int pair);
