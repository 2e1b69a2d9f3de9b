/* `bluff fetch`. */
#include "bluff/jury.h"
#include "bluff/prepare.h"
#include "bluff/preview.h"

/* A run leaves this to the server, which has no network on some clusters. */
static void fetch_for_server(const bluff_model *model)
{
    bluff_source source = bluff_model_source(model);
    bluff_error err;
    g_autofree char *folder = bluff_source_fetch(&source, true, &model->checkpoint->commit, &err);
    if (!folder)
        bluff_log("model \"%s\" is not fetched, so its server will need the Hub: %s", model->name,
                  err.message);
}

bool bluff_job_fetch(const char *sweep_path, const bluff_resources *resources, bluff_error *err)
{
    g_autoptr(bluff_plan) plan = bluff_sweep_load(sweep_path, err);
    if (!plan)
        return false;
    if (!bluff_prepare_plan(plan, NULL, resources, err) ||
        !bluff_jury_fetch(plan, NULL, resources, err))
        return bluff_fail_in(err, "%s", sweep_path);
    for (guint i = 0; i < plan->models->len; i++)
        if (bluff_model_server_downloads(plan->models->pdata[i]))
            fetch_for_server(plan->models->pdata[i]);
    return true;
}
