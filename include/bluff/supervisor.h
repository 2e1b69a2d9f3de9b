/* Child processes. Forking after MPI_Init is unsafe, and a killed rank cannot clean up, so children
 * belong to a supervisor process. It ends their process groups once its owner is gone, however
 * the owner died. */
#pragma once

#include "bluff/error.h"

typedef struct bluff_supervisor bluff_supervisor;

/* Forks the supervisor: call it before MPI_Init and before any thread starts. */
bluff_supervisor *bluff_supervisor_start(bluff_error *err);

/* Runs `argv` (searched in PATH, no shell) in a process group of its own. `*socket` is the caller's
 * end of the child's stdin and stdout; stderr is inherited, and the environment is as it was
 * at the supervisor's start. The child ignores SIGHUP, SIGINT, SIGTERM, SIGUSR1 and SIGUSR2 unless
 * it sets handlers. Thread-safe. */
bool bluff_supervisor_spawn(bluff_supervisor *self, const char *const *argv, int *socket,
                            bluff_error *err);

/* The same for a server, which may end on SIGTERM, and whose stdout and stderr go to `log_fd`. It
 * may use the cores that its owner has now. One runs at a time. */
bool bluff_supervisor_start_server(bluff_supervisor *self, const char *const *argv, int log_fd,
                                   bluff_error *err);

/* Fails, saying how, once the server has ended. */
bool bluff_supervisor_check_server(bluff_supervisor *self, bluff_error *err);

/* Returns once the server and all that it started are gone. */
void bluff_supervisor_stop_server(bluff_supervisor *self);

/* Ends all children and waits for the supervisor. Accepts NULL. */
void bluff_supervisor_stop(bluff_supervisor *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_supervisor, bluff_supervisor_stop)
