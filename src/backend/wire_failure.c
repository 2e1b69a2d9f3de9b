/* What a failed exchange means: for this attempt, for the item, or for the whole model. */
#include "wire.h"

/* A longer wait is a spent quota by another name. */
enum { LONGEST_WAIT_S = 300, MOST_QUOTED_BYTES = 16 << 10 };

#define SPENT                                                                                      \
    "insufficient_quota|billing_error|billing_hard_limit|credit.balance|spend_limit|usage "        \
    "limits|per.?day|daily"
#define ITEM_REFUSED                                                                               \
    "context.(length|size|window)|maximum model length|prompt is too "                             \
    "long|content.(filter|policy|management)|"                                                     \
    "invalid_prompt|ResponsibleAI|moderation|flagged|string_above_max_length|request_too_large|"   \
    "must (have|be) non-empty|Failed to parse input at pos"
#define FIELD_REFUSED                                                                              \
    "unsupported|n[o']t (be "                                                                      \
    ")?(support|permit|allow|recogni|enabled)|unknown|unrecogni|unexpected|unused|"                \
    "extra.(input|field|forbidden)|deprecated|only be set|cannot both|cannot find field"

static bool says(const char *message, const char *pattern)
{
    return g_regex_match_simple(pattern, message, G_REGEX_CASELESS, 0);
}

void reply_fail_attempt(bluff_reply *reply, bluff_attempt_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments), *cause = g_utf8_make_valid(raw, -1);
    va_end(arguments);
    reply->attempt.kind = kind;
    bluff_reply_fail(reply,
                     kind == BLUFF_ATTEMPT_SETTLED ? BLUFF_FINISH_FAILED : BLUFF_FINISH_RETRY, "%s",
                     cause);
}

/* Gemini wraps it in a list, SGLang has it at the top, and OpenRouter may put it in a choice. */
static const cJSON *find_error(const cJSON *body)
{
    body = cJSON_IsArray(body) ? body->child : body;
    const cJSON *error = bluff_json_get(body, "error");
    if (!error)
        error = bluff_json_get(cJSON_GetArrayItem(bluff_json_get(body, "choices"), 0), "error");
    if (cJSON_IsString(error) ? *error->valuestring : error && error->child)
        return error;
    return g_strcmp0(bluff_json_text(body, "object"), "error") == 0 ? body : NULL;
}

/* A list of validation errors repeats the request, and only its places and causes matter. */
static void append_details(GString *text, const cJSON *details)
{
    const cJSON *each;
    cJSON_ArrayForEach (each, details) {
        g_auto(GStrv) place = bluff_json_strings(bluff_json_get(each, "loc"));
        g_autofree char *path = g_strjoinv(".", place);
        const char *cause = bluff_json_text(each, "msg");
        g_string_append_printf(text, ": %s %s", path, cause ? cause : "");
    }
}

static char *describe(const bluff_http_reply *http, const cJSON *body, const cJSON *error)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "HTTP %ld", http->status);
    for (const char *const *key = (const char *[]){"type", "code", "status", "param", NULL}; *key;
         key++)
        if (bluff_json_text(error, *key))
            g_string_append_printf(text, ", %s", bluff_json_text(error, *key));
    const char *message =
        cJSON_IsString(error) ? error->valuestring : bluff_json_text(error, "message");
    const cJSON *details = bluff_json_get(body, "detail");
    if (message) {
        g_string_append_printf(text, ": %s", message);
    } else if (cJSON_IsArray(details)) {
        append_details(text, details);
    } else if (http->body->len && http->body->len < MOST_QUOTED_BYTES) {
        /* Printed anew, since needless escapes would hide a key from the scrubbing. */
        g_autofree char *raw =
            body ? bluff_json_print(body) : g_utf8_make_valid(http->body->str, http->body->len);
        g_string_append_printf(text, ": %s", g_strstrip(raw));
    }
    return g_string_free(text, FALSE);
}

static bluff_attempt_kind classify(long status, const bluff_http_reply *http, const char *message)
{
    bool asks_to_wait = http->retry_after_s > 0;
    /* With a 500, llama-server means that other requests have filled the context that all share. */
    bool blames_sender = status < 500 || http->status == 200;
    if (blames_sender && status != 429 && status != 401 && says(message, ITEM_REFUSED))
        return BLUFF_ATTEMPT_SETTLED;
    /* A limit for each minute comes with a wait, whatever else its message mentions. */
    bool is_spent = blames_sender && says(message, asks_to_wait ? "insufficient_quota" : SPENT);
    if (is_spent || http->retry_after_s > LONGEST_WAIT_S)
        return BLUFF_ATTEMPT_HOPELESS;
    if (g_strcmp0(http->should_retry, "false") == 0 && status != 401)
        return BLUFF_ATTEMPT_REJECTED;
    if (status == 429 || status == 529 || asks_to_wait)
        return BLUFF_ATTEMPT_THROTTLED;
    if (status == 408 || status == 409 || status >= 500 ||
        g_strcmp0(http->should_retry, "true") == 0)
        return BLUFF_ATTEMPT_FAILED;
    return status < 400 || (status >= 401 && status <= 405) || status == 407 ||
                   says(message, "API.key")
               ? BLUFF_ATTEMPT_HOPELESS
               : BLUFF_ATTEMPT_REJECTED;
}

bool wire_read_failure(const bluff_http_reply *http, const cJSON *body, bluff_reply *reply)
{
    const cJSON *error = find_error(body);
    bool is_ok = http->status / 100 == 2;
    reply->attempt = (bluff_attempt){.may_be_billed = http->fault ? http->was_sent
                                                                  : is_ok || http->status == 504,
                                     .was_sent = http->was_sent,
                                     .retry_after_s = MIN(http->retry_after_s, LONGEST_WAIT_S)};
    if (http->fault) {
        reply_fail_attempt(reply, BLUFF_ATTEMPT_FAILED, "%s", http->fault);
    } else if (http->status / 100 == 3) {
        reply_fail_attempt(
            reply, BLUFF_ATTEMPT_HOPELESS,
            "HTTP %ld: a redirect, which bluff never follows; give the final address as \"url\"",
            http->status);
    } else if (!is_ok || error) {
        g_autofree char *message = describe(http, body, error);
        const cJSON *code = bluff_json_get(error, "code");
        long status = !is_ok                                  ? http->status
                      : bluff_json_is_integer(code, 400, 599) ? code->valueint
                                                              : 500;
        reply_fail_attempt(reply, classify(status, http, message), "%s", message);
    }
    return !bluff_finish_has_reply(reply->head.finish);
}

static int first_mention(const char *message, const char *word)
{
    g_autofree char *pattern = g_strdup_printf("\\b%s\\b", word);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start = INT_MAX;
    if (g_regex_match(regex, message, 0, &match))
        g_match_info_fetch_pos(match, 0, &start, NULL);
    return start;
}

/* OpenRouter names no field, so they go in groups, the least missed first. */
static unsigned next_group(unsigned sent)
{
    static const unsigned groups[] = {
        BLUFF_BIT(TOP_K) | BLUFF_BIT(MIN_P) | BLUFF_BIT(REPETITION_PENALTY),
        BLUFF_BIT(LOGPROBS),
        BLUFF_BIT(FREQUENCY_PENALTY) | BLUFF_BIT(PRESENCE_PENALTY) | BLUFF_BIT(STOP),
        BLUFF_BIT(SEED),
        BLUFF_BIT(TOP_P),
        BLUFF_BIT(TEMPERATURE)};
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        if (sent & groups[i])
            return sent & groups[i];
    return 0;
}

unsigned wire_refused_fields(const char *message, unsigned sent)
{
    if (says(message, "can handle the requested parameters"))
        return next_group(sent);
    if (says(message, "cannot both"))
        sent &= ~BLUFF_BIT(TEMPERATURE);
    /* A value out of range is no refusal: without the field, the server's default would apply. */
    unsigned refused = 0;
    int earliest = says(message, FIELD_REFUSED) ? INT_MAX : 0;
    for (bluff_send_field field = 0; field < BLUFF_SEND_COUNT; field++) {
        int place = sent >> field & 1 ? first_mention(message, field_name(field)) : INT_MAX;
        refused = place < earliest ? 1u << field : refused;
        earliest = MIN(earliest, place);
    }
    return refused;
}
