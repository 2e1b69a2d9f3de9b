#include "desk.h"
#include "ask_lease.h"
#include "bluff/verdicts.h"

struct desk {
    const bluff_plan *plan;
    const bluff_model *model;
    uint32_t stream; /* One that needs the model. */
    const bluff_resources *resources;
    outbox *out;
    bluff_backend *backend; /* NULL until it is needed, and once the model has failed. */
    bool has_failed;
    GHashTable *units; /* Every open_unit. */
    GQueue ready;      /* Those whose next turn is not with the back end yet. */
};

typedef struct {
    desk *desk;
    bluff_unit unit; /* Its question is reference-counted. */
    uint32_t stream;
    uint64_t index;
    permit permit;
    GPtrArray *replies;
    bluff_verdict verdict; /* On the last of them. */
    bluff_request request;
} open_unit;

static void release_question(const bluff_question *question)
{
    g_rc_box_release_full((void *)question, (GDestroyNotify)bluff_question_clear);
}

static void open_unit_free(open_unit *self)
{
    self->desk->out->open_units--;
    release_question(self->unit.question);
    g_ptr_array_unref(self->replies);
    bluff_request_clear(&self->request);
    g_free(self);
}

/* Takes a reply, new or stored. */
static void add_reply(open_unit *self, bluff_reply *reply)
{
    bluff_verdicts_add(self->desk->out->records, &self->unit, self->replies->len, reply,
                       &self->verdict);
    g_ptr_array_add(self->replies, reply);
}

static void finish(open_unit *self)
{
    bluff_worker_finish(self->desk->out->worker, self->stream, self->index);
    g_hash_table_remove(self->desk->units, self);
}

static bool has_all_steps(const open_unit *self)
{
    return (int)self->replies->len == self->unit.series->task->steps;
}

/* Without a reply, the request was never sent. */
static void report_attempt(open_unit *self, const bluff_reply *reply, unit_fate fate)
{
    attempt_report report;
    memset(&report, 0, sizeof report); /* Its padding is sent too. */
    report.stream = self->stream;
    report.unit = self->index;
    report.permit = self->permit;
    report.fate = fate;
    report.was_tried = reply != NULL;
    if (reply) {
        report.attempt = reply->attempt;
        report.prompt_tokens = reply->head.prompt_tokens;
        report.charge = bluff_model_charge(self->desk->model, reply, self->permit.reserved);
    }
    bluff_put(self->desk->out->attempts, &report, sizeof report);
    bluff_put_text(self->desk->out->attempts, reply ? reply->parts[BLUFF_PART_ERROR]->str : "");
    self->permit = (permit){0};
    if (fate != UNIT_KEPT)
        g_hash_table_remove(self->desk->units, self);
}

static void name_reply(const open_unit *self, bluff_reply *reply)
{
    int step = self->replies->len, follows = bluff_task_step(self->unit.series->task, step).parent;
    const bluff_reply *parent = step ? self->replies->pdata[follows] : NULL;
    bluff_reply_head named = bluff_unit_step(&self->unit, step, parent ? &parent->head : NULL);
    /* The back end has set what follows the name. */
    memcpy(&reply->head, &named, offsetof(bluff_reply_head, prompt_tokens));
    reply->head.text_hash = bluff_hash_text(reply->parts[BLUFF_PART_RESPONSE]->str).low;
}

static void on_reply(const bluff_request *request, bluff_reply *reply)
{
    open_unit *self = request->owner;
    bluff_hosting hosting = self->desk->model->hosting;
    name_reply(self, reply);
    bluff_batch_add_reply(self->desk->out->records, reply);
    g_autoptr(bluff_reply) failure = bluff_finish_has_reply(reply->head.finish) ? NULL : reply;
    if (!failure)
        add_reply(self, reply);
    bool is_over = failure ? reply->attempt.kind == BLUFF_ATTEMPT_SETTLED : has_all_steps(self);
    bool goes_on = !is_over && !failure && hosting != BLUFF_HOSTED;
    if (goes_on) /* At the head, while the conversation is still in the cache. */
        g_queue_push_head(&self->desk->ready, self);
    if (hosting != BLUFF_IN_ENGINE)
        report_attempt(self, reply, is_over ? UNIT_FINISHED : goes_on ? UNIT_KEPT : UNIT_RETURNED);
    else if (is_over)
        finish(self);
}

static void unpack_unit(desk *self, uint32_t stream, uint64_t index, bluff_question *question,
                        bluff_reader *payload)
{
    const bluff_series *series = self->plan->series->pdata[stream];
    open_unit *added = g_new(open_unit, 1);
    *added = (open_unit){
        self, bluff_series_unit(series, index, g_rc_box_acquire(question)), stream, index,
        .replies = g_ptr_array_new_with_free_func((GDestroyNotify)bluff_reply_free)};
    g_hash_table_add(self->units, added);
    self->out->open_units++;
    bluff_take(payload, &added->permit, sizeof added->permit);
    for (uint64_t stored = bluff_take_u64(payload); stored > 0; stored--)
        add_reply(added, bluff_reply_take(payload));
    if (has_all_steps(added))
        finish(added);
    else
        g_queue_push_tail(&self->ready, added);
}

static bool unpack(desk *self, const bluff_lease *lease, bluff_reader payload, bluff_error *err)
{
    bluff_question *question = NULL;
    bool parsed = true;
    for (uint64_t index = lease->first; parsed && index < lease->first + lease->count; index++) {
        bluff_reader line = bluff_take_array(&payload);
        if (line.left) {
            g_clear_pointer(&question, release_question);
            question = g_rc_box_new0(bluff_question);
            parsed = bluff_question_parse((const char *)line.next, line.left, question, err);
        }
        if (parsed)
            unpack_unit(self, lease->stream, index, question, &payload);
    }
    g_clear_pointer(&question, release_question);
    return parsed;
}

static void drop_all(desk *self)
{
    g_clear_pointer(&self->backend, bluff_backend_close);
    g_queue_clear(&self->ready);
    g_hash_table_remove_all(self->units);
}

static void give_up(desk *self, bluff_error *err)
{
    bluff_error_prefix(err, "model \"%s\" failed on %s, and the others go on", self->model->name,
                       g_get_host_name());
    bluff_worker_give_up(self->out->worker, self->stream, err->message);
    self->has_failed = true;
    if (self->model->hosting == BLUFF_HOSTED)
        desk_return_unsent(self);
    drop_all(self);
}

desk *desk_open(const bluff_plan *plan, uint32_t stream, const bluff_resources *resources,
                outbox *out)
{
    desk *self = g_new(desk, 1);
    *self = (desk){
        plan,   ((bluff_series *)plan->series->pdata[stream])->model,
        stream, resources,
        out,    .units = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)open_unit_free, NULL)};
    return self;
}

void desk_close(desk *self)
{
    drop_all(self);
    g_hash_table_unref(self->units);
    g_free(self);
}

void desk_accept(desk *self, const bluff_lease *lease, bluff_reader payload)
{
    bluff_error err = {BLUFF_FAILED, "it has failed before"};
    if (!unpack(self, lease, payload, &err) || self->has_failed)
        give_up(self, &err);
}

/* Not before a turn is to be asked: judging stored replies again needs no model. */
static bool open_backend(desk *self, bluff_error *err)
{
    const bluff_model *model = self->model;
    self->backend = model->hosting == BLUFF_IN_ENGINE
                        ? bluff_backend_open(model, model->checkpoint->folder, self->resources, err)
                        : bluff_backend_connect(self->plan, model, self->resources, err);
    return self->backend != NULL;
}

static bool submit_ready(desk *self, bluff_error *err)
{
    bluff_backend *backend = self->backend;
    while (self->ready.length && backend->ops->room(backend)) {
        open_unit *next = g_queue_pop_head(&self->ready);
        bluff_request_clear(&next->request);
        next->request = bluff_unit_request(&next->unit, next->replies->len,
                                           (bluff_reply **)next->replies->pdata);
        next->request.failures = next->permit.failures;
        next->request.timeouts = next->permit.timeouts;
        next->request.owner = next;
        if (!backend->ops->submit(backend, &next->request, on_reply, err))
            return false;
    }
    return true;
}

void desk_advance(desk *self)
{
    bluff_error err;
    if (!self->backend && !self->ready.length)
        return;
    if (!(self->backend || open_backend(self, &err)) || !submit_ready(self, &err) ||
        !self->backend->ops->step(self->backend, &err))
        give_up(self, &err);
}

uint64_t desk_capacity(const desk *self)
{
    enum { UNITS_TO_JUDGE = 256 };
    if (!self->backend)
        return self->has_failed ? 0 : UNITS_TO_JUDGE;
    uint64_t wanted = g_hash_table_size(self->units) - self->ready.length +
                      self->backend->ops->room(self->backend);
    /* A spare half keeps a server busy while the coordinator answers. */
    return desk_runs_server(self) ? wanted + wanted / 2 : wanted;
}

bool desk_runs_server(const desk *self)
{
    return self->backend && self->model->hosting == BLUFF_MANAGED;
}

void desk_return_unsent(desk *self)
{
    while (self->ready.length)
        report_attempt(g_queue_pop_head(&self->ready), NULL, UNIT_RETURNED);
}
