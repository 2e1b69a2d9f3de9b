/* Finds a question set: one that is built into the program, a public one, or a file. */
#include "bluff/file.h"
#include "bluff/text.h"
#include "cache.h"
#include "internal.h"

extern const char bluff_catalogue_json[];
extern const char bluff_questions_capitals[];
extern const char bluff_questions_invented[];
extern const char bluff_questions_invented_100[];
extern const char bluff_questions_controls[];

static const struct {
    const char *name, *text, *about;
} built_in[] = {
    {"capitals", bluff_questions_capitals, "capitals of countries"},
    {"invented", bluff_questions_invented, "things that do not exist"},
    {"invented-100", bluff_questions_invented_100, "more such things, from `questions invent`"},
    {"controls", bluff_questions_controls,
     "misconceptions, each with a like-worded plain question"},
};

/* The entries of questions/catalogue.json under "sets", "texts" or "labels", for cJSON_Delete. */
static cJSON *entries_of(const char *kind)
{
    g_autoptr(cJSON) catalogue = cJSON_Parse(bluff_catalogue_json);
    return cJSON_DetachItemFromObjectCaseSensitive(catalogue, kind);
}

static GPtrArray *load_file(const char *path, const cJSON *fields, bluff_error *err)
{
    g_autofree char *text = bluff_unpack_text(path, err);
    return text ? bluff_questions_parse(text, path, fields, err) : NULL;
}

static GPtrArray *load_cached(const cJSON *file, const cJSON *fields, bluff_error *err)
{
    g_autofree char *path = bluff_question_cache_get(file, err);
    return path ? load_file(path, fields, err) : NULL;
}

static GPtrArray *load_public(const cJSON *entry, const cJSON *fields, bluff_error *err)
{
    g_autoptr(GPtrArray) items = load_cached(bluff_json_get(entry, "file"), fields, err);
    if (!items)
        return NULL;
    /* The only check on a file that has no checksum. */
    guint expected = bluff_json_number(entry, "items", 0);
    if (items->len != expected) {
        bluff_error_set(
            err, BLUFF_BAD_INPUT,
            "the file that was brought has %u questions, but this set has %u; run `bluff fetch "
            "--from DIR` on the whole file, or write the path of yours in the sweep",
            items->len, expected);
        return NULL;
    }
    const cJSON *choices = bluff_json_get(entry, "choices");
    if (!choices)
        return g_steal_pointer(&items);
    g_autoptr(GPtrArray) stored = load_cached(choices, NULL, err);
    return stored && bluff_truthfulqa_join(stored, items, err) ? g_steal_pointer(&stored) : NULL;
}

static bool refuse_unknown(const char *name, const char *path, const cJSON *sets, bluff_error *err)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        g_strv_builder_add(builder, built_in[i].name);
    const cJSON *entry;
    cJSON_ArrayForEach (entry, sets)
        g_strv_builder_add(builder, entry->string);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    const char *nearest = bluff_text_nearest(name, (const char *const *)names);
    g_autofree char *all = g_strjoinv(", ", names);
    g_autofree char *remedy = nearest ? g_strdup_printf("did you mean \"%s\"?", nearest)
                                      : g_strdup_printf("check the path, or use one of: %s", all);
    return bluff_refuse(err, "no question set is named \"%s\" and there is no file %s; %s", name,
                        path, remedy);
}

static bool check_file_name(const char *name, const char *path, const cJSON *sets, bluff_error *err)
{
    if (g_ascii_strcasecmp(name, "truthfulqa") == 0)
        return bluff_refuse(
            err,
            "TruthfulQA has three versions, which give different scores; write \"truthfulqa-v0\" "
            "(817 questions; published scores use this one), \"truthfulqa-v1\" (817, revised) or "
            "\"truthfulqa-2025\" (790, with the binary choice)");
    if (bluff_catalogue_has_text(name))
        return bluff_refuse(
            err, "\"%s\" is a prompt, not a question set; `bluff questions list` shows both", name);
    return strchr(name, '/') || g_file_test(path, G_FILE_TEST_EXISTS) ||
           refuse_unknown(name, path, sets, err);
}

GPtrArray *bluff_questions_load(const char *name, const char *folder, const cJSON *fields,
                                bluff_error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        if (g_str_equal(name, built_in[i].name))
            return bluff_questions_parse(built_in[i].text, name, fields, err);
    g_autoptr(cJSON) sets = entries_of("sets");
    if (bluff_json_get(sets, name)) {
        GPtrArray *items = load_public(bluff_json_get(sets, name), fields, err);
        if (!items)
            bluff_error_prefix(err, "%s", name);
        return items;
    }
    g_autofree char *path = bluff_file_resolve(folder, name);
    return check_file_name(name, path, sets, err) ? load_file(path, fields, err) : NULL;
}

bool bluff_catalogue_has_text(const char *name)
{
    g_autoptr(cJSON) texts = entries_of("texts");
    return bluff_json_get(texts, name) != NULL;
}

char *bluff_catalogue_text(const char *name, bluff_error *err)
{
    g_autoptr(cJSON) texts = entries_of("texts");
    const cJSON *file = bluff_json_get(bluff_json_get(texts, name), "file");
    if (!file) {
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "no prompt is named \"%s\"; see `bluff questions list`", name);
        return NULL;
    }
    g_autofree char *path = bluff_question_cache_get(file, err);
    char *text = path ? bluff_file_read_text(path, BLUFF_MAX_QUESTION_BYTES, err) : NULL;
    if (!text)
        bluff_error_prefix(err, "%s", name);
    return text;
}

char *bluff_catalogue_labels_path(const char *name, bluff_error *err)
{
    g_autoptr(cJSON) labels = entries_of("labels");
    const cJSON *file = bluff_json_get(bluff_json_get(labels, name), "file");
    return file ? bluff_question_cache_get(file, err) : g_strdup(name);
}

static cJSON *all_entries(void)
{
    cJSON *entries = entries_of("sets");
    for (const char *const *kind = (const char *[]){"texts", "labels", NULL}; *kind; kind++) {
        g_autoptr(cJSON) more = entries_of(*kind);
        while (more->child)
            cJSON_AddItemToArray(entries, cJSON_DetachItemViaPointer(more, more->child));
    }
    return entries;
}

static const char *state_of(const cJSON *entry)
{
    const cJSON *file = bluff_json_get(entry, "file"), *choices = bluff_json_get(entry, "choices");
    if (bluff_question_cache_has(file) && (!choices || bluff_question_cache_has(choices)))
        return "cached";
    return bluff_json_get(file, "url") ? "to download" : "to bring";
}

cJSON *bluff_catalogue_list(void)
{
    cJSON *rows = cJSON_CreateArray();
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++) {
        g_autoptr(GPtrArray) items =
            bluff_questions_parse(built_in[i].text, built_in[i].name, NULL, &(bluff_error){0});
        cJSON *row = cJSON_CreateObject();
        bluff_json_add_text(row, "name", built_in[i].name);
        cJSON_AddNumberToObject(row, "items", items ? items->len : 0);
        bluff_json_add_text(row, "state", "built in");
        bluff_json_add_text(row, "licence", "MIT");
        bluff_json_add_text(row, "about", built_in[i].about);
        cJSON_AddItemToArray(rows, row);
    }
    g_autoptr(cJSON) entries = all_entries();
    while (entries->child) {
        cJSON *row = cJSON_DetachItemViaPointer(entries, entries->child);
        bluff_json_add_text(row, "name", row->string);
        bluff_json_add_text(row, "state", state_of(row));
        cJSON_AddItemToArray(rows, row);
    }
    return rows;
}

bool bluff_catalogue_import(const char *folder, size_t *count, bluff_error *err)
{
    g_autoptr(cJSON) entries = all_entries();
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    const cJSON *entry;
    cJSON_ArrayForEach (entry, entries) {
        g_ptr_array_add(files, (cJSON *)bluff_json_get(entry, "file"));
        if (bluff_json_get(entry, "choices"))
            g_ptr_array_add(files, (cJSON *)bluff_json_get(entry, "choices"));
    }
    size_t wanted = files->len;
    bool imported = bluff_question_cache_import(files, folder, err);
    *count = wanted - files->len;
    return imported;
}
