#include "bluff/weights.h"
#include "bluff/refusals.h"
#include <math.h>

/* Published training runs have held the final weights under dozens of steps (EleutherAI/pythia,
 * issue 205), which makes a training curve silently wrong. */
typedef struct {
    GHashTable *holders; /* A file's checksum, and the first model with a step that has it. */
    const bluff_model *last_named;
    size_t count;
} twin_search;

static twin_search twin_search_start(void)
{
    return (twin_search){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), NULL, 0};
}

static double step_of(const bluff_model *model)
{
    return bluff_json_number(model->entry, "step", NAN);
}

static const char *stated_original(const bluff_model *model)
{
    const char *name = bluff_json_text(model->entry, "same_weights_as");
    return name ? name : model->name;
}

static void note_file(twin_search *self, const bluff_model *model, const char *name,
                      const char *checksum)
{
    if (!checksum || isnan(step_of(model)))
        return;
    const bluff_model *first = g_hash_table_lookup(self->holders, checksum);
    if (!first)
        g_hash_table_insert(self->holders, g_strdup(checksum), (void *)model);
    if (!first || step_of(first) == step_of(model) || self->last_named == model)
        return;
    /* An entry with `for` states one original for all its steps, which says nothing of the pairs
     * among the others. */
    if (g_str_equal(stated_original(model), first->name) ||
        g_str_equal(stated_original(first), model->name))
        return;
    bluff_log("model \"%s\" (step %.0f) has the same %s as model \"%s\" (step %.0f)", model->name,
              step_of(model), name, first->name, step_of(first));
    self->last_named = model;
    self->count++;
}

static bool twin_search_end(twin_search *self, bluff_error *err)
{
    g_hash_table_unref(self->holders);
    return !self->count ||
           bluff_refuse(err,
                        "%zu model%s the weights of another step, as named above, so a training "
                        "curve would be wrong; remove them or, if that is right, give each "
                        "\"same_weights_as\": the other model's name",
                        self->count, self->count == 1 ? " has" : "s have");
}

uint64_t bluff_weights_count_missing(const GArray *files, GHashTable *counted)
{
    uint64_t bytes = 0;
    for (guint i = 0; files && i < files->len; i++) {
        const bluff_weight_file *file = &g_array_index(files, bluff_weight_file, i);
        if (!file->is_cached && g_hash_table_add(counted, g_strdup(file->blob)))
            bytes += file->size;
    }
    return bytes;
}

bool bluff_weights_check_hub(const bluff_plan *plan, const bluff_found_model *found,
                             bluff_error *err)
{
    twin_search twins = twin_search_start();
    g_autoptr(GHashTable) counted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint64_t bytes = 0;
    bluff_refusals refused = {0};
    for (guint i = 0; i < plan->models->len; i++) {
        const bluff_model *model = plan->models->pdata[i];
        bluff_source source = bluff_model_source(model);
        bool is_fetched = !model->is_set_aside && !bluff_model_server_downloads(model);
        if (!source.repo || found[i].is_recalled || (!is_fetched && isnan(step_of(model))))
            continue;
        g_autoptr(GArray) files = bluff_source_list_weights(&source, found[i].commit, err);
        /* Trouble with the network is reported by the download, if it lasts. */
        if (!files && is_fetched && bluff_refusals_blame_sweep(err)) {
            bluff_prepare_fail_in(model, err);
            bluff_refusals_add(&refused, err);
        }
        bytes += is_fetched ? bluff_weights_count_missing(files, counted) : 0;
        for (guint j = 0; files && j < files->len; j++) {
            const bluff_weight_file *file = &g_array_index(files, bluff_weight_file, j);
            note_file(&twins, model, file->name, file->checksum);
        }
    }
    return twin_search_end(&twins, err) && bluff_refusals_end(&refused, err) &&
           bluff_download_admit(bytes, err);
}

bool bluff_weights_check_digests(const bluff_plan *plan, bluff_error *err)
{
    twin_search twins = twin_search_start();
    for (guint i = 0; i < plan->models->len; i++) {
        const bluff_model *model = plan->models->pdata[i];
        for (size_t j = 0; model->checkpoint && j < model->checkpoint->file_count; j++) {
            const bluff_checkpoint_file *file = &model->checkpoint->files[j];
            if (g_regex_match_simple("\\.(safetensors|bin|gguf|pt|pth|ckpt)\\z", file->name,
                                     G_REGEX_RAW, 0))
                note_file(&twins, model, file->name, bluff_hash_hex(file->digest).text);
        }
    }
    return twin_search_end(&twins, err);
}
