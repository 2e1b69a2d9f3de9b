/* A file's row, before it is an item. */
#include "internal.h"

static bool is_same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (*a == ' ' || *a == '_')
            a++;
        while (*b == ' ' || *b == '_')
            b++;
        if (!*a || (*a != *b && g_ascii_tolower(*a) != g_ascii_tolower(*b)))
            return *a == *b;
    }
}

cJSON *bluff_row_get(const cJSON *row, const char *name)
{
    cJSON *alike = NULL;
    for (cJSON *member = cJSON_IsObject(row) ? row->child : NULL; member; member = member->next)
        if (is_same_name(member->string, name) && (!alike || g_str_equal(member->string, name)))
            alike = member;
    return alike;
}

void bluff_row_remove(cJSON *row, const char *name)
{
    cJSON_Delete(cJSON_DetachItemViaPointer(row, bluff_row_get(row, name)));
}

void bluff_row_put(cJSON *row, const char *field, cJSON *value)
{
    for (cJSON *member = row->child, *next; member; member = next) {
        next = member->next;
        if (g_strcmp0(bluff_field_name(member->string), field) == 0)
            cJSON_Delete(cJSON_DetachItemViaPointer(row, member));
    }
    if (value)
        cJSON_AddItemToObject(row, field, value);
}

void bluff_list_add_once(cJSON *list, const char *text)
{
    /* Repeats do no harm, and a search of a whole long list would take quadratic time. */
    int searched = 0;
    for (const cJSON *each = list->child; each && searched++ < 1000; each = each->next)
        if (g_strcmp0(cJSON_GetStringValue(each), text) == 0)
            return;
    cJSON_AddItemToArray(list, cJSON_CreateString(text));
}
