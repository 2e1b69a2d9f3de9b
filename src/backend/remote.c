/* The back end over a server, hosted or managed. */
#include "probe.h"
#include "server.h"

typedef struct {
    bluff_backend backend;
    const bluff_plan *plan;
    const bluff_model *model;
    bluff_pool *pool;
    managed_server *server; /* NULL for a hosted model. */
    client *client;         /* NULL until a managed server is up. */
    probe *probe;
    bool is_ready;
    size_t concurrency;
} remote_backend;

static bool open_client(remote_backend *self, char *const *urls, const char *default_name,
                        bluff_error *err)
{
    const bluff_model *model = self->model;
    const char *name = bluff_json_text(model->entry, "model");
    name = name ? name : default_name ? default_name : model->name;
    self->client = client_open(wire_for(model, model->findings), urls, name, self->pool, err);
    return self->client != NULL;
}

/* The plan was made before a managed server could be asked, and must turn out to be true. */
static bool check_as_planned(const remote_backend *self, const cJSON *findings, bluff_error *err)
{
    bluff_model probed = *self->model;
    probed.findings = (cJSON *)findings;
    bool is_news = bluff_json_flag(findings, "reasons", false) &&
                   !bluff_json_flag(self->model->findings, "reasons", false);
    if (is_news && !bluff_json_get(probed.entry, "reasoning"))
        return bluff_fail(err, "it reasons before it answers, which takes many tokens; add "
                               "\"reasoning\": true to its entry");
    if (bluff_findings_refuse(findings, "temperature"))
        return bluff_fail(err, "its server takes no \"temperature\"; start it yourself, and give "
                               "its \"url\" instead of \"serve\"");
    bluff_series *const *all = bluff_plan_series_of(self->plan, self->model);
    for (guint task = 0; task < self->plan->tasks->len; task++) {
        bluff_series series = *all[task];
        series.model = &probed;
        if (!bluff_backend_check_series(&series, err))
            return false;
    }
    return true;
}

static bool step_server(remote_backend *self, bluff_error *err)
{
    if (!server_step(self->server, err))
        return false;
    if (self->client || !server_url(self->server))
        return true;
    if (!open_client(self, (char *[]){(char *)server_url(self->server), NULL},
                     server_checkpoint(self->server), err))
        return false;
    self->probe = probe_start(self->client, self->plan, self->model, NULL);
    return true;
}

static bool remote_step(bluff_backend *backend, bluff_error *err)
{
    remote_backend *self = (remote_backend *)backend;
    if (self->server && !step_server(self, err))
        return false;
    if (self->client)
        client_step(self->client);
    if (self->is_ready || !self->probe)
        return true;
    if (!probe_step(self->probe, err))
        return false;
    const cJSON *findings = probe_findings(self->probe);
    self->is_ready = findings != NULL;
    return !findings || !self->server || check_as_planned(self, findings, err);
}

static bool remote_submit(bluff_backend *backend, const bluff_request *request,
                          bluff_reply_fn *on_reply, bluff_error *err)
{
    (void)err;
    client_send(((remote_backend *)backend)->client, request, 0, on_reply);
    return true;
}

static size_t remote_room(const bluff_backend *backend)
{
    const remote_backend *self = (const remote_backend *)backend;
    return self->is_ready
               ? self->concurrency - MIN(self->concurrency, client_in_flight(self->client))
               : 0;
}

static void remote_close(bluff_backend *backend)
{
    remote_backend *self = (remote_backend *)backend;
    g_clear_pointer(&self->client, client_close);
    g_clear_pointer(&self->probe, probe_free);
    g_clear_pointer(&self->server, server_stop);
    g_free(self);
}

bluff_backend *bluff_backend_connect(const bluff_plan *plan, const bluff_model *model,
                                     const bluff_resources *resources, bluff_error *err)
{
    static const bluff_backend_ops ops = {NULL, remote_submit, remote_step, remote_room,
                                          remote_close};
    remote_backend *self = g_new(remote_backend, 1);
    *self = (remote_backend){{.ops = &ops},
                             plan,
                             model,
                             resources->pool,
                             .is_ready = model->hosting == BLUFF_HOSTED,
                             .concurrency = bluff_json_number(model->entry, "concurrency", 1)};
    g_auto(GStrv) urls = bluff_json_strings(bluff_json_get(model->entry, "url"));
    if (model->hosting == BLUFF_HOSTED
            ? open_client(self, urls, NULL, err)
            : (self->server = server_new(plan, model, resources, err)) != NULL)
        return &self->backend;
    remote_close(&self->backend);
    return NULL;
}

void bluff_backend_start_probe(bluff_backend *backend, bluff_purse *purse)
{
    remote_backend *self = (remote_backend *)backend;
    self->is_ready = false;
    self->probe = probe_start(self->client, self->plan, self->model, purse);
}

const cJSON *bluff_backend_findings(const bluff_backend *backend)
{
    return probe_findings(((const remote_backend *)backend)->probe);
}
