#include "worker.h"
#include "witness.h"
#include <sys/eventfd.h>
#include <unistd.h>

struct bluff_worker {
    bluff_work_fn *work;
    const void *context;
    bluff_lane lane;
    int phase, wake_fd;
    GThread *thread;
    GAsyncQueue *inbox, *outbox;
    int stopped, ended; /* Atomic. */
    message *current;
    bluff_reader leases; /* What is left of the current message. */
    GByteArray *results, *finished;
};

static void post(bluff_worker *self, message_kind kind, GByteArray *bytes)
{
    g_async_queue_push(self->outbox, message_new(kind, 0, self->lane, self->phase, bytes));
}

static void *run(void *data)
{
    bluff_worker *self = data;
    if (self->lane == BLUFF_LANE_REMOTE)
        witness_excuse_thread();
    g_autoptr(message) first = g_async_queue_pop(self->inbox);
    if (first->kind == MESSAGE_BRIEF)
        self->work(self, bluff_reader_of(first->bytes), self->context);
    if (first->kind != MESSAGE_LEAVE)
        post(self, MESSAGE_STOPPED, NULL);
    g_atomic_int_set(&self->ended, true);
    return NULL;
}

bluff_worker *worker_start(cluster_link *link, bluff_lane lane, bluff_work_fn *work,
                           const void *context)
{
    bluff_worker *self = g_new(bluff_worker, 1);
    *self = (bluff_worker){work,
                           context,
                           lane,
                           link->phase,
                           eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                           .inbox = g_async_queue_new_full((GDestroyNotify)message_free),
                           .outbox = link->outbox,
                           .results = g_byte_array_new(),
                           .finished = g_byte_array_new()};
    self->thread = g_thread_new("worker", run, self);
    return self;
}

void worker_deliver(bluff_worker *self, message *delivered)
{
    if (delivered->kind == MESSAGE_STOP || delivered->kind == MESSAGE_LEAVE)
        g_atomic_int_set(&self->stopped, true);
    g_async_queue_push(self->inbox, delivered);
    eventfd_write(self->wake_fd, 1);
}

bool worker_has_ended(const bluff_worker *self)
{
    return g_atomic_int_get(&self->ended);
}

void worker_free(bluff_worker *self)
{
    g_thread_join(self->thread);
    close(self->wake_fd);
    g_clear_pointer(&self->current, message_free);
    g_async_queue_unref(self->inbox);
    g_byte_array_unref(self->results);
    g_byte_array_unref(self->finished);
    g_free(self);
}

bool bluff_worker_stopped(const bluff_worker *self)
{
    return g_atomic_int_get(&self->stopped);
}

bluff_lane bluff_worker_lane(const bluff_worker *self)
{
    return self->lane;
}

int bluff_worker_wake_fd(const bluff_worker *self)
{
    return self->wake_fd;
}

bool bluff_worker_take(bluff_worker *self, bool wait, bluff_lease *lease, bluff_reader *payload)
{
    if (!self->leases.left) {
        g_clear_pointer(&self->current, message_free);
        self->current = wait && !bluff_worker_stopped(self) ? g_async_queue_pop(self->inbox)
                                                            : g_async_queue_try_pop(self->inbox);
        if (!self->current || self->current->kind != MESSAGE_LEASE)
            return false;
        self->leases = bluff_reader_of(self->current->bytes);
    }
    bluff_take(&self->leases, lease, sizeof *lease);
    *payload = bluff_take_array(&self->leases);
    return true;
}

GByteArray *bluff_worker_results(bluff_worker *self)
{
    return self->results;
}

void bluff_worker_finish(bluff_worker *self, uint32_t stream, uint64_t unit)
{
    bluff_put(self->finished, &(finished_unit){stream, unit}, sizeof(finished_unit));
}

void bluff_worker_report(bluff_worker *self, uint64_t capacity)
{
    g_autoptr(GByteArray) report = g_byte_array_new();
    bluff_put_u64(report, capacity);
    bluff_put_array(report, self->results->data, self->results->len);
    bluff_put(report, self->finished->data, self->finished->len);
    g_byte_array_set_size(self->results, 0);
    g_byte_array_set_size(self->finished, 0);
    post(self, MESSAGE_REPORT, report);
}

void bluff_worker_give_up(bluff_worker *self, uint32_t stream, const char *why)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    bluff_put_u64(bytes, stream);
    bluff_put_text(bytes, why);
    post(self, MESSAGE_GIVE_UP, bytes);
}
