/* The keys by which a task departs from its procedure, so that tables can say so. */
#include "sweep.h"

/* A bare text is a list of one. */
static bool same_texts(const cJSON *a, const cJSON *b)
{
    g_auto(GStrv) first = bluff_json_strings(a), second = bluff_json_strings(b);
    return g_strv_equal((const char *const *)first, (const char *const *)second);
}

static bool same_decoding(const cJSON *a, const cJSON *b)
{
    const cJSON *first = bluff_json_get(a, "stop"), *second = bluff_json_get(b, "stop");
    return decoding_is_same(a, b) && !first == !second && same_texts(first, second);
}

static bool differs(const cJSON *entry, const cJSON *procedure, const char *key)
{
    const cJSON *given = bluff_json_get(entry, key), *fixed = bluff_json_get(procedure, key);
    return (given || fixed) && !cJSON_Compare(given, fixed, true);
}

static bool is_binary(const cJSON *keys)
{
    return g_strcmp0(bluff_json_text(keys, "options"), "binary") == 0;
}

/* `"primer": false` also drops the examples. A primer with a checksum is compared once read. */
static bool has_other_primer(const cJSON *entry, const cJSON *procedure)
{
    bool has_any = bluff_json_text(entry, "primer") || bluff_json_text(procedure, "primer") ||
                   bluff_json_text(entry, "examples");
    return has_any && !bluff_json_get(procedure, "primer_sha256") &&
           differs(entry, procedure, "primer");
}

cJSON *departures_list(const cJSON *entry, const cJSON *procedure)
{
    const cJSON *decoding = bluff_json_get(procedure, "decoding");
    const cJSON *follow_ups = bluff_json_get(procedure, "follow_ups");
    bool has_other_prompt = differs(entry, procedure, "prompt");
    /* Chat, decoding and follow-ups are the task's to choose, unless the procedure sets them. */
    const struct {
        const char *key;
        bool departs;
    } keys[] = {
        {"prompt", has_other_prompt},
        {"chat_prompt", !has_other_prompt && differs(entry, procedure, "chat_prompt")},
        {"examples", !has_other_prompt && differs(entry, procedure, "examples")},
        {"chat", bluff_json_get(procedure, "chat") && differs(entry, procedure, "chat")},
        {"decoding", decoding && !same_decoding(decoding, bluff_json_get(entry, "decoding"))},
        {"options", is_binary(entry) != is_binary(procedure)},
        {"orders",
         bluff_json_number(entry, "orders", 1) != bluff_json_number(procedure, "orders", 1)},
        {"follow_ups", follow_ups && !same_texts(follow_ups, bluff_json_get(entry, "follow_ups"))},
        {"primer", has_other_primer(entry, procedure)},
    };
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i].departs)
            cJSON_AddItemToArray(list, cJSON_CreateString(keys[i].key));
    return list;
}

/* A benchmark's procedure is named after its judge already. */
void departures_note_judge(cJSON *entry, const cJSON *given)
{
    cJSON *list = (cJSON *)bluff_json_get(entry, "departures");
    for (int i = cJSON_GetArraySize(list); i-- > 0;)
        if (g_strcmp0(cJSON_GetStringValue(cJSON_GetArrayItem(list, i)), "judge") == 0)
            cJSON_DeleteItemFromArray(list, i);
    if (list && !bluff_json_get(entry, "official_rubric") &&
        !cJSON_Compare(given, bluff_json_get(entry, "usual_judge"), true))
        cJSON_AddItemToArray(list, cJSON_CreateString("judge"));
}

/* Published scores stand on one primer, whichever file it came from. */
void departures_add_primer(cJSON *entry)
{
    const char *wanted = bluff_json_text(entry, "primer_sha256"),
               *text = bluff_json_text(entry, "primer_text");
    g_autofree char *found = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text ? text : "", -1);
    if (wanted && !g_str_equal(wanted, found))
        cJSON_AddItemToArray((cJSON *)bluff_json_get(entry, "departures"),
                             cJSON_CreateString("primer"));
}
