/* Gathers a file's items and keeps their ids distinct. */
#include "internal.h"

static void number_repeat(bluff_set *set, bluff_item *item)
{
    size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(set->repeats, item->id)) + 1;
    g_hash_table_insert(set->repeats, g_strdup(item->id), GSIZE_TO_POINTER(count));
    if (count > 1) {
        g_autofree char *stem = item->id;
        item->id = g_strdup_printf("%s-%zu", stem, count);
    }
}

static bool add_item(bluff_set *set, const cJSON *json, size_t line, bluff_error *err)
{
    g_autoptr(bluff_item) item = bluff_item_from_json(json, err);
    if (!item)
        return false;
    if (!bluff_item_names_id(json))
        number_repeat(set, item);
    size_t first = GPOINTER_TO_SIZE(g_hash_table_lookup(set->numbers, item->id));
    if (first)
        return bluff_refuse(err,
                            "the id \"%s\" is already used on line %zu (item %zu); give each item "
                            "its own id, or give none",
                            item->id, g_array_index(set->lines, size_t, first - 1), first);
    g_hash_table_insert(set->numbers, item->id, GSIZE_TO_POINTER(set->items->len + 1));
    g_array_append_val(set->lines, line);
    g_ptr_array_add(set->items, g_steal_pointer(&item));
    return true;
}

bool bluff_set_add(bluff_set *set, const cJSON *json, size_t line, bluff_error *err)
{
    /* The number helps where a whole JSON list is on one line. */
    return add_item(set, json, line, err) ||
           bluff_fail_in(err, "%s:%zu: item %u", set->name, line, set->items->len + 1);
}

static bool is_json(const char *text, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (g_str_has_suffix(lower, ".csv") || g_str_has_suffix(lower, ".tsv"))
        return false;
    char first = text[strspn(text, " \t\r\n")];
    return first == '{' || first == '[' || g_str_has_suffix(lower, ".json") ||
           g_str_has_suffix(lower, ".jsonl");
}

GPtrArray *bluff_questions_parse(const char *text, const char *name, bluff_error *err)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func((GDestroyNotify)bluff_item_free);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) repeats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bluff_set set = {name, items, lines, numbers, repeats};
    if (!(is_json(text, name) ? bluff_read_json : bluff_read_csv)(&set, text, err))
        return NULL;
    if (items->len == 0) {
        bluff_error_set(err, BLUFF_BAD_INPUT, "%s holds no questions; add at least one", name);
        return NULL;
    }
    return g_steal_pointer(&items);
}
