/* The plan of the results, and the versions of bluff that wrote them. */
#include "store.h"

/* A record's size has 32 bits, and MPI counts in ints. */
enum { MAX_MANIFEST_BYTES = 2000 * 1000 * 1000 };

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
    return store_add_record(self, TABLE_MANIFESTS, bluff_reader_of(record), err) &&
           journal_flush(&self->journal, err);
}
