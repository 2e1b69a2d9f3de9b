#include "lock.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The ranks of a killed mpirun linger for a moment, hence the first wait. */
enum { FLOCK_WAIT_MS = 3000, SILENCE_MS = 10 * HEARTBEAT_SECONDS * 1000, POLL_MS = 100 };

struct results_lock {
    char *path;
    int fd;
    char *owner; /* "HOST PID ", which starts the file. */
    unsigned beats;
};

/* Opens the file anew, because NFS shows other hosts' writes only then. Gives "" if it is gone, and
 * NULL if it cannot be read. */
static char *read_lock(const char *path)
{
    char *text = NULL;
    g_autoptr(GError) cause = NULL;
    if (g_file_get_contents(path, &text, NULL, &cause))
        return text;
    return cause->code == G_FILE_ERROR_NOENT ? g_strdup("") : NULL;
}

static bool refuse_held(const char *path, bluff_error *err)
{
    g_autofree char *text = read_lock(path);
    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", 3);
    bool named = g_strv_length(words) == 3;
    return bluff_refuse(err,
                        "%s: another job (host %s, process %s) is writing these results; wait for "
                        "it, or name others. If your launcher started several separate copies of "
                        "bluff, use mpirun, or srun --mpi=pmix",
                        path, named ? words[0] : "unknown", named ? words[1] : "unknown");
}

/* Gives 0, EWOULDBLOCK, or why this file system has no flock. */
static int wait_for_flock(int fd)
{
    for (int waited = 0; flock(fd, LOCK_EX | LOCK_NB) != 0; waited += POLL_MS) {
        if (errno != EWOULDBLOCK || waited >= FLOCK_WAIT_MS)
            return errno;
        g_usleep(POLL_MS * 1000);
    }
    return 0;
}

/* No two hosts' clocks are compared: only whether the text changes. On NFS a dead host's flock can
 * last until it restarts, so flock settles nothing about other hosts. */
static bool holder_is_dead(const char *path, int flock_error)
{
    g_autofree char *first = read_lock(path);
    g_autofree char *this_host = g_strconcat(g_get_host_name(), " ", NULL);
    if (!first)
        return false;
    if (!*first)
        return flock_error != EWOULDBLOCK;
    if (g_str_has_prefix(first, this_host) && (!flock_error || flock_error == EWOULDBLOCK))
        return !flock_error;
    bluff_log("%s may belong to a job on another host; listening for it for %d s", path,
              SILENCE_MS / 1000);
    for (int waited = 0; waited < SILENCE_MS; waited += POLL_MS) {
        g_usleep(POLL_MS * 1000);
        g_autofree char *now = read_lock(path);
        if (g_strcmp0(first, now) != 0)
            return now && !*now;
    }
    return true;
}

static bool still_named(int fd, const char *path)
{
    struct stat held, named;
    return fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

static int open_locked(const char *path, bluff_error *err)
{
    for (;;) {
        int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (fd < 0) {
            bluff_error_set(err, BLUFF_BAD_INPUT, "cannot create %s: %s; put the results elsewhere",
                            path, g_strerror(errno));
            return -1;
        }
        int cause = wait_for_flock(fd);
        bool available = holder_is_dead(path, cause);
        /* A holder that finished meanwhile has removed the file that we opened. */
        bool is_current = available && still_named(fd, path);
        if (is_current && cause != EWOULDBLOCK)
            return fd;
        close(fd);
        /* A dead host's flock goes with its file. */
        if (!available || (is_current && unlink(path) != 0)) {
            refuse_held(path, err);
            return -1;
        }
    }
}

static bool write_beat(results_lock *self, bluff_error *err)
{
    g_autofree char *text = g_strdup_printf("%s%u\n", self->owner, self->beats++);
    ssize_t size = strlen(text);
    bool written = pwrite(self->fd, text, size, 0) == size && ftruncate(self->fd, size) == 0 &&
                   fdatasync(self->fd) == 0;
    return written ||
           bluff_fail(err, "cannot write %s: %s; mend that, and the same command resumes",
                      self->path, g_strerror(errno));
}

results_lock *lock_acquire(const char *path, bluff_error *err)
{
    int fd = open_locked(path, err);
    if (fd < 0)
        return NULL;
    results_lock *self = g_new(results_lock, 1);
    *self = (results_lock){g_strdup(path), fd,
                           g_strdup_printf("%s %d ", g_get_host_name(), getpid()), 0};
    if (write_beat(self, err))
        return self;
    unlink(path);
    lock_release(self);
    return NULL;
}

/* A file server's hiccup, or a lack of descriptors, is no reason to stop. */
static bool is_ours(const results_lock *self)
{
    g_autofree char *text = read_lock(self->path);
    return !text || g_str_has_prefix(text, self->owner);
}

bool lock_beat(results_lock *self, bluff_error *err)
{
    if (!is_ours(self))
        return bluff_fail(err, "%s was removed, or taken over by another job; stopping",
                          self->path);
    return write_beat(self, err);
}

void lock_release(results_lock *self)
{
    if (is_ours(self))
        unlink(self->path);
    close(self->fd);
    g_free(self->owner);
    g_free(self->path);
    g_free(self);
}
