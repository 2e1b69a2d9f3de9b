#include "prepare.h"

void found_model_clear(found_model *self)
{
    g_free(self->folder);
    g_free(self->commit);
}

static bool fail_in_model(const bluff_model *model, bluff_error *err)
{
    return bluff_fail_in(err, "model \"%s\"", model->name);
}

bool prepare_find(bluff_model *model, const bluff_resources *resources, found_model *found,
                  bluff_error *err)
{
    bluff_source source = bluff_model_source(model);
    found->folder = bluff_source_fetch(&source, false, &found->commit, err);
    g_autoptr(bluff_backend) backend =
        found->folder ? bluff_backend_open(model, found->folder, resources, err) : NULL;
    /* A local folder's weights are there already. */
    if (!backend || (source.path && !bluff_backend_check_weights(found->folder, err)))
        return fail_in_model(model, err);
    found->facts = backend->facts;
    model->has_template = found->facts.has_template;
    model->parameters = bluff_json_number(model->entry, "parameters", found->facts.parameters);
    return true;
}

bluff_reply *prepare_preview(bluff_backend *backend, const bluff_unit *unit, bluff_error *err)
{
    bluff_request request = bluff_unit_request(unit, 0, NULL);
    g_autoptr(bluff_reply) reply = backend->ops->preview(backend, &request, err);
    bluff_request_clear(&request);
    if (reply && reply->parts[BLUFF_PART_PROMPT]->len)
        return g_steal_pointer(&reply);
    if (reply)
        bluff_error_set(err, BLUFF_BAD_INPUT, "%s", reply->parts[BLUFF_PART_ERROR]->str);
    fail_in_model(unit->series->model, err);
    return NULL;
}

static bool check_template(const bluff_plan *plan, guint model, const found_model *found,
                           const bluff_resources *resources, bluff_error *err)
{
    for (guint task = 0; task < plan->tasks->len; task++) {
        bluff_unit unit = bluff_series_unit(series_of(plan, model, task), 0, NULL);
        if (!unit.series->chat)
            continue;
        g_autoptr(bluff_backend) backend =
            bluff_backend_open(unit.series->model, found->folder, resources, err);
        g_autoptr(bluff_reply) reply = backend ? prepare_preview(backend, &unit, err) : NULL;
        return reply != NULL;
    }
    return true;
}

char *prepare_source_key(const bluff_model *model)
{
    bluff_source source = bluff_model_source(model);
    return source.path ? g_strdup(source.path)
                       : g_strconcat(source.repo, "@", source.revision, NULL);
}

static GHashTable *checkpoints_by_source(const bluff_plan *plan)
{
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; plan && i < plan->models->len; i++) {
        const bluff_model *model = plan->models->pdata[i];
        g_hash_table_insert(table, prepare_source_key(model), model->checkpoint);
    }
    return table;
}

static const bluff_checkpoint *earlier_checkpoint(GHashTable *earlier, const bluff_model *model)
{
    g_autofree char *key = prepare_source_key(model);
    return g_hash_table_lookup(earlier, key);
}

static bool identify(bluff_model *model, found_model *found, const bluff_checkpoint *earlier,
                     bluff_error *err)
{
    bluff_source source = bluff_model_source(model);
    g_autofree char *folder = bluff_source_fetch(&source, true, &found->commit, err);
    if (folder && (source.path || bluff_backend_check_weights(folder, err)))
        model->checkpoint = bluff_checkpoint_read(folder, found->commit, earlier, err);
    return model->checkpoint || fail_in_model(model, err);
}

bool prepare_plan(bluff_plan *plan, const bluff_plan *earlier, const bluff_resources *resources,
                  bluff_error *err)
{
    g_autoptr(GHashTable) known = checkpoints_by_source(earlier);
    g_autoptr(GArray) all = g_array_new(FALSE, TRUE, sizeof(found_model));
    g_array_set_clear_func(all, (GDestroyNotify)found_model_clear);
    g_array_set_size(all, plan->models->len);
    found_model *found = &g_array_index(all, found_model, 0);
    bluff_model **models = (bluff_model **)plan->models->pdata;
    for (guint i = 0; i < all->len; i++) {
        const bluff_checkpoint *before = earlier_checkpoint(known, models[i]);
        found[i].commit = before ? g_strdup(before->commit) : NULL;
        if (!prepare_find(models[i], resources, &found[i], err))
            return false;
    }
    if (!bluff_plan_seal(plan, err))
        return false;
    for (guint i = 0; i < all->len; i++)
        if (!check_template(plan, i, &found[i], resources, err))
            return false;
    for (guint i = 0; i < all->len; i++)
        if (!identify(models[i], &found[i], earlier_checkpoint(known, models[i]), err))
            return false;
    return bluff_plan_seal(plan, err);
}

bool bluff_job_fetch(const char *sweep_path, const bluff_resources *resources, bluff_error *err)
{
    g_autoptr(bluff_plan) plan = bluff_sweep_load(sweep_path, err);
    return plan &&
           (prepare_plan(plan, NULL, resources, err) || bluff_fail_in(err, "%s", sweep_path));
}
