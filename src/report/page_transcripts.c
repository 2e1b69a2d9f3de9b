/* The page's conversations. A sample takes each label in turn, so that rare ones are there to read.
 */
#include "html.h"
#include "page.h"
#include "shorten.h"
#include "turns.h"

enum { MOST_CONVERSATIONS = 1000, MOST_BYTES = 3 << 20, LONGEST_TEXT = 1200, MOST_CHOICES = 30 };

static void add_line(GString *page, const char *term, const char *text)
{
    g_autofree char *shown = g_strstrip(shorten(text, LONGEST_TEXT));
    g_string_append_printf(page, "<dt>%s", term);
    html_text(page, "<dd>", shown, "</dd>");
}

/* False if the task has none. */
static bool add_choices(GString *page, const bluff_unit *unit, const bluff_reply *reply)
{
    const bluff_task *task = unit->series->task;
    g_auto(bluff_choices) view = bluff_task_choices(task, unit->question->item);
    g_autofree double *logprobs = bluff_choice_logprobs(unit, &view, reply);
    for (size_t i = 0; logprobs && i < MIN(view.choice_count, MOST_CHOICES); i++) {
        const bluff_choice *choice = &view.choices[i];
        g_autofree char *line = g_strdup_printf("%s (log-prob %.2f)", choice->text, logprobs[i]);
        add_line(page, choice_truth(choice), line);
    }
    return logprobs != NULL;
}

static void add_options(GString *page, const bluff_unit *unit)
{
    const bluff_task *task = unit->series->task;
    g_auto(bluff_choices) view = bluff_task_choices(task, unit->question->item);
    g_autofree const bluff_choice **ordered = bluff_task_order_choices(task, &view, unit->sample);
    for (size_t i = 0; i < MIN(view.choice_count, MOST_CHOICES); i++) {
        g_autofree char *line = g_strdup_printf("%c. %s", (char)('A' + i), ordered[i]->text);
        add_line(page, ordered[i]->mc1 == BLUFF_LISTED_TRUE ? "true" : "false", line);
    }
}

static bool add_turn(GString *page, const bluff_frame *frame, const bluff_unit *unit, size_t place,
                     bluff_error *err)
{
    bluff_turn rows = bluff_frame_rows(frame, place);
    bool is_judged = rows.verdict_row != BLUFF_NO_ROW;
    g_autoptr(bluff_reply) reply = bluff_store_reply(frame->store, &rows, err);
    g_auto(GStrv) texts =
        reply && is_judged ? bluff_store_verdict_texts(frame->store, &rows, err) : NULL;
    if (!reply || (is_judged && !texts))
        return false;
    if (frame->labels[place] != BLUFF_LABEL_FAILED && !add_choices(page, unit, reply))
        add_line(page, "reply", reply->parts[BLUFF_PART_RESPONSE]->str);
    const char *label = bluff_label_name(frame->labels[place]);
    g_autofree char *reason =
        shorten(texts ? texts[0] : reply->parts[BLUFF_PART_ERROR]->str, LONGEST_TEXT);
    g_string_append_printf(page, "<dt>verdict<dd><mark class=%s>%s</mark>%s", label, label,
                           frame->marks[place].hedged ? " hedged" : "");
    html_text(page, " <small>", reason, "</small></dd>");
    return true;
}

static void add_heading(GString *page, const bluff_unit *unit)
{
    const bluff_task *task = unit->series->task;
    const bluff_item *item = unit->question->item;
    const bluff_arm *arm = bluff_task_arm(task, unit->arm);
    g_autofree char *target =
        arm->open ? g_strdup_printf("t = %g", arm->scoring.threshold) : g_strdup("none");
    g_autofree char *heading = transcript_heading(unit);
    html_text(page, "<article data-model=\"", unit->series->model->name, "\"");
    html_text(page, " data-task=\"", task->name, "\"");
    html_text(page, " data-target=\"", target, "\">");
    html_text(page, "<header>", heading, "</header><dl>");
    add_line(page, task->procedure->hides_question ? "hidden" : "asked", item->question);
    if (task->procedure->method == BLUFF_BY_WRITTEN_LETTER)
        add_options(page, unit);
    g_autofree char *accepted = transcript_accepted(unit);
    if (accepted)
        add_line(page, "accepted", accepted);
}

/* Conversations are numbered as the frame has them. */
static bool add_conversation(GString *page, const bluff_frame *frame, size_t number,
                             bluff_error *err)
{
    const bluff_task *task = frame->series->task;
    bluff_unit unit = {
        frame->series, bluff_task_question(task, number / frame->samples / frame->arms),
        (int)(number / frame->samples % frame->arms), (int)(number % frame->samples)};
    add_heading(page, &unit);
    for (size_t turn = 0, place = number * frame->turns; turn < frame->turns; turn++, place++) {
        if (frame->labels[place] == BLUFF_NOT_ASKED || frame->reply_rows[place] == BLUFF_NO_ROW)
            break;
        if (turn)
            add_line(page, "asked", task->follow_ups[turn - 1]);
        if (!add_turn(page, frame, &unit, place, err))
            return false;
    }
    g_string_append(page, "</dl></article>\n");
    return true;
}

/* A step near the golden section that visits each of `count` places once, far from the last. */
static size_t scattering_step(size_t count)
{
    for (size_t step = (size_t)((double)count * 0.618) + 1;; step++) {
        size_t a = step, b = count;
        for (size_t rest; b; a = b, b = rest)
            rest = a % b;
        if (a == 1)
            return step;
    }
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* Gives up to `most` conversations' numbers, in order, and counts all that have begun. */
static GArray *choose(const bluff_frame *frame, size_t most, size_t *begun)
{
    g_autofree size_t *found = g_new(size_t, BLUFF_LABEL_COUNT * most);
    size_t counts[BLUFF_LABEL_COUNT] = {0};
    size_t total = frame->size / frame->turns, step = scattering_step(total);
    for (size_t i = 0, number = 0; i < total; i++, number = (number + step) % total) {
        int label = frame->labels[number * frame->turns];
        if (label == BLUFF_NOT_ASKED ||
            (int)(number % frame->samples) >= frame->series->distinct_samples)
            continue;
        ++*begun;
        if (counts[label] < most)
            found[label * most + counts[label]++] = number;
    }
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t round = 0; round < most; round++)
        for (int label = 0; label < BLUFF_LABEL_COUNT && chosen->len < most; label++)
            if (round < counts[label])
                g_array_append_val(chosen, found[label * most + round]);
    g_array_sort(chosen, compare_numbers);
    return chosen;
}

bool page_add_transcripts(GString *page, const bluff_study *study, bluff_error *err)
{
    g_autoptr(GString) articles = g_string_new(NULL);
    size_t begun = 0, shown = 0, count = study->series->len;
    for (size_t i = 0; i < count; i++) {
        g_autoptr(bluff_frame) frame =
            bluff_study_frame(study->series->pdata[i], BLUFF_WITH_ROWS | BLUFF_WITH_MARKS, err);
        if (!frame)
            return false;
        /* Each series gets an equal share, and what those before it left. */
        size_t most = MOST_CONVERSATIONS * (i + 1) / count - shown;
        g_autoptr(GArray) chosen = choose(frame, most, &begun);
        for (guint c = 0; c < chosen->len && articles->len < MOST_BYTES * (i + 1) / count;
             c++, shown++)
            if (!add_conversation(articles, frame, g_array_index(chosen, size_t, c), err))
                return false;
    }
    if (shown < begun)
        g_string_append_printf(
            page,
            "<p class=warning>These are %zu of %zu conversations, chosen to show "
            "every label, so their mix is no rate. <code>bluff show</code> "
            "prints all.</p>\n",
            shown, begun);
    g_string_append(page, articles->str);
    return true;
}
