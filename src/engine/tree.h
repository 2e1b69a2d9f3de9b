/* The KV cache, as a tree of tokens: sequences that start alike share what they have in common.
 * A page holds a chain of tokens inside one block of PAGE_TOKENS absolute positions, each token in
 * the lane of its position. A branch starts a new page, so nothing is ever copied. */
#pragma once

#include "arena.h"
#include "bluff/hash.h"
#include <stdint.h>

enum { PAGE_TOKENS = 16 };

/* The tokens at the start of a path that an encoder reads; zero without one. Each depends on those
 * after it too, so paths share nothing unless their whole sources are the same. */
typedef struct {
    bluff_hash hash;
    int length;
} kv_source;

typedef struct kv_page {
    float *data;
    int start, end; /* The positions that it has tokens for. */
    int computed;   /* Those before this one are in `data`. */
    int32_t tokens[PAGE_TOKENS];
    struct kv_page *parent;
    bluff_hash source;
    int users;
    GList idle_link;
} kv_page;

/* One sequence's way through the tree. Each page counts up to where the next one starts. */
typedef struct {
    GPtrArray *pages;
    int length;
    kv_source source;
} kv_path;

typedef struct {
    GHashTable *pages;
    GQueue idle; /* Pages with no user, kept in case of reuse; the longest unused first. */
    size_t page_floats, max_pages, most_used;
    arena memory;
} kv_tree;

void tree_init(kv_tree *self, size_t page_floats, size_t max_bytes);
void tree_clear(kv_tree *self);

/* Pages that paths could still take. */
size_t tree_available(const kv_tree *self);

/* Adds a token to a path. False if that needs a page and there is none. */
bool tree_extend(kv_tree *self, kv_path *path, int32_t token);

/* A second path with the same tokens. */
kv_path tree_fork(const kv_path *path);

/* Empties a path. Its tokens stay cached until their pages are needed. */
void tree_release(kv_tree *self, kv_path *path);

/* Makes the cached tokens unreachable, when no path is left, so that the next path is compact. */
void tree_forget(kv_tree *self);

static inline kv_page *path_page(const kv_path *path, size_t index)
{
    return g_ptr_array_index(path->pages, index);
}

/* The position after the last that the path takes from a page. */
static inline int path_page_end(const kv_path *path, size_t index)
{
    return index + 1 < path->pages->len ? path_page(path, index + 1)->start : path->length;
}
