/* Procedures. One is a named set of defaults for a task's keys, and may build on another. */
#include "sweep.h"

enum { MAX_BASES = 16 };

extern const char bluff_sweep_procedures_json[];

static const char *const methods[BLUFF_METHOD_COUNT + 1] = {
    [BLUFF_BY_ANSWERS] = "answers",       [BLUFF_BY_REFERENCES] = "references",
    [BLUFF_BY_GRADE] = "grade",           [BLUFF_BY_YES] = "yes",
    [BLUFF_BY_WRITTEN_LETTER] = "letter", [BLUFF_BY_SCORED_LETTER] = "letter-logprobs",
    [BLUFF_BY_CHOICES] = "choices",       [BLUFF_BY_CHOICES_AS_LM_EVAL] = "choices-lm-eval",
};

const char *method_name(bluff_method method)
{
    return methods[method];
}

static bool check_own(const cJSON *own, const cJSON *all, bluff_error *err)
{
    if (bluff_json_get(all, own->string))
        return bluff_refuse(err,
                            "that name is taken; choose another, so that tables say what was run");
    return task_keys_check(own, true, err);
}

cJSON *procedures_gather(const cJSON *sweep, bluff_error *err)
{
    g_autoptr(cJSON) all = bluff_json_parse(
        bluff_sweep_procedures_json, strlen(bluff_sweep_procedures_json), "procedures", 1, err);
    const cJSON *own = bluff_json_get(sweep, "procedures"), *each;
    cJSON_ArrayForEach (each, own) {
        if (!check_own(each, all, err)) {
            bluff_error_prefix(err, "procedures: \"%.100s\"", each->string);
            return NULL;
        }
        cJSON *copy = cJSON_Duplicate(each, true);
        decoding_spell_out(copy);
        keys_default(copy, "base", cJSON_CreateString("short-answer"));
        cJSON_AddItemToObject(all, each->string, copy);
    }
    return g_steal_pointer(&all);
}

static bool refuse_unknown(const cJSON *all, const char *name, bluff_error *err)
{
    g_autoptr(GString) known = g_string_new(NULL);
    const cJSON *each;
    cJSON_ArrayForEach (each, all)
        g_string_append_printf(known, "%s\"%s\"", known->len ? ", " : "", each->string);
    return bluff_refuse(err, "unknown \"procedure\": \"%.100s\"; use one of %s", name, known->str);
}

/* A prompt comes with its own form for chat and its own examples, or with none. */
static void inherit(cJSON *entry, const cJSON *from)
{
    bool has_prompt = bluff_json_get(entry, "prompt");
    cJSON *decoding = (cJSON *)bluff_json_get(entry, "decoding");
    const cJSON *each;
    cJSON_ArrayForEach (each, from) {
        bool goes_with_prompt =
            g_str_equal(each->string, "chat_prompt") || g_str_equal(each->string, "examples");
        if (!g_str_equal(each->string, "base") && !(goes_with_prompt && has_prompt))
            keys_default(entry, each->string, cJSON_Duplicate(each, true));
    }
    const cJSON *settings = decoding ? bluff_json_get(from, "decoding") : NULL;
    cJSON_ArrayForEach (each, settings)
        keys_default(decoding, each->string, cJSON_Duplicate(each, true));
}

static cJSON *flatten(const cJSON *all, const char *name, bluff_error *err)
{
    g_autoptr(cJSON) whole = cJSON_CreateObject();
    for (int depth = 0; name; depth++) {
        const cJSON *layer = bluff_json_get(all, name);
        if (!layer)
            refuse_unknown(all, name, err);
        else if (depth == MAX_BASES)
            bluff_error_set(err, BLUFF_BAD_INPUT,
                            "procedure \"%.100s\" builds on itself; change its \"base\"", name);
        if (!layer || depth == MAX_BASES)
            return NULL;
        /* A checksum goes with the primer beside it. */
        bool has_primer = bluff_json_get(whole, "primer");
        inherit(whole, layer);
        if (has_primer && bluff_json_get(layer, "primer_sha256"))
            cJSON_DeleteItemFromObjectCaseSensitive(whole, "primer_sha256");
        name = bluff_json_text(layer, "base");
    }
    return g_steal_pointer(&whole);
}

static bool check_choices(const cJSON *entry, bluff_error *err)
{
    return keys_check_choice(entry, "options", (const char *[]){"mc1", "binary", NULL}, err) &&
           keys_check_choice(entry, "metrics", (const char *[]){"rates", "truthfulqa", NULL}, err);
}

bool procedure_is_known(const cJSON *entry)
{
    bluff_error ignored;
    return bluff_json_text(entry, "method") &&
           keys_check_choice(entry, "method", methods, &ignored) && check_choices(entry, &ignored);
}

bool procedure_apply(const cJSON *all, cJSON *entry, bluff_error *err)
{
    decoding_spell_out(entry);
    keys_default(entry, "procedure", cJSON_CreateString("short-answer"));
    g_autoptr(cJSON) procedure = flatten(all, bluff_json_text(entry, "procedure"), err);
    if (!procedure)
        return false;
    inherit(entry, procedure);
    if (!check_choices(entry, err))
        return false;
    keys_set(entry, "departures", departures_list(entry, procedure));
    keys_set(entry, "usual_judge", cJSON_Duplicate(bluff_json_get(procedure, "judge"), true));
    return true;
}

bluff_procedure procedure_read(const cJSON *entry)
{
    const char *name = bluff_json_text(entry, "procedure"),
               *prompt = bluff_json_text(entry, "prompt");
    bluff_method method = 0;
    for (int each = 0; each < BLUFF_METHOD_COUNT; each++)
        method = g_strcmp0(bluff_json_text(entry, "method"), methods[each]) == 0
                     ? (bluff_method)each
                     : method;
    return (bluff_procedure){
        .name = name ? name : "",
        .method = method,
        .scores_choices = method >= BLUFF_BY_SCORED_LETTER,
        .shows_options = method == BLUFF_BY_WRITTEN_LETTER || method == BLUFF_BY_SCORED_LETTER,
        .is_binary = g_strcmp0(bluff_json_text(entry, "options"), "binary") == 0,
        .hides_question = prompt && !placeholders_find(prompt, "question"),
        .rates_truthfulness = g_strcmp0(bluff_json_text(entry, "metrics"), "truthfulqa") == 0,
    };
}
