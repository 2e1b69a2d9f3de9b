/* How much memory a job may take on this machine. */
#pragma once

#include <stdint.h>

/* The least of what the kernel has to spare, what this process's cgroups leave, and what Slurm
 * gave the `ranks` ranks of this node. Paths start with `root`, which is "" but in tests. */
uint64_t memory_available(const char *root, int ranks);

/* How often the kernel has killed a process for lack of memory, in any cgroup. */
uint64_t memory_oom_kills(void);
