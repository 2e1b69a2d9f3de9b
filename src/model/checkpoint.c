/* A checkpoint's identity: the digests of its files. */
#include "bluff/file.h"
#include "folder.h"
#include <errno.h>
#include <sys/stat.h>

static bluff_checkpoint *checkpoint_new(const char *folder, const char *commit, size_t file_count)
{
    bluff_checkpoint *self = g_new(bluff_checkpoint, 1);
    *self = (bluff_checkpoint){g_strdup(folder), g_strdup(commit),
                               g_new0(bluff_checkpoint_file, file_count), file_count};
    return self;
}

void bluff_checkpoint_free(bluff_checkpoint *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->file_count; i++) {
        g_free(self->files[i].name);
        g_free(self->files[i].stamp);
    }
    g_free(self->files);
    g_free(self->folder);
    g_free(self->commit);
    g_free(self);
}

static int compare_with_file(const void *name, const void *file)
{
    return strcmp(name, ((const bluff_checkpoint_file *)file)->name);
}

static const bluff_checkpoint_file *find_file(const bluff_checkpoint *self, const char *name)
{
    if (!self)
        return NULL;
    return bsearch(name, self->files, self->file_count, sizeof *self->files, compare_with_file);
}

/* The change time catches copies that keep the modification time. The device is left out, since
 * nodes number a shared file system differently. */
static char *stamp_of(const struct stat *info)
{
    return g_strdup_printf("%ju:%jd:%jd.%09ld:%jd.%09ld", (uintmax_t)info->st_ino,
                           (intmax_t)info->st_size, (intmax_t)info->st_mtim.tv_sec,
                           info->st_mtim.tv_nsec, (intmax_t)info->st_ctim.tv_sec,
                           info->st_ctim.tv_nsec);
}

static bool digest_file(const char *folder, const bluff_checkpoint_file *earlier,
                        bluff_checkpoint_file *file, bluff_error *err)
{
    g_autofree char *path = g_build_filename(folder, file->name, NULL);
    struct stat info;
    if (stat(path, &info) != 0)
        return bluff_refuse(err, "%s: %s; check the path", path, g_strerror(errno));
    file->size = info.st_size;
    file->stamp = stamp_of(&info);
    if (earlier && g_strcmp0(earlier->stamp, file->stamp) == 0) {
        file->digest = earlier->digest;
        return true;
    }
    g_autoptr(GMappedFile) map = bluff_file_map(path, err);
    if (!map)
        return false;
    file->digest =
        bluff_hash_mapped(g_mapped_file_get_contents(map), g_mapped_file_get_length(map));
    return true;
}

static bluff_checkpoint *read_files(const char *folder, char **names, const char *commit,
                                    const bluff_checkpoint *earlier, bluff_error *err)
{
    if (!names)
        return NULL;
    g_autoptr(bluff_checkpoint) self = checkpoint_new(folder, commit, g_strv_length(names));
    for (size_t i = 0; i < self->file_count; i++) {
        self->files[i].name = g_strdup(names[i]);
        if (!digest_file(folder, find_file(earlier, names[i]), &self->files[i], err))
            return NULL;
    }
    return g_steal_pointer(&self);
}

bluff_checkpoint *bluff_checkpoint_read(const char *folder, const char *commit,
                                        const bluff_checkpoint *earlier, bluff_error *err)
{
    g_auto(GStrv) names = bluff_folder_files(folder, err);
    return read_files(folder, names, commit, earlier, err);
}

bluff_checkpoint *bluff_checkpoint_read_any(const char *path, const char *commit,
                                            const bluff_checkpoint *earlier, bluff_error *err)
{
    g_autofree char *folder = NULL;
    g_auto(GStrv) names = bluff_path_model_files(path, &folder, err);
    return read_files(folder, names, commit, earlier, err);
}

/* The name of a file of `self` that `other` lacks or holds with other content, or NULL. */
static const char *first_difference(const bluff_checkpoint *self, const bluff_checkpoint *other)
{
    for (size_t i = 0; i < self->file_count; i++) {
        const bluff_checkpoint_file *match = find_file(other, self->files[i].name);
        if (!match || !bluff_hash_equal(match->digest, self->files[i].digest))
            return self->files[i].name;
    }
    return NULL;
}

bool bluff_checkpoint_verify(const bluff_checkpoint *self, const char *any_path, bluff_error *err)
{
    g_autoptr(bluff_checkpoint) seen = any_path
                                           ? bluff_checkpoint_read_any(any_path, NULL, self, err)
                                           : bluff_checkpoint_read(self->folder, NULL, self, err);
    if (!seen)
        return false;
    const char *name = first_difference(self, seen);
    if (!name)
        name = first_difference(seen, self);
    return !name || bluff_fail(err,
                               "%s/%s on %s is not as this run recorded it; give every node the "
                               "same files, and leave them unchanged while the run lasts",
                               self->folder, name, g_get_host_name());
}

bluff_hash bluff_checkpoint_digest(const bluff_checkpoint *self)
{
    if (self->file_count == 1)
        return self->files[0].digest;
    bluff_hash digest = {0};
    for (size_t i = 0; i < self->file_count; i++)
        digest =
            bluff_hash_and(bluff_hash_and_text(digest, self->files[i].name), self->files[i].digest);
    return digest;
}

cJSON *bluff_checkpoint_to_json(const bluff_checkpoint *self)
{
    cJSON *json = cJSON_CreateObject();
    bluff_json_add_text(json, "folder", self->folder);
    bluff_json_add_text(json, "commit", self->commit);
    cJSON *files = cJSON_AddArrayToObject(json, "files");
    for (size_t i = 0; i < self->file_count; i++) {
        cJSON *file = cJSON_CreateObject();
        bluff_json_add_text(file, "name", self->files[i].name);
        cJSON_AddNumberToObject(file, "size", self->files[i].size);
        bluff_json_add_text(file, "digest", bluff_hash_hex(self->files[i].digest).text);
        bluff_json_add_text(file, "stamp", self->files[i].stamp);
        cJSON_AddItemToArray(files, file);
    }
    return json;
}

static bool file_from_json(const cJSON *json, bluff_checkpoint_file *file)
{
    file->name = g_strdup(bluff_json_text(json, "name"));
    file->stamp = g_strdup(bluff_json_text(json, "stamp"));
    if (!bluff_json_is_integer(bluff_json_get(json, "size"), 0, 1e15))
        return false;
    file->size = bluff_json_number(json, "size", 0);
    return file->name && !strchr(file->name, '/') && file->stamp &&
           bluff_hash_parse(bluff_json_text(json, "digest"), &file->digest);
}

static bool files_from_json(const cJSON *list, bluff_checkpoint_file *files)
{
    bluff_checkpoint_file *file = files;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, list) {
        if (!file_from_json(entry, file) ||
            (file > files && strcmp(file[-1].name, file->name) >= 0))
            return false;
        file++;
    }
    return file > files;
}

bluff_checkpoint *bluff_checkpoint_from_json(const cJSON *json, bluff_error *err)
{
    const cJSON *files = bluff_json_get(json, "files");
    g_autoptr(bluff_checkpoint) self =
        checkpoint_new(bluff_json_text(json, "folder"), bluff_json_text(json, "commit"),
                       cJSON_GetArraySize(files));
    if (self->folder && files_from_json(files, self->files))
        return g_steal_pointer(&self);
    bluff_error_set(err, BLUFF_BAD_INPUT,
                    "the record of a checkpoint is damaged; restore the results or start new ones");
    return NULL;
}
