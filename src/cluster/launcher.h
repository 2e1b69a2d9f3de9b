/* What mpirun hides from its ranks: the cores that the job may use, and the user's terminal. */
#pragma once

#include "bluff/error.h"
#include "bluff/schedule.h"
#include <sys/types.h>

/* The mpirun, or its daemon, among this process's ancestors; 0 without one. */
pid_t launcher_find(void);

/* The width of the terminal that shows this process's stderr, or 0. */
int launcher_terminal_width(pid_t launcher);

/* Refuses to be one of several tasks that each believe they are alone. */
bool launcher_check_size(int ranks, bluff_error *err);

/* Collective. Gives this rank's share of its node's cores, having freed the rank from mpirun's
 * default binding if that would leave cores idle. Describes the node too. */
int placement_settle(pid_t launcher, bluff_node *described);
