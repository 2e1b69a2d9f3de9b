#include "parcel.h"

bool parcel_load(parcel *self, bluff_store *store, bluff_error *err)
{
    bluff_conversation found;
    found.unit = self->unit;
    bluff_store_find(store, &found);
    bool failed = found.steps && !bluff_finish_has_reply(found.turns[found.steps - 1].finish);
    self->permit.failed_before = failed;
    self->replies = g_ptr_array_new_with_free_func((GDestroyNotify)bluff_reply_free);
    for (int turn = 0; turn < found.steps - failed; turn++) {
        bluff_reply *reply = bluff_store_reply(store, &found.turns[turn], err);
        if (!reply)
            return false;
        g_ptr_array_add(self->replies, reply);
    }
    return true;
}

bool parcel_needs_asking(const parcel *self)
{
    return (int)self->replies->len < self->unit.series->task->steps;
}

bluff_tokens parcel_most_tokens(const parcel *self)
{
    bluff_request request =
        bluff_unit_request(&self->unit, self->replies->len, (bluff_reply **)self->replies->pdata);
    bluff_tokens most = bluff_request_most_tokens(&request);
    bluff_request_clear(&request);
    return most;
}

void parcel_put(const parcel *self, const char *question, GByteArray *payload)
{
    bluff_put_text(payload, question);
    bluff_put(payload, &self->permit, sizeof self->permit);
    bluff_put_u64(payload, self->replies->len);
    for (guint i = 0; i < self->replies->len; i++)
        bluff_reply_put(self->replies->pdata[i], payload);
}

void parcel_clear(parcel *self)
{
    g_clear_pointer(&self->replies, g_ptr_array_unref);
}
