#include "index.h"
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

void index_init(row_index *self, table_id table)
{
    enum { FIRST_SLOTS = 64 };
    size_t size = table == TABLE_VERDICTS ? sizeof(index_entry) : offsetof(index_entry, marks);
    *self = (row_index){g_array_new(FALSE, FALSE, size), size,
                        g_array_new(FALSE, FALSE, sizeof(journal_place)),
                        g_new0(uint32_t, FIRST_SLOTS), FIRST_SLOTS};
}

void index_clear(row_index *self)
{
    g_array_unref(self->entries);
    g_array_unref(self->places);
    g_free(self->slots);
}

static uint32_t *slot_for(const row_index *self, bluff_hash key)
{
    for (size_t probe = key.low;; probe++) {
        uint32_t *slot = &self->slots[probe & (self->slot_count - 1)];
        if (!*slot || bluff_hash_equal(index_at(self, *slot - 1)->key, key))
            return slot;
    }
}

uint32_t index_find(const row_index *self, bluff_hash key)
{
    uint32_t slot = *slot_for(self, key);
    return slot ? slot - 1 : BLUFF_NO_ROW;
}

/* Every lookup lands on a random page, and with small ones mostly waits for the page tables. */
static void prefer_huge_pages(void *start, size_t size)
{
    enum { WORTHWHILE_BYTES = 2 << 20 };
    size_t into_page = (uintptr_t)start % sysconf(_SC_PAGESIZE);
    if (size >= WORTHWHILE_BYTES)
        madvise((char *)start - into_page, malloc_usable_size(start) + into_page, MADV_HUGEPAGE);
}

static void grow(row_index *self)
{
    g_autofree uint32_t *old = self->slots;
    size_t old_count = self->slot_count;
    self->slot_count *= 2;
    self->slots = g_new0(uint32_t, self->slot_count);
    prefer_huge_pages(self->slots, self->slot_count * sizeof *self->slots);
    prefer_huge_pages(self->entries->data, self->entries->len * self->entry_size);
    for (size_t i = 0; i < old_count; i++)
        if (old[i])
            *slot_for(self, index_at(self, old[i] - 1)->key) = old[i];
}

void index_add(row_index *self, const index_entry *entry, const journal_place *place, bool counts)
{
    g_array_append_vals(self->entries, entry, 1);
    if (place)
        g_array_append_vals(self->places, place, 1);
    if (self->entries->len > self->slot_count / 3 * 2)
        grow(self);
    if (counts)
        *slot_for(self, entry->key) = self->entries->len;
}
