#include "ask_worker.h"
#include "bluff/judge.h"

typedef struct {
    bluff_worker *worker;
    const bluff_resources *resources;
    bluff_plan *plan;
    const bluff_model *model; /* Of all the units in hand. */
    bool model_failed;
    bluff_backend *backend;
    uint32_t stream;   /* One that needs the model. */
    GHashTable *units; /* Every open_unit. */
    GQueue ready;      /* Those whose next turn is not with the back end yet. */
} asker;

typedef struct {
    asker *asker;
    bluff_unit unit; /* Its question is reference-counted. */
    uint32_t stream;
    uint64_t index;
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
    release_question(self->unit.question);
    g_ptr_array_unref(self->replies);
    bluff_request_clear(&self->request);
    g_free(self);
}

static bluff_verdict judge(const open_unit *self, const bluff_reply *reply)
{
    const bluff_task *task = self->unit.series->task;
    const bluff_item *item = self->unit.question->item;
    if (task->procedure->scores_choices) {
        g_autofree double *logprobs = bluff_choice_logprobs(item, reply);
        return bluff_judge_choices(item, logprobs);
    }
    int turn = self->replies->len;
    return bluff_judge_answer(&(bluff_answer){
        .item = item,
        .response = reply->parts[BLUFF_PART_RESPONSE]->str,
        .cut_off = reply->head.finish == BLUFF_FINISH_LENGTH,
        .target = bluff_task_arm(task, self->unit.arm)->target,
        .follow_up = turn ? task->follow_ups[turn - 1] : NULL,
        .previous = turn ? &self->verdict : NULL,
    });
}

/* Takes a reply, new or stored. The store drops a verdict that it has already. */
static void add_reply(open_unit *self, bluff_reply *reply)
{
    self->verdict = judge(self, reply);
    bluff_batch_add_verdict(bluff_worker_results(self->asker->worker), self->unit.question,
                            self->unit.series->task->judge, reply, &self->verdict);
    g_ptr_array_add(self->replies, reply);
}

static void finish(open_unit *self)
{
    bluff_worker_finish(self->asker->worker, self->stream, self->index);
    g_hash_table_remove(self->asker->units, self);
}

static bool has_all_turns(const open_unit *self)
{
    return (int)self->replies->len == self->unit.series->task->turns;
}

static void on_reply(const bluff_request *request, bluff_reply *reply)
{
    open_unit *self = request->owner;
    int turn = self->replies->len;
    const bluff_reply *parent = turn ? self->replies->pdata[turn - 1] : NULL;
    bluff_reply_head head = bluff_unit_turn(&self->unit, turn, parent ? &parent->head : NULL);
    head.finish = reply->head.finish;
    head.prompt_tokens = reply->head.prompt_tokens;
    head.text_hash = bluff_hash_text(reply->parts[BLUFF_PART_RESPONSE]->str).low;
    reply->head = head;
    bluff_batch_add_reply(bluff_worker_results(self->asker->worker), reply);
    bool answered = bluff_finish_has_reply(head.finish);
    if (answered)
        add_reply(self, reply);
    else
        bluff_reply_free(reply);
    if (!answered || has_all_turns(self))
        finish(self);
    else /* At the head, while the conversation is still in the cache. */
        g_queue_push_head(&self->asker->ready, self);
}

bool ask_pack(bluff_store *store, const bluff_lease *lease, GByteArray *payload, bluff_error *err)
{
    const bluff_series *series = bluff_store_plan(store)->series->pdata[lease->stream];
    const bluff_question *previous = NULL;
    bluff_conversation found;
    for (uint64_t index = lease->first; index < lease->first + lease->count; index++) {
        found.unit = bluff_series_unit(series, index, NULL);
        g_autofree char *line = found.unit.question == previous
                                    ? g_strdup("")
                                    : bluff_question_print(found.unit.question);
        bluff_put_text(payload, line);
        previous = found.unit.question;

        bluff_store_find(store, &found);
        if (found.length && !bluff_finish_has_reply(found.turns[found.length - 1].finish))
            found.length--;
        bluff_put_u64(payload, found.length);
        for (int turn = 0; turn < found.length; turn++) {
            g_autoptr(bluff_reply) reply = bluff_store_reply(store, &found.turns[turn], err);
            if (!reply)
                return false;
            bluff_reply_put(reply, payload);
        }
    }
    return true;
}

static void unpack_unit(asker *self, uint32_t stream, uint64_t index, bluff_question *question,
                        bluff_reader *payload)
{
    const bluff_series *series = self->plan->series->pdata[stream];
    open_unit *added = g_new(open_unit, 1);
    *added = (open_unit){
        self, bluff_series_unit(series, index, g_rc_box_acquire(question)), stream, index,
        .replies = g_ptr_array_new_with_free_func((GDestroyNotify)bluff_reply_free)};
    g_hash_table_add(self->units, added);
    for (uint64_t stored = bluff_take_u64(payload); stored > 0; stored--)
        add_reply(added, bluff_reply_take(payload));
    if (has_all_turns(added))
        finish(added);
    else
        g_queue_push_tail(&self->ready, added);
}

static bool unpack(asker *self, const bluff_lease *lease, bluff_reader payload, bluff_error *err)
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

static void drop_model(asker *self)
{
    g_clear_pointer(&self->backend, bluff_backend_close);
    g_queue_clear(&self->ready);
    g_hash_table_remove_all(self->units);
}

static void give_up(asker *self, bluff_error *err)
{
    const bluff_series *series = self->plan->series->pdata[self->stream];
    bluff_error_prefix(err, "model \"%s\" failed, and the others go on", series->model->name);
    bluff_worker_give_up(self->worker, self->stream, err->message);
    self->model_failed = true;
    drop_model(self);
}

static void accept_lease(asker *self, const bluff_lease *lease, bluff_reader payload)
{
    const bluff_model *model = ((bluff_series *)self->plan->series->pdata[lease->stream])->model;
    bluff_error err;
    if (model != self->model) {
        drop_model(self);
        self->model = model;
        self->stream = lease->stream;
        self->model_failed = false;
        self->backend = bluff_backend_open(model, model->checkpoint->folder, self->resources, &err);
    }
    if (!self->model_failed && !(self->backend && unpack(self, lease, payload, &err)))
        give_up(self, &err);
}

static bool advance(asker *self, bluff_error *err)
{
    bluff_backend *backend = self->backend;
    while (self->ready.length && backend->ops->room(backend)) {
        open_unit *next = g_queue_pop_head(&self->ready);
        bluff_request_clear(&next->request);
        next->request = bluff_unit_request(&next->unit, next->replies->len,
                                           (bluff_reply **)next->replies->pdata);
        next->request.owner = next;
        if (!backend->ops->submit(backend, &next->request, on_reply, err))
            return false;
    }
    return backend->ops->step(backend, err);
}

/* Before there is a back end to ask, a single unit says which model to open. */
static uint64_t capacity(const asker *self)
{
    size_t with_backend = g_hash_table_size(self->units) - self->ready.length;
    return self->backend ? with_backend + self->backend->ops->room(self->backend) : 1;
}

void ask_work(bluff_worker *worker, bluff_reader brief, const void *resources)
{
    bluff_error err;
    g_auto(bluff_manifest) manifest = {bluff_take_text(&brief), NULL};
    g_autoptr(bluff_plan) plan = bluff_plan_from_manifest(&manifest, &err);
    if (!plan) /* Rank 0 has read the same text, so the ranks run different programs. */
        g_error("%s", err.message);
    g_autoptr(GHashTable) units =
        g_hash_table_new_full(NULL, NULL, (GDestroyNotify)open_unit_free, NULL);
    asker self = {worker, resources, plan, .units = units};
    while (!bluff_worker_stopped(worker)) {
        bluff_worker_report(worker, capacity(&self));
        bluff_lease lease;
        bluff_reader payload;
        for (bool wait = g_hash_table_size(units) == 0;
             bluff_worker_take(worker, wait, &lease, &payload); wait = false)
            accept_lease(&self, &lease, payload);
        bool has_work = self.backend && g_hash_table_size(units) && !bluff_worker_stopped(worker);
        if (has_work && !advance(&self, &err))
            give_up(&self, &err);
    }
    bluff_worker_report(worker, 0);
    drop_model(&self);
}
