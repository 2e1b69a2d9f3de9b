#include "coordinator.h"
#include "meter.h"
#include "worker.h"

enum { TICK_MS = 100, STOP_WAIT_SECONDS = 10 };

typedef struct {
    uint64_t capacity;
    gint64 last_progress;
} rank_state;

struct coordinator {
    bluff_cluster *cluster;
    const bluff_job *job;
    rank_state *ranks;
    meter meter;
    gint64 next_tick;
    gint64 stop_deadline; /* 0 while the job goes on. */
    int stopped_ranks;
    bluff_error *err;
    bool failed, signalled;
};

static void send_to_all(coordinator *self, message_kind kind, GByteArray *bytes)
{
    for (int rank = 0; rank < self->cluster->size; rank++)
        link_send(self->cluster->link, kind, rank, bytes);
}

static bool has_work_left(const coordinator *self)
{
    bluff_progress progress = bluff_schedule_progress(self->job->schedule);
    return progress.done + progress.abandoned < progress.total;
}

coordinator *coordinator_start(bluff_cluster *cluster, const bluff_job *job, bluff_error *err)
{
    coordinator *self = g_new(coordinator, 1);
    *self = (coordinator){
        cluster, job, g_new0(rank_state, cluster->size),
        meter_start(cluster->terminal_width, bluff_schedule_progress(job->schedule)), .err = err};
    g_autoptr(GByteArray) brief = g_byte_array_new();
    bluff_put_text(brief, job->brief);
    send_to_all(self, MESSAGE_BRIEF, brief);
    return self;
}

static void top_up(coordinator *self, int rank)
{
    const bluff_job *job = self->job;
    if (bluff_schedule_held(job->schedule, rank) == 0)
        self->ranks[rank].last_progress = g_get_monotonic_time();
    for (bluff_lease lease;
         !self->failed && !self->stop_deadline &&
         bluff_schedule_lease(job->schedule, rank, self->ranks[rank].capacity, &lease);) {
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        bluff_put(bytes, &lease, sizeof lease);
        self->failed = !job->pack(job->context, &lease, bytes, self->err);
        if (!self->failed)
            link_send(self->cluster->link, MESSAGE_LEASE, rank, bytes);
    }
}

static void take_report(coordinator *self, int rank, bluff_reader report)
{
    const bluff_job *job = self->job;
    self->ranks[rank] = (rank_state){bluff_take_u64(&report), g_get_monotonic_time()};
    self->failed =
        self->failed || !job->receive(job->context, bluff_take_array(&report), self->err);
    while (!self->failed && report.left) {
        finished_unit finished;
        bluff_take(&report, &finished, sizeof finished);
        bluff_schedule_finish(job->schedule, rank, finished.stream, finished.unit);
    }
    top_up(self, rank);
}

static void take_failure(coordinator *self, int rank, bluff_reader bytes)
{
    uint32_t stream = bluff_take_u64(&bytes);
    g_autofree char *why = bluff_take_text(&bytes);
    if (bluff_schedule_abandon(self->job->schedule, stream)) {
        meter_clear(&self->meter);
        bluff_log("rank %d: %s", rank, why);
    }
    top_up(self, rank);
}

void coordinator_handle(coordinator *self, const message *received)
{
    if (received->kind == MESSAGE_REPORT)
        take_report(self, received->rank, bluff_reader_of(received->bytes));
    else if (received->kind == MESSAGE_GIVE_UP)
        take_failure(self, received->rank, bluff_reader_of(received->bytes));
    self->signalled |= received->kind == MESSAGE_SIGNAL;
    self->stopped_ranks += received->kind == MESSAGE_STOPPED;
}

static void look_after_ranks(coordinator *self, gint64 now)
{
    const bluff_job *job = self->job;
    for (int rank = 0; rank < self->cluster->size; rank++) {
        top_up(self, rank);
        bool silent =
            now - self->ranks[rank].last_progress > job->stall_seconds * G_TIME_SPAN_SECOND;
        if (silent && bluff_schedule_expire(job->schedule, rank)) {
            meter_clear(&self->meter);
            bluff_log("rank %d has made no progress for %d s; others may take its work", rank,
                      job->stall_seconds);
        }
    }
}

bool coordinator_tick(coordinator *self)
{
    gint64 now = g_get_monotonic_time();
    if (self->stop_deadline)
        return self->stopped_ranks < self->cluster->size && now < self->stop_deadline;
    if (self->failed || self->signalled || !has_work_left(self)) {
        self->stop_deadline = now + STOP_WAIT_SECONDS * G_TIME_SPAN_SECOND;
        send_to_all(self, MESSAGE_STOP, NULL);
    } else if (now >= self->next_tick) {
        self->next_tick = now + TICK_MS * G_TIME_SPAN_MILLISECOND;
        look_after_ranks(self, now);
        meter_update(&self->meter, bluff_schedule_progress(self->job->schedule));
    }
    return true;
}

bool coordinator_finish(coordinator *self)
{
    meter_finish(&self->meter, bluff_schedule_progress(self->job->schedule));
    self->cluster->has_stuck_rank = self->stopped_ranks < self->cluster->size;
    bool ended = !self->failed && !has_work_left(self);
    if (!self->failed && !ended)
        bluff_error_set(self->err, BLUFF_STOPPED, "stopped by a signal; the same command resumes");
    g_free(self->ranks);
    g_free(self);
    return ended;
}
