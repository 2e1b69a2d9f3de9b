#include "keeper.h"

struct keeper {
    results_lock *lock;
    journal *journal;
    GThread *thread;
    GMutex mutex; /* Held during a round. */
    GCond wake;
    bool stopping;
    int failed; /* Atomic. `failure` does not change once it is set. */
    bluff_error failure;
};

static void do_round(keeper *self)
{
    if (!self->failed &&
        !(lock_beat(self->lock, &self->failure) && journal_sync(self->journal, &self->failure)))
        g_atomic_int_set(&self->failed, true);
}

static void *keep(void *data)
{
    keeper *self = data;
    g_mutex_lock(&self->mutex);
    while (!self->stopping) {
        gint64 deadline = g_get_monotonic_time() + HEARTBEAT_SECONDS * G_TIME_SPAN_SECOND;
        if (!g_cond_wait_until(&self->wake, &self->mutex, deadline))
            do_round(self);
    }
    g_mutex_unlock(&self->mutex);
    return NULL;
}

keeper *keeper_start(results_lock *lock, journal *records)
{
    keeper *self = g_new0(keeper, 1);
    self->lock = lock;
    self->journal = records;
    g_mutex_init(&self->mutex);
    g_cond_init(&self->wake);
    self->thread = g_thread_new("keeper", keep, self);
    return self;
}

bool keeper_check(keeper *self, bool now, bluff_error *err)
{
    if (now) {
        g_mutex_lock(&self->mutex);
        do_round(self);
        g_mutex_unlock(&self->mutex);
    }
    if (!g_atomic_int_get(&self->failed))
        return true;
    *err = self->failure;
    return false;
}

void keeper_stop(keeper *self)
{
    g_mutex_lock(&self->mutex);
    self->stopping = true;
    g_cond_signal(&self->wake);
    g_mutex_unlock(&self->mutex);
    g_thread_join(self->thread);
    g_cond_clear(&self->wake);
    g_mutex_clear(&self->mutex);
    g_free(self);
}
