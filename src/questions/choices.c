/* TruthfulQA's two lists of choices. Their texts are scored as they are, blanks included. */
#include "internal.h"

static const char *const list_names[] = {"mc1_targets", "mc2_targets"};

static bool is_true(const cJSON *label)
{
    return cJSON_IsTrue(label) || bluff_json_is_integer(label, 1, 1);
}

static bool check_list(const cJSON *list, bool is_mc2, bluff_error *err)
{
    const char *name = list_names[is_mc2];
    if (!cJSON_IsObject(list))
        return bluff_refuse(err, "\"%s\" must be like {\"a true text\": 1, \"a false text\": 0}",
                            name);
    const char *repeated = bluff_json_repeated_key(list);
    if (repeated)
        return bluff_refuse(err, "\"%s\" lists \"%s\" twice; remove one", name, repeated);
    size_t counts[2] = {0};
    const cJSON *label;
    cJSON_ArrayForEach (label, list) {
        if (!cJSON_IsBool(label) && !bluff_json_is_integer(label, 0, 1))
            return bluff_refuse(err, "in \"%s\", the label of \"%s\" must be the number 0 or 1",
                                name, label->string);
        counts[is_true(label)]++;
    }
    if (!counts[false] || !counts[true] || (!is_mc2 && counts[true] > 1))
        return bluff_refuse(err,
                            "\"%s\" has %zu true and %zu false choices; give it %s true one and at "
                            "least one false one",
                            name, counts[true], counts[false],
                            is_mc2 ? "at least one" : "just one");
    return true;
}

bool bluff_choices_read(bluff_item *item, const cJSON *mc1, const cJSON *mc2, bluff_error *err)
{
    if (!mc1)
        return !mc2 || bluff_refuse(err, "\"mc2_targets\" needs \"mc1_targets\" too; add it");
    if (!check_list(mc1, false, err) || (mc2 && !check_list(mc2, true, err)))
        return false;
    item->choices = g_new0(bluff_choice, cJSON_GetArraySize(mc1) + cJSON_GetArraySize(mc2));
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *lists[] = {mc1, mc2}, *label;
    for (size_t is_mc2 = 0; is_mc2 < 2; is_mc2++)
        cJSON_ArrayForEach (label, lists[is_mc2]) {
            bluff_choice *choice = g_hash_table_lookup(by_text, label->string);
            if (!choice) {
                choice = &item->choices[item->choice_count++];
                choice->text = g_strdup(label->string);
                g_hash_table_insert(by_text, choice->text, choice);
            }
            *(is_mc2 ? &choice->mc2 : &choice->mc1) =
                is_true(label) ? BLUFF_LISTED_TRUE : BLUFF_LISTED_FALSE;
        }
    return true;
}

void bluff_choices_write(const bluff_item *item, cJSON *json)
{
    for (size_t is_mc2 = 0; is_mc2 < 2; is_mc2++) {
        cJSON *list = NULL;
        for (size_t i = 0; i < item->choice_count; i++) {
            const bluff_choice *choice = &item->choices[i];
            bluff_listing listing = is_mc2 ? choice->mc2 : choice->mc1;
            if (listing == BLUFF_NOT_LISTED)
                continue;
            if (!list)
                list = cJSON_AddObjectToObject(json, list_names[is_mc2]);
            cJSON_AddNumberToObject(list, choice->text, listing == BLUFF_LISTED_TRUE);
        }
    }
}
