/* A library for LD_PRELOAD, which makes the system fail a test's own bluff as the environment says.
 *
 * FAULT_PATH   A part of the paths that it is about.
 * FAULT        "kill", "full" or "freeze" strike at change number FAULT_AT to such files, halfway
 *              through if it is a write. A full disk stays so.
 *              "pause" freezes the process once it has written FAULT_AT bytes to them.
 *              "crash", "hang" and "unreadable" strike a worker thread that opens one.
 * FAULT_RANK   The only rank on which files are unreadable.
 * HASTE        How many times too fast bluff's own clock and sleeps run, to cut long waits short.
 * FLOCK_ERRNO  What flock fails with.
 * VMSTAT       A file that stands in for /proc/vmstat.
 * OPEN_LOG     A file that gets a line for each of them that a worker thread opens. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

#define REAL(name) (__extension__(__typeof__(&(name))) dlsym(RTLD_NEXT, #name))

int64_t g_get_monotonic_time(void);
void g_usleep(unsigned long microseconds);

static atomic_bool disk_is_full;

static bool fault_is(const char *kind)
{
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, kind) == 0;
}

static long number_in(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

static bool concerns(const char *path)
{
    const char *part = getenv("FAULT_PATH");
    return part && strstr(path, part);
}

static bool is_due(const char *path)
{
    static atomic_long changes;
    long at = number_in("FAULT_AT"),
         count = at && !fault_is("pause") && concerns(path) ? ++changes : 0;
    return count && (count == at || disk_is_full);
}

static bool test_path_of(int fd, bool (*test)(const char *))
{
    char link[64], path[PATH_MAX] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && test(path);
}

static bool is_due_for(int fd)
{
    return test_path_of(fd, is_due);
}

/* True if the call is to fail for lack of space. */
static bool strike(void)
{
    fputs("faulty system: struck\n", stderr);
    if (fault_is("kill") || fault_is("freeze"))
        raise(fault_is("kill") ? SIGKILL : SIGSTOP);
    disk_is_full = fault_is("full");
    errno = ENOSPC;
    return !fault_is("freeze");
}

static ssize_t write_and_pause(int fd, const void *data, size_t size)
{
    static long total;
    long at = number_in("FAULT_AT");
    ssize_t written = REAL(write)(fd, data, size);
    if (total < at && (total += written) >= at)
        raise(SIGSTOP);
    return written;
}

ssize_t write(int fd, const void *data, size_t size)
{
    if (fault_is("pause") && test_path_of(fd, concerns))
        return write_and_pause(fd, data, size);
    if (!is_due_for(fd))
        return REAL(write)(fd, data, size);
    ssize_t half = REAL(write)(fd, data, size / 2);
    return strike() ? -1 : half;
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
    /* HDF5 makes hundreds that are all alike. */
    static atomic_long calls;
    bool counts = calls++ % 100 < 2 || disk_is_full;
    return counts && is_due_for(fd) && strike() ? -1 : REAL(pwrite)(fd, data, size, offset);
}

ssize_t pwrite64(int fd, const void *data, size_t size, off64_t offset)
{
    return pwrite(fd, data, size, offset);
}

int fsync(int fd)
{
    return is_due_for(fd) && strike() ? -1 : REAL(fsync)(fd);
}

int fdatasync(int fd)
{
    return is_due_for(fd) && strike() ? -1 : REAL(fdatasync)(fd);
}

int rename(const char *from, const char *to)
{
    return is_due(from) && strike() ? -1 : REAL(rename)(from, to);
}

int mkdir(const char *path, mode_t mode)
{
    return is_due(path) && strike() ? -1 : REAL(mkdir)(path, mode);
}

int unlink(const char *path)
{
    if (is_due(path))
        strike();
    return REAL(unlink)(path);
}

int flock(int fd, int operation)
{
    errno = number_in("FLOCK_ERRNO");
    return errno ? -1 : REAL(flock)(fd, operation);
}

static long haste(void)
{
    long factor = number_in("HASTE");
    return factor > 0 ? factor : 1;
}

/* GLib's calls within itself do not come here, so its timed waits keep their length. */
int64_t g_get_monotonic_time(void)
{
    static _Atomic int64_t start;
    int64_t now = REAL(g_get_monotonic_time)();
    atomic_compare_exchange_strong(&start, &(int64_t){0}, now);
    return start + (now - start) * haste();
}

void g_usleep(unsigned long microseconds)
{
    REAL(g_usleep)(microseconds / haste());
}

static void meet_worker(const char *path)
{
    const char *log = getenv("OPEN_LOG");
    if (log) {
        int fd = REAL(open)(log, O_WRONLY | O_CREAT | O_APPEND, 0666);
        dprintf(fd, "%d %s\n", getpid(), path);
        close(fd);
    }
    if (fault_is("crash"))
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
    while (fault_is("hang"))
        pause();
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int mode = flags & (O_CREAT | O_TMPFILE) ? va_arg(rest, int) : 0;
    va_end(rest);
    const char *vmstat = strcmp(path, "/proc/vmstat") == 0 ? getenv("VMSTAT") : NULL;
    if (gettid() != getpid() && concerns(path))
        meet_worker(path);
    if (gettid() != getpid() && concerns(path) && fault_is("unreadable") &&
        (!getenv("FAULT_RANK") || number_in("FAULT_RANK") == number_in("PMIX_RANK"))) {
        errno = EIO;
        return -1;
    }
    if (flags & O_CREAT && is_due(path) && strike())
        return -1;
    return REAL(open)(vmstat ? vmstat : path, flags, mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
