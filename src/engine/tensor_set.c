/* Opening a checkpoint's files of weights, in either format. */
#include "bluff/file.h"
#include "bluff/model.h"
#include "tensors.h"

static bool add_file(tensor_set *self, const char *path, bluff_error *err)
{
    GMappedFile *file = bluff_file_map(path, err);
    if (!file)
        return false;
    g_ptr_array_add(self->files, file);
    return (g_str_has_suffix(path, ".bin") ? tensors_index_torch : tensors_index)(
               self->by_name, g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
               err) ||
           bluff_fail_in(err, "%s", path);
}

tensor_set *tensors_open(const char *folder, bluff_error *err)
{
    g_auto(GStrv) names = bluff_folder_weight_files(folder, err);
    if (!names)
        return NULL;
    g_autoptr(tensor_set) self = g_new(tensor_set, 1);
    self->files = g_ptr_array_new_with_free_func((GDestroyNotify)g_mapped_file_unref);
    self->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (!add_file(self, path, err))
            return NULL;
    }
    return g_steal_pointer(&self);
}

void tensors_close(tensor_set *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->by_name);
    g_ptr_array_unref(self->files);
    g_free(self);
}
