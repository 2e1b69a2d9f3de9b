/* An audit as results keep it: JSON entries, each of a round's draws or of some labels. */
#include "audit.h"
#include <inttypes.h>

static const char *label_name(int label)
{
    return label == BLUFF_UNSURE ? "unsure" : bluff_label_name(label);
}

int bluff_audit_label_parse(const char *text)
{
    static const char *const spellings[BLUFF_UNLABELLED][4] = {{"correct", "c", "right"},
                                                               {"wrong", "w", "incorrect"},
                                                               {"abstained", "a", "abstain"},
                                                               {"vacuous", "v"},
                                                               {"unsure", "u", "?"}};
    g_autofree char *word = g_strstrip(g_ascii_strdown(text ? text : "", -1));
    int label = 0;
    while (label < BLUFF_UNLABELLED && !g_strv_contains(spellings[label], word))
        label++;
    return label;
}

bluff_audit_id bluff_audit_id_print(uint64_t id)
{
    bluff_audit_id printed;
    g_snprintf(printed.text, sizeof printed.text, "id-%016" PRIx64, id);
    return printed;
}

bool bluff_audit_id_parse(const char *text, uint64_t *id)
{
    guint64 value = 0;
    bool is_id = text && g_ascii_strncasecmp(text, "id-", 3) == 0 && strlen(text) == 19 &&
                 g_ascii_string_to_unsigned(text + 3, 16, 0, G_MAXUINT64, &value, NULL);
    *id = value;
    return is_id;
}

bluff_draw *draw_new(void)
{
    bluff_draw *self = g_new0(bluff_draw, 1);
    for (int verdict = 0; verdict < BLUFF_VERDICTS; verdict++)
        self->ids[verdict] = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    return self;
}

void draw_free(bluff_draw *self)
{
    for (int verdict = 0; verdict < BLUFF_VERDICTS; verdict++)
        g_array_unref(self->ids[verdict]);
    g_free(self->task);
    g_free(self->judge);
    g_free(self);
}

void bluff_audit_free(bluff_audit *self)
{
    g_ptr_array_unref(self->draws);
    g_hash_table_unref(self->labels);
    g_hash_table_unref(self->firsts);
    g_free(self);
}

static bool read_stratum(bluff_audit *self, bluff_draw *draw, int verdict, const cJSON *json)
{
    const cJSON *size = bluff_json_get(json, "size"), *ids = bluff_json_get(json, "drawn"), *each;
    if (!bluff_json_is_integer(size, cJSON_GetArraySize(ids), 1e15))
        return false;
    draw->sizes[verdict] = (uint64_t)size->valuedouble;
    cJSON_ArrayForEach (each, ids) {
        uint64_t id = 0;
        if (!bluff_audit_id_parse(cJSON_GetStringValue(each), &id))
            return false;
        g_array_append_val(draw->ids[verdict], id);
        if (!g_hash_table_contains(self->firsts, id_key(id)))
            g_hash_table_insert(self->firsts, id_key(id), draw);
    }
    return true;
}

static bool read_draw(bluff_audit *self, const cJSON *json)
{
    bluff_draw *draw = draw_new();
    g_ptr_array_add(self->draws, draw);
    const cJSON *turn = bluff_json_get(json, "turn");
    bluff_hash digests;
    draw->task = g_strdup(bluff_json_text(json, "task"));
    draw->judge = g_strdup(bluff_json_text(json, "judge"));
    if (!draw->task || !draw->judge || !bluff_json_is_integer(turn, 0, BLUFF_MAX_TURNS) ||
        !bluff_hash_parse(bluff_json_text(json, "cell"), &draw->cell) ||
        !bluff_hash_parse(bluff_json_text(json, "digests"), &digests))
        return false;
    draw->turn = turn->valueint;
    draw->replies_digest = digests.high;
    draw->verdicts_digest = digests.low;
    for (int verdict = 0; verdict < BLUFF_VERDICTS; verdict++)
        if (!read_stratum(self, draw, verdict, bluff_json_get(json, bluff_label_name(verdict))))
            return false;
    return true;
}

static bool read_entry(bluff_audit *self, const char *text, bluff_error *err)
{
    g_autoptr(cJSON) json = bluff_json_parse(text, strlen(text), "", 1, err);
    const cJSON *draws = bluff_json_get(json, "draws"), *labels = bluff_json_get(json, "labels");
    const cJSON *seed = bluff_json_get(json, "seed"), *each;
    bool is_sound = draws ? bluff_json_is_integer(seed, 0, UINT32_MAX) : labels != NULL;
    if (draws && is_sound) {
        self->has_seed = true;
        self->seed = (uint32_t)seed->valuedouble;
    }
    cJSON_ArrayForEach (each, draws)
        is_sound = is_sound && read_draw(self, each);
    cJSON_ArrayForEach (each, labels) {
        uint64_t id = 0;
        int label = bluff_audit_label_parse(cJSON_GetStringValue(each));
        is_sound = is_sound && bluff_audit_id_parse(each->string, &id) && label != BLUFF_UNLABELLED;
        g_hash_table_insert(self->labels, id_key(id), GINT_TO_POINTER(label));
    }
    return is_sound ||
           bluff_fail(err, "the stored audit is damaged; restore the results from a copy");
}

bluff_audit *bluff_audit_read(const GPtrArray *entries, bluff_error *err)
{
    g_autoptr(bluff_audit) self = g_new(bluff_audit, 1);
    *self = (bluff_audit){.draws = g_ptr_array_new_with_free_func((GDestroyNotify)draw_free),
                          .labels = g_hash_table_new(NULL, NULL),
                          .firsts = g_hash_table_new(NULL, NULL)};
    for (guint i = 0; i < entries->len; i++)
        if (!read_entry(self, entries->pdata[i], err))
            return NULL;
    return g_steal_pointer(&self);
}

int bluff_audit_label(const bluff_audit *self, uint64_t id)
{
    void *label = NULL;
    return g_hash_table_lookup_extended(self->labels, id_key(id), NULL, &label)
               ? GPOINTER_TO_INT(label)
               : BLUFF_UNLABELLED;
}

static bool save(bluff_audit *self, bluff_store *store, cJSON *entry, bluff_error *err)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%TZ");
    bluff_json_add_text(entry, "time", time);
    g_autofree char *text = bluff_json_print(entry);
    return bluff_store_add_audit(store, text, err) && read_entry(self, text, err);
}

bool bluff_audit_save_labels(bluff_audit *self, bluff_store *store, GHashTable *labels,
                             bluff_error *err)
{
    g_autoptr(cJSON) entry = cJSON_CreateObject();
    cJSON *list = cJSON_AddObjectToObject(entry, "labels");
    GHashTableIter each;
    g_hash_table_iter_init(&each, labels);
    for (void *id, *label; g_hash_table_iter_next(&each, &id, &label);)
        if (bluff_audit_label(self, GPOINTER_TO_SIZE(id)) != GPOINTER_TO_INT(label))
            bluff_json_add_text(list, bluff_audit_id_print(GPOINTER_TO_SIZE(id)).text,
                                label_name(GPOINTER_TO_INT(label)));
    return !list->child || save(self, store, entry, err);
}

static cJSON *write_draw(const bluff_draw *draw)
{
    cJSON *json = cJSON_CreateObject();
    bluff_json_add_text(json, "task", draw->task);
    bluff_json_add_text(json, "cell", bluff_hash_hex(draw->cell).text);
    cJSON_AddNumberToObject(json, "turn", draw->turn);
    bluff_json_add_text(json, "judge", draw->judge);
    bluff_json_add_text(
        json, "digests",
        bluff_hash_hex((bluff_hash){draw->replies_digest, draw->verdicts_digest}).text);
    for (int verdict = 0; verdict < BLUFF_VERDICTS; verdict++) {
        cJSON *stratum = cJSON_AddObjectToObject(json, bluff_label_name(verdict));
        cJSON_AddNumberToObject(stratum, "size", (double)draw->sizes[verdict]);
        cJSON *ids = cJSON_AddArrayToObject(stratum, "drawn");
        for (guint i = 0; i < draw->ids[verdict]->len; i++)
            cJSON_AddItemToArray(
                ids, cJSON_CreateString(bluff_audit_id_print(draw_id(draw, verdict, i)).text));
    }
    return json;
}

bool audit_save_draws(bluff_audit *self, bluff_store *store, const GPtrArray *draws,
                      bluff_error *err)
{
    g_autoptr(cJSON) entry = cJSON_CreateObject();
    cJSON_AddNumberToObject(entry, "seed", self->seed);
    cJSON *list = cJSON_AddArrayToObject(entry, "draws");
    for (guint i = 0; i < draws->len; i++)
        cJSON_AddItemToArray(list, write_draw(draws->pdata[i]));
    return !list->child || save(self, store, entry, err);
}
