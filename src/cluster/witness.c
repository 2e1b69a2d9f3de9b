#include "witness.h"
#include "bluff/cluster.h"
#include "bluff/file.h"
#include "memory.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Well under the time that a launcher takes to kill the other ranks. */
enum { TICK_MS = 100 };

static const struct {
    int number;
    const char *cause;
} crashes[] = {{SIGSEGV, "a segmentation fault\n"},
               {SIGBUS, "a bus error\n"},
               {SIGILL, "an illegal instruction\n"},
               {SIGFPE, "an arithmetic fault\n"},
               {SIGABRT, "an abort\n"},
               {SIGTRAP, "a fatal error\n"}};

/* The rank and its witness share this. */
typedef struct {
    atomic_bool is_armed;
    _Atomic uint64_t kills_survived;
    char folder[PATH_MAX], path[PATH_MAX], text[1024];
} crash_note;

/* Signal handlers have no other way to reach it. */
static struct {
    crash_note *note; /* NULL without a witness. */
    pid_t witness;
    int lifeline;
    gint64 next_tick;
    struct sigaction earlier[G_N_ELEMENTS(crashes)];
} state;

static _Thread_local bool is_excused;

/* Safe in a signal handler. */
static void write_note(const char *cause)
{
    crash_note *note = state.note;
    if (!atomic_exchange(&note->is_armed, false))
        return;
    mkdir(note->folder, 0777);
    int fd = open(note->path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (fd < 0)
        return;
    if (bluff_fd_write(fd, note->text, strlen(note->text)))
        bluff_fd_write(fd, cause, strlen(cause));
    close(fd);
}

/* The kernel's kill for lack of memory cannot be caught, and shows only in a count. */
static _Noreturn void outlive_rank(int lifeline)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setpgid(0, 0);
    char nothing;
    while (read(lifeline, &nothing, 1) < 0 && errno == EINTR) {
    }
    if (memory_oom_kills() > state.note->kills_survived)
        write_note("the node ran out of memory\n");
    _exit(0);
}

void witness_start(void)
{
    int ends[2];
    crash_note *note =
        mmap(NULL, sizeof *note, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (note == MAP_FAILED || pipe2(ends, O_CLOEXEC) != 0)
        return;
    state.note = note;
    state.lifeline = ends[1];
    if ((state.witness = fork()) == 0) {
        close(ends[1]);
        outlive_rank(ends[0]);
    }
    close(ends[0]);
}

static void on_crash(int number, siginfo_t *info, void *context)
{
    (void)context;
    size_t kind = 0;
    while (crashes[kind].number != number)
        kind++;
    bool was_sent = info->si_code <= 0;
    if (!is_excused || (was_sent && info->si_pid != getpid()))
        write_note(crashes[kind].cause);
    /* A faulting instruction runs again, and MPI's handler then shows where it is. */
    sigaction(number, &state.earlier[kind], NULL);
    if (was_sent || number == SIGTRAP)
        raise(number);
}

void witness_catch_crashes(void)
{
    witness_excuse_thread();
    const struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; state.note && i < G_N_ELEMENTS(crashes); i++)
        sigaction(crashes[i].number, &action, &state.earlier[i]);
}

void witness_excuse_thread(void)
{
    is_excused = true;
}

void witness_blame_stall(void)
{
    if (state.note)
        write_note("a stall\n");
}

void witness_tick(void)
{
    gint64 now = g_get_monotonic_time();
    if (!state.note || !state.note->is_armed || now < state.next_tick)
        return;
    state.next_tick = now + TICK_MS * G_TIME_SPAN_MILLISECOND;
    state.note->kills_survived = memory_oom_kills();
}

void bluff_cluster_set_crash_note(const char *path, const char *text)
{
    crash_note *note = state.note;
    if (note)
        note->is_armed = false;
    if (!note || !path)
        return;
    g_autofree char *folder = g_path_get_dirname(path);
    g_strlcpy(note->folder, folder, sizeof note->folder);
    g_strlcpy(note->path, path, sizeof note->path);
    g_strlcpy(note->text, text, sizeof note->text);
    note->kills_survived = memory_oom_kills();
    note->is_armed = true;
}

void witness_stop(void)
{
    if (!state.note)
        return;
    bluff_cluster_set_crash_note(NULL, NULL);
    close(state.lifeline);
    if (state.witness > 0)
        waitpid(state.witness, NULL, 0);
}
