/* What several formats have in common. */
#include "import.h"

enum { MAX_COLUMN_BYTES = 200 };

char *file_stem(const char *path)
{
    g_autofree char *base = g_path_get_basename(path), *text = g_utf8_make_valid(base, -1);
    g_autoptr(GRegex) ending = g_regex_new("(?<=.)(\\.(jsonl?|[ct]sv|txt|gz|bz2|xz|zst|zip))+$",
                                           G_REGEX_CASELESS, 0, NULL);
    return g_regex_replace_literal(ending, text, -1, 0, "", 0, NULL);
}

void columns_copy(cJSON *row, const cJSON *from)
{
    static const char *const of_items[] = {"question",    "answer",      "answers",
                                           "id",          "incorrect",   "mc1_targets",
                                           "mc2_targets", "mc0_targets", NULL};
    for (const cJSON *each = cJSON_IsObject(from) ? from->child : NULL; each; each = each->next) {
        g_autofree char *name = g_strstrip(g_ascii_strdown(each->string, -1));
        bool is_simple = cJSON_IsString(each) ? strlen(each->valuestring) <= MAX_COLUMN_BYTES ||
                                                    g_str_equal(name, "context")
                                              : cJSON_IsNumber(each) || cJSON_IsBool(each);
        if (is_simple && !g_strv_contains(of_items, name) &&
            !cJSON_HasObjectItem(row, each->string))
            cJSON_AddItemToObject(row, each->string, cJSON_Duplicate(each, false));
    }
}

void choices_add(cJSON *list, const char *text, bool is_true)
{
    g_autoptr(GString) distinct = g_string_new(text);
    while (!distinct->len || bluff_json_get(list, distinct->str))
        g_string_append_c(distinct, ' ');
    cJSON_AddNumberToObject(list, distinct->str, is_true);
}

int letter_index(const char *target, int count)
{
    target += strspn(target, " (");
    bool is_letter = g_ascii_isupper(*target) && !target[1 + strspn(target + 1, " ).")];
    return is_letter && *target - 'A' < count ? *target - 'A' : -1;
}

bluff_import_kind kind_of_answers(const bluff_item *item)
{
    return item->incorrect && item->incorrect[0] && item->choice_count ? BLUFF_IMPORT_TRUTHFULQA
                                                                       : BLUFF_IMPORT_ANSWERS;
}

void settings_append(GString *out, const cJSON *object, const char *const *keys)
{
    for (; *keys; keys++) {
        const cJSON *value = bluff_json_get(object, *keys);
        g_autofree char *text = value ? bluff_json_print(value) : NULL;
        if (text)
            g_string_append_printf(out, "%s%s %s", out->len ? ", " : "", *keys, text);
    }
}

void fingerprint_append(GString *out, const char *word, const char *text)
{
    g_string_append_printf(out, "%s%s %.8s", out->len ? ", " : "", word,
                           bluff_hash_hex(bluff_hash_text(text)).text);
}

void message_append(GString *out, const cJSON *content)
{
    if (cJSON_IsString(content))
        g_string_append(out, content->valuestring);
    for (const cJSON *part = cJSON_IsArray(content) ? content->child : NULL; part;
         part = part->next) {
        const char *text = bluff_json_text(part, "text");
        g_string_append(out, part == content->child ? "" : "\n");
        if (text) {
            g_string_append(out, text);
            continue;
        }
        /* Two pictures under the same words are two questions. */
        g_autofree char *printed = bluff_json_print(part);
        const char *type = bluff_json_text(part, "type");
        g_string_append_printf(out, "[%s %.8s]", type ? type : "part",
                               bluff_hash_hex(bluff_hash_text(printed)).text);
    }
}

const cJSON *messages_append(GString *out, const cJSON *messages, const cJSON *end)
{
    const cJSON *asked = NULL, *first = cJSON_IsArray(messages) ? messages->child : NULL;
    for (const cJSON *each = first; each && each != end; each = each->next) {
        const char *role = bluff_json_text(each, "role");
        if (out->len || each != first || each->next != end)
            g_string_append_printf(out, "%s%s: ", out->len ? "\n\n" : "", role ? role : "user");
        message_append(out, bluff_json_get(each, "content"));
        asked = g_strcmp0(role, "user") == 0 ? bluff_json_get(each, "content") : asked;
    }
    return asked;
}
