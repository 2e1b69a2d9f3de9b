#include "coordinator.h"
#include "meter.h"
#include "watch.h"
#include "worker.h"

/* Remote work waits on the clock for its rates, so it is looked at more often. */
enum { TICK_MS = 100, REMOTE_TICK_MS = 5, STOP_WAIT_SECONDS = 10 };

struct coordinator {
    bluff_cluster *cluster;
    const bluff_job *job;
    uint64_t *capacities; /* Of each worker. */
    watch *watch;
    meter meter;
    gint64 last_tick, next_remote_tick;
    unsigned remote_ticks;
    gint64 stop_deadline; /* 0 while the job goes on. */
    int stopped_workers;
    bluff_error *err;
    bool failed, signalled;
};

static int worker_count(const coordinator *self)
{
    return self->cluster->size * BLUFF_LANES;
}

static void send_to(coordinator *self, int worker, message_kind kind, GByteArray *bytes)
{
    int ranks = self->cluster->size;
    link_send(self->cluster->link, kind, worker % ranks, worker / ranks, bytes);
}

static void send_to_all(coordinator *self, message_kind kind, GByteArray *bytes)
{
    for (int worker = 0; worker < worker_count(self); worker++)
        send_to(self, worker, kind, bytes);
}

static bool has_work_left(const coordinator *self)
{
    bluff_progress progress = bluff_schedule_progress(self->job->schedule);
    return progress.done + progress.abandoned < progress.total;
}

coordinator *coordinator_start(bluff_cluster *cluster, const bluff_job *job, bluff_error *err)
{
    coordinator *self = g_new(coordinator, 1);
    *self =
        (coordinator){cluster,
                      job,
                      g_new0(uint64_t, cluster->size * BLUFF_LANES),
                      watch_new(job->schedule, cluster->size, job->stall_seconds),
                      meter_start(cluster->terminal_width, bluff_schedule_progress(job->schedule)),
                      g_get_monotonic_time(),
                      .err = err};
    g_autoptr(GByteArray) brief = g_byte_array_new();
    bluff_put_text(brief, job->brief);
    send_to_all(self, MESSAGE_BRIEF, brief);
    return self;
}

static void add_lease(GByteArray *leases, const bluff_lease *lease, const GByteArray *payload)
{
    bluff_put(leases, lease, sizeof *lease);
    bluff_put_array(leases, payload->data, payload->len);
}

static void top_up(coordinator *self, int worker)
{
    const bluff_job *job = self->job;
    g_autoptr(GByteArray) leases = g_byte_array_new(), payload = g_byte_array_new();
    while (!self->failed && !self->stop_deadline && !watch_is_silent(self->watch, worker)) {
        bluff_lease lease = {0};
        self->failed = !job->lease(job->context, worker, self->capacities[worker], &lease,
                                   g_byte_array_set_size(payload, 0), self->err);
        if (bluff_schedule_evicts(job->schedule, worker))
            add_lease(leases, &(bluff_lease){0}, &(GByteArray){0});
        if (!lease.count)
            break;
        add_lease(leases, &lease, payload);
    }
    self->failed = self->failed || !job->commit(job->context, self->err);
    if (leases->len && !self->failed)
        send_to(self, worker, MESSAGE_LEASE, leases);
}

static void take_report(coordinator *self, int worker, bluff_reader report)
{
    const bluff_job *job = self->job;
    self->capacities[worker] = bluff_take_u64(&report);
    watch_hear(self->watch, worker);
    self->failed =
        self->failed || !job->receive(job->context, worker, bluff_take_array(&report), self->err);
    while (!self->failed && report.left) {
        finished_unit finished;
        bluff_take(&report, &finished, sizeof finished);
        bluff_schedule_finish(job->schedule, worker, finished.stream, finished.unit);
    }
    top_up(self, worker);
}

static void take_failure(coordinator *self, int worker, bluff_reader bytes)
{
    uint32_t stream = bluff_take_u64(&bytes);
    g_autofree char *why = bluff_take_text(&bytes);
    bluff_failure failure = bluff_schedule_fail(self->job->schedule, worker, stream);
    if (failure != BLUFF_FAILURE_KNOWN)
        bluff_log("rank %d%s: %s", worker % self->cluster->size,
                  failure == BLUFF_FAILURE_PASSED_ON ? " leaves this model to other ranks" : "",
                  why);
    top_up(self, worker);
}

void coordinator_handle(coordinator *self, const message *received)
{
    int worker = received->lane * self->cluster->size + received->rank;
    if (received->kind == MESSAGE_REPORT)
        take_report(self, worker, bluff_reader_of(received->bytes));
    else if (received->kind == MESSAGE_GIVE_UP)
        take_failure(self, worker, bluff_reader_of(received->bytes));
    self->signalled |= received->kind == MESSAGE_SIGNAL;
    self->stopped_workers += received->kind == MESSAGE_STOPPED;
}

/* Without blame, each later run would give its ranks to the same work, and never reach the rest. */
static void end_standstill(coordinator *self)
{
    self->failed = true;
    for (int rank = 0; rank < self->cluster->size; rank++)
        if (watch_is_silent(self->watch, rank))
            send_to(self, rank, MESSAGE_BLAME, NULL);
}

static void look_after_workers(coordinator *self, gint64 now)
{
    /* While rank 0 was suspended or kept by its disk, it could hear nobody. */
    double seconds = MIN((double)(now - self->last_tick) / G_TIME_SPAN_SECOND, 1);
    self->last_tick = now;
    if (!self->failed && !watch_advance(self->watch, seconds, self->err))
        end_standstill(self);
    for (int worker = 0; worker < worker_count(self); worker++)
        top_up(self, worker);
}

static GString *remark_of(const coordinator *self)
{
    GString *remark = g_string_new(NULL);
    self->job->remark(self->job->context, remark);
    return remark;
}

static void keep_time(coordinator *self, gint64 now)
{
    int ranks = self->cluster->size;
    if (now >= self->next_remote_tick) {
        self->next_remote_tick = now + REMOTE_TICK_MS * G_TIME_SPAN_MILLISECOND;
        top_up(self, ranks + self->remote_ticks++ % ranks);
    }
    if (now >= self->last_tick + TICK_MS * G_TIME_SPAN_MILLISECOND)
        look_after_workers(self, now);
    if (meter_is_due(&self->meter)) {
        g_autoptr(GString) remark = remark_of(self);
        meter_update(&self->meter, bluff_schedule_progress(self->job->schedule), remark->str);
    }
}

bool coordinator_tick(coordinator *self)
{
    gint64 now = g_get_monotonic_time();
    if (self->stop_deadline)
        return self->stopped_workers < worker_count(self) && now < self->stop_deadline;
    if (self->failed || self->signalled || !has_work_left(self)) {
        self->stop_deadline = now + STOP_WAIT_SECONDS * G_TIME_SPAN_SECOND;
        send_to_all(self, MESSAGE_STOP, NULL);
    } else {
        keep_time(self, now);
    }
    return true;
}

bool coordinator_finish(coordinator *self)
{
    g_autoptr(GString) remark = remark_of(self);
    meter_finish(&self->meter, bluff_schedule_progress(self->job->schedule), remark->str);
    self->cluster->has_stuck_rank |= self->stopped_workers < worker_count(self);
    bool ended = !self->failed && !has_work_left(self);
    if (!self->failed && !ended)
        bluff_error_set(self->err, BLUFF_STOPPED, "stopped by a signal; the same command resumes");
    watch_free(self->watch);
    g_free(self->capacities);
    g_free(self);
    return ended;
}
