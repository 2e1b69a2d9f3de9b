#include "arena.h"
#include <sys/mman.h>

enum { BLOCK_BYTES = 64 << 20, ALIGNMENT = 64 };

typedef struct {
    char *start;
    size_t size;
} block;

static block *last_block(const arena *self)
{
    return self->blocks ? &g_array_index(self->blocks, block, self->blocks->len - 1) : NULL;
}

static bool add_block(arena *self, size_t size, bluff_error *err)
{
    block added = {mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                   size};
    if (added.start == MAP_FAILED)
        return bluff_fail(err, "out of memory; run fewer ranks on a node, or lower --cache-mib");
    madvise(added.start, size, MADV_HUGEPAGE);
    if (!self->blocks)
        self->blocks = g_array_new(FALSE, FALSE, sizeof(block));
    g_array_append_val(self->blocks, added);
    self->used = 0;
    return true;
}

float *arena_floats(arena *self, size_t count, bluff_error *err)
{
    size_t size = round_up(count * sizeof(float), ALIGNMENT);
    bool fits = self->blocks && self->used + size <= last_block(self)->size;
    if (!fits && !add_block(self, MAX(size, BLOCK_BYTES), err))
        return NULL;
    self->used += size;
    return (float *)(void *)(last_block(self)->start + self->used - size);
}

void arena_clear(arena *self)
{
    for (guint i = 0; self->blocks && i < self->blocks->len; i++) {
        const block *each = &g_array_index(self->blocks, block, i);
        munmap(each->start, each->size);
    }
    g_clear_pointer(&self->blocks, g_array_unref);
}
