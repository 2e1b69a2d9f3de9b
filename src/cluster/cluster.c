/* A rank's main thread: starting and ending MPI, and carrying messages while a job runs. */
#include "coordinator.h"
#include "launcher.h"
#include "witness.h"
#include "worker.h"
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { FINALIZE_SECONDS = 30 };

/* Signal handlers have no other way to reach the program. */
static volatile sig_atomic_t stop_requested, exit_status;

static void request_stop(int signal_number)
{
    (void)signal_number;
    stop_requested = true;
}

static void exit_now(int signal_number)
{
    (void)signal_number;
    _exit(exit_status);
}

static void handle(int signal_number, void (*handler)(int), int flags)
{
    sigaction(signal_number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

/* Without a launcher there is nobody to reach, so Open MPI need not start a daemon or probe for
 * networks, which takes longer than a small job. */
static void skip_networks_if_alone(void)
{
    if (g_getenv("PMIX_RANK") || g_getenv("PMI_RANK"))
        return;
    /* Inside a step of srun, as in an interactive shell, Open MPI 4 would abort for lack of PMI. */
    g_unsetenv("SLURM_NODELIST");
    g_setenv("OMPI_MCA_ess_singleton_isolated", "1", FALSE);
    /* Lone processes would all get the same folder, and remove it from under each other. */
    g_setenv("OMPI_MCA_orte_create_session_dirs", "0", FALSE);
    g_setenv("OMPI_MCA_pml", "ob1", FALSE);
    g_setenv("OMPI_MCA_btl", "self", FALSE);
}

void bluff_cluster_join(bluff_cluster *self, int threads)
{
    /* Slurm's warning signal would otherwise kill a job that is still starting. */
    handle(SIGUSR1, request_stop, SA_RESTART);
    skip_networks_if_alone();
    witness_start();
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    witness_catch_crashes();
    pid_t launcher = launcher_find();
    bluff_node node;
    *self = (bluff_cluster){.threads = placement_settle(launcher, &node),
                            .run_id = g_random_int(),
                            .terminal_width = launcher_terminal_width(launcher),
                            .link = link_new()};
    MPI_Comm_rank(MPI_COMM_WORLD, &self->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &self->size);
    self->nodes = g_new(bluff_node, self->size);
    MPI_Allgather(&node, sizeof node, MPI_BYTE, self->nodes, sizeof node, MPI_BYTE, MPI_COMM_WORLD);
    MPI_Bcast(&self->run_id, 1, MPI_UINT32_T, 0, MPI_COMM_WORLD);
    const char *from_environment = g_getenv("OMP_NUM_THREADS");
    if (!threads && from_environment)
        threads = MIN(g_ascii_strtoull(from_environment, NULL, 10), BLUFF_MAX_THREADS);
    self->threads = threads ? threads : self->threads;
}

bool bluff_cluster_check_launch(const bluff_cluster *self, bluff_error *err)
{
    return launcher_check_size(self->size, err);
}

/* Handles one message or waits for one, so that a steady stream of reports keeps neither the clock,
 * a signal nor our own worker waiting. */
static void dispatch(cluster_link *link, bluff_worker **workers, coordinator *boss)
{
    link_send_outbox(link);
    message *next = link_receive(link);
    if (!next) {
        link_wait(link);
    } else if (next->kind == MESSAGE_LEAVE) { /* The job never began. */
        for (bluff_lane lane = 0; lane < BLUFF_LANES; lane++)
            worker_deliver(workers[lane], message_new(MESSAGE_LEAVE, 0, lane, link->phase, NULL));
        message_free(next);
    } else if (next->phase != link->phase && !boss) { /* Our workers are still ending. */
        link_put_back(link, next);
        link_wait(link);
    } else if (next->phase != link->phase &&
               next->kind != MESSAGE_SIGNAL) { /* From a stuck rank. */
        message_free(next);
    } else if (next->kind == MESSAGE_BLAME) {
        witness_blame_stall();
        message_free(next);
    } else if (next->kind < MESSAGE_REPORT) {
        worker_deliver(workers[next->lane], next);
    } else {
        coordinator_handle(boss, next);
        message_free(next);
    }
}

static bool have_all_ended(bluff_worker *const *workers)
{
    for (bluff_lane lane = 0; lane < BLUFF_LANES; lane++)
        if (!worker_has_ended(workers[lane]))
            return false;
    return true;
}

bool bluff_cluster_is_signalled(void)
{
    return stop_requested;
}

static bool run_phase(bluff_cluster *self, const bluff_job *job, bluff_work_fn *work,
                      const void *work_context, bluff_error *err)
{
    handle(SIGTERM, request_stop, SA_RESTART);
    handle(SIGINT, request_stop, SA_RESTART | SA_RESETHAND); /* A second Ctrl-C ends it at once. */
    bluff_worker *workers[BLUFF_LANES];
    for (bluff_lane lane = 0; lane < BLUFF_LANES; lane++)
        workers[lane] = worker_start(self->link, lane, work, work_context);
    coordinator *boss = job ? coordinator_start(self, job, err) : NULL;
    for (bool told = false; boss ? coordinator_tick(boss) : !have_all_ended(workers);) {
        if (stop_requested && !told && !bluff_worker_stopped(workers[0])) {
            link_send(self->link, MESSAGE_SIGNAL, 0, 0, NULL);
            told = true;
        }
        witness_tick();
        dispatch(self->link, workers, boss);
    }
    bool ended = !boss || coordinator_finish(boss);
    for (bluff_lane lane = 0; lane < BLUFF_LANES && !self->has_stuck_rank; lane++)
        worker_free(workers[lane]);
    link_next_phase(self->link);
    return ended;
}

bool bluff_cluster_run(bluff_cluster *self, const bluff_job *job, bluff_work_fn *work,
                       const void *work_context, bluff_error *err)
{
    bool ended = run_phase(self, job, work, work_context, err);
    while (!job && !self->link->told_to_leave)
        run_phase(self, NULL, work, work_context, err);
    return ended;
}

void bluff_cluster_leave(bluff_cluster *self, bluff_status status)
{
    fflush(NULL);
    witness_stop();
    if (self->has_stuck_rank) {
        bluff_log("a rank does not answer, so the job is aborted; no result is lost");
        MPI_Abort(MPI_COMM_WORLD, status);
    }
    for (int rank = 1; self->rank == 0 && rank < self->size; rank++)
        link_send(self->link, MESSAGE_LEAVE, rank, 0, NULL);
    while (self->rank != 0 && !self->link->told_to_leave) {
        link_wait(self->link);
        message *last = link_receive(self->link);
        g_clear_pointer(&last, message_free);
    }
    /* MPI_Finalize would wait for ever for a rank that froze at the last moment. */
    exit_status = status;
    handle(SIGALRM, exit_now, 0);
    alarm(FINALIZE_SECONDS);
    while (!link_all_sent(self->link))
        link_wait(self->link);
    MPI_Finalize();
    alarm(0);
    link_free(self->link);
    g_free(self->nodes);
}
