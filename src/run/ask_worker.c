#include "ask_worker.h"
#include "crashes.h"
#include "desk.h"

enum {
    WAIT_MS = 100,
    REPORT_MS = 500,
    DRAIN_SECONDS = 8, /* For paid requests in flight. The coordinator waits a little longer. */
    IDLE_SECONDS = 15, /* After that, a server makes room on its GPUs. A retry comes sooner. */
};

typedef struct {
    bluff_worker *worker;
    ask_setting setting; /* A copy: a stuck worker outlives its phase. */
    const bluff_plan *plan;
    bluff_resources resources;
    outbox outbox;
    GHashTable *desks; /* By model. A computing worker has one at most. */
    desk *current;     /* The one that was given units last. */
    uint64_t capacity; /* As last reported. */
    gint64 next_report, last_busy;
} asker;

static bool is_remote(const asker *self)
{
    return bluff_worker_lane(self->worker) == BLUFF_LANE_REMOTE;
}

static void suspect(const asker *self, const bluff_model *model)
{
    if (!is_remote(self))
        crashes_suspect(self->setting.options->results_path, self->setting.cluster, model);
}

static void close_desks(asker *self)
{
    g_hash_table_remove_all(self->desks);
    self->current = NULL;
    suspect(self, NULL);
}

static desk *open_desk(asker *self, const bluff_model *model, uint32_t stream)
{
    if (!is_remote(self))
        close_desks(self);
    suspect(self, model);
    desk *opened = desk_open(self->plan, stream, &self->resources, &self->outbox);
    g_hash_table_insert(self->desks, (void *)model, opened);
    return opened;
}

static void accept_lease(asker *self, const bluff_lease *lease, bluff_reader payload)
{
    if (!lease->count) {
        close_desks(self);
        return;
    }
    if (!is_remote(self))
        self->resources.cache_bytes = bluff_take_u64(&payload);
    const bluff_model *model = ((bluff_series *)self->plan->series->pdata[lease->stream])->model;
    desk *found = g_hash_table_lookup(self->desks, model);
    self->current = found ? found : open_desk(self, model, lease->stream);
    desk_accept(self->current, lease, payload);
}

/* The coordinator limits remote work, short of what the pool can carry. Before there is a back end
 * to ask, a single unit says which model to open. */
static uint64_t capacity(const asker *self)
{
    if (is_remote(self))
        return bluff_pool_capacity(self->resources.pool);
    return MAX(self->current ? desk_capacity(self->current) : 0, 1);
}

static void report(asker *self, uint64_t wanted, bool even_if_quiet)
{
    outbox *news = &self->outbox;
    gint64 now = g_get_monotonic_time();
    if (!even_if_quiet && !news->records->len && !news->attempts->len && wanted == self->capacity &&
        now < self->next_report)
        return;
    GByteArray *results = bluff_worker_results(self->worker);
    bluff_put_array(results, news->records->data, news->records->len);
    bluff_put(results, news->attempts->data, news->attempts->len);
    g_byte_array_set_size(news->records, 0);
    g_byte_array_set_size(news->attempts, 0);
    bluff_worker_report(self->worker, wanted);
    self->capacity = wanted;
    self->next_report = now + REPORT_MS * G_TIME_SPAN_MILLISECOND;
}

static void advance(asker *self)
{
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, self->desks);
    for (desk *each; g_hash_table_iter_next(&walk, NULL, (void **)&each);)
        desk_advance(each);
}

static bool has_server(const asker *self)
{
    return self->current && desk_runs_server(self->current);
}

static void work_a_little(asker *self)
{
    bool is_idle = !self->outbox.open_units && !has_server(self);
    report(self, capacity(self), is_idle);
    bluff_lease lease;
    bluff_reader payload;
    for (; bluff_worker_take(self->worker, is_idle, &lease, &payload); is_idle = false)
        accept_lease(self, &lease, payload);
    if (bluff_worker_stopped(self->worker))
        return;
    advance(self);
    if (has_server(self) || (is_remote(self) && self->outbox.open_units))
        bluff_pool_wait(self->resources.pool, self->outbox.records->len ? 0 : WAIT_MS);
    if (self->outbox.open_units)
        self->last_busy = g_get_monotonic_time();
    else if (has_server(self) &&
             g_get_monotonic_time() > self->last_busy + IDLE_SECONDS * G_TIME_SPAN_SECOND)
        close_desks(self);
}

static void drain(asker *self)
{
    gint64 deadline = g_get_monotonic_time() + DRAIN_SECONDS * G_TIME_SPAN_SECOND;
    bluff_lease lease;
    bluff_reader payload;
    while (bluff_worker_take(self->worker, false, &lease, &payload))
        accept_lease(self, &lease, payload);
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, self->desks);
    for (desk *each; g_hash_table_iter_next(&walk, NULL, (void **)&each);)
        desk_return_unsent(each);
    while (self->outbox.open_units && g_get_monotonic_time() < deadline) {
        report(self, 0, false);
        bluff_pool_wait(self->resources.pool, WAIT_MS);
    }
}

void ask_work(bluff_worker *worker, bluff_reader brief, const void *context)
{
    ask_setting setting = *(const ask_setting *)context;
    bluff_error err;
    g_auto(bluff_manifest) manifest = {bluff_take_text(&brief), NULL};
    g_autoptr(bluff_plan) plan = bluff_plan_from_manifest(&manifest, &err);
    if (!plan) /* Rank 0 has read the same text, so the ranks run different programs. */
        g_error("%s", err.message);
    g_autoptr(bluff_pool) pool = bluff_pool_new(bluff_worker_wake_fd(worker));
    g_autoptr(GByteArray) records = g_byte_array_new(), attempts = g_byte_array_new();
    g_autoptr(GHashTable) desks =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)desk_close);
    asker self = {
        worker,        setting, plan, setting.options->resources, {worker, records, attempts, 0},
        .desks = desks};
    self.resources.pool = pool;
    while (!bluff_worker_stopped(worker))
        work_a_little(&self);
    if (is_remote(&self))
        drain(&self);
    report(&self, 0, true);
    close_desks(&self);
}
