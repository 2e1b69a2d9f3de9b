#include "launcher.h"
#include <fcntl.h>
#include <glib.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The program's own name: on Debian, `mpirun` is a chain of links to one of these. */
static gboolean is_launcher(pid_t pid)
{
    static const char *const names[] = {"orterun", "orted", "prterun", "prte", "prted", NULL};
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *program = g_file_read_link(link, NULL);
    g_autofree char *name = g_path_get_basename(program ? program : "");
    return g_strv_contains(names, name);
}

static pid_t parent_of(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid), *status = NULL;
    const char *line =
        g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "\nPPid:") : NULL;
    return line ? g_ascii_strtoll(line + strlen("\nPPid:"), NULL, 10) : 0;
}

pid_t launcher_find(void)
{
    /* A wrapper script may stand between. */
    pid_t pid = getppid();
    while (pid > 0 && !is_launcher(pid))
        pid = parent_of(pid);
    return pid;
}

bool launcher_check_size(int ranks, bluff_error *err)
{
    /* Under mpirun, the tasks of a Slurm step are its daemons. */
    if (ranks > 1 || launcher_find())
        return true;
    static const char *const counts[] = {"SLURM_STEP_NUM_TASKS", "PMI_SIZE"};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        const char *count = g_getenv(counts[i]);
        if (count && g_ascii_strtoll(count, NULL, 10) > 1)
            return bluff_refuse(err,
                                "%s tasks were started, but MPI has not joined them: each is rank "
                                "0 of 1. Use the mpirun of the MPI that bluff was built with, or "
                                "`srun --mpi=pmix` if `srun --mpi=list` has pmix. To run alone "
                                "inside another step, unset %s",
                                count, counts[i]);
    }
    return true;
}

int launcher_terminal_width(pid_t launcher)
{
    enum { USUAL_WIDTH = 80 };
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/2", launcher);
    int fd =
        launcher ? open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC) : dup(STDERR_FILENO);
    if (fd < 0)
        return 0;
    struct winsize size = {0};
    gboolean is_terminal = ioctl(fd, TIOCGWINSZ, &size) == 0 && g_strcmp0(g_getenv("TERM"), "dumb");
    close(fd);
    return !is_terminal ? 0 : size.ws_col ? size.ws_col : USUAL_WIDTH;
}
