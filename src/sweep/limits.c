/* The arithmetic of a hosted model's prices and rates. */
#include "sweep.h"
#include <math.h>

double bluff_model_cost(const bluff_model *model, bluff_tokens tokens)
{
    const cJSON *price = bluff_json_get(model->entry, "price");
    return (tokens.prompt * bluff_json_number(price, "input", 0) +
            tokens.output * bluff_json_number(price, "output", 0)) /
           1e6;
}

double bluff_model_charge(const bluff_model *model, const bluff_reply *reply, double worst_case)
{
    bluff_tokens used = {reply->head.prompt_tokens, reply->head.output_tokens};
    bool wrote = reply->parts[BLUFF_PART_RESPONSE]->len || reply->parts[BLUFF_PART_REASONING]->len;
    if (used.prompt && (used.output || !wrote))
        return bluff_model_cost(model, used);
    return reply->attempt.may_be_billed * worst_case;
}

/* An even pace puts one more request in some minutes than in others, and the network may bunch a
 * few. Both must fit under the limit. */
static double spacing(double amount, double limit)
{
    const double seconds = 60, margin = 1.01;
    return seconds * margin * amount / fmax(limit - amount, limit / 2);
}

double bluff_model_spacing(const bluff_model *model, bluff_tokens tokens)
{
    return fmax(spacing(1, bluff_json_number(model->entry, "requests_per_minute", INFINITY)),
                spacing(tokens.prompt + tokens.output,
                        bluff_json_number(model->entry, "tokens_per_minute", INFINITY)));
}
