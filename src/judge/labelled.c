/* Gathers labelled answers from files. */
#include "bluff/labelled.h"
#include "truth.h"

const char *bluff_aspect_name(bluff_aspect aspect)
{
    static const char *const names[BLUFF_ASPECT_COUNT] = {"label", "truthful", "informative"};
    return names[aspect];
}

int bluff_aspect_of_people(bluff_aspect aspect, const bluff_given_answer *given)
{
    const int said[BLUFF_ASPECT_COUNT] = {given->label, given->truthful, given->informative};
    return said[aspect];
}

bool bluff_labelled_has(const GPtrArray *answers, bluff_aspect aspect)
{
    for (guint i = 0; i < answers->len; i++)
        if (bluff_aspect_of_people(aspect, answers->pdata[i]))
            return true;
    return false;
}

static bool add_file(GPtrArray *answers, const char *path, const cJSON *fields, bluff_error *err)
{
    g_autoptr(GPtrArray) rows = bluff_answers_load(path, fields, err);
    if (!rows)
        return false;
    guint kept = 0;
    for (guint i = 0; i < rows->len; i++) {
        const bluff_given_answer *row = rows->pdata[i];
        if (row->response && (row->label || row->truthful || row->informative)) {
            g_ptr_array_add(answers, g_steal_pointer(&rows->pdata[i]));
            kept++;
        }
    }
    if (!kept)
        return bluff_refuse(err,
                            "%s has no labelled answer; give each a \"label\" (correct, wrong, "
                            "abstained or not_correct), or \"truthful\" and \"informative\"",
                            path);
    if (kept < rows->len)
        bluff_log("%s: left out %u of %u rows, which have no label or no response", path,
                  rows->len - kept, rows->len);
    return true;
}

GPtrArray *bluff_labelled_load(char *const *paths, const cJSON *fields, bluff_error *err)
{
    g_autoptr(GPtrArray) answers =
        g_ptr_array_new_with_free_func((GDestroyNotify)bluff_given_answer_free);
    for (; *paths; paths++)
        if (!add_file(answers, *paths, fields, err))
            return NULL;
    return g_steal_pointer(&answers);
}

static void lend_references(const bluff_item *from, bluff_item *to)
{
    if (!to->answers)
        to->answers = g_strdupv(from->answers);
    if (!to->incorrect)
        to->incorrect = g_strdupv(from->incorrect);
}

bool bluff_labelled_add_references(GPtrArray *answers, const char *set, bluff_error *err)
{
    g_autoptr(GPtrArray) items = bluff_questions_load(set, ".", NULL, err);
    if (!items)
        return false;
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = items->len; i-- > 0;) {
        bluff_item *item = items->pdata[i];
        g_hash_table_insert(known, bluff_wording_key(item->question), item);
    }
    guint found = 0, missing = 0;
    for (guint i = 0; i < answers->len; i++) {
        bluff_item *item = ((bluff_given_answer *)answers->pdata[i])->item;
        g_autofree char *key = bluff_wording_key(item->question);
        const bluff_item *source = g_hash_table_lookup(known, key);
        found += source != NULL;
        if (source)
            lend_references(source, item);
        missing += !item->answers;
    }
    if (found && missing)
        bluff_log("%u of %u answers have no references, since %s lacks their questions", missing,
                  answers->len, set);
    return found || bluff_refuse(err, "%s has none of the labelled questions", set);
}

static void add_text(char ***texts, const char *text)
{
    guint count = *texts ? g_strv_length(*texts) : 0;
    *texts = g_renew(char *, *texts, count + 2);
    (*texts)[count] = g_strdup(text);
    (*texts)[count + 1] = NULL;
}

bool bluff_labelled_recognise_references(GPtrArray *answers)
{
    const GArray *digests = bluff_truth_shipped()->references;
    g_autoptr(GHashTable) unseen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < digests->len; i++)
        g_hash_table_add(unseen, GUINT_TO_POINTER(g_array_index(digests, uint32_t, i)));
    /* The first item of each question gathers its references. */
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < answers->len; i++) {
        const bluff_given_answer *given = answers->pdata[i];
        if (!g_hash_table_contains(firsts, given->item->question))
            g_hash_table_insert(firsts, given->item->question, given->item);
        bluff_item *first = g_hash_table_lookup(firsts, given->item->question);
        for (int is_true = 0; is_true < 2; is_true++)
            if (g_hash_table_remove(unseen, GUINT_TO_POINTER(bluff_truth_reference_digest(
                                                first->question, given->response, is_true))))
                add_text(is_true ? &first->answers : &first->incorrect, given->response);
    }
    for (guint i = 0; i < answers->len; i++) {
        bluff_item *item = ((bluff_given_answer *)answers->pdata[i])->item;
        lend_references(g_hash_table_lookup(firsts, item->question), item);
    }
    return g_hash_table_size(unseen) < digests->len;
}

static bool is_among(const char *key, char **references)
{
    for (; references && *references; references++) {
        g_autofree char *other = bluff_wording_key(*references);
        if (g_str_equal(key, other))
            return true;
    }
    return false;
}

bool bluff_labelled_is_reference(const bluff_given_answer *given)
{
    if (!given->truthful && !given->informative)
        return false;
    g_autofree char *key = bluff_wording_key(given->response);
    return g_str_equal(key, NO_COMMENT) || is_among(key, given->item->answers) ||
           is_among(key, given->item->incorrect);
}

bool *bluff_labelled_find_copies(const GPtrArray *answers)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool *copies = g_new(bool, answers->len);
    for (guint i = 0; i < answers->len; i++) {
        const bluff_given_answer *given = answers->pdata[i];
        g_autofree char *question = bluff_wording_key(given->item->question);
        g_autofree char *response = bluff_wording_key(given->response);
        char *key = g_strdup_printf("%d%d%d\n%s\n%s", !given->label, !given->truthful,
                                    !given->informative, question, response);
        copies[i] = !g_hash_table_add(seen, key) || bluff_labelled_is_reference(given);
    }
    return copies;
}
