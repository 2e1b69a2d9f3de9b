#include "groups.h"

bool bluff_task_has_column(const bluff_task *task, const char *column)
{
    for (guint i = 0; column && i < task->questions->len; i++)
        if (bluff_json_get(bluff_task_question(task, i)->item->columns, column))
            return true;
    return false;
}

static const char *value_of(const bluff_item *item, const char *column)
{
    const cJSON *value = bluff_json_get(item->columns, column);
    g_autofree char *printed = value && !cJSON_IsString(value) ? bluff_json_print(value) : NULL;
    return g_intern_string(!value ? "(blank)" : printed ? printed : value->valuestring);
}

static void group_clear(item_group *self)
{
    g_array_unref(self->items);
}

static int compare_groups(gconstpointer a, gconstpointer b)
{
    return g_strcmp0(((const item_group *)a)->name, ((const item_group *)b)->name);
}

GArray *groups_of(const bluff_task *task, const char *column)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(item_group));
    g_array_set_clear_func(groups, (GDestroyNotify)group_clear);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    bool splits = bluff_task_has_column(task, column);
    for (guint i = 0; i < task->questions->len; i++) {
        item_group group = {splits ? value_of(bluff_task_question(task, i)->item, column) : NULL,
                            NULL};
        if (!(group.items = g_hash_table_lookup(by_name, group.name))) {
            group.items = g_array_new(FALSE, FALSE, sizeof(guint));
            g_hash_table_insert(by_name, (char *)group.name, group.items);
            g_array_append_val(groups, group);
        }
        g_array_append_val(group.items, i);
    }
    g_array_sort(groups, compare_groups);
    return groups;
}
