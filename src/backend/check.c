/* Refusing a task that a model's server is known not to do as written. */
#include "wire.h"

/* Refuses settings that the server would not apply. */
static bool check_decoding(const wire *self, const bluff_decoding *decoding, bluff_error *err)
{
    const bluff_dialect *dialect = self->model->dialect;
    unsigned needed = (decoding->top_k ? BLUFF_BIT(TOP_K) : 0) |
                      (decoding->top_p < 1 ? BLUFF_BIT(TOP_P) : 0) |
                      (decoding->min_tokens ? BLUFF_BIT(MIN_TOKENS) : 0);
    if (!wire_has(self, BLUFF_SEND_TEMPERATURE))
        needed &= ~SAMPLING_FIELDS;
    if (needed & ~self->fields)
        return bluff_refuse(err,
                            "its server does not take \"%s\"; remove that from the task's "
                            "\"decoding\", or turn it off in the model's",
                            field_name(g_bit_nth_lsf(needed & ~self->fields, -1)));
    if (decoding->max_tokens <= wire_thinking_budget(self->model))
        return bluff_refuse(err,
                            "\"max_tokens\" is %d, and must be above \"budget_tokens\", which it "
                            "includes; raise it in the model's \"decoding\"",
                            decoding->max_tokens);
    return decoding->max_tokens >= dialect->least_max_tokens ||
           bluff_refuse(err, "\"%s\" needs a \"max_tokens\" of at least %d; raise it",
                        dialect->name, dialect->least_max_tokens);
}

/* Its other dialects are translated into chat, with losses that no reply shows. */
static bool check_llama_server(const bluff_series *series, bluff_error *err)
{
    const char *api = series->model->dialect->name;
    if (g_str_equal(api, BLUFF_OPENAI_RESPONSES) && series->task->turns > 1)
        return bluff_refuse(err, "with \"openai-responses\", llama-server loses the reply before a "
                                 "follow-up; use \"openai-chat\"");
    return !g_str_equal(api, BLUFF_ANTHROPIC) || series->decoding.temperature == 0 ||
           bluff_refuse(err, "with \"anthropic\", llama-server samples with its own min-p and no "
                             "seed; use \"openai-chat\"");
}

bool bluff_backend_check_series(const bluff_series *series, bluff_error *err)
{
    const bluff_model *model = series->model;
    wire way = wire_for(model, model->findings);
    if (!provider_check_name(model, err))
        return false;
    if (model->dialect->is_completion && wire_is(&way, "ollama"))
        return bluff_refuse(err,
                            "Ollama wraps even a completion's prompt in the chat template, and "
                            "scores none; use \"openai-chat\", or another server");
    if (model->dialect->is_completion && bluff_json_get(model->entry, "reasoning_effort"))
        return bluff_refuse(err, "\"openai-completions\" has no \"reasoning_effort\"; remove it");
    if (series->task->procedure->scores_choices)
        return !wire_is(&way, "llama-server") ||
               bluff_refuse(err, "llama-server gives no log-probs for a prompt, so it cannot score "
                                 "choices; " SCORING_REMEDY);
    if (wire_is(&way, "llama-server") && !check_llama_server(series, err))
        return false;
    if (series->task->signal_words[BLUFF_SIGNAL_P_TRUE] && !wire_has(&way, BLUFF_SEND_LOGPROBS))
        return bluff_refuse(err, "\"p_true\" needs log-probs, which its server does not give; use "
                                 "\"stated_confidence\"");
    if (bluff_json_flag(model->entry, "logprobs", false) && !wire_has(&way, BLUFF_SEND_LOGPROBS))
        return bluff_refuse(err, "\"logprobs\" is true, but its server gives none; remove the key");
    return check_decoding(&way, &series->decoding, err);
}
