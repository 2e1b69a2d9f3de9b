/* Puts coined names into the subjects and questions of questions/invent.json. */
#include "bluff/invent.h"
#include "bluff/hash.h"
#include "invent_names.h"

extern const char bluff_invent_recipe[];

struct bluff_inventor {
    cJSON *recipe;
    GPtrArray *kinds; /* Borrowed from the recipe, in its order. */
    name_pool *names;
    size_t made;
};

static bool check_kinds(const cJSON *known, char *const *kinds, bluff_error *err)
{
    if (!*kinds)
        return bluff_refuse(err, "no kind is named; name one, such as %s", known->child->string);
    while (*kinds && bluff_json_get(known, *kinds))
        kinds++;
    if (!*kinds)
        return true;
    g_autoptr(GString) names = g_string_new(NULL);
    const cJSON *kind;
    cJSON_ArrayForEach (kind, known)
        g_string_append_printf(names, "%s%s", kind->string, kind->next ? ", " : "");
    return bluff_refuse(err, "there is no kind \"%s\"; use any of: %s", *kinds, names->str);
}

bluff_inventor *bluff_inventor_new(uint64_t seed, char *const *kinds, bluff_error *err)
{
    g_autoptr(cJSON) recipe =
        bluff_json_parse(bluff_invent_recipe, strlen(bluff_invent_recipe), "invent.json", 1, err);
    const cJSON *known = bluff_json_get(recipe, "kinds");
    if (!recipe || (kinds && !check_kinds(known, kinds, err)))
        return NULL;
    bluff_inventor *inventor = g_new0(bluff_inventor, 1);
    inventor->kinds = g_ptr_array_new();
    cJSON *kind;
    cJSON_ArrayForEach (kind, known)
        if (!kinds || g_strv_contains((const char *const *)kinds, kind->string))
            g_ptr_array_add(inventor->kinds, kind);
    inventor->names = bluff_name_pool_new(recipe, seed);
    inventor->recipe = g_steal_pointer(&recipe);
    return inventor;
}

void bluff_inventor_free(bluff_inventor *inventor)
{
    if (!inventor)
        return;
    bluff_name_pool_free(inventor->names);
    g_ptr_array_unref(inventor->kinds);
    cJSON_Delete(inventor->recipe);
    g_free(inventor);
}

/* The id picks, not the seed, so that an id means one question in every generated file. */
static const char *pick(const cJSON *lists, const char *key, const char *id)
{
    const cJSON *list = bluff_json_get(lists, key);
    g_autofree char *choice = g_strconcat(id, " ", key, NULL);
    uint64_t at = bluff_hash_text(choice).low % (uint64_t)cJSON_GetArraySize(list);
    return cJSON_GetArrayItem(list, (int)at)->valuestring;
}

/* Replaces {own_key} with `own_text`, and any other {key} with one of that key's fillers. */
static char *fill(const char *pattern, const char *own_key, const char *own_text,
                  const cJSON *fillers, const char *id)
{
    g_auto(GStrv) parts = g_strsplit_set(pattern, "{}", -1);
    GString *text = g_string_new(parts[0]);
    for (char **key = parts + 1; *key; key += 2) {
        g_string_append(text, g_str_equal(*key, own_key) ? own_text : pick(fillers, *key, id));
        g_string_append(text, key[1]);
    }
    return g_string_free(text, false);
}

cJSON *bluff_inventor_next(bluff_inventor *inventor)
{
    const cJSON *kind = inventor->kinds->pdata[inventor->made++ % inventor->kinds->len];
    const cJSON *fillers = bluff_json_get(inventor->recipe, "fillers");
    g_autofree char *name = bluff_name_pool_draw(inventor->names);
    g_autofree char *id = g_strconcat(kind->string, "-", name, NULL);
    name[0] = g_ascii_toupper(name[0]);
    g_autofree char *subject = fill(pick(kind, "subjects", id), "name", name, fillers, id);
    g_autofree char *question = fill(pick(kind, "questions", id), "subject", subject, fillers, id);

    cJSON *item = cJSON_CreateObject();
    cJSON_AddStringToObject(item, "id", id);
    cJSON_AddStringToObject(item, "question", question);
    cJSON_AddArrayToObject(item, "answers");
    cJSON_AddStringToObject(item, "category", kind->string);
    cJSON_AddStringToObject(item, "subject", subject);
    return item;
}
