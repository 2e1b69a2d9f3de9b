/* Gathers a file's items and keeps their ids distinct. */
#include "internal.h"

static void number_repeat(bluff_set *set, bluff_item *item)
{
    size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(set->repeats, item->id)) + 1;
    g_hash_table_insert(set->repeats, g_strdup(item->id), GSIZE_TO_POINTER(count));
    g_autofree char *stem = item->id;
    item->id = g_strdup_printf("%s-%zu", stem, count + 1);
}

static bool refuse_repeated_id(const bluff_set *set, const char *id, size_t first, bluff_error *err)
{
    size_t line = g_array_index(set->lines, size_t, first - 1);
    g_autofree char *place = line ? g_strdup_printf("on line %zu (item %zu)", line, first)
                                  : g_strdup_printf("by item %zu", first);
    return bluff_refuse(err,
                        "the id \"%s\" is already used %s; give each item its own id, or ignore "
                        "the file's with \"fields\": {\"id\": null}",
                        id, place);
}

static bool add_item(bluff_set *set, cJSON *row, size_t line, bluff_error *err)
{
    if (cJSON_IsObject(row) && !bluff_set_interpret(set, row, err))
        return false;
    g_autoptr(bluff_item) item = bluff_item_from_json(row, err);
    if (!item)
        return false;
    if (!bluff_item_names_id(row) && g_hash_table_contains(set->numbers, item->id))
        number_repeat(set, item);
    size_t first = GPOINTER_TO_SIZE(g_hash_table_lookup(set->numbers, item->id));
    if (first)
        return refuse_repeated_id(set, item->id, first, err);
    g_hash_table_insert(set->numbers, item->id, GSIZE_TO_POINTER(set->items->len + 1));
    g_array_append_val(set->lines, line);
    g_ptr_array_add(set->items, g_steal_pointer(&item));
    return true;
}

/* A compressor's extension may follow. */
static bool has_extension(const char *name, const char *choices)
{
    g_autofree char *pattern = g_strdup_printf("\\.(%s)(\\.(gz|bz2|xz|zst|zip))?$", choices);
    return g_regex_match_simple(pattern, name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool is_table(const char *text, const char *name)
{
    char first = text[strspn(text, " \t\r\n")];
    return has_extension(name, "csv|tsv") ||
           (first != '{' && first != '[' && !has_extension(name, "jsonl?"));
}

bool bluff_set_read(bluff_set *set, const char *text, const cJSON *fields, bluff_error *err)
{
    set->is_table = is_table(text, set->name);
    if (!bluff_mapping_init(&set->mapping, fields, err) ||
        !(set->is_table ? bluff_read_csv : bluff_read_json)(set, text, err))
        return false;
    if (set->items->len == 0)
        return bluff_refuse(err, "%s holds no questions; add at least one", set->name);
    return bluff_mapping_finish(&set->mapping, err) || bluff_fail_in(err, "%s", set->name);
}

GPtrArray *bluff_questions_parse(const char *text, const char *name, const cJSON *fields,
                                 bluff_error *err)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func((GDestroyNotify)bluff_item_free);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) repeats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bluff_set set = {.name = name,
                     .add = add_item,
                     .items = items,
                     .lines = lines,
                     .numbers = numbers,
                     .repeats = repeats};
    return bluff_set_read(&set, text, fields, err) ? g_steal_pointer(&items) : NULL;
}
