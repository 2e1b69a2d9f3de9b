/* A request is one packet: an order and any arguments, with a descriptor for the child attached.
 * The reply is the cause of failure, empty on success. */
#include "bluff/supervisor.h"
#include "bluff/bytes.h"
#include "children.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_REQUEST_BYTES = 64 << 10 };

typedef enum { START_HELPER, START_SERVER, CHECK_SERVER, STOP_SERVER } order;

struct bluff_supervisor {
    pid_t pid;
    int channel;
    GMutex lock;
};

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
} attachment;

static bool send_request(int channel, const GByteArray *request, int fd)
{
    attachment attached = {.space = {0}};
    attached.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(attached.space + CMSG_LEN(0), &fd, sizeof fd);
    struct msghdr message = {.msg_iov = &(struct iovec){request->data, request->len},
                             .msg_iovlen = 1,
                             .msg_control = &attached,
                             .msg_controllen = fd < 0 ? 0 : sizeof attached};
    return TEMP_FAILURE_RETRY(sendmsg(channel, &message, MSG_NOSIGNAL)) > 0;
}

/* The arguments, for g_strfreev, or NULL once the owner is gone. */
static char **receive_request(int channel, order *what, int *fd)
{
    uint8_t data[MAX_REQUEST_BYTES];
    attachment attached;
    struct msghdr message = {.msg_iov = &(struct iovec){data, sizeof data},
                             .msg_iovlen = 1,
                             .msg_control = &attached,
                             .msg_controllen = sizeof attached};
    ssize_t size = TEMP_FAILURE_RETRY(recvmsg(channel, &message, MSG_CMSG_CLOEXEC));
    if (size <= 0)
        return NULL;
    *fd = -1;
    if (CMSG_FIRSTHDR(&message))
        memcpy(fd, attached.space + CMSG_LEN(0), sizeof *fd);
    bluff_reader in = {.next = data, .left = size};
    *what = bluff_take_u64(&in);
    GPtrArray *argv = g_ptr_array_new();
    while (in.left)
        g_ptr_array_add(argv, bluff_take_text(&in));
    g_ptr_array_add(argv, NULL);
    return (char **)g_ptr_array_free(argv, FALSE);
}

static bool obey(children *all, order what, char **argv, int fd, bluff_error *err)
{
    switch (what) {
    case START_HELPER:
        return children_start_helper(all, argv, fd, err);
    case START_SERVER:
        return children_start_server(all, argv, fd, err);
    case CHECK_SERVER:
        return children_check_server(all, err);
    default:
        children_stop_server(all);
        return true;
    }
}

static void serve(int channel, pid_t owner)
{
    children all = children_adopt(owner);
    order what;
    int fd;
    for (char **argv; (argv = receive_request(channel, &what, &fd)); g_strfreev(argv)) {
        bluff_error err;
        const char *reply = obey(&all, what, argv, fd, &err) ? "" : err.message;
        close(fd);
        send(channel, reply, strlen(reply) + 1, MSG_NOSIGNAL);
    }
    close(STDERR_FILENO);
    children_kill_all(&all);
}

/* A launcher waits for its pipes to close, and a lock lasts while any copy of it is open. */
static void drop_descriptors(int channel)
{
    int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    g_autoptr(GDir) open_files = g_dir_open("/proc/self/fd", 0, NULL);
    g_autoptr(GArray) fds = g_array_new(FALSE, FALSE, sizeof(int));
    for (const char *name; open_files && (name = g_dir_read_name(open_files));) {
        int fd = g_ascii_strtoll(name, NULL, 10);
        if (fd > STDERR_FILENO && fd != channel)
            g_array_append_val(fds, fd);
    }
    g_clear_pointer(&open_files, g_dir_close);
    for (guint i = 0; i < fds->len; i++)
        close(g_array_index(fds, int, i));
}

/* The supervisor's parent ends what is left if the supervisor is killed. Under a name of its own,
 * it is spared by `killall -9 bluff`. */
static void reap_after(pid_t supervisor, children *orphans)
{
    prctl(PR_SET_NAME, "reaper");
    close(STDERR_FILENO);
    waitpid(supervisor, NULL, 0);
    children_kill_all(orphans);
}

static _Noreturn void supervise(int inherited_channel, pid_t owner)
{
    setsid(); /* So that killing the owner's process group leaves someone to clean up. */
    signal(SIGCHLD, SIG_DFL);
    int channel = fcntl(inherited_channel, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    drop_descriptors(channel);
    children orphans = children_adopt(owner);
    pid_t supervisor = fork();
    if (supervisor > 0) {
        close(channel);
        reap_after(supervisor, &orphans);
    } else {
        serve(channel, owner);
    }
    _exit(0);
}

/* The supervisor has all signals blocked from its first instant to its last. */
static pid_t fork_supervisor(const int ends[2])
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t owner = getpid(), pid = fork();
    if (pid == 0) {
        close(ends[0]);
        supervise(ends[1], owner);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return pid;
}

bluff_supervisor *bluff_supervisor_start(bluff_error *err)
{
    int ends[2] = {-1, -1};
    bool paired = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
    pid_t pid = paired ? fork_supervisor(ends) : -1;
    if (pid < 0) {
        bluff_error_set(err, BLUFF_FAILED, "cannot start a process: %s; check the limits in ulimit",
                        g_strerror(errno));
        close(ends[0]);
        close(ends[1]);
        return NULL;
    }
    close(ends[1]);
    bluff_supervisor *self = g_new(bluff_supervisor, 1);
    *self = (bluff_supervisor){.pid = pid, .channel = ends[0]};
    g_mutex_init(&self->lock);
    return self;
}

static bool ask(bluff_supervisor *self, order what, const char *const *argv, int fd,
                bluff_error *err)
{
    g_autoptr(GByteArray) request = g_byte_array_new();
    bluff_put_u64(request, what);
    for (const char *const *argument = argv; argument && *argument; argument++)
        bluff_put_text(request, *argument);
    if (request->len > MAX_REQUEST_BYTES)
        return bluff_fail(err, "the arguments are over the limit of %d KiB",
                          MAX_REQUEST_BYTES >> 10);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&self->lock);
    (void)held;
    char reply[sizeof err->message];
    if (!send_request(self->channel, request, fd) ||
        TEMP_FAILURE_RETRY(recv(self->channel, reply, sizeof reply, 0)) <= 0)
        return bluff_fail(err, "the supervisor process was killed");
    return !*reply || bluff_fail(err, "%s", reply);
}

bool bluff_supervisor_spawn(bluff_supervisor *self, const char *const *argv, int *socket,
                            bluff_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return bluff_fail(err, "cannot start %s: %s", argv[0], g_strerror(errno));
    bool started = ask(self, START_HELPER, argv, ends[1], err);
    close(ends[1]);
    if (started)
        *socket = ends[0];
    else
        close(ends[0]);
    return started;
}

bool bluff_supervisor_start_server(bluff_supervisor *self, const char *const *argv, int log_fd,
                                   bluff_error *err)
{
    return ask(self, START_SERVER, argv, log_fd, err);
}

bool bluff_supervisor_check_server(bluff_supervisor *self, bluff_error *err)
{
    return ask(self, CHECK_SERVER, NULL, -1, err);
}

void bluff_supervisor_stop_server(bluff_supervisor *self)
{
    ask(self, STOP_SERVER, NULL, -1, &(bluff_error){0});
}

void bluff_supervisor_stop(bluff_supervisor *self)
{
    if (!self)
        return;
    shutdown(self->channel, SHUT_RDWR); /* Unlike close, this reaches copies made by a fork. */
    close(self->channel);
    TEMP_FAILURE_RETRY(waitpid(self->pid, NULL, 0));
    g_mutex_clear(&self->lock);
    g_free(self);
}
