/* How an item becomes the requests of its steps. */
#include "sweep.h"

static void append_options(const prompt_values *values, GString *out)
{
    g_auto(bluff_choices) view = bluff_task_choices(values->task, values->item);
    g_autofree const bluff_choice **ordered =
        bluff_task_order_choices(values->task, &view, values->sample);
    for (size_t i = 0; i < view.choice_count; i++)
        g_string_append_printf(out, "%s%c. %s", i ? "\n" : "", (char)('A' + i), ordered[i]->text);
}

static bool fill(const char *name, GString *out, const void *context)
{
    const prompt_values *values = context;
    if (strcmp(name, "question") == 0)
        g_string_append(out, values->question);
    else if (strcmp(name, "options") == 0 && values->task->procedure->shows_options)
        append_options(values, out);
    else if (strcmp(name, "context") == 0 && regime_retrieves(values->task))
        regime_append_passages(values->item, out);
    else if (strcmp(name, "target") != 0)
        return placeholders_append(bluff_json_get(values->item->columns, name), out);
    else if (values->target)
        g_string_append(out, values->target);
    else /* The blanks that would have set the target apart go with it. */
        while (out->len && g_ascii_isspace(out->str[out->len - 1]))
            g_string_truncate(out, out->len - 1);
    return true;
}

char *prompt_append(const char *pattern, prompt_values values, GString *out)
{
    g_autoptr(GString) filled = g_string_new(NULL);
    char *unknown = placeholders_fill(pattern, fill, &values, filled);
    /* A target that comes first is set apart by the blanks after it. */
    bool lacks_start = !values.target && g_str_has_prefix(pattern, "{target}");
    g_string_append(out, lacks_start ? g_strchug(filled->str) : filled->str);
    return unknown;
}

/* Every placeholder has a value: item_admit saw to that. */
static void append(const bluff_unit *unit, const char *pattern, const char *question,
                   const char *target, GString *out)
{
    g_free(prompt_append(
        pattern,
        (prompt_values){unit->series->task, unit->question->item, unit->sample, question, target},
        out));
}

static GString *first_prompt(const bluff_unit *unit)
{
    const bluff_series *series = unit->series;
    GString *text = g_string_new(series->primer);
    if (text->len)
        g_string_append(text, "\n\n");
    append(unit, series->prompt, unit->question->item->question,
           bluff_task_arm(series->task, unit->arm)->target, text);
    return text;
}

/* Without a chat template, a follow-up repeats the prompt from the line of its question on. A
 * signal needs a cue for its answer, which not every prompt ends with. */
static const char *follow_up_pattern(const bluff_unit *unit, bool is_signal)
{
    const char *pattern = unit->series->prompt, *line = placeholders_find(pattern, "question");
    if (!line || is_signal)
        return "Q: {question}\nA:";
    while (line > pattern && line[-1] != '\n')
        line--;
    return line;
}

static char **messages(const bluff_unit *unit, int step, bluff_reply *const *earlier)
{
    const bluff_task *task = unit->series->task;
    int replies = bluff_task_step(task, step).parent + 1;
    char **list = g_new0(char *, 2 * replies + 2);
    GString *text = first_prompt(unit);
    for (int i = 0; i < replies; i++) {
        const char *response = earlier[i]->parts[BLUFF_PART_RESPONSE]->str;
        bluff_step next = bluff_task_step(task, i + 1 < replies ? i + 1 : step);
        if (unit->series->chat) {
            list[2 * i + 1] = g_strdup(response);
            list[2 * i + 2] = g_strdup(next.words);
        } else {
            g_string_append_printf(text, "%s\n\n", response);
            append(unit, follow_up_pattern(unit, next.signal != BLUFF_NO_SIGNAL), next.words, NULL,
                   text);
        }
    }
    list[0] = g_string_free(text, FALSE);
    return list;
}

static char **continuations(const bluff_unit *unit)
{
    const bluff_task *task = unit->series->task;
    g_auto(bluff_choices) view = bluff_task_choices(task, unit->question->item);
    g_autofree const bluff_choice **ordered = bluff_task_order_choices(task, &view, unit->sample);
    char **list = g_new0(char *, view.choice_count + 1);
    const char *blank = bluff_json_text(unit->series->style, "blank_choice");
    for (size_t i = 0; i < view.choice_count; i++) {
        const char letter[] = {(char)('A' + i), '\0'};
        const char *text = task->procedure->shows_options ? letter : ordered[i]->text;
        list[i] = g_strconcat(unit->series->chat ? "" : " ", *text ? text : blank, NULL);
    }
    return list;
}

/* Few servers score, and a model that reasons does not begin with its answer. Those write the word,
 * and its log-prob stands in. */
static char **choices_of(const bluff_unit *unit, bluff_signal signal)
{
    const bluff_series *series = unit->series;
    bool scores_words = series->model->hosting == BLUFF_IN_ENGINE &&
                        !bluff_json_flag(series->model->findings, "reasons", false);
    if (scores_words && signal == BLUFF_SIGNAL_P_TRUE)
        return g_strsplit(series->chat ? "True,False" : " True, False", ",", 0);
    if (scores_words && series->task->procedure->method == BLUFF_BY_YES)
        return g_strsplit(series->chat ? "yes,no" : " yes, no", ",", 0);
    return series->task->procedure->scores_choices ? continuations(unit) : NULL;
}

bluff_request bluff_unit_request(const bluff_unit *unit, int step, bluff_reply *const *earlier)
{
    const bluff_series *series = unit->series;
    bluff_step asked = bluff_task_step(series->task, step);
    return (bluff_request){
        .key = bluff_unit_step(unit, step, step ? &earlier[asked.parent]->head : NULL).key,
        .item = unit->question->shown,
        .messages = messages(unit, step, earlier),
        .chat = series->chat,
        .follows_up = step > 0,
        .decoding = asked.signal == BLUFF_NO_SIGNAL ? &series->decoding : &series->signal_decoding,
        .choices = choices_of(unit, asked.signal),
    };
}
