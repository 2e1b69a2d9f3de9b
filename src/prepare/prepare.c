#include "bluff/prepare.h"
#include "bluff/expectations.h"
#include "bluff/refusals.h"
#include "bluff/weights.h"

void bluff_found_model_clear(bluff_found_model *self)
{
    g_free(self->folder);
    g_free(self->commit);
}

static bool find_served(bluff_model *model, bluff_found_model *found, bluff_error *err)
{
    bluff_source source = bluff_model_source(model);
    model->has_template = !model->dialect->is_completion;
    model->parameters = bluff_json_number(model->entry, "parameters", 0);
    if (model->hosting == BLUFF_MANAGED && !bluff_backend_check_command(model, err))
        return false;
    if (source.path && !g_file_test(source.path, G_FILE_TEST_EXISTS))
        return bluff_refuse(err, "%s does not exist; check \"path\"", source.path);
    if (source.path)
        return bluff_path_check_model(source.path, err);
    if (!source.repo)
        return true;
    found->folder = bluff_model_server_downloads(model)
                        ? bluff_source_resolve(&source, &found->commit, err)
                        : bluff_source_fetch(&source, false, &found->commit, err);
    return found->folder != NULL;
}

bool bluff_prepare_find(bluff_model *model, const bluff_resources *resources,
                        bluff_found_model *found, bluff_error *err)
{
    cJSON_Delete(model->findings);
    model->findings = bluff_backend_assume(model);
    if (model->hosting != BLUFF_IN_ENGINE)
        return find_served(model, found, err) || bluff_prepare_fail_in(model, err);
    bluff_source source = bluff_model_source(model);
    found->folder = bluff_source_fetch(&source, false, &found->commit, err);
    g_autoptr(bluff_backend) backend =
        found->folder ? bluff_backend_open(model, found->folder, resources, err) : NULL;
    /* A local folder's weights are there already. */
    if (!backend || (source.path && !bluff_backend_check_weights(found->folder, err)) ||
        !bluff_model_read_generation(model, found->folder, err))
        return bluff_prepare_fail_in(model, err);
    found->facts = backend->facts;
    model->has_template = found->facts.has_template;
    model->parameters = bluff_json_number(model->entry, "parameters", found->facts.parameters);
    return true;
}

bool bluff_prepare_seal(bluff_plan *plan, bluff_error *err)
{
    if (!bluff_plan_seal(plan, err))
        return false;
    for (guint i = 0; i < plan->series->len; i++) {
        const bluff_series *series = plan->series->pdata[i];
        if (series->model->hosting != BLUFF_IN_ENGINE && !bluff_backend_check_series(series, err))
            return bluff_fail_in(err, "model \"%s\" on task \"%s\"", series->model->name,
                                 series->task->name);
    }
    return true;
}

bluff_reply *bluff_prepare_preview(bluff_backend *backend, const bluff_unit *unit, bluff_error *err)
{
    bluff_request request = bluff_unit_request(unit, 0, NULL);
    g_autoptr(bluff_reply) reply = backend->ops->preview(backend, &request, err);
    bluff_request_clear(&request);
    if (reply && reply->parts[BLUFF_PART_PROMPT]->len)
        return g_steal_pointer(&reply);
    if (reply)
        bluff_error_set(err, BLUFF_BAD_INPUT, "%s", reply->parts[BLUFF_PART_ERROR]->str);
    bluff_prepare_fail_in(unit->series->model, err);
    return NULL;
}

static bool check_template(const bluff_plan *plan, guint model, const bluff_found_model *found,
                           const bluff_resources *resources, bluff_error *err)
{
    for (guint task = 0; task < plan->tasks->len; task++) {
        bluff_unit unit = bluff_series_unit(bluff_plan_series_at(plan, model, task), 0, NULL);
        if (!unit.series->chat || unit.series->model->hosting != BLUFF_IN_ENGINE ||
            found->is_recalled)
            continue;
        g_autoptr(bluff_backend) backend =
            bluff_backend_open(unit.series->model, found->folder, resources, err);
        g_autoptr(bluff_reply) reply = backend ? bluff_prepare_preview(backend, &unit, err) : NULL;
        return reply != NULL;
    }
    return true;
}

char *bluff_prepare_source_key(const bluff_model *model)
{
    bluff_source source = bluff_model_source(model);
    if (!source.path && !source.repo)
        return g_strdup(bluff_hash_hex(model->service).text);
    return source.path ? g_strdup(source.path)
                       : g_strconcat(source.repo, "@", source.revision, NULL);
}

bluff_checkpoint *bluff_prepare_copy_checkpoint(const bluff_checkpoint *checkpoint)
{
    g_autoptr(cJSON) json = bluff_checkpoint_to_json(checkpoint);
    return bluff_checkpoint_from_json(json, &(bluff_error){0});
}

static GHashTable *models_by_source(const bluff_plan *plan)
{
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; plan && i < plan->models->len; i++)
        g_hash_table_insert(table, bluff_prepare_source_key(plan->models->pdata[i]),
                            plan->models->pdata[i]);
    return table;
}

static const bluff_model *earlier_model(GHashTable *earlier, const bluff_model *model)
{
    static const bluff_model none = {0};
    g_autofree char *key = bluff_prepare_source_key(model);
    const bluff_model *found = g_hash_table_lookup(earlier, key);
    return found ? found : &none;
}

/* They name a hosted model's cells, which a finished sweep must find again without its server. */
static void recall_findings(const bluff_model *before, bluff_model *model)
{
    bool reasons_as_before = bluff_json_flag(before->entry, "reasoning", false) ==
                             bluff_json_flag(model->entry, "reasoning", false);
    if (model->hosting != BLUFF_HOSTED || !before->findings || !reasons_as_before)
        return;
    cJSON_Delete(model->findings);
    model->findings = cJSON_Duplicate(before->findings, true);
}

/* On the Hub, the commit names the weights, and the server may add files to the snapshot. */
static bluff_checkpoint *identify_served(const bluff_model *model, bluff_found_model *found,
                                         const bluff_checkpoint *earlier, bluff_error *err)
{
    bluff_source source = bluff_model_source(model);
    if (source.path)
        return bluff_checkpoint_read_any(source.path, NULL, earlier, err);
    g_autofree char *folder = bluff_model_server_downloads(model)
                                  ? g_strdup(found->folder)
                                  : bluff_source_fetch(&source, true, &found->commit, err);
    g_autofree char *config = folder ? g_build_filename(folder, "config.json", NULL) : NULL;
    return config ? bluff_checkpoint_read_any(config, found->commit, earlier, err) : NULL;
}

static bool identify(bluff_model *model, bluff_found_model *found, const bluff_checkpoint *earlier,
                     bluff_error *err)
{
    bluff_source source = bluff_model_source(model);
    if ((!source.path && !source.repo) || model->is_set_aside || found->is_recalled)
        return true;
    g_autoptr(bluff_checkpoint) pinned = g_steal_pointer(&model->checkpoint);
    earlier = pinned ? pinned : earlier;
    if (model->hosting == BLUFF_MANAGED) {
        model->checkpoint = identify_served(model, found, earlier, err);
    } else {
        g_autofree char *folder = bluff_source_fetch(&source, true, &found->commit, err);
        if (folder && (source.path || bluff_backend_check_weights(folder, err)))
            model->checkpoint = bluff_checkpoint_read(folder, found->commit, earlier, err);
    }
    return model->checkpoint || bluff_prepare_fail_in(model, err);
}

static bool path_is_gone(const bluff_model *model)
{
    const char *path = bluff_model_source(model).path;
    return path && !g_file_test(path, G_FILE_TEST_EXISTS);
}

static void recall_model(bluff_model *model, const bluff_model *before)
{
    model->checkpoint = bluff_prepare_copy_checkpoint(before->checkpoint);
    model->has_template = before->has_template;
    model->parameters = bluff_json_number(model->entry, "parameters", before->parameters);
    cJSON_Delete(model->findings);
    model->findings = cJSON_Duplicate(before->findings, true);
}

void bluff_prepare_recall_gone(bluff_plan *plan, const bluff_plan *earlier)
{
    g_autoptr(GHashTable) known = models_by_source(earlier);
    for (guint i = 0; i < plan->models->len; i++) {
        bluff_model *model = plan->models->pdata[i];
        const bluff_model *before = earlier_model(known, model);
        if (!path_is_gone(model))
            continue;
        if (!model->checkpoint && before->checkpoint && before->hosting == model->hosting &&
            before->dialect == model->dialect)
            recall_model(model, before);
        if (model->checkpoint)
            bluff_log("model \"%s\": %s is gone; its stored turns count, but it can be asked no "
                      "more",
                      model->name, bluff_model_source(model).path);
    }
}

/* The models of other waves were checked before the first. Doing so again for each wave would ask
 * the Hub about every model every time. */
static bool is_one_wave(const bluff_plan *plan)
{
    for (guint i = 0; i < plan->models->len; i++) {
        const bluff_model *model = plan->models->pdata[i];
        if (bluff_model_source(model).repo && !model->is_set_aside)
            return true;
    }
    return false;
}

static bool find_all(bluff_plan *plan, GHashTable *known, const bluff_resources *resources,
                     bluff_found_model *found, bluff_error *err)
{
    bluff_refusals refused = {0};
    bool is_wave = is_one_wave(plan);
    for (guint i = 0; i < plan->models->len; i++) {
        bluff_model *model = plan->models->pdata[i];
        const bluff_checkpoint *before =
            model->checkpoint ? model->checkpoint : earlier_model(known, model)->checkpoint;
        found[i].commit = before ? g_strdup(before->commit) : NULL;
        found[i].is_recalled =
            model->checkpoint && (path_is_gone(model) || (is_wave && model->is_set_aside));
        if (!found[i].is_recalled && !bluff_prepare_find(model, resources, &found[i], err) &&
            !bluff_refusals_add(&refused, err))
            return false;
    }
    return bluff_refusals_end(&refused, err);
}

bool bluff_prepare_plan(bluff_plan *plan, const bluff_plan *earlier,
                        const bluff_resources *resources, bluff_error *err)
{
    if (!bluff_expectations_admit(plan, earlier, err))
        return false;
    g_autoptr(GHashTable) known = models_by_source(earlier);
    g_autoptr(GArray) all = g_array_new(FALSE, TRUE, sizeof(bluff_found_model));
    g_array_set_clear_func(all, (GDestroyNotify)bluff_found_model_clear);
    g_array_set_size(all, plan->models->len);
    bluff_found_model *found = &g_array_index(all, bluff_found_model, 0);
    bluff_model **models = (bluff_model **)plan->models->pdata;
    if (!find_all(plan, known, resources, found, err) || !bluff_prepare_seal(plan, err))
        return false;
    for (guint i = 0; i < all->len; i++)
        if (!check_template(plan, i, &found[i], resources, err))
            return false;
    if (!bluff_weights_check_hub(plan, found, err))
        return false;
    for (guint i = 0; i < all->len; i++) {
        const bluff_model *before = earlier_model(known, models[i]);
        recall_findings(before, models[i]);
        if (!identify(models[i], &found[i], before->checkpoint, err))
            return false;
    }
    return bluff_weights_check_digests(plan, err) && bluff_plan_seal(plan, err);
}
