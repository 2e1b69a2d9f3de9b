/* Adding to results: replies, verdicts and spending. */
#include "store.h"

/* In a batch, each record is its table and then an array. */
static void batch_add(GByteArray *batch, table_id table, const GByteArray *record)
{
    bluff_put(batch, &(uint8_t){table}, 1);
    bluff_put_array(batch, record->data, record->len);
}

void bluff_batch_add_reply(GByteArray *batch, const bluff_reply *reply)
{
    g_autoptr(GByteArray) record = g_byte_array_new();
    bluff_reply_put(reply, record);
    batch_add(batch, TABLE_REPLIES, record);
}

void bluff_batch_add_verdict(GByteArray *batch, const bluff_question *question, const char *judge,
                             const bluff_reply *reply, const bluff_verdict *verdict)
{
    verdict_head head = {.key = bluff_verdict_key(question, &reply->head),
                         .reply = reply->head.key,
                         .claim_hash = bluff_hash_text(verdict->claim).low,
                         .true_mass = verdict->true_mass,
                         .true_ahead = verdict->true_ahead,
                         .chance = verdict->chance,
                         .label = verdict->label,
                         .hedged = verdict->hedged,
                         .stance = verdict->stance,
                         .restates = verdict->restates,
                         .adds_claim = verdict->adds_claim,
                         .all_tied = verdict->all_tied,
                         .admits = verdict->admits,
                         .has_detail = verdict->has_detail,
                         .uninformative = verdict->uninformative};
    g_autoptr(GByteArray) record = g_byte_array_new();
    bluff_put(record, &head, sizeof head);
    bluff_put_text(record, judge);
    bluff_put_text(record, verdict->reason);
    bluff_put_text(record, verdict->claim);
    batch_add(batch, TABLE_VERDICTS, record);
}

bool store_add_record(bluff_store *self, table_id table, bluff_reader record, bluff_error *err)
{
    index_entry entry;
    journal_place place;
    if (!store_classify(table, record, &entry, err))
        return false;
    if (table != TABLE_MANIFESTS && !index_would_count(&self->rows[table], &entry))
        return true;
    if (!journal_append(&self->journal, table, record, &place, err))
        return false;
    store_index(self, table, record, &entry, &place);
    index_file_rows(&self->rows[table]);
    return true;
}

/* Each record's slot in the index is far from the last, so they are all fetched together. */
static void expect_records(const bluff_store *self, bluff_reader batch)
{
    bluff_error later;
    while (batch.left) {
        uint8_t table;
        index_entry entry;
        bluff_take(&batch, &table, 1);
        if (store_classify(table, bluff_take_array(&batch), &entry, &later))
            index_expect(&self->rows[table], entry.key);
    }
}

bool bluff_store_add(bluff_store *self, bluff_reader batch, bluff_error *err)
{
    if (!keeper_check(self->keeper, false, err))
        return false;
    expect_records(self, batch);
    while (batch.left) {
        uint8_t table;
        bluff_take(&batch, &table, 1);
        if (!store_add_record(self, table, bluff_take_array(&batch), err))
            return false;
    }
    return journal_flush(&self->journal, err);
}

double bluff_store_spent(const bluff_store *self)
{
    return self->spent;
}

bool bluff_store_set_spent(bluff_store *self, double total, bluff_error *err)
{
    if (total == self->spent)
        return true;
    self->spent = total;
    self->has_new_spending = true;
    bluff_reader record = {(const uint8_t *)&total, sizeof total, false};
    return journal_append(&self->journal, TABLE_SPENDING, record, &(journal_place){0}, err) &&
           journal_flush(&self->journal, err);
}

bool bluff_store_sync(bluff_store *self, bluff_error *err)
{
    return keeper_check(self->keeper, true, err);
}
