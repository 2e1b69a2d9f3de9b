/* Running a job on MPI ranks. Every rank has a worker thread for each lane, and a main thread that
 * alone talks to MPI and sleeps while it waits. Rank 0's main thread also coordinates. One process
 * without a launcher is a cluster of one rank. */
#pragma once

#include "bluff/bytes.h"
#include "bluff/error.h"
#include "bluff/schedule.h"

enum { BLUFF_MAX_THREADS = 1024 };

typedef struct {
    int rank, size;
    int threads;        /* This rank's share of its node's cores. */
    int terminal_width; /* Of the terminal that shows stderr, through mpirun too; 0 for a log. */
    uint32_t run_id;    /* Random, and the same on all ranks. */
    bluff_node *nodes;  /* Of each rank, with the memory that it had to spare at the start. */
    struct cluster_link *link;
    bool has_stuck_rank;
} bluff_cluster;

/* Starts MPI; collective. `threads` of 0 takes OMP_NUM_THREADS or else shares out the cores. */
void bluff_cluster_join(bluff_cluster *self, int threads);

/* Refuses a launch whose tasks each started as rank 0 of 1. */
bool bluff_cluster_check_launch(const bluff_cluster *self, bluff_error *err);

/* Ends MPI; collective, with rank 0 last. If a rank is stuck, ends the whole job with `status`
 * instead of returning, so record the outcome first. */
void bluff_cluster_leave(bluff_cluster *self, bluff_status status);

/* For long waits before a job: whether SIGUSR1 has reached this rank. */
bool bluff_cluster_is_signalled(void);

/* What this rank's own data takes now. */
uint64_t bluff_cluster_own_memory(void);

/* Should this rank's computing crash it or stall the job, or the kernel kill it for lack of memory,
 * `text` and the cause go to a new file at `path`. NULL withdraws that. */
void bluff_cluster_set_crash_note(const char *path, const char *text);

/* A worker thread's side. */

typedef struct bluff_worker bluff_worker;

/* Gets the job's brief, and returns once the worker is stopped. */
typedef void bluff_work_fn(bluff_worker *worker, bluff_reader brief, const void *context);

/* The next lease and its payload, which stays valid until the next call. False if there is none
 * now or, with `wait`, once the worker is stopped. A lease of no units says to unload. */
bool bluff_worker_take(bluff_worker *self, bool wait, bluff_lease *lease, bluff_reader *payload);
bool bluff_worker_stopped(const bluff_worker *self);
bluff_lane bluff_worker_lane(const bluff_worker *self);

/* An eventfd that is written to whenever there is something to take, or a stop. */
int bluff_worker_wake_fd(const bluff_worker *self);

/* Results for the coordinator gather here until the next report. */
GByteArray *bluff_worker_results(bluff_worker *self);
void bluff_worker_finish(bluff_worker *self, uint32_t stream, uint64_t unit);

/* Sends the results and finished units, and says how many units it would like to hold in all. A
 * worker that holds units and makes no report for long counts as stalled. */
void bluff_worker_report(bluff_worker *self, uint64_t capacity);

/* Says that a stream's resource cannot work here. The rest of the job goes on. */
void bluff_worker_give_up(bluff_worker *self, uint32_t stream, const char *why);

/* The coordinator's side. */

typedef struct {
    bluff_schedule *schedule;
    const char *brief; /* What every worker needs first. */
    int stall_seconds;
    /* Takes a worker's next lease from the schedule, and appends what the worker needs for it. A
     * count of 0 means that there is none now. */
    bool (*lease)(void *context, int worker, uint64_t capacity, bluff_lease *lease,
                  GByteArray *payload, bluff_error *err);
    /* Called before leases go out. */
    bool (*commit)(void *context, bluff_error *err);
    /* Takes a worker's results. Only then do their units count as done. */
    bool (*receive)(void *context, int worker, bluff_reader results, bluff_error *err);
    /* Appends to the progress line. */
    void (*remark)(const void *context, GString *line);
    void *context;
} bluff_job;

/* Rank 0 passes a job, and may call this again with another. It returns when no work is left, or
 * with BLUFF_STOPPED once SIGUSR1, SIGTERM or SIGINT has reached any rank. The other ranks pass
 * NULL, learn of no failures, and work on each job until rank 0 leaves. */
bool bluff_cluster_run(bluff_cluster *self, const bluff_job *job, bluff_work_fn *work,
                       const void *work_context, bluff_error *err);
