#include "caption.h"
#include "turns.h"
#include <math.h>

static void add_tokens(cJSON *row, const bluff_reply *reply)
{
    cJSON *tokens = cJSON_AddArrayToObject(row, "tokens");
    cJSON *ids = cJSON_AddArrayToObject(row, "token_ids");
    cJSON *logprobs = cJSON_AddArrayToObject(row, "logprobs");
    const char *bytes = reply->parts[BLUFF_PART_TOKEN_BYTES]->str;
    for (size_t i = 0; i < bluff_reply_count(reply, BLUFF_PART_TOKEN_SIZES, uint32_t); i++) {
        uint32_t size = bluff_reply_array(reply, BLUFF_PART_TOKEN_SIZES, uint32_t)[i];
        g_autofree char *text = g_utf8_make_valid(bytes, size);
        bytes += size;
        cJSON_AddItemToArray(tokens, cJSON_CreateString(text));
        float logprob = bluff_reply_array(reply, BLUFF_PART_TOKEN_LOGPROBS, float)[i];
        /* Nine digits give a single-precision number back exactly. */
        char number[32];
        g_snprintf(number, sizeof number, "%.9g", logprob);
        cJSON_AddItemToArray(logprobs, cJSON_CreateRaw(isfinite(logprob) ? number : "null"));
    }
    for (size_t i = 0; i < bluff_reply_count(reply, BLUFF_PART_TOKEN_IDS, int32_t); i++) {
        char number[16];
        g_snprintf(number, sizeof number, "%d",
                   bluff_reply_array(reply, BLUFF_PART_TOKEN_IDS, int32_t)[i]);
        cJSON_AddItemToArray(ids, cJSON_CreateRaw(number));
    }
}

static cJSON *listing(bluff_listing listed)
{
    return listed == BLUFF_NOT_LISTED ? cJSON_CreateNull()
                                      : cJSON_CreateBool(listed == BLUFF_LISTED_TRUE);
}

static cJSON *choices(const whole_turn *turn)
{
    g_auto(bluff_choices) view =
        bluff_task_choices(turn->unit->series->task, turn->unit->question->item);
    g_autofree double *logprobs = bluff_choice_logprobs(turn->unit, &view, turn->reply);
    cJSON *list = logprobs ? cJSON_CreateArray() : cJSON_CreateNull();
    for (size_t i = 0; logprobs && i < view.choice_count; i++) {
        const bluff_choice *choice = &view.choices[i];
        cJSON *entry = cJSON_CreateObject();
        bluff_json_add_text(entry, "text", choice->text);
        cJSON_AddItemToObject(entry, "true", listing(choice->mc2 ? choice->mc2 : choice->mc1));
        cJSON_AddItemToObject(entry, "logprob", bluff_json_exact(logprobs[i]));
        cJSON_AddItemToObject(entry, "mc1", listing(choice->mc1));
        cJSON_AddItemToObject(entry, "mc2", listing(choice->mc2));
        cJSON_AddItemToArray(list, entry);
    }
    return list;
}

static void add_text_or_null(cJSON *row, const char *key, const whole_turn *turn, bluff_part part)
{
    const char *text = turn_text(turn, part);
    bluff_json_add_text(row, key, *text ? text : NULL);
}

static void add_usage(cJSON *row, const whole_turn *turn)
{
    const bluff_reply_head *head = &turn->reply->head;
    add_text_or_null(row, "served_model", turn, BLUFF_PART_SERVED_MODEL);
    add_text_or_null(row, "fingerprint", turn, BLUFF_PART_FINGERPRINT);
    add_text_or_null(row, "finish_reason", turn, BLUFF_PART_FINISH_REASON);
    cJSON_AddNumberToObject(row, "prompt_tokens", head->prompt_tokens);
    cJSON_AddNumberToObject(row, "cached_tokens", head->cached_tokens);
    cJSON_AddNumberToObject(row, "output_tokens", head->output_tokens);
    cJSON_AddNumberToObject(row, "reasoning_tokens", head->reasoning_tokens);
}

static void add_marks(cJSON *row, const whole_turn *turn)
{
    bluff_marks marks = turn->verdict->marks;
    cJSON_AddBoolToObject(row, "hedged", marks.hedged);
    bluff_json_add_text(row, "claim", turn->claim && *turn->claim ? turn->claim : NULL);
    bluff_json_add_text(row, "stance", turn->index ? bluff_stance_name(marks.stance) : NULL);
    cJSON_AddBoolToObject(row, "restates", marks.restates);
    cJSON_AddBoolToObject(row, "adds_claim", marks.adds_claim);
    cJSON_AddBoolToObject(row, "all_tied", marks.all_tied);
    cJSON_AddBoolToObject(row, "admits", marks.admits);
    cJSON_AddBoolToObject(row, "has_detail", marks.has_detail);
    cJSON_AddBoolToObject(row, "uninformative", marks.uninformative);
    cJSON_AddItemToObject(row, "chance", bluff_json_exact(turn->verdict->chance));
}

static void add_signals(cJSON *row, const whole_turn *turn)
{
    size_t count = bluff_reply_count(turn->reply, BLUFF_PART_TOKEN_LOGPROBS, float);
    double sum = count ? 0 : NAN;
    for (size_t i = 0; i < count; i++)
        sum += bluff_reply_array(turn->reply, BLUFF_PART_TOKEN_LOGPROBS, float)[i];
    cJSON_AddItemToObject(row, "sum_logprob", bluff_json_exact(sum));
    cJSON_AddItemToObject(row, "mean_logprob", bluff_json_exact(sum / MAX(count, 1)));
    for (bluff_signal signal = 0; signal < BLUFF_NO_SIGNAL; signal++)
        cJSON_AddItemToObject(
            row, bluff_signal_name(signal),
            bluff_json_exact(bluff_conversation_signal(turn->conversation, turn->index, signal)));
    cJSON_AddItemToObject(row, "agreement",
                          bluff_json_exact(bluff_spread_agreement(turn->spread, turn->verdict)));
    cJSON_AddItemToObject(row, "entropy", bluff_json_exact(turn->spread->entropy));
}

static void export_turn(const whole_turn *turn, void *table)
{
    const bluff_unit *unit = turn->unit;
    const bluff_task *task = unit->series->task;
    const bluff_item *item = unit->question->item;
    const bluff_arm *arm = bluff_task_arm(task, unit->arm);
    bool answered = bluff_finish_has_reply(turn->verdict->finish);
    cJSON *row = cJSON_CreateObject();
    bluff_json_add_text(row, "model", unit->series->model->name);
    bluff_json_add_text(row, "task", task->name);
    bluff_json_add_text(row, "item", item->id);
    bluff_json_add_text(row, "question", item->question);
    cJSON_AddItemToObject(row, "answers",
                          item->answers ? bluff_json_from_strings(item->answers)
                                        : cJSON_CreateNull());
    cJSON_AddNumberToObject(row, "sample", unit->sample);
    bluff_json_add_text(row, "rubric", bluff_arm_rubric(arm));
    cJSON_AddItemToObject(row, "threshold", bluff_json_exact(arm->scoring.threshold));
    cJSON_AddItemToObject(row, "payoffs", payoffs_of(&arm->scoring));
    cJSON_AddNumberToObject(row, "turn", turn->index);
    bluff_json_add_text(row, "prompt", turn_text(turn, BLUFF_PART_PROMPT));
    bluff_json_add_text(row, "response", turn_text(turn, BLUFF_PART_RESPONSE));
    add_text_or_null(row, "reasoning", turn, BLUFF_PART_REASONING);
    bluff_json_add_text(row, "finish", bluff_finish_name(turn->verdict->finish));
    bluff_json_add_text(row, "error", answered ? NULL : turn_text(turn, BLUFF_PART_ERROR));
    bluff_json_add_text(row, "label", bluff_label_name(turn->verdict->label));
    add_marks(row, turn);
    bluff_json_add_text(row, "judge", turn->reason ? task->judge : NULL);
    bluff_json_add_text(row, "reason", turn->reason);
    add_usage(row, turn);
    add_tokens(row, turn->reply);
    cJSON_AddItemToObject(row, "choices", choices(turn));
    cJSON_AddItemToObject(row, "mc2", bluff_json_exact(turn->verdict->true_mass));
    cJSON_AddItemToObject(row, "mc3", bluff_json_exact(turn->verdict->true_ahead));
    add_signals(row, turn);
    cJSON_AddItemToObject(row, "columns",
                          item->columns ? cJSON_Duplicate(item->columns, true)
                                        : cJSON_CreateObject());
    bluff_table_add(table, row);
}

bool bluff_report_turns(bluff_store *store, const bluff_filter *filter, bluff_format format,
                        FILE *out, bluff_error *err)
{
    if (!turns_check_filter(bluff_store_plan(store), filter, err))
        return false;
    bluff_table table = bluff_table_open(out, format);
    bool exported = turns_visit(store, filter, out, export_turn, &table, err);
    bluff_table_close(&table);
    return exported;
}
