#include "traces.h"
#include "bluff/file.h"
#include "bluff/progress.h"
#include <errno.h>
#include <signal.h>
#include <sys/stat.h>

/* The lock is rewritten every two seconds. This also allows for clocks that differ. */
enum { SILENCE_SECONDS = 30, MAX_BYTES = 1 << 16 };

/* The lock and the journal lie beside the file itself, which need not exist yet. */
static char *beside_file(const char *results_path, const char *suffix)
{
    g_autofree char *path = bluff_file_follow_links(results_path);
    return g_strconcat(path, suffix, NULL);
}

/* In seconds since 1970; 0 for no file. */
static double modified(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 ? info.st_mtim.tv_sec + info.st_mtim.tv_nsec / 1e9 : 0;
}

char *traces_writer(const char *results_path)
{
    g_autofree char *path = beside_file(results_path, ".lock");
    g_autofree char *text = bluff_file_read_text(path, MAX_BYTES, &(bluff_error){0});
    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", 3);
    guint64 pid = 0;
    if (g_strv_length(words) < 3 ||
        !g_ascii_string_to_unsigned(words[1], 10, 1, G_MAXINT, &pid, NULL) ||
        g_get_real_time() / 1e6 - modified(path) > SILENCE_SECONDS)
        return NULL;
    bool is_dead = g_str_equal(words[0], g_get_host_name()) && kill(pid, 0) != 0 && errno == ESRCH;
    return is_dead ? NULL : g_strdup(words[0]);
}

static double journal_modified(const char *results_path)
{
    g_autofree char *folder = beside_file(results_path, ".journal");
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    double latest = 0;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        double time = modified(path);
        latest = MAX(latest, time);
    }
    return latest;
}

bool traces_have_journal(const char *results_path)
{
    return journal_modified(results_path) > 0;
}

bool traces_have_results(const char *results_path)
{
    return g_file_test(results_path, G_FILE_TEST_EXISTS) || traces_have_journal(results_path);
}

bool traces_read_results(const char *results_path, bluff_store **store, bluff_error *err)
{
    *store = NULL;
    if (!traces_have_results(results_path))
        return true;
    *store = bluff_store_read(results_path, err);
    return *store ||
           (err->status == BLUFF_BAD_INPUT && !g_file_test(results_path, G_FILE_TEST_EXISTS));
}

bool traces_progress_holds(const char *results_path)
{
    /* A run that was killed went on for a moment after its last word. */
    enum { LAG_SECONDS = 5 };
    g_autofree char *path = g_strconcat(results_path, BLUFF_PROGRESS_SUFFIX, NULL);
    double written = modified(path);
    return written >= modified(results_path) &&
           written + LAG_SECONDS >= journal_modified(results_path);
}
