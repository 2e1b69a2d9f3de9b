/* Figures, which Python draws from the tables' JSON. */
#pragma once

#include "bluff/json.h"

/* Adds the figures of the tables among a report's files to them. Gives figures.json: "figures",
 * each with a "name" and a "caption", and how many were "left_out". Refuses, as bad input, if there
 * is no Python with matplotlib. */
cJSON *figures_draw(GHashTable *files, bluff_error *err);
