/* Evidence that a rank's own work killed it. One rank's death ends the whole job, so only a later
 * run can act on it. A kill from outside, as by a user or a scheduler, leaves none. */
#pragma once

/* Starts a process that outlives the rank by a moment, so call it before MPI starts. */
void witness_start(void);

/* Call it from the main thread, once MPI has installed its own handlers. */
void witness_catch_crashes(void);

/* Says that a crash of the calling thread is not the work's fault. */
void witness_excuse_thread(void);

/* Blames the work for a stall. A rank that is frozen whole never gets to say so. */
void witness_blame_stall(void);

/* Call it often. It shows that the rank has survived the kernel's kills so far. */
void witness_tick(void);

void witness_stop(void);
