/* Adding to results: manifests, replies and verdicts. */
#include "store.h"

/* A record's size has 32 bits, and MPI counts in ints. */
enum { MAX_MANIFEST_BYTES = 2000 * 1000 * 1000 };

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

static bool add_record(bluff_store *self, table_id table, bluff_reader record, bluff_error *err)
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
        if (!add_record(self, table, bluff_take_array(&batch), err))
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

static bluff_hash hash_manifest(const bluff_manifest *manifest)
{
    return bluff_hash_and_text(bluff_hash_text(manifest->sweep), manifest->questions);
}

static void load_versions(bluff_store *self, const char *origin)
{
    bluff_error ignored;
    g_autoptr(cJSON) json = bluff_json_parse(origin, strlen(origin), "origin", 1, &ignored);
    g_strfreev(self->versions);
    self->versions = bluff_json_strings(bluff_json_get(json, "versions"));
}

bool store_load_plan(bluff_store *self, bluff_error *err)
{
    size_t count = self->rows[TABLE_MANIFESTS].entries->len;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    if (count == 0 || !store_record(self, TABLE_MANIFESTS, count - 1, bytes, err))
        return count == 0;
    bluff_reader record = bluff_reader_of(bytes);
    g_auto(bluff_manifest) manifest = {bluff_take_text(&record), NULL};
    manifest.questions = bluff_take_text(&record);
    g_autofree char *origin = bluff_take_text(&record);
    g_clear_pointer(&bytes, g_byte_array_unref); /* As big as all the questions. */
    load_versions(self, origin);
    self->manifest = hash_manifest(&manifest);
    self->plan = bluff_plan_from_manifest(&manifest, err);
    return self->plan || bluff_fail_in(err, "%s", self->path);
}

bool store_load_outline(bluff_store *self)
{
    enum { SWEEP, QUESTIONS, ORIGIN };
    size_t count = file_reader_rows(self->file, TABLE_MANIFESTS);
    if (count == 0 || self->audits->len)
        return false;
    g_autofree char *sweep = file_reader_text(self->file, TABLE_MANIFESTS, SWEEP, count - 1);
    g_autofree char *origin = file_reader_text(self->file, TABLE_MANIFESTS, ORIGIN, count - 1);
    if (!sweep || !origin)
        return false;
    load_versions(self, origin);
    self->plan = bluff_plan_outline(sweep, file_reader_rows(self->file, TABLE_TURNS));
    return self->plan != NULL;
}

const bluff_plan *bluff_store_plan(const bluff_store *self)
{
    return self->plan;
}

const char *const *bluff_store_versions(const bluff_store *self)
{
    static const char *const none[] = {NULL};
    return self->versions ? (const char *const *)self->versions : none;
}

static bool is_known_version(const bluff_store *self)
{
    return g_strv_contains(bluff_store_versions(self), BLUFF_VERSION);
}

/* Replies outlive the manifest under which they came, so each origin lists the earlier versions. */
static char *describe_origin(const bluff_store *self)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%TZ");
    g_autoptr(cJSON) origin = cJSON_CreateObject();
    cJSON *versions = cJSON_AddArrayToObject(origin, "versions");
    for (const char *const *each = bluff_store_versions(self); *each; each++)
        cJSON_AddItemToArray(versions, cJSON_CreateString(*each));
    if (!is_known_version(self))
        cJSON_AddItemToArray(versions, cJSON_CreateString(BLUFF_VERSION));
    cJSON_AddStringToObject(origin, "bluff", BLUFF_VERSION);
    cJSON_AddStringToObject(origin, "time", time);
    return bluff_json_print(origin);
}

bool bluff_store_set_plan(bluff_store *self, bluff_plan *plan, bluff_error *err)
{
    bluff_plan_free(self->plan);
    self->plan = plan;
    g_auto(bluff_manifest) manifest = bluff_plan_manifest(plan);
    bluff_hash before = self->manifest;
    self->manifest = hash_manifest(&manifest);
    if (bluff_hash_equal(before, self->manifest) && is_known_version(self))
        return true;
    if (strlen(manifest.sweep) + strlen(manifest.questions) > MAX_MANIFEST_BYTES)
        return bluff_refuse(err, "the sweep and its questions are over 2 GB; split the sweep");
    g_autofree char *origin = describe_origin(self);
    load_versions(self, origin);
    g_autoptr(GByteArray) record = g_byte_array_new();
    bluff_put_text(record, manifest.sweep);
    bluff_put_text(record, manifest.questions);
    bluff_put_text(record, origin);
    bluff_manifest_clear(&manifest);
    return add_record(self, TABLE_MANIFESTS, bluff_reader_of(record), err) &&
           journal_flush(&self->journal, err);
}
