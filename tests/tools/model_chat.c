/* Usage: model_chat FOLDER DATE
 * Renders each line of input, a JSON list of messages, and prints {"prompt"} or {"status",
 * "error"}. Like a draining rank, it outlives SIGINT, SIGTERM and SIGUSR1. */
#include "bluff/chat.h"
#include "bluff/json.h"
#include <signal.h>
#include <stdio.h>

static void answer(bluff_chat *chat, const char *line)
{
    bluff_error err = {0};
    g_autoptr(cJSON) request = cJSON_Parse(line), reply = cJSON_CreateObject();
    g_auto(GStrv) messages = bluff_json_strings(request);
    g_autofree char *prompt = bluff_chat_render(chat, messages, &err);
    bluff_json_add_text(reply, prompt ? "prompt" : "error", prompt ? prompt : err.message);
    if (!prompt)
        cJSON_AddNumberToObject(reply, "status", err.status);
    g_autofree char *text = bluff_json_print(reply);
    puts(text);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    (void)argc;
    bluff_error err = {0};
    g_autoptr(bluff_supervisor) supervisor = bluff_supervisor_start(&err);
    g_autoptr(bluff_chat) chat = bluff_chat_open(argv[1], NULL, argv[2], supervisor, &err);
    if (!chat) {
        bluff_log("%s", err.message);
        return err.status;
    }
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGUSR1, SIG_IGN);
    g_autofree char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;)
        answer(chat, line);
    return 0;
}
