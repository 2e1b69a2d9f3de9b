#include "index.h"
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

void index_init(row_index *self, table_id table)
{
    enum { FIRST_SLOTS = 64 };
    size_t size = table == TABLE_VERDICTS ? sizeof(index_entry) : offsetof(index_entry, marks);
    *self = (row_index){g_array_new(FALSE, FALSE, size),
                        size,
                        g_array_new(FALSE, FALSE, sizeof(journal_place)),
                        g_new0(uint32_t, FIRST_SLOTS),
                        FIRST_SLOTS,
                        0};
}

void index_clear(row_index *self)
{
    g_array_unref(self->entries);
    g_array_unref(self->places);
    g_free(self->slots);
}

/* There are more slots than rows, so the bits of a slot's number hold a row's too. */
static uint32_t row_bits(const row_index *self)
{
    return self->slot_count - 1;
}

/* With these in a slot, a search looks at hardly any entry but the one that it seeks. */
static uint32_t tag_of(const row_index *self, index_key key)
{
    return key.high & ~row_bits(self);
}

static uint32_t *slot_for(const row_index *self, index_key key)
{
    for (size_t probe = key.low;; probe++) {
        uint32_t *slot = &self->slots[probe & (self->slot_count - 1)];
        if (!*slot ||
            ((*slot & ~row_bits(self)) == tag_of(self, key) &&
             !memcmp(&index_at(self, (*slot & row_bits(self)) - 1)->key, &key, sizeof key)))
            return slot;
    }
}

uint32_t index_find(const row_index *self, index_key key)
{
    uint32_t slot = *slot_for(self, key);
    return slot ? (slot & row_bits(self)) - 1 : BLUFF_NO_ROW;
}

static bool wins_slot(const row_index *self, const index_entry *entry, uint32_t slot)
{
    return !slot || entry->standing > index_at(self, (slot & row_bits(self)) - 1)->standing;
}

bool index_would_count(const row_index *self, const index_entry *entry)
{
    return wins_slot(self, entry, *slot_for(self, entry->key));
}

/* Every lookup lands on a random page, and with small ones mostly waits for the page tables. */
static void prefer_huge_pages(void *start, size_t size)
{
    enum { WORTHWHILE_BYTES = 2 << 20 };
    size_t into_page = (uintptr_t)start % sysconf(_SC_PAGESIZE);
    if (size >= WORTHWHILE_BYTES)
        madvise((char *)start - into_page, malloc_usable_size(start) + into_page, MADV_HUGEPAGE);
}

static bool is_crowded(const row_index *self)
{
    return self->entries->len > self->slot_count / 4 * 3;
}

static void grow(row_index *self)
{
    while (is_crowded(self))
        self->slot_count *= 2;
    g_free(self->slots);
    self->slots = g_new0(uint32_t, self->slot_count);
    self->filed = 0;
    prefer_huge_pages(self->slots, self->slot_count * sizeof *self->slots);
    prefer_huge_pages(self->entries->data, self->entries->len * self->entry_size);
}

void index_add(row_index *self, const index_entry *entry, const journal_place *place)
{
    g_array_append_vals(self->entries, entry, 1);
    if (place)
        g_array_append_vals(self->places, place, 1);
}

void index_file_rows(row_index *self)
{
    enum { ROWS_AHEAD = 16 };
    if (is_crowded(self))
        grow(self);
    for (uint32_t rows = self->entries->len; self->filed < rows; self->filed++) {
        index_expect(self, index_at(self, MIN(self->filed + ROWS_AHEAD, rows - 1))->key);
        const index_entry *entry = index_at(self, self->filed);
        uint32_t *slot = slot_for(self, entry->key);
        if (wins_slot(self, entry, *slot))
            *slot = tag_of(self, entry->key) | (self->filed + 1);
    }
}
