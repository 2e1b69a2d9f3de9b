#include "crashes.h"
#include <glib/gstdio.h>

#define FOLDER_SUFFIX ".crashes"

enum { CRASHES_ALLOWED = 1 };

static bluff_hex name_of(const bluff_model *model)
{
    return bluff_hash_hex(
        model->checkpoint
            ? bluff_hash_and(bluff_checkpoint_digest(model->checkpoint), model->service)
            : model->service);
}

void crashes_suspect(const char *results_path, const bluff_cluster *cluster,
                     const bluff_model *model)
{
    if (!model) {
        bluff_cluster_set_crash_note(NULL, NULL);
        return;
    }
    /* Ranks that crash in the same run write the same note. */
    g_autofree char *path = g_strdup_printf("%s" FOLDER_SUFFIX "/%s-%08x.txt", results_path,
                                            name_of(model).text, cluster->run_id);
    g_autofree char *text = g_strdup_printf("rank %d on %s, model \"%s\": ", cluster->rank,
                                            g_get_host_name(), model->name);
    bluff_cluster_set_crash_note(path, text);
}

static GPtrArray *list_notes(const char *folder, const bluff_model *model)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    bluff_hex start = name_of(model);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, start.text))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    return paths;
}

bool crashes_check(const char *results_path, const bluff_model *model, bluff_error *err)
{
    g_autofree char *folder = g_strconcat(results_path, FOLDER_SUFFIX, NULL);
    g_autoptr(GPtrArray) notes = list_notes(folder, model);
    for (guint i = 0; i < notes->len; i++) {
        g_autofree char *text = NULL;
        if (g_file_get_contents(notes->pdata[i], &text, NULL, NULL))
            bluff_log("an earlier run crashed at %.300s", g_strchomp(text));
    }
    return notes->len <= CRASHES_ALLOWED ||
           bluff_fail(err,
                      "it has crashed or stalled its rank in %u runs; remove %s to try it again",
                      notes->len, folder);
}

void crashes_forget(const char *results_path, const bluff_model *model)
{
    g_autofree char *folder = g_strconcat(results_path, FOLDER_SUFFIX, NULL);
    g_autoptr(GPtrArray) notes = list_notes(folder, model);
    for (guint i = 0; i < notes->len; i++)
        g_remove(notes->pdata[i]);
    g_rmdir(folder);
}
