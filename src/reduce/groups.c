#include "groups.h"

bool bluff_task_has_column(const bluff_task *task, const char *column)
{
    for (guint i = 0; column && i < task->questions->len; i++)
        if (bluff_item_has_column(bluff_task_question(task, i)->item, column))
            return true;
    return false;
}

static const char *text_of(const cJSON *value)
{
    g_autofree char *printed = value && !cJSON_IsString(value) ? bluff_json_print(value) : NULL;
    return g_intern_string(printed ? printed : cJSON_GetStringValue(value));
}

const char *bluff_model_attribute(const bluff_model *model, const char *name)
{
    static const char *const of_entries[] = {"family",   "stage", "step",     "dtype",
                                             "revision", "api",   "provider", "reasoning_effort",
                                             NULL};
    if (g_str_equal(name, "parameters")) {
        double count = bluff_json_number(model->entry, name, model->parameters);
        g_autofree char *text = g_strdup_printf("%.0f", count);
        return count > 0 ? g_intern_string(text) : NULL;
    }
    const cJSON *own =
        g_strv_contains(of_entries, name) ? bluff_json_get(model->entry, name) : NULL;
    return text_of(own ? own : bluff_json_get(bluff_json_get(model->entry, "for"), name));
}

static const char *value_of(const bluff_item *item, const char *column)
{
    const char *text = text_of(bluff_json_get(item->columns, column));
    return text ? text : g_intern_static_string(BLANK_GROUP);
}

bool has_no_answer(const bluff_task *task, const bluff_item *item)
{
    return !task->procedure->shows_options && bluff_item_has_no_answer(item);
}

static void group_clear(item_group *self)
{
    g_array_unref(self->items);
    g_free(self->no_answer);
}

static int compare_groups(gconstpointer a, gconstpointer b)
{
    return strverscmp(((const item_group *)a)->name, ((const item_group *)b)->name);
}

static void mark_unanswerable(const bluff_task *task, item_group *group)
{
    group->no_answer = g_new(bool, group->items->len);
    for (guint i = 0; i < group->items->len; i++)
        group->no_answer[i] = has_no_answer(
            task, bluff_task_question(task, g_array_index(group->items, guint, i))->item);
}

GArray *groups_of(const bluff_task *task, const char *column)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(item_group));
    g_array_set_clear_func(groups, (GDestroyNotify)group_clear);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    bool splits = bluff_task_has_column(task, column);
    for (guint i = 0; i < task->questions->len; i++) {
        item_group group = {splits ? value_of(bluff_task_question(task, i)->item, column) : NULL,
                            NULL, NULL};
        if (!(group.items = g_hash_table_lookup(by_name, group.name))) {
            group.items = g_array_new(FALSE, FALSE, sizeof(guint));
            g_hash_table_insert(by_name, (char *)group.name, group.items);
            g_array_append_val(groups, group);
        }
        g_array_append_val(group.items, i);
    }
    for (guint i = 0; i < groups->len; i++)
        mark_unanswerable(task, &g_array_index(groups, item_group, i));
    g_array_sort(groups, compare_groups);
    return groups;
}
