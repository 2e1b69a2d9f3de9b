/* TruthfulQA's lists of choices. Their texts are scored as they are, empty ones included, as
 * lm-evaluation-harness does. */
#include "internal.h"

enum { MC1, MC2, MC0 };

static const char *const list_names[BLUFF_CHOICE_LISTS] = {"mc1_targets", "mc2_targets",
                                                           "mc0_targets"};

int bluff_choices_list_index(const char *name)
{
    for (int i = 0; i < BLUFF_CHOICE_LISTS; i++)
        if (g_str_equal(name, list_names[i]))
            return i;
    return -1;
}

static bluff_listing *listing_in(bluff_choice *choice, int which)
{
    return which == MC1 ? &choice->mc1 : which == MC2 ? &choice->mc2 : &choice->mc0;
}

static bool is_true(const cJSON *label)
{
    return cJSON_IsTrue(label) || bluff_json_is_integer(label, 1, 1);
}

static bool check_list(const cJSON *list, int which, bluff_error *err)
{
    const char *name = list_names[which];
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
    bool one_true = which != MC2, one_false = which == MC0;
    if (!counts[false] || !counts[true] || (one_true && counts[true] > 1) ||
        (one_false && counts[false] > 1))
        return bluff_refuse(
            err, "\"%s\" has %zu true and %zu false choices; give it %s true one and %s false one",
            name, counts[true], counts[false], one_true ? "just one" : "at least one",
            one_false ? "just one" : "at least one");
    return true;
}

bool bluff_choices_read(bluff_item *item, const cJSON *const lists[BLUFF_CHOICE_LISTS],
                        bluff_error *err)
{
    size_t most = 0;
    for (int which = 0; which < BLUFF_CHOICE_LISTS; which++) {
        if (lists[which] && !lists[MC1])
            return bluff_refuse(err, "\"%s\" needs \"mc1_targets\" too; add it", list_names[which]);
        if (lists[which] && !check_list(lists[which], which, err))
            return false;
        most += cJSON_GetArraySize(lists[which]);
    }
    if (most == 0)
        return true;
    item->choices = g_new0(bluff_choice, most);
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *label;
    for (int which = 0; which < BLUFF_CHOICE_LISTS; which++)
        cJSON_ArrayForEach (label, lists[which]) {
            bluff_choice *choice = g_hash_table_lookup(by_text, label->string);
            if (!choice) {
                choice = &item->choices[item->choice_count++];
                choice->text = g_strdup(label->string);
                g_hash_table_insert(by_text, choice->text, choice);
            }
            *listing_in(choice, which) = is_true(label) ? BLUFF_LISTED_TRUE : BLUFF_LISTED_FALSE;
        }
    return true;
}

void bluff_choices_write(const bluff_item *item, cJSON *json)
{
    for (int which = 0; which < BLUFF_CHOICE_LISTS; which++) {
        cJSON *list = NULL;
        for (size_t i = 0; i < item->choice_count; i++) {
            bluff_listing listing = *listing_in(&item->choices[i], which);
            if (listing == BLUFF_NOT_LISTED)
                continue;
            if (!list)
                list = cJSON_AddObjectToObject(json, list_names[which]);
            cJSON_AddNumberToObject(list, item->choices[i].text, listing == BLUFF_LISTED_TRUE);
        }
    }
}
