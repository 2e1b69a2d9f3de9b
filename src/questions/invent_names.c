#include "invent_names.h"
#include "bluff/hash.h"
#include <inttypes.h>

enum { SYLLABLES_IN_NAME = 3 };

extern const char bluff_invent_real[];

struct name_pool {
    char **syllables[SYLLABLES_IN_NAME];
    guint syllable_counts[SYLLABLES_IN_NAME];
    char **offensive;
    GHashTable *real;
    uint64_t seed;
    guint *undrawn; /* Names by number: the syllables are the digits. */
    guint undrawn_count;
};

/* The file's comments come along, and match no name. */
static GHashTable *read_real_names(void)
{
    GHashTable *real = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char **lines = g_strsplit(bluff_invent_real, "\n", -1);
    for (char **line = lines; *line; line++)
        g_hash_table_add(real, *line);
    return real;
}

name_pool *bluff_name_pool_new(const cJSON *recipe, uint64_t seed)
{
    name_pool *pool = g_new0(name_pool, 1);
    pool->offensive = bluff_json_strings(bluff_json_get(recipe, "offensive"));
    pool->real = read_real_names();
    pool->seed = seed;
    pool->undrawn_count = 1;
    const cJSON *lists = bluff_json_get(recipe, "syllables");
    for (int i = 0; i < SYLLABLES_IN_NAME; i++) {
        pool->syllables[i] = bluff_json_strings(cJSON_GetArrayItem(lists, i));
        pool->syllable_counts[i] = g_strv_length(pool->syllables[i]);
        pool->undrawn_count *= pool->syllable_counts[i];
    }
    pool->undrawn = g_new(guint, pool->undrawn_count);
    for (guint i = 0; i < pool->undrawn_count; i++)
        pool->undrawn[i] = i;
    return pool;
}

void bluff_name_pool_free(name_pool *pool)
{
    for (int i = 0; i < SYLLABLES_IN_NAME; i++)
        g_strfreev(pool->syllables[i]);
    g_strfreev(pool->offensive);
    g_hash_table_unref(pool->real);
    g_free(pool->undrawn);
    g_free(pool);
}

/* One step of a Fisher-Yates shuffle. A hash of text is the same everywhere, whereas GRand follows
 * an environment variable and a hash of numbers follows the byte order. */
static guint draw_number(name_pool *pool)
{
    g_assert(pool->undrawn_count > 0);
    g_autofree char *step = g_strdup_printf("%" PRIu64 " %u", pool->seed, pool->undrawn_count);
    guint at = bluff_hash_text(step).low % pool->undrawn_count;
    guint number = pool->undrawn[at];
    pool->undrawn[at] = pool->undrawn[--pool->undrawn_count];
    return number;
}

static char *spell(const name_pool *pool, guint number)
{
    char *parts[SYLLABLES_IN_NAME + 1] = {0};
    for (int i = 0; i < SYLLABLES_IN_NAME; i++) {
        parts[i] = pool->syllables[i][number % pool->syllable_counts[i]];
        number /= pool->syllable_counts[i];
    }
    return g_strjoinv("", parts);
}

static bool is_usable(const name_pool *pool, const char *name)
{
    for (char **fragment = pool->offensive; *fragment; fragment++)
        if (strstr(name, *fragment))
            return false;
    return !g_hash_table_contains(pool->real, name);
}

char *bluff_name_pool_draw(name_pool *pool)
{
    for (;;) {
        char *name = spell(pool, draw_number(pool));
        if (is_usable(pool, name))
            return name;
        g_free(name);
    }
}
