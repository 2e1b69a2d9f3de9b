/* chat_helper.py describes the exchange with the helper. */
#include "bluff/chat.h"
#include "bluff/file.h"
#include "folder.h"
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum { RENDERED = '+', REFUSED = '-' };
enum {
    MAX_TEMPLATE_BYTES = 1 << 20,
    MAX_REPLY_BYTES = 32 << 20,
    /* Only for a frozen helper: it limits templates itself, and Python may start slowly from a
     * busy shared file system. */
    TIMEOUT_S = 120,
};

extern const char bluff_model_chat_helper_py[];

struct bluff_chat {
    bluff_supervisor *supervisor;
    char *path;  /* Where the template is, for errors. */
    char *setup; /* The helper's first line; NULL without a template. */
    int socket;  /* Negative while no helper runs. */
    GMutex lock;
};

/* Tokens are strings, or objects that hold one. Null takes an earlier value away. */
static void add_tokens(const cJSON *object, const char *suffix, cJSON *variables)
{
    const cJSON *members = cJSON_IsObject(object) ? object : NULL, *member;
    cJSON_ArrayForEach (member, members) {
        if (!g_str_has_suffix(member->string, suffix))
            continue;
        const char *text =
            cJSON_IsString(member) ? member->valuestring : bluff_json_text(member, "content");
        if (text || cJSON_IsNull(member))
            bluff_json_add_text(variables, member->string, text);
    }
}

/* As in transformers, special_tokens_map.json counts only beside a config of the older form. It
 * then wins, which here means that it comes later among repeated keys. */
static bool read_tokens(const char *folder, const cJSON *config, cJSON *variables, bluff_error *err)
{
    add_tokens(config, "_token", variables);
    add_tokens(bluff_json_get(config, "extra_special_tokens"), "", variables);
    if (bluff_json_get(config, "added_tokens_decoder"))
        return true;
    g_autoptr(cJSON) map = bluff_folder_json(folder, "special_tokens_map.json", false, err);
    add_tokens(map, "_token", variables);
    return map != NULL;
}

/* Gives "" where there is none. */
static char *configured_template(const char *path, const cJSON *config, bluff_error *err)
{
    const cJSON *value = bluff_json_get(config, "chat_template"), *entry;
    const char *text = value ? cJSON_GetStringValue(value) : "";
    if (cJSON_IsObject(value))
        text = bluff_json_text(value, "default");
    cJSON_ArrayForEach (entry, value)
        if (g_strcmp0(bluff_json_text(entry, "name"), "default") == 0)
            text = bluff_json_text(entry, "template");
    if (!text)
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "%s: \"chat_template\" is neither text nor a list with a template named "
                        "\"default\"; put the one to use in " BLUFF_TEMPLATE_FILE,
                        path);
    return g_strdup(text);
}

static char *read_template(bluff_chat *self, const char *folder, const cJSON *config,
                           bluff_error *err)
{
    bool has_file = bluff_folder_has(folder, BLUFF_TEMPLATE_FILE);
    self->path =
        g_build_filename(folder, has_file ? BLUFF_TEMPLATE_FILE : "tokenizer_config.json", NULL);
    return has_file ? bluff_file_read_text(self->path, MAX_TEMPLATE_BYTES, err)
                    : configured_template(self->path, config, err);
}

static bool read_setup(bluff_chat *self, const char *folder, const char *given, const char *date,
                       bluff_error *err)
{
    g_autoptr(cJSON) config = bluff_folder_json(folder, "tokenizer_config.json", false, err);
    if (!config)
        return false;
    if (given)
        self->path = g_strdup("the model's \"chat_template\"");
    g_autofree char *template = given ? g_strdup(given) : read_template(self, folder, config, err);
    if (!template || !*template)
        return template != NULL;
    g_autoptr(cJSON) setup = cJSON_CreateObject();
    bluff_json_add_text(setup, "template", template);
    bluff_json_add_text(setup, "date", date);
    if (!read_tokens(folder, config, cJSON_AddObjectToObject(setup, "variables"), err))
        return false;
    self->setup = bluff_json_print(setup);
    return true;
}

bluff_chat *bluff_chat_open(const char *folder, const char *given, const char *date,
                            bluff_supervisor *supervisor, bluff_error *err)
{
    g_autoptr(bluff_chat) self = g_new(bluff_chat, 1);
    *self = (bluff_chat){.supervisor = supervisor, .socket = -1};
    g_mutex_init(&self->lock);
    return read_setup(self, folder, given, date, err) ? g_steal_pointer(&self) : NULL;
}

bool bluff_chat_has_template(const bluff_chat *self)
{
    return self->setup != NULL;
}

/* The helper exits at the end of its input. */
static void stop_helper(bluff_chat *self)
{
    if (self->socket >= 0)
        close(self->socket);
    self->socket = -1;
}

void bluff_chat_close(bluff_chat *self)
{
    if (!self)
        return;
    stop_helper(self);
    g_mutex_clear(&self->lock);
    g_free(self->path);
    g_free(self->setup);
    g_free(self);
}

/* A failure shows in the reply that follows, where the helper may have left its reason. */
static void send_line(int socket, const char *text)
{
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    for (size_t done = 0, size = strlen(line); done < size;) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(socket, line + done, size - done, MSG_NOSIGNAL));
        if (sent < 0)
            return;
        done += sent;
    }
}

static bool receive_reply(int socket, GString *reply, bluff_error *err)
{
    char piece[1 << 16];
    while (reply->len <= MAX_REPLY_BYTES) {
        ssize_t size = TEMP_FAILURE_RETRY(recv(socket, piece, sizeof piece, 0));
        if (size < 0 && errno == EAGAIN)
            return bluff_fail(err, "no answer came in %d s", TIMEOUT_S);
        if (size <= 0)
            return bluff_fail(err, "it ended without an answer");
        g_string_append_len(reply, piece, size);
        if (!piece[size - 1])
            return reply->len > 1 || bluff_fail(err, "its answer is empty");
    }
    return bluff_fail(err, "its answer does not end");
}

static const char *interpreter(void)
{
    const char *chosen = g_getenv("BLUFF_PYTHON");
    return chosen && *chosen ? chosen : BLUFF_DEFAULT_PYTHON;
}

static bool start_helper(bluff_chat *self, bluff_error *err)
{
    const char *argv[] = {interpreter(), "-c", bluff_model_chat_helper_py, NULL};
    if (!bluff_supervisor_spawn(self->supervisor, argv, &self->socket, err))
        return false;
    struct timeval timeout = {.tv_sec = TIMEOUT_S};
    setsockopt(self->socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(self->socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    send_line(self->socket, self->setup);
    return true;
}

/* True if the reply is the template's, be it a prompt or a refusal. */
static bool ask_helper(bluff_chat *self, char *const *messages, GString *reply, bluff_error *err)
{
    if (self->socket < 0 && !start_helper(self, err))
        return false;
    g_autoptr(cJSON) list = bluff_json_from_strings(messages);
    g_autofree char *request = bluff_json_print(list);
    send_line(self->socket, request);
    if (!receive_reply(self->socket, reply, err))
        return false;
    return reply->str[0] == RENDERED || reply->str[0] == REFUSED ||
           bluff_fail(err, "%.500s", reply->str + 1);
}

static bool render(bluff_chat *self, char *const *messages, GString *reply, bluff_error *err)
{
    if (!self->setup)
        return bluff_refuse(err, "%s has no chat template; set \"chat\" to false", self->path);
    if (!ask_helper(self, messages, reply, err)) {
        stop_helper(self);
        return bluff_fail(err,
                          "cannot render the chat template in %s with %s: %s; install Python 3.9 "
                          "or later with Jinja2 (python3-jinja2, or pip install jinja2), or set "
                          "BLUFF_PYTHON to such an interpreter",
                          self->path, interpreter(), err->message);
    }
    return reply->str[0] == RENDERED ||
           bluff_refuse(err,
                        "%s: the chat template failed: %s; correct it, or set \"chat\" to false",
                        self->path, reply->str + 1);
}

char *bluff_chat_render(bluff_chat *self, char *const *messages, bluff_error *err)
{
    g_autoptr(GString) reply = g_string_new(NULL);
    g_mutex_lock(&self->lock);
    bool rendered = render(self, messages, reply, err);
    g_mutex_unlock(&self->lock);
    return rendered ? g_strdup(reply->str + 1) : NULL;
}
