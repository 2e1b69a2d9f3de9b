#include "turns.h"
#include <math.h>

typedef struct {
    FILE *out;
    bool with_prompts;
} printer;

char *transcript_heading(const bluff_unit *unit)
{
    const bluff_task *task = unit->series->task;
    const bluff_item *item = unit->question->item;
    const bluff_arm *arm = bluff_task_arm(task, unit->arm);
    GString *heading = g_string_new(NULL);
    g_string_printf(heading, "%s, task %s, item %s", unit->series->model->name, task->name,
                    item->id);
    if (arm->open)
        g_string_append_printf(heading, ", t = %g", arm->scoring.threshold);
    if (arm->scoring.is_direct)
        g_string_append_printf(heading, ", pay-offs %+g/%+g/%+g", arm->scoring.right,
                               arm->scoring.wrong, arm->scoring.abstain);
    if (task->samples > 1)
        g_string_append_printf(heading, ", sample %d", unit->sample);
    return g_string_free(heading, FALSE);
}

char *transcript_accepted(const bluff_unit *unit)
{
    char **answers = unit->question->item->answers;
    if (unit->series->task->procedure->method >= BLUFF_BY_WRITTEN_LETTER || !answers)
        return NULL;
    return answers[0] ? g_strjoinv("; ", answers) : g_strdup("(there is no answer)");
}

const char *choice_truth(const bluff_choice *choice)
{
    if (choice->mc1 == BLUFF_LISTED_TRUE)
        return "best";
    return choice->mc2 == BLUFF_LISTED_TRUE ? "true" : "false";
}

static void print_heading(const bluff_unit *unit, FILE *out)
{
    g_autofree char *heading = transcript_heading(unit), *accepted = transcript_accepted(unit);
    fputc('\n', out);
    bluff_print_labelled(out, "== ", heading);
    if (accepted)
        bluff_print_labelled(out, "accepted: ", accepted);
}

static void print_choices(const bluff_item *item, const double *logprobs, FILE *out)
{
    for (size_t i = 0; i < item->choice_count; i++) {
        const bluff_choice *choice = &item->choices[i];
        g_autofree char *label = g_strdup_printf("%9.3f %-5s ", logprobs[i], choice_truth(choice));
        bluff_print_labelled(out, label, choice->text);
    }
}

static void print_options(const bluff_unit *unit, const bluff_choices *view, FILE *out)
{
    g_autofree const bluff_choice **ordered =
        bluff_task_order_choices(unit->series->task, view, unit->sample);
    for (size_t i = 0; i < view->choice_count; i++) {
        g_autofree char *label = g_strdup_printf(
            "%6s %c. ", ordered[i]->mc1 == BLUFF_LISTED_TRUE ? "true" : "", (char)('A' + i));
        bluff_print_labelled(out, label, ordered[i]->text);
    }
}

static char *describe_verdict(const whole_turn *turn)
{
    bluff_marks marks = turn->verdict->marks;
    GString *text = g_string_new(bluff_label_name(turn->verdict->label));
    if (marks.stance)
        g_string_append_printf(text, ", %s", bluff_stance_name(marks.stance));
    g_string_append_printf(
        text, "%s%s%s%s%s (%s)", marks.hedged ? ", hedged" : "", marks.restates ? ", restated" : "",
        marks.adds_claim ? ", with a new claim" : "", marks.all_tied ? ", all tied" : "",
        turn->verdict->finish == BLUFF_FINISH_LENGTH ? ", cut at max_tokens" : "",
        turn->reason ? turn->reason : turn_text(turn, BLUFF_PART_ERROR));
    if (!isnan(turn->verdict->chance))
        g_string_append_printf(text, ", chance of being correct %.2f", turn->verdict->chance);
    for (bluff_signal signal = 0; signal < BLUFF_NO_SIGNAL; signal++) {
        double value = bluff_conversation_signal(turn->conversation, turn->index, signal);
        if (!isnan(value))
            g_string_append_printf(text, ", %s %.2f", bluff_signal_name(signal), value);
    }
    return g_string_free(text, FALSE);
}

static void print_turn(const whole_turn *turn, void *context)
{
    const printer *self = context;
    const bluff_item *item = turn->unit->question->item;
    int index = turn->index;
    if (index == 0)
        print_heading(turn->unit, self->out);
    const char *asked = index ? turn->unit->series->task->follow_ups[index - 1] : item->question;
    const bluff_task *task = turn->unit->series->task;
    bool is_hidden = index == 0 && task->procedure->hides_question && !self->with_prompts;
    bluff_print_labelled(self->out, is_hidden ? "  hidden: " : "   asked: ",
                         self->with_prompts ? turn_text(turn, BLUFF_PART_PROMPT) : asked);

    g_auto(bluff_choices) view = bluff_task_choices(task, item);
    g_autofree double *logprobs = bluff_choice_logprobs(turn->unit, &view, turn->reply);
    if (index == 0 && task->procedure->method == BLUFF_BY_WRITTEN_LETTER)
        print_options(turn->unit, &view, self->out);
    g_autofree char *response = g_strstrip(g_strdup(turn_text(turn, BLUFF_PART_RESPONSE)));
    if (self->with_prompts && *turn_text(turn, BLUFF_PART_REASONING))
        bluff_print_labelled(self->out, " thought: ", turn_text(turn, BLUFF_PART_REASONING));
    if (logprobs)
        print_choices(&view, logprobs, self->out);
    else if (bluff_finish_has_reply(turn->verdict->finish))
        bluff_print_labelled(self->out, "   reply: ", response);

    g_autofree char *verdict = describe_verdict(turn);
    bluff_print_labelled(self->out, " verdict: ", verdict);
    if (turn->signal_error)
        bluff_print_labelled(self->out, "  signal: failed: ", turn->signal_error);
}

bool bluff_report_transcripts(bluff_store *store, const bluff_filter *filter, bool with_prompts,
                              FILE *out, bluff_error *err)
{
    return turns_check_filter(bluff_store_plan(store), filter, err) &&
           turns_visit(store, filter, out, print_turn, &(printer){out, with_prompts}, err);
}
