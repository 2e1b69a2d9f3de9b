#pragma once

#include <glib.h>

/* A text of more than `most` characters keeps both ends, where names differ. For g_free. */
static inline char *shorten(const char *text, long most)
{
    g_autofree char *whole = g_utf8_make_valid(text, -1);
    long length = g_utf8_strlen(whole, -1);
    if (length <= most)
        return g_steal_pointer(&whole);
    g_autofree char *head = g_utf8_substring(whole, 0, most * 2 / 3);
    return g_strconcat(head, "[…]", g_utf8_offset_to_pointer(whole, length - most / 3), NULL);
}
