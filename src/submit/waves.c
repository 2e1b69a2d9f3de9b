#include "waves.h"
#include "bluff/file.h"
#include "bluff/refusals.h"
#include "bluff/weights.h"
#include "bluff/workload.h"
#include <glib/gstdio.h>
#include <math.h>

enum { MAX_LEDGER_BYTES = 64 << 20 };

typedef struct {
    bluff_model *model;
    GArray *files; /* bluff_weight_file. Empty if a server is left to find its own. */
} pending;

struct waves {
    bluff_plan *plan;
    waves_limits limits;
    GArray *models; /* pending */
    guint next;     /* The first that is in no wave yet. */
    guint held_end; /* The first that does not fit beside the present wave. */
    char *ledger_path;
    cJSON *ledger; /* For each blob's path, its "link" and when it was "modified". */
};

static bluff_checkpoint *recall_checkpoint(GHashTable *known, const bluff_model *model,
                                           bluff_error *err)
{
    g_autofree char *key = bluff_prepare_source_key(model), *commit = NULL;
    const bluff_checkpoint *before = g_hash_table_lookup(known, key);
    if (before)
        return bluff_prepare_copy_checkpoint(before);
    /* Its config stands in for it. The engine loads no checkpoint that differs from its record, so
     * no reply is ever filed under this one. */
    bluff_source source = bluff_model_source(model);
    g_autofree char *folder = bluff_source_resolve(&source, &commit, err);
    g_autofree char *config = folder ? g_build_filename(folder, "config.json", NULL) : NULL;
    return config ? bluff_checkpoint_read_any(config, commit, NULL, err) : NULL;
}

bool waves_pin(bluff_plan *plan, const bluff_plan *earlier, bluff_error *err)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; earlier && i < earlier->models->len; i++) {
        const bluff_model *model = earlier->models->pdata[i];
        if (model->checkpoint && model->checkpoint->commit)
            g_hash_table_insert(known, bluff_prepare_source_key(model), model->checkpoint);
    }
    bluff_refusals refused = {0};
    for (guint i = 0; i < plan->models->len; i++) {
        bluff_model *model = plan->models->pdata[i];
        model->is_set_aside = bluff_model_source(model).repo != NULL;
        if (!model->is_set_aside || model->checkpoint ||
            (model->checkpoint = recall_checkpoint(known, model, err)))
            continue;
        bluff_prepare_fail_in(model, err);
        if (!bluff_refusals_add(&refused, err))
            return false;
    }
    return bluff_refusals_end(&refused, err);
}

static bluff_weight_file *file_at(const pending *of, guint index)
{
    return &g_array_index(of->files, bluff_weight_file, index);
}

static pending *model_at(const waves *self, guint index)
{
    return &g_array_index(self->models, pending, index);
}

static GHashTable *blob_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* What a model adds to the `held` blobs, which its own then join. Those that others put in the
 * cache take up none of the limit. */
static uint64_t bytes_to_hold(const waves *self, const pending *of, GHashTable *held)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < of->files->len; i++) {
        const bluff_weight_file *file = file_at(of, i);
        if ((!file->is_cached || bluff_json_get(self->ledger, file->blob)) &&
            g_hash_table_add(held, g_strdup(file->blob)))
            bytes += file->size;
    }
    return bytes;
}

static bool add_model(waves *self, bluff_model *model, bluff_error *err)
{
    bluff_source source = bluff_model_source(model);
    pending added = {model, bluff_source_list_weights(&source, model->checkpoint->commit, err)};
    if (!added.files && !bluff_model_server_downloads(model))
        return false;
    if (!added.files) {
        bluff_log("model \"%s\" is not fetched, so its server needs the Hub and HF_HUB_OFFLINE=0, "
                  "or its files in the cache: %s",
                  model->name, err->message);
        added.files = g_array_new(FALSE, FALSE, sizeof(bluff_weight_file));
    }
    g_array_append_val(self->models, added);
    g_autoptr(GHashTable) held = blob_set();
    uint64_t bytes = bytes_to_hold(self, &added, held);
    g_autofree char *size = g_format_size(bytes);
    return bytes <= self->limits.held ||
           bluff_refuse(err, "its weights alone take %s; raise --disk-gb", size);
}

static bool add_models(waves *self, const bluff_store *store, bluff_error *err)
{
    bluff_refusals refused = {0};
    for (guint i = 0; i < self->plan->models->len; i++) {
        bluff_model *model = self->plan->models->pdata[i];
        if (!model->is_set_aside ||
            (store && !bluff_workload_needs_asking(store, self->plan, model)) ||
            add_model(self, model, err))
            continue;
        bluff_prepare_fail_in(model, err);
        if (!bluff_refusals_add(&refused, err))
            return false;
    }
    return bluff_refusals_end(&refused, err);
}

static uint64_t bytes_missing(const waves *self, guint first, guint end)
{
    g_autoptr(GHashTable) counted = blob_set();
    uint64_t bytes = 0;
    for (guint i = first; i < end; i++)
        bytes += bluff_weights_count_missing(model_at(self, i)->files, counted);
    return bytes;
}

static void pending_clear(pending *self)
{
    g_array_unref(self->files);
}

static double modified(const char *path)
{
    GStatBuf info;
    return g_lstat(path, &info) == 0 && S_ISREG(info.st_mode) ? (double)info.st_mtime : NAN;
}

/* A blob that has been downloaded again since is someone else's. */
static cJSON *load_ledger(const char *path)
{
    g_autoptr(cJSON) noted = bluff_json_load(path, MAX_LEDGER_BYTES, &(bluff_error){0});
    cJSON *ledger = cJSON_CreateObject();
    const cJSON *entry;
    cJSON_ArrayForEach (entry, noted)
        if (entry->string && bluff_json_text(entry, "link") &&
            modified(entry->string) == bluff_json_number(entry, "modified", NAN))
            cJSON_AddItemToObject(ledger, entry->string, cJSON_Duplicate(entry, true));
    return ledger;
}

waves *waves_new(bluff_plan *plan, const bluff_store *store, waves_limits limits,
                 const char *ledger, bluff_error *err)
{
    g_autoptr(waves) self = g_new(waves, 1);
    *self = (waves){plan, limits, g_array_new(FALSE, FALSE, sizeof(pending)),
                    .ledger_path = g_strdup(ledger), .ledger = load_ledger(ledger)};
    g_array_set_clear_func(self->models, (GDestroyNotify)pending_clear);
    if (!add_models(self, store, err))
        return NULL;
    uint64_t bytes = bytes_missing(self, 0, self->models->len);
    if (isinf(limits.held))
        return bluff_download_admit(bytes, err) ? g_steal_pointer(&self) : NULL;
    g_autofree char *all = g_format_size(bytes), *most = g_format_size(limits.held);
    bluff_log("%s of weights in all, of which at most %s will be held at a time", all, most);
    return g_steal_pointer(&self);
}

void waves_free(waves *self)
{
    g_array_unref(self->models);
    cJSON_Delete(self->ledger);
    g_free(self->ledger_path);
    g_free(self);
}

guint waves_models_left(const waves *self)
{
    return self->models->len - self->next;
}

static bool save_ledger(const waves *self, bluff_error *err)
{
    g_autofree char *text = bluff_json_print(self->ledger);
    return bluff_file_write(self->ledger_path, text, err);
}

/* The end of the models that fit in `limit`, from the next, which always counts. */
static guint end_within(const waves *self, double limit)
{
    g_autoptr(GHashTable) held = blob_set();
    guint end = self->next;
    for (uint64_t bytes = 0; end < self->models->len; end++)
        if ((bytes += bytes_to_hold(self, model_at(self, end), held)) > limit)
            break;
    return MAX(end, MIN(self->next + 1, self->models->len));
}

static bool make_room(waves *self, guint end, bluff_error *err)
{
    g_autoptr(GHashTable) wanted = blob_set();
    for (guint i = self->next; i < end; i++)
        bytes_to_hold(self, model_at(self, i), wanted);
    for (cJSON *entry = self->ledger->child, *next = NULL; entry; entry = next) {
        next = entry->next;
        if (g_hash_table_contains(wanted, entry->string))
            continue;
        if (modified(entry->string) == bluff_json_number(entry, "modified", NAN)) {
            g_remove(bluff_json_text(entry, "link"));
            g_remove(entry->string);
        }
        cJSON_Delete(cJSON_DetachItemViaPointer(self->ledger, entry));
    }
    for (guint i = self->next; i < self->models->len; i++)
        for (guint j = 0; j < model_at(self, i)->files->len; j++) {
            bluff_weight_file *file = file_at(model_at(self, i), j);
            file->is_cached = g_file_test(file->blob, G_FILE_TEST_IS_REGULAR);
        }
    return save_ledger(self, err) &&
           bluff_download_admit(bytes_missing(self, self->next, end), err);
}

/* A blob is noted only once it is there, so that the ledger never claims another's download. */
static bool note_downloads(waves *self, const pending *of, bluff_error *err)
{
    for (guint i = 0; i < of->files->len; i++) {
        const bluff_weight_file *file = file_at(of, i);
        if (file->is_cached || isnan(modified(file->blob)) ||
            bluff_json_get(self->ledger, file->blob))
            continue;
        cJSON *entry = cJSON_AddObjectToObject(self->ledger, file->blob);
        cJSON_AddStringToObject(entry, "link", file->link);
        cJSON_AddNumberToObject(entry, "modified", modified(file->blob));
    }
    return save_ledger(self, err);
}

static bool fetch_model(waves *self, const pending *of, bluff_error *err)
{
    if (of->files->len == 0)
        return true;
    for (guint i = 0; i < of->files->len; i++)
        file_at(of, i)->is_cached = g_file_test(file_at(of, i)->blob, G_FILE_TEST_IS_REGULAR);
    bluff_source source = bluff_model_source(of->model);
    g_autofree char *folder =
        bluff_source_fetch(&source, true, &of->model->checkpoint->commit, err);
    bool noted = isinf(self->limits.held) || note_downloads(self, of, err);
    return (folder && noted) || bluff_prepare_fail_in(of->model, err);
}

bool waves_fetch_next(waves *self, bluff_error *err)
{
    for (guint i = 0; i < self->next; i++)
        model_at(self, i)->model->is_set_aside = true;
    guint end = end_within(self, self->limits.wave);
    self->held_end = end_within(self, self->limits.held);
    if (!isinf(self->limits.held) && !make_room(self, self->held_end, err))
        return false;
    for (; self->next < end; self->next++) {
        model_at(self, self->next)->model->is_set_aside = false;
        if (!fetch_model(self, model_at(self, self->next), err))
            return false;
    }
    return true;
}

void waves_fetch_ahead(waves *self)
{
    for (guint i = self->next; i < self->held_end; i++)
        if (!fetch_model(self, model_at(self, i), &(bluff_error){0}))
            return;
}
