#include "tree.h"

/* Idle pages are worth keeping for follow-ups and later samples, not up to the bound: beyond twice
 * the most ever in use, plus these, the oldest are recycled. */
enum { SPARE_PAGES = 64 };

static int32_t *token_at(kv_page *page, int position)
{
    return &page->tokens[position % PAGE_TOKENS];
}

/* A page is found by where it branches off, and with which token. */
static guint hash_page(gconstpointer key)
{
    kv_page *page = (kv_page *)key;
    guint stem = g_direct_hash(page->parent) + page->source.low;
    return (stem * 31 + page->start) * 31 + *token_at(page, page->start);
}

static gboolean same_branch(gconstpointer first, gconstpointer second)
{
    kv_page *a = (kv_page *)first, *b = (kv_page *)second;
    return a->parent == b->parent && a->start == b->start &&
           bluff_hash_equal(a->source, b->source) &&
           *token_at(a, a->start) == *token_at(b, b->start);
}

void tree_init(kv_tree *self, size_t page_floats, size_t max_bytes)
{
    *self = (kv_tree){.pages = g_hash_table_new_full(hash_page, same_branch, g_free, NULL),
                      .page_floats = page_floats,
                      .max_pages = max_bytes / (page_floats * sizeof(float))};
}

void tree_clear(kv_tree *self)
{
    g_clear_pointer(&self->pages, g_hash_table_unref);
    arena_clear(&self->memory);
}

static size_t pages_in_use(const kv_tree *self)
{
    return g_hash_table_size(self->pages) - self->idle.length;
}

size_t tree_available(const kv_tree *self)
{
    return self->max_pages - pages_in_use(self);
}

/* Children become idle before their parents, so the oldest idle page is always a leaf. */
static float *recycle_page(kv_tree *self)
{
    GList *oldest = g_queue_pop_head_link(&self->idle);
    if (!oldest)
        return NULL;
    float *data = ((kv_page *)oldest->data)->data;
    g_hash_table_remove(self->pages, oldest->data);
    return data;
}

static kv_page *add_page(kv_tree *self, const kv_page *branch)
{
    self->most_used = MAX(self->most_used, pages_in_use(self) + 1);
    size_t limit = MIN(self->max_pages, 2 * self->most_used + SPARE_PAGES);
    bluff_error ignored; /* Without more memory, the cache is full at its present size. */
    float *data = g_hash_table_size(self->pages) < limit
                      ? arena_floats(&self->memory, self->page_floats, &ignored)
                      : NULL;
    if (!data && !(data = recycle_page(self)))
        return NULL;
    kv_page *page = g_memdup2(branch, sizeof *branch);
    page->data = data;
    page->idle_link.data = page;
    g_hash_table_add(self->pages, page);
    return page;
}

static bool enter_branch(kv_tree *self, kv_path *path, kv_page *parent, int32_t token)
{
    int position = path->length;
    kv_page branch = {.start = position,
                      .end = position + 1,
                      .computed = position,
                      .parent = parent,
                      .source = path->source.hash};
    *token_at(&branch, position) = token;
    kv_page *page = g_hash_table_lookup(self->pages, &branch);
    if (page && page->users == 0)
        g_queue_unlink(&self->idle, &page->idle_link);
    if (!page && !(page = add_page(self, &branch)))
        return false;
    page->users++;
    g_ptr_array_add(path->pages, page);
    return true;
}

bool tree_extend(kv_tree *self, kv_path *path, int32_t token)
{
    int position = path->length;
    kv_page *tip = position ? path_page(path, path->pages->len - 1) : NULL;
    if (tip && position == tip->end && position % PAGE_TOKENS != 0)
        *token_at(tip, tip->end++) = token;
    bool in_tip = tip && position < tip->end && *token_at(tip, position) == token;
    if (!in_tip && !enter_branch(self, path, tip, token))
        return false;
    path->length++;
    return true;
}

kv_path tree_fork(const kv_path *path)
{
    for (size_t i = 0; i < path->pages->len; i++)
        path_page(path, i)->users++;
    return (kv_path){g_ptr_array_copy(path->pages, NULL, NULL), path->length, path->source};
}

void tree_release(kv_tree *self, kv_path *path)
{
    for (size_t i = path->pages->len; i-- > 0;) {
        kv_page *page = path_page(path, i);
        if (--page->users == 0)
            g_queue_push_tail_link(&self->idle, &page->idle_link);
    }
    g_ptr_array_set_size(path->pages, 0);
    path->length = 0;
}

void tree_forget(kv_tree *self)
{
    g_hash_table_remove_all(self->pages);
    g_queue_init(&self->idle);
    arena_clear(&self->memory);
}
