/* Which tasks are arms of one ablation. A sweep's `for` lists them together, each with its values.
 */
#include "bluff/behaviour.h"

static const cJSON *values_of(const bluff_task *task)
{
    return bluff_json_get(task->entry, "for");
}

/* How many variables have different values, and the last of them; -1 if the variables differ. */
static int count_differences(const bluff_task *a, const bluff_task *b, const char **variable)
{
    if (!values_of(a) || cJSON_GetArraySize(values_of(a)) != cJSON_GetArraySize(values_of(b)))
        return -1;
    int count = 0;
    const cJSON *value;
    cJSON_ArrayForEach (value, values_of(a)) {
        const cJSON *other = cJSON_GetObjectItemCaseSensitive(values_of(b), value->string);
        if (!other)
            return -1;
        if (!cJSON_Compare(value, other, true)) {
            *variable = value->string;
            count++;
        }
    }
    return count;
}

/* One `for` has the same variables throughout, and no combination twice. */
static bool continues(const bluff_task *const *family, size_t size, const bluff_task *task)
{
    const char *variable;
    for (size_t i = 0; i < size; i++)
        if (count_differences(family[i], task, &variable) <= 0)
            return false;
    return true;
}

static bool shares_items(const bluff_ablation *pair)
{
    for (guint i = 0; i < pair->before->questions->len; i++)
        if (pair->items[i] != BLUFF_NO_ITEM)
            return true;
    return false;
}

static void add_pairs(const bluff_task *const *family, size_t size, const bluff_task *task,
                      GArray *out)
{
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < size; i++) {
        bluff_ablation pair = {family[i], task, NULL, NULL};
        if (count_differences(family[i], task, &pair.variable) != 1 ||
            g_hash_table_contains(done, pair.variable))
            continue;
        pair.items = bluff_task_match_items(family[i], task);
        if (shares_items(&pair)) {
            g_hash_table_add(done, (char *)pair.variable);
            g_array_append_val(out, pair);
        } else {
            g_free(pair.items);
        }
    }
}

static void ablation_clear(bluff_ablation *self)
{
    g_free(self->items);
}

GArray *bluff_ablations_of(const bluff_study *study)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(bluff_ablation));
    g_array_set_clear_func(pairs, (GDestroyNotify)ablation_clear);
    const bluff_task *const *tasks = (const bluff_task *const *)study->tasks->pdata;
    for (guint first = 0, next = 0; next < study->tasks->len; next++) {
        if (!continues(tasks + first, next - first, tasks[next]))
            first = next;
        add_pairs(tasks + first, next - first, tasks[next], pairs);
    }
    return pairs;
}
