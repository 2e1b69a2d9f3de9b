/* Whatever a server sends, the reply can be stored, and its numbers are log-probs. The first byte
 * picks the dialect or scoring, the second the status, and the rest is the body. */
#include "backend/answer.h"
#include "backend/wire.h"
#include "fuzz.h"
#include <math.h>

static void check_numbers(const bluff_request *request, const bluff_reply *reply)
{
    for (size_t i = 0; i < bluff_reply_count(reply, BLUFF_PART_TOKEN_LOGPROBS, float); i++) {
        float logprob = bluff_reply_array(reply, BLUFF_PART_TOKEN_LOGPROBS, float)[i];
        g_assert_true(isnan(logprob) || (logprob >= -9999 && logprob < 0.01));
    }
    size_t sums = bluff_reply_count(reply, BLUFF_PART_CHOICE_LOGPROBS, double);
    g_assert_true(sums == (request->choices ? g_strv_length(request->choices) : 0));
    for (size_t i = 0; i < sums; i++)
        g_assert_true(isfinite(bluff_reply_array(reply, BLUFF_PART_CHOICE_LOGPROBS, double)[i]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const long statuses[] = {200, 400, 429, 500};
    if (size < 2)
        return 0;
    g_auto(GStrv) names = bluff_dialect_names();
    bool scores = data[0] % 8 >= g_strv_length(names), opens_trace = data[1] & 4;
    g_autoptr(cJSON) entry = cJSON_Parse("{\"api\": \"any\", \"provider\": \"other\"}");
    bluff_model model = {
        .hosting = BLUFF_HOSTED,
        .dialect = bluff_dialect_named(scores ? BLUFF_OPENAI_COMPLETIONS : names[data[0] % 8]),
        .entry = entry};
    wire way = wire_for(&model, NULL);
    bluff_decoding decoding = {.max_tokens = 64, .stop = (char *[]){"\n", "é", NULL}};
    bluff_request request = {.messages = (char *[]){"A:", NULL},
                             .decoding = &decoding,
                             .choices = scores ? (char *[]){" a", " é", NULL} : NULL};
    g_autoptr(GString) body = g_string_new_len((const char *)data + 2, size - 2);
    g_autoptr(bluff_reply) reply = bluff_reply_new();
    wire_read(&way, &request, &(bluff_http_reply){.status = statuses[data[1] % 4], .body = body},
              reply);
    if (!bluff_finish_has_reply(reply->head.finish)) {
        g_assert_true(reply->parts[BLUFF_PART_ERROR]->len > 0);
        g_assert_false(wire_refused_fields(reply->parts[BLUFF_PART_ERROR]->str, way.fields) &
                       ~way.fields);
    } else {
        g_assert_true(data[1] % 4 == 0);
        if (!scores)
            answer_extract(reply, decoding.stop, opens_trace);
        const GString *answer = reply->parts[BLUFF_PART_RESPONSE];
        g_assert_false(answer_has_tag(answer->str, answer->len));
        check_numbers(&request, reply);
    }
    g_assert_true(bluff_reply_is_sound(reply));
    return 0;
}
