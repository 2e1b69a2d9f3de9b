/* What every fuzz target needs. */
#pragma once

#include "scratch.h"
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
