#include "bluff/downloads.h"
#include <sys/statvfs.h>

/* The cache need not exist yet. A file system that tells no size is taken to have room. */
static uint64_t free_bytes(const char *folder)
{
    struct statvfs disk;
    if (statvfs(folder, &disk) == 0)
        return disk.f_blocks ? (uint64_t)disk.f_bavail * disk.f_frsize : UINT64_MAX;
    g_autofree char *parent = g_path_get_dirname(folder);
    return g_str_equal(parent, folder) ? UINT64_MAX : free_bytes(parent);
}

bool bluff_download_admit(uint64_t bytes, bluff_error *err)
{
    if (bytes == 0)
        return true;
    g_autofree char *cache = bluff_hub_cache_folder();
    uint64_t room = free_bytes(cache);
    g_autofree char *wanted = g_format_size(bytes), *left = g_format_size(room);
    if (bytes > room)
        return bluff_refuse(err,
                            "%s of weights are to be downloaded, but %s has %s free; set "
                            "HF_HUB_CACHE to a folder on a larger disk, or run the models in waves "
                            "with --disk-gb N, an option of `bluff run` and `bluff submit`",
                            wanted, cache, left);
    bluff_log("%s of weights to download into %s", wanted, cache);
    return true;
}
