#include "figures.h"
#include "folder.h"
#include <glib/gstdio.h>

extern const char bluff_figures_py[];

/* Of each kind. A task split into 38 groups would otherwise take minutes. */
#define MOST_FIGURES "16"
#define HAS_MATPLOTLIB "import sys, matplotlib; sys.exit(matplotlib.__version_info__ < (3, 6))"

/* `python -c` imports from its working directory, so that is ours. Sets `*complaint`. */
static bool run(const char *const *argv, const char *scratch, char **complaint)
{
    int status = 0;
    return g_spawn_sync(scratch, (char **)argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                        complaint, &status, NULL) &&
           status == 0;
}

static char *find_python(const char *scratch)
{
    const char *chosen = g_getenv("BLUFF_PYTHON");
    const char *const *names = chosen && *chosen
                                   ? (const char *[]){chosen, NULL}
                                   : (const char *[]){"python3", "/usr/bin/python3", NULL};
    for (; *names; names++) {
        g_autofree char *found = g_find_program_in_path(*names), *complaint = NULL;
        g_autofree char *path = found ? g_canonicalize_filename(found, NULL) : NULL;
        if (path && run((const char *[]){path, "-c", HAS_MATPLOTLIB, NULL}, scratch, &complaint))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static bool copy_tables(GHashTable *files, const char *scratch, bluff_error *err)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, files);
    for (void *name, *content; g_hash_table_iter_next(&each, &name, &content);) {
        g_autofree char *base = g_path_get_basename(name);
        g_autofree char *path = g_build_filename(scratch, base, NULL);
        g_autoptr(GError) cause = NULL;
        if (g_str_has_suffix(name, ".json") &&
            !g_file_set_contents(path, g_bytes_get_data(content, NULL),
                                 (gssize)g_bytes_get_size(content), &cause))
            return bluff_fail(err, "%s", cause->message);
    }
    return true;
}

static bool take(GHashTable *files, const char *scratch, const char *stem, const char *extension,
                 bluff_error *err)
{
    g_autofree char *path = g_strdup_printf("%s/%s.%s", scratch, stem, extension);
    g_autoptr(GError) cause = NULL;
    char *content = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &content, &size, &cause))
        return bluff_fail(err, "%s", cause->message);
    folder_add(files, g_bytes_new_take(content, size), "figures/%s.%s", stem, extension);
    return true;
}

static cJSON *take_all(GHashTable *files, const char *scratch, bluff_error *err)
{
    g_autofree char *path = g_build_filename(scratch, "figures.json", NULL);
    g_autoptr(cJSON) listing = bluff_json_load(path, G_MAXINT, err);
    const cJSON *figure, *figures = bluff_json_get(listing, "figures");
    cJSON_ArrayForEach (figure, figures)
        if (!take(files, scratch, bluff_json_text(figure, "name"), "pdf", err) ||
            !take(files, scratch, bluff_json_text(figure, "name"), "svg", err))
            return NULL;
    return listing && take(files, scratch, "figures", "json", err) ? g_steal_pointer(&listing)
                                                                   : NULL;
}

static cJSON *draw_in(GHashTable *files, const char *scratch, bluff_error *err)
{
    g_autofree char *python = find_python(scratch), *complaint = NULL;
    if (!python) {
        bluff_error_set(
            err, BLUFF_BAD_INPUT,
            "they need Python with matplotlib 3.6 or later; run `pip install "
            "matplotlib` or set BLUFF_PYTHON to a Python that has it, and report again");
        return NULL;
    }
    const char *argv[] = {python, "-c", bluff_figures_py, ".", ".", "--most", MOST_FIGURES, NULL};
    if (!copy_tables(files, scratch, err))
        return NULL;
    if (run(argv, scratch, &complaint))
        return take_all(files, scratch, err);
    const char *last_line = complaint ? strrchr(g_strchomp(complaint), '\n') : NULL;
    bluff_error_set(err, BLUFF_FAILED, "%s failed: %s", python,
                    last_line   ? last_line + 1
                    : complaint ? complaint
                                : "");
    return NULL;
}

static void remove_scratch(const char *scratch)
{
    g_autoptr(GDir) folder = g_dir_open(scratch, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(scratch, name, NULL);
        g_unlink(path);
    }
    g_rmdir(scratch);
}

cJSON *figures_draw(GHashTable *files, bluff_error *err)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *scratch = g_dir_make_tmp("bluff-figures-XXXXXX", &cause);
    if (!scratch) {
        bluff_error_set(err, BLUFF_FAILED, "%s", cause->message);
        return NULL;
    }
    cJSON *listing = draw_in(files, scratch, err);
    remove_scratch(scratch);
    return listing;
}
