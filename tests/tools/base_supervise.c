/* Usage: base_supervise PROGRAM [ARGUMENT...]
 * Starts the program, passes on its first line, and stops the supervisor at the end of input. */
#include "bluff/supervisor.h"
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    (void)argc;
    bluff_error err = {0};
    g_autoptr(bluff_supervisor) supervisor = bluff_supervisor_start(&err);
    int socket;
    if (!bluff_supervisor_spawn(supervisor, (const char *const *)argv + 1, &socket, &err)) {
        bluff_log("%s", err.message);
        return err.status;
    }
    for (char c = 0; c != '\n' && read(socket, &c, 1) == 1;)
        putchar(c);
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}
