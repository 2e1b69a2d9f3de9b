#include "server.h"
#include "key.h"
#include "node.h"
#include "wire.h"
#include <fcntl.h>
#include <unistd.h>

#define LOOPBACK "127.0.0.1"
#define BEYOND_LOOPBACK                                                                            \
    "beyond this node, where anyone could use it; add \"--host\", \"{host}\" to \"serve\""

enum { CHECK_MS = 100, DEFAULT_START_SECONDS = 1800, TAIL_BYTES = 8192, TAIL_LINES = 20 };

struct managed_server {
    const bluff_plan *plan;
    const bluff_model *model;
    const bluff_resources *resources;
    char *checkpoint, *log_path, *url;
    char **visible_gpus;
    guint gpus;
    GArray *claims;
    int port; /* 0 until it is started. */
    int log_fd;
    off_t log_start;
    bluff_route *health;
    bool has_waited, is_asked, has_answered, has_shown_log;
    gint64 next_check, deadline;
};

static char *find_checkpoint(const bluff_model *model)
{
    bluff_source source = bluff_model_source(model);
    if (!source.repo)
        return g_strdup(source.path);
    return g_strdup(bluff_model_server_downloads(model) ? source.repo : model->checkpoint->folder);
}

static char **command_of(const bluff_model *model)
{
    return bluff_json_strings(bluff_json_get(model->entry, "serve"));
}

bool bluff_backend_check_command(const bluff_model *model, bluff_error *err)
{
    g_auto(GStrv) arguments = command_of(model);
    g_autofree char *line = g_strjoinv(" ", arguments);
    if (strchr(arguments[0], '='))
        return bluff_refuse(err, "the program in \"serve\" has a \"=\" in its name; to set "
                                 "variables, begin the list with \"env\"");
    return !g_regex_match_simple("(^|[ /])vllm( serve |\\.entrypoints\\.)", line, 0, 0) ||
           g_regex_match_simple(" --(host|config)[ =]", line, 0, 0) ||
           bluff_refuse(err, "vLLM would listen " BEYOND_LOOPBACK);
}

bool bluff_backend_check_program(const bluff_model *model, bluff_error *err)
{
    g_auto(GStrv) arguments = command_of(model);
    const char *name = arguments[0];
    bool has_folder = strchr(name, '/');
    g_autofree char *place =
        has_folder && !g_path_is_absolute(name)
            ? g_build_filename(bluff_json_text(model->entry, "folder"), name, NULL)
            : g_strdup(name);
    g_autofree char *found = g_find_program_in_path(place);
    /* A placeholder may stand for the program, if that is the checkpoint itself. */
    return found || strchr(name, '{') ||
           bluff_fail(err, "%s is %s on %s; install it, or correct \"serve\"", place,
                      has_folder ? "no executable file" : "not on PATH", g_get_host_name());
}

managed_server *server_new(const bluff_plan *plan, const bluff_model *model,
                           const bluff_resources *resources, bluff_error *err)
{
    const char *path = bluff_model_source(model).path;
    if (!bluff_backend_check_program(model, err) ||
        (path && !bluff_checkpoint_verify(model->checkpoint, path, err)))
        return NULL;
    managed_server *self = g_new(managed_server, 1);
    *self = (managed_server){plan,
                             model,
                             resources,
                             find_checkpoint(model),
                             .visible_gpus = gpus_visible(),
                             .claims = claims_new(),
                             .log_fd = -1};
    guint available = g_strv_length(self->visible_gpus);
    self->gpus = bluff_json_number(model->entry, "gpus", available > 0);
    if (self->gpus <= available)
        return self;
    bluff_error_set(err, BLUFF_FAILED,
                    "\"gpus\" is %u, but this rank sees %u on %s; ask Slurm for more, or lower it",
                    self->gpus, available, g_get_host_name());
    server_stop(self);
    return NULL;
}

static bool open_log(managed_server *self, bluff_error *err)
{
    enum { MOST_NAME_BYTES = 150 };
    const bluff_resources *resources = self->resources;
    g_autofree char *plain = g_strcanon(g_strndup(self->model->name, MOST_NAME_BYTES),
                                        G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-.", '_');
    self->log_path =
        g_strdup_printf("%s/%s.rank%d.log", resources->log_folder, plain, resources->rank);
    g_mkdir_with_parents(resources->log_folder, 0777);
    self->log_fd = open(self->log_path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    self->log_start = lseek(self->log_fd, 0, SEEK_END);
    return self->log_fd >= 0 ||
           bluff_fail(err, "cannot write %s; put the results where every node can write",
                      self->log_path);
}

/* Other models' keys are none of its business, and it is no rank of this job. */
static void add_unset(const managed_server *self, GStrvBuilder *command)
{
    g_autoptr(GHashTable) secrets = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < self->plan->models->len; i++) {
        const bluff_model *other = self->plan->models->pdata[i];
        const char *variable = other->hosting == BLUFF_IN_ENGINE ? NULL : wire_key_variable(other);
        if (variable && g_strcmp0(variable, wire_key_variable(self->model)) != 0)
            g_hash_table_add(secrets, (char *)variable);
    }
    if (bluff_model_server_downloads(self->model))
        g_hash_table_remove(secrets, "HF_TOKEN");
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_hash_table_contains(secrets, *name) ||
            g_regex_match_simple("^(OMPI|PMIX?)_", *name, 0, 0)) {
            g_strv_builder_add(command, "-u");
            g_strv_builder_add(command, *name);
        }
}

static void add_arguments(const managed_server *self, GStrvBuilder *command)
{
    g_autoptr(cJSON) values = cJSON_CreateObject();
    bluff_json_add_text(values, "host", LOOPBACK);
    cJSON_AddNumberToObject(values, "port", self->port);
    bluff_json_add_text(values, "checkpoint", self->checkpoint);
    bluff_json_add_text(values, "revision",
                        self->model->checkpoint ? self->model->checkpoint->commit : NULL);
    g_auto(GStrv) arguments = bluff_model_serve_arguments(self->model, values);
    for (char **argument = arguments; *argument; argument++)
        g_strv_builder_add(command, *argument);
}

static void add_variable(GStrvBuilder *command, const char *name, const char *value)
{
    g_autofree char *assignment = g_strconcat(name, "=", value, NULL);
    g_strv_builder_add(command, assignment);
}

static void add_share_of_node(const managed_server *self, const char *gpus, GStrvBuilder *command)
{
    /* llama-server counts the node's cores, not its own, and crawls with more threads than those.
     */
    g_autofree char *threads = g_strdup_printf("%d", self->resources->threads);
    if (!g_getenv("LLAMA_ARG_THREADS"))
        add_variable(command, "LLAMA_ARG_THREADS", threads);
    if (!g_getenv("CUDA_DEVICE_ORDER"))
        add_variable(command, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
    /* An empty list would also hide the GPUs that bluff cannot find, such as AMD's. */
    if (self->visible_gpus[0] || bluff_json_get(self->model->entry, "gpus"))
        add_variable(command, "CUDA_VISIBLE_DEVICES", gpus);
}

/* env(1) sets the folder and the variables, and then becomes the server. */
static char **make_command(const managed_server *self, const char *gpus)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_autofree char *folder =
        g_strconcat("--chdir=", bluff_json_text(self->model->entry, "folder"), NULL);
    g_strv_builder_add(command, "env");
    g_strv_builder_add(command, folder);
    add_unset(self, command);
    add_share_of_node(self, gpus, command);
    add_arguments(self, command);
    return g_strv_builder_end(command);
}

static bool start_if_gpus_are_free(managed_server *self, bluff_error *err)
{
    g_autofree char *gpus =
        gpus_claim(self->claims, self->visible_gpus, self->gpus, self->resources->rank);
    if (!gpus) {
        if (!self->has_waited)
            bluff_log("model \"%s\" waits for %u free GPUs on %s", self->model->name, self->gpus,
                      g_get_host_name());
        self->has_waited = true;
        return true;
    }
    if (!(self->port = port_claim(self->claims)))
        return bluff_fail(err, "%s has no free port for a server", g_get_host_name());
    g_autofree char *health = g_strdup_printf("http://" LOOPBACK ":%d/health", self->port);
    self->health = bluff_route_open(self->resources->pool, health, NULL);
    self->deadline = g_get_monotonic_time() +
                     bluff_json_number(self->model->entry, "start_timeout", DEFAULT_START_SECONDS) *
                         G_TIME_SPAN_SECOND;
    g_auto(GStrv) command = make_command(self, gpus);
    if (!open_log(self, err))
        return false;
    bluff_log("starting a server for model \"%s\" on %s; its log is %s", self->model->name,
              g_get_host_name(), self->log_path);
    return bluff_supervisor_start_server(self->resources->supervisor, (const char *const *)command,
                                         self->log_fd, err);
}

static void show_tail(const managed_server *self)
{
    char tail[TAIL_BYTES];
    off_t start = MAX(lseek(self->log_fd, 0, SEEK_END) - TAIL_BYTES, self->log_start);
    ssize_t size = pread(self->log_fd, tail, sizeof tail, start);
    g_autoptr(GString) text = g_string_new_len(tail, MAX(size, 0));
    g_autofree char *key = key_read(self->model, &(bluff_error){0});
    key_scrub(key, text);
    /* A progress bar ends its lines with a carriage return alone. */
    g_string_replace(text, "\r\n", "\n", 0);
    g_auto(GStrv) lines = g_strsplit_set(g_strchomp(text->str), "\r\n", 0);
    guint count = g_strv_length(lines);
    /* The first line may be cut, in the middle of a key too. */
    for (guint i = MAX(count - MIN(count, TAIL_LINES), start > self->log_start); i < count; i++)
        bluff_log("%s | %s", self->model->name, lines[i]);
}

static bool fail_with_log(managed_server *self, const char *what, bluff_error *err)
{
    self->has_shown_log = true;
    show_tail(self);
    return bluff_fail(err, "its server %s; the last lines of %s are above", what, self->log_path);
}

static bool check_alive(managed_server *self, bluff_error *err)
{
    bluff_error end;
    return bluff_supervisor_check_server(self->resources->supervisor, &end) ||
           fail_with_log(self, end.message, err);
}

/* A server without this page answers 404 once it is up, and one that is loading 503. */
static void on_health(const bluff_http_reply *reply, void *owner)
{
    managed_server *self = owner;
    self->is_asked = false;
    self->has_answered = !reply->fault && reply->status < 500;
}

static bool await_health(managed_server *self, bluff_error *err)
{
    if (port_is_public(self->port))
        return bluff_fail(err, "its server listens " BEYOND_LOOPBACK);
    if (self->has_answered) {
        const char *path =
            strstr(bluff_json_text(self->model->entry, "url"), "{port}") + strlen("{port}");
        self->url = g_strdup_printf("http://" LOOPBACK ":%d%s", self->port, path);
    } else if (g_get_monotonic_time() > self->deadline) {
        return fail_with_log(self, "was not ready within \"start_timeout\"", err);
    } else if (!self->is_asked) {
        self->is_asked = true;
        bluff_route_send(self->health, NULL, on_health, self);
    }
    return true;
}

bool server_step(managed_server *self, bluff_error *err)
{
    gint64 now = g_get_monotonic_time();
    if (now < self->next_check)
        return true;
    self->next_check = now + CHECK_MS * G_TIME_SPAN_MILLISECOND;
    if (!self->port)
        return start_if_gpus_are_free(self, err);
    return check_alive(self, err) && (self->url || await_health(self, err));
}

const char *server_url(const managed_server *self)
{
    return self->url;
}

const char *server_checkpoint(const managed_server *self)
{
    return self->checkpoint;
}

void server_stop(managed_server *self)
{
    bluff_error death;
    /* Failed requests may have ended the model's work before a step saw why. */
    if (self->url && !self->has_shown_log && !check_alive(self, &death))
        bluff_log("model \"%s\": %s", self->model->name, death.message);
    if (self->health) {
        bluff_route_close(self->health);
        bluff_supervisor_stop_server(self->resources->supervisor);
    }
    close(self->log_fd);
    g_array_unref(self->claims);
    g_strfreev(self->visible_gpus);
    g_free(self->checkpoint);
    g_free(self->log_path);
    g_free(self->url);
    g_free(self);
}
