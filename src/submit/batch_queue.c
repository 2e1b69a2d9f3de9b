#include "batch_queue.h"
#include "bluff/file.h"
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

char *batch_path(const char *results_path, const char *name)
{
    return g_strconcat(results_path, ".job", name ? "/" : NULL, name, NULL);
}

/* A job that is submitted from inside another would take that one's sizes for its own. */
static char **environment_for_slurm(void)
{
    char **environment = g_get_environ();
    g_auto(GStrv) names = g_getenv("SLURM_JOB_ID") ? g_listenv() : NULL;
    for (char **name = names; name && *name; name++)
        if (g_regex_match_simple("^SLURM_(?!CONF|JWT|MPI_TYPE|CLUSTERS)", *name, G_REGEX_RAW, 0))
            environment = g_environ_unsetenv(environment, *name);
    return environment;
}

/* Gives the command's output, for g_free. */
static char *run_command(const char *const *words, bluff_error *err)
{
    g_auto(GStrv) environment = environment_for_slurm();
    g_autofree char *output = NULL, *complaint = NULL;
    g_autoptr(GError) cause = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)words, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &output,
                      &complaint, &status, &cause))
        bluff_error_set(err, BLUFF_FAILED,
                        "cannot run %s (%s); use a cluster's login node or, without Slurm, `bluff "
                        "run`",
                        words[0], cause->message);
    else if (status != 0)
        bluff_error_set(err, BLUFF_BAD_INPUT, "%s refused: %s", words[0],
                        g_strdelimit(g_strstrip(complaint), "\n", ' '));
    else
        return g_steal_pointer(&output);
    return NULL;
}

/* The pattern's group, or NULL. */
static char *find_group(const char *pattern, const char *text, int group)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return text && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, group) : NULL;
}

/* As sbatch --parsable prints it: the id, and perhaps the cluster. */
#define ID_PATTERN "^(\\d+)(?:;([\\w.-]+))?$"

static batch_phase phase_of(const char *state)
{
    static const char *const ended[] = {
        "COMPLETED",     "FAILED",    "CANCELLED", "TIMEOUT", "NODE_FAIL", "DEADLINE",
        "OUT_OF_MEMORY", "BOOT_FAIL", "PREEMPTED", "REVOKED", NULL};
    static const char *const running[] = {"RUNNING", "CONFIGURING", "COMPLETING", NULL};
    return g_strv_contains(ended, state)     ? BATCH_ENDED
           : g_strv_contains(running, state) ? BATCH_RUNNING
                                             : BATCH_QUEUED;
}

batch_job batch_look(const char *results_path)
{
    g_autofree char *path = batch_path(results_path, "id");
    g_autofree char *noted = bluff_file_read_text(path, 1024, &(bluff_error){0});
    batch_job job = {.id = find_group(ID_PATTERN, noted, 1)};
    if (!job.id)
        return job;
    g_autofree char *cluster = find_group(ID_PATTERN, noted, 2);
    bluff_error err = {0};
    g_autofree char *shown =
        run_command((const char *[]){"scontrol", "show", "job", job.id,
                                     cluster && *cluster ? "--clusters" : NULL, cluster, NULL},
                    &err);
    g_autofree char *state = find_group("^ +JobState=(\\w+)", shown, 1);
    if (!state) {
        /* Slurm forgets a job some minutes after its end. */
        bool is_gone = !shown && (err.status == BLUFF_FAILED || strstr(err.message, "Invalid job"));
        job.phase = is_gone ? BATCH_ENDED : BATCH_UNKNOWN;
        return job;
    }
    job.phase = phase_of(state);
    job.remark = g_str_equal(state, "PENDING") ? find_group(" Reason=(\\w+)", shown, 1)
                                               : g_steal_pointer(&state);
    return job;
}

void batch_job_clear(batch_job *self)
{
    g_free(self->id);
    g_free(self->remark);
}

bool batch_try(const char *script, bluff_error *err)
{
    g_autofree char *path = NULL, *output = NULL;
    g_autoptr(GError) cause = NULL;
    int fd = g_file_open_tmp("bluff-XXXXXX.sbatch", &path, &cause);
    if (fd < 0)
        return bluff_fail(err, "%s; set TMPDIR to a folder that you can write", cause->message);
    close(fd);
    if (bluff_file_write(path, script, err))
        output = run_command((const char *[]){"sbatch", "--test-only", path, NULL}, err);
    g_remove(path);
    return output != NULL;
}

char *batch_submit(const char *results_path, const char *script, bluff_error *err)
{
    g_autofree char *path = batch_path(results_path, "job.sbatch");
    g_autofree char *id_path = batch_path(results_path, "id");
    g_autofree char *output =
        bluff_file_write(path, script, err)
            ? run_command((const char *[]){"sbatch", "--parsable", path, NULL}, err)
            : NULL;
    g_autofree char *line = find_group(ID_PATTERN, output, 0);
    if (output && !line)
        bluff_error_set(err, BLUFF_FAILED,
                        "sbatch printed no job id; look for the job with squeue, and leave out "
                        "options such as --quiet and --test-only");
    return line && bluff_file_write(id_path, line, err) ? find_group(ID_PATTERN, line, 1) : NULL;
}

int batch_claim(const char *results_path, bluff_error *err)
{
    g_autofree char *folder = batch_path(results_path, NULL);
    g_autofree char *path = batch_path(results_path, "submitting");
    g_mkdir_with_parents(folder, 0777);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0) {
        bluff_error_set(err, BLUFF_BAD_INPUT, "cannot create %s: %s; put the results elsewhere",
                        path, g_strerror(errno));
    } else if (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0 &&
               errno == EAGAIN) { /* Other causes mean that the file system has no locks. */
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "another `bluff submit`, or `bluff run --disk-gb`, is at work on %s; wait "
                        "for it, or end it",
                        results_path);
        close(fd);
        return -1;
    }
    return fd;
}

bool batch_is_claimed(const char *results_path)
{
    g_autofree char *path = batch_path(results_path, "submitting");
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct flock holder = {.l_type = F_RDLCK};
    bool is_held = fcntl(fd, F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    close(fd);
    return is_held;
}
