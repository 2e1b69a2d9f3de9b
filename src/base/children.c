#include "children.h"
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_MS = 3000, POLL_MS = 10 };

children children_adopt(GPid owner)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return (children){owner, g_array_new(FALSE, FALSE, sizeof(GPid)), 0, -1};
}

/* Slurm signals every process of a job, and the owner needs its children while it drains. */
static void prepare_child(void *is_server)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        signal(signals[i], is_server && signals[i] == SIGTERM ? SIG_DFL : SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* In case the supervisor itself is killed. */
}

static bool spawn(const children *self, char **argv, const int fds[3], bool is_server, GPid *pid,
                  bluff_error *err)
{
    /* The supervisor was forked before its owner widened mpirun's binding. */
    cpu_set_t cpus;
    if (sched_getaffinity(self->owner, sizeof cpus, &cpus) == 0)
        sched_setaffinity(0, sizeof cpus, &cpus);
    g_autoptr(GError) cause = NULL;
    return g_spawn_async_with_fds(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                  prepare_child, GINT_TO_POINTER(is_server), pid, fds[0], fds[1],
                                  fds[2], &cause) ||
           bluff_fail(err, "%s", cause->message);
}

/* It is left unreaped, so that no other process can get its number, which is also its group's. */
static bool has_ended(GPid pid, siginfo_t *how)
{
    how->si_pid = 0;
    return waitid(P_PID, pid, how, WEXITED | WNOHANG | WNOWAIT) == 0 && how->si_pid;
}

static void kill_group(GPid pid)
{
    kill(-pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

bool children_start_helper(children *self, char **argv, int fd, bluff_error *err)
{
    for (guint i = self->helpers->len; i-- > 0;)
        if (has_ended(g_array_index(self->helpers, GPid, i), &(siginfo_t){0})) {
            kill_group(g_array_index(self->helpers, GPid, i));
            g_array_remove_index_fast(self->helpers, i);
        }
    GPid pid;
    return spawn(self, argv, (int[]){fd, fd, -1}, false, &pid, err) &&
           g_array_append_val(self->helpers, pid);
}

bool children_start_server(children *self, char **argv, int fd, bluff_error *err)
{
    int ends[2];
    children_stop_server(self);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return bluff_fail(err, "cannot start %s: %s", argv[0], g_strerror(errno));
    bool started = spawn(self, argv, (int[]){ends[0], fd, fd}, true, &self->server, err);
    if (started) {
        /* The end of its input raises SIGKILL, even if nobody is left to send it. */
        fcntl(ends[0], F_SETOWN, -self->server);
        fcntl(ends[0], F_SETSIG, SIGKILL);
        fcntl(ends[0], F_SETFL, O_ASYNC);
    }
    close(ends[0]);
    self->lifeline = ends[1];
    return started;
}

bool children_check_server(const children *self, bluff_error *err)
{
    siginfo_t how;
    if (!has_ended(self->server, &how))
        return true;
    return how.si_code == CLD_EXITED
               ? bluff_fail(err, "exited with status %d", how.si_status)
               : bluff_fail(err, "was ended by a signal (%s)", g_strsignal(how.si_status));
}

static bool is_helper(const children *self, GPid pid)
{
    for (guint i = 0; i < self->helpers->len; i++)
        if (g_array_index(self->helpers, GPid, i) == pid)
            return true;
    return false;
}

/* A server's workers may have left its group. Each orphan's death brings its own children here. */
static void kill_orphans(const children *self)
{
    g_autofree char *path = g_strdup_printf("/proc/self/task/%d/children", getpid());
    for (bool found = true; found;) {
        g_autofree char *list = NULL;
        found = false;
        g_file_get_contents(path, &list, NULL, NULL);
        GPid pid;
        for (char *at = list; at && (pid = g_ascii_strtoll(at, &at, 10)) > 0;)
            if (!is_helper(self, pid) && kill(pid, SIGKILL) == 0)
                found |= waitpid(pid, NULL, 0) == pid;
    }
}

static void kill_server(children *self)
{
    if (self->server)
        kill_group(self->server);
    kill_orphans(self);
    close(self->lifeline);
    self->server = 0;
    self->lifeline = -1;
}

void children_stop_server(children *self)
{
    /* A server that is asked first removes its shared memory. */
    if (self->server && kill(-self->server, SIGTERM) == 0)
        for (int ms = 0; ms < GRACE_MS && !has_ended(self->server, &(siginfo_t){0}); ms += POLL_MS)
            g_usleep(POLL_MS * 1000);
    kill_server(self);
}

void children_kill_all(children *self)
{
    for (guint i = 0; i < self->helpers->len; i++)
        kill_group(g_array_index(self->helpers, GPid, i));
    g_array_set_size(self->helpers, 0);
    kill_server(self);
    g_array_unref(self->helpers);
}
