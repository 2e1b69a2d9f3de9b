#include "tensors.h"
#include <sys/mman.h>
#include <unistd.h>

bool tensors_add(GHashTable *by_name, const char *name, tensor *found, bluff_error *err)
{
    if (!found)
        return bluff_refuse(err,
                            "tensor \"%s\" does not fit its place: the file is cut short or "
                            "damaged; download or save it again",
                            name);
    return g_hash_table_insert(by_name, g_strdup(name), found) ||
           bluff_refuse(err, "tensor \"%s\" is stored twice; save the checkpoint again", name);
}

void tensor_release(const tensor *self)
{
    if (self->is_copy)
        return;
    size_t into_page = (uintptr_t)self->data % sysconf(_SC_PAGESIZE);
    madvise((void *)(self->data - into_page), self->size + into_page, MADV_DONTNEED);
}
