/* A folder for one test process, removed when it exits. */
#pragma once

#include <ftw.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>

static char *scratch_path;

static inline int remove_entry(const char *path, const struct stat *info, int type,
                               struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    return remove(path);
}

static inline void remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static inline void remove_scratch(void)
{
    remove_tree(scratch_path);
}

static inline const char *scratch_folder(void)
{
    if (!scratch_path) {
        scratch_path = g_dir_make_tmp("bluff-test-XXXXXX", NULL);
        atexit(remove_scratch);
    }
    return scratch_path;
}

/* Writes a file in the scratch folder (size -1 for a string) and gives its path, for g_free. */
static inline char *scratch_file(const char *name, const void *data, gssize size)
{
    char *path = g_build_filename(scratch_folder(), name, NULL);
    remove(path); /* GLib 2.74 leaves the end of a longer file in place. */
    if (!g_file_set_contents_full(path, size ? data : "", size, G_FILE_SET_CONTENTS_NONE, 0666,
                                  NULL))
        abort();
    return path;
}
