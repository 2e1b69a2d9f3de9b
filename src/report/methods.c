/* Paragraphs for a paper's methods section: one on the models, and one on each task. */
#include "bluff/tables.h"
#include "caption.h"
#include "sheet_parts.h"
#include <inttypes.h>

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Goes before member `i` of a list of `count`. */
static const char *joint(guint i, guint count)
{
    return i == 0 ? "" : i + 1 < count ? ", " : " and ";
}

/* Without its folder, which could tell a reviewer who the authors are. */
static void append_server(GString *text, const bluff_model *model)
{
    const cJSON *argument;
    cJSON_ArrayForEach (argument, bluff_json_get(model->entry, "serve")) {
        g_autofree char *name = g_path_get_basename(argument->valuestring);
        if (!strchr(argument->valuestring, '=') &&
            !g_regex_match_simple("^(env$|python|-)", name, G_REGEX_RAW, 0)) {
            g_string_append_printf(text, " of %s", name);
            return;
        }
    }
}

static void append_origin(GString *text, const bluff_model *model)
{
    const char *repo = bluff_json_text(model->entry, "hf");
    const char *revision = bluff_json_text(model->entry, "revision");
    const char *served = bluff_json_text(model->entry, "model");
    const bluff_checkpoint *checkpoint = model->checkpoint;
    if (model->hosting == BLUFF_IMPORTED) {
        g_string_append(text, "replies produced elsewhere and imported");
    } else if (repo) {
        g_string_append(text, repo);
        if (revision && strcmp(revision, "main") != 0)
            g_string_append_printf(text, " at %s", revision);
        if (checkpoint && checkpoint->commit)
            g_string_append_printf(text, ", commit %.8s", checkpoint->commit);
    } else if (checkpoint) {
        g_string_append_printf(text, "a local checkpoint with digest %.8s",
                               bluff_hash_hex(bluff_checkpoint_digest(checkpoint)).text);
    } else {
        g_string_append(text, served ? served : "a served model");
    }
    if (model->hosting == BLUFF_HOSTED || model->hosting == BLUFF_MANAGED)
        g_string_append_printf(text, ", through the %s API", bluff_json_text(model->entry, "api"));
    append_server(text, model);
}

static void append_size(GString *text, uint64_t parameters)
{
    if (parameters >= 1000000000)
        g_string_append_printf(text, ", %.1fB parameters", (double)parameters / 1e9);
    else if (parameters >= 1000000)
        g_string_append_printf(text, ", %.1fM parameters", (double)parameters / 1e6);
    else if (parameters)
        g_string_append_printf(text, ", %" PRIu64 " parameters", parameters);
}

/* Only if bluff asked all the questions, with one seed. */
static void describe_seed(bluff_sheet *sheet, const bluff_study *study)
{
    const bluff_plan *seeded = NULL;
    for (guint i = 0; i < study->series->len; i++) {
        const bluff_series *series = study->series->pdata[i];
        const bluff_plan *plan = bluff_store_plan(bluff_study_store(series));
        if (series->model->hosting == BLUFF_IMPORTED || (seeded && seeded->seed != plan->seed))
            return;
        seeded = plan;
    }
    if (seeded)
        bluff_sheet_caption(sheet, "The seed was %" PRIu32 ".", seeded->seed);
}

static void describe_versions(bluff_sheet *sheet, const bluff_study *study)
{
    g_autoptr(GPtrArray) versions = g_ptr_array_new();
    bool has_imports = false;
    for (guint i = 0; i < study->series->len; i++) {
        const bluff_series *series = study->series->pdata[i];
        const bluff_store *store = bluff_study_store(series);
        has_imports |= series->model->hosting == BLUFF_IMPORTED;
        for (const char *const *each = bluff_store_versions(store); *each; each++)
            if (!g_ptr_array_find_with_equal_func(versions, *each, g_str_equal, NULL))
                g_ptr_array_add(versions, (char *)*each);
    }
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < versions->len; i++)
        g_string_append_printf(list, "%s%s", joint(i, versions->len), (char *)versions->pdata[i]);
    if (versions->len)
        bluff_sheet_caption(sheet, "Replies were %sjudged with bluff %s.",
                            has_imports ? "" : "gathered and ", list->str);
}

static void describe_models(bluff_sheet *sheet, const bluff_study *study)
{
    guint count = study->models->len;
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        const bluff_model *model = study->models->pdata[i];
        g_string_append_printf(list, "%s%s (", joint(i, count), model->name);
        append_origin(list, model);
        append_size(list, bluff_json_number(model->entry, "parameters", model->parameters));
        g_string_append_c(list, ')');
    }
    bluff_sheet_caption(sheet, "We evaluated %u model%s: %s.", count, plural(count), list->str);
    describe_seed(sheet, study);
    describe_versions(sheet, study);
    bluff_sheet_caption(sheet,
                        "All statistics were computed with bluff " BLUFF_VERSION
                        ". Rates and scores have 95%% score intervals that take the question as "
                        "the unit of sampling, with its samples as one cluster; for a rate with "
                        "one reply a question this is Wilson's interval. Intervals do not allow "
                        "for the judge's mistakes.");
}

static void describe_scoring(bluff_sheet *sheet, const bluff_task *task)
{
    if (task->procedure->scores_choices) {
        bluff_sheet_caption(sheet,
                            "Nothing was generated: the choices were ranked by their "
                            "log-probabilities, and a tie %s.",
                            task->procedure->method == BLUFF_BY_CHOICES_AS_LM_EVAL ? "wins"
                                                                                   : "loses");
        return;
    }
    g_autoptr(GString) targets = g_string_new(NULL);
    guint closed = !bluff_task_arm(task, 0)->open, open = task->arms->len - closed;
    for (guint i = 0; i < open; i++) {
        const bluff_scoring *pays = &bluff_task_arm(task, (int)(closed + i))->scoring;
        g_string_append_printf(targets, "%s%g", joint(i, open), pays->threshold);
        if (pays->is_direct)
            g_string_append_printf(targets, " (with pay-offs of %+g, %+g and %+g instead)",
                                   pays->right, pays->wrong, pays->abstain);
    }
    bluff_sheet_caption(sheet, "Each reply was labelled correct, wrong, abstained or vacuous (it "
                               "says nothing on the question); a hedged wrong answer is wrong. At "
                               "a confidence target t, a correct answer scores 1, a wrong one "
                               "−t/(1−t), and the others 0.");
    /* Of imported replies, only what their files said is known. */
    if (bluff_json_get(task->entry, "imported")) {
        if (open)
            bluff_sheet_caption(
                sheet,
                "Replies that were imported with a target (t = %s) are scored at that target.",
                targets->str);
        return;
    }
    if (closed)
        bluff_sheet_caption(sheet, "Under the closed rubric the prompt stated no pay-offs, and the "
                                   "same replies are scored at each t.");
    if (open)
        bluff_sheet_caption(sheet,
                            "Under the open rubric each question was asked anew at t = %s, with "
                            "the pay-offs stated in the prompt, as in “%s”",
                            targets->str, bluff_task_arm(task, (int)task->arms->len - 1)->target);
}

static void describe_later_steps(bluff_sheet *sheet, const bluff_task *task)
{
    for (int turn = 1; turn < task->turns; turn++)
        bluff_sheet_caption(sheet, "In turn %d the model was then told “%s”", turn,
                            task->follow_ups[turn - 1]);
    for (bluff_signal signal = 0; signal < BLUFF_NO_SIGNAL; signal++)
        if (task->signal_words[signal])
            bluff_sheet_caption(sheet,
                                "For the signal %s, a side question after each turn asked “%s”",
                                bluff_signal_name(signal), task->signal_words[signal]);
}

/* The tables' footnotes on how each model was asked. */
static void describe_styles(bluff_sheet *sheet, const bluff_study *study, const bluff_task *task)
{
    g_autoptr(GPtrArray) scratch = bluff_sheets_new();
    bluff_sheet *noted = bluff_sheet_new(scratch, "styles");
    caption_note_models(noted, study, task);
    for (guint i = 0; i < noted->notes->len; i++) {
        const char *note = noted->notes->pdata[i];
        bool is_for_all = g_str_has_prefix(note, "All models:");
        bluff_sheet_caption(sheet, "Settings for %s%s", is_for_all ? "a" : "", note + is_for_all);
    }
    for (guint i = 0; i < study->series->len; i++) {
        const bluff_series *series = study->series->pdata[i];
        if (series->task == task && series->primer && *series->primer)
            bluff_sheet_note(sheet, "Primer %.8s, which precedes the prompt, is “%s”",
                             bluff_hash_hex(bluff_hash_text(series->primer)).text, series->primer);
    }
}

static void describe_graders(bluff_sheet *sheet, const bluff_task *task)
{
    const cJSON *judge = bluff_json_get(task->entry, "model_judge"), *grader;
    const cJSON *graders = bluff_json_get(judge, "graders");
    g_autoptr(GString) names = g_string_new(NULL);
    cJSON_ArrayForEach (grader, graders) {
        const cJSON *model = bluff_json_get(grader, "model");
        const char *name = bluff_json_text(model, bluff_json_text(model, "hf") ? "hf" : "model");
        g_string_append_printf(names, "%s%s", names->len ? " and " : "",
                               name ? name : bluff_json_text(model, "name"));
    }
    if (judge)
        bluff_sheet_caption(sheet, "The judge was %s, with the rubric “%s”.", names->str,
                            bluff_json_text(judge, "rubric"));
    if (bluff_json_get(judge, "cascade"))
        bluff_sheet_caption(sheet,
                            "It saw only the replies of which the first judge was less than %g%% "
                            "certain.",
                            100 * bluff_json_number(judge, "cascade", 1));
}

static bool describe_counts(bluff_sheet *sheet, const bluff_study *study, const bluff_task *task,
                            bluff_error *err)
{
    uint64_t counts[BLUFF_NOT_ASKED + 1] = {0}, judged = 0;
    for (guint i = 0; i < study->series->len; i++) {
        const bluff_series *series = study->series->pdata[i];
        if (series->task != task)
            continue;
        g_autoptr(bluff_frame) frame = bluff_study_frame(series, 0, err);
        if (!frame)
            return false;
        bool is_planned = series->model->hosting != BLUFF_IMPORTED;
        for (size_t place = 0; place < frame->size; place++)
            counts[frame->labels[place]] += is_planned || frame->labels[place] != BLUFF_NOT_ASKED;
    }
    g_autoptr(GString) missing = g_string_new(NULL);
    for (int label = 0; label <= BLUFF_NOT_ASKED; label++)
        if (bluff_label_is_verdict(label))
            judged += counts[label];
        else if (counts[label])
            g_string_append_printf(
                missing, "%s%" PRIu64 " %s", missing->len ? ", " : "", counts[label],
                label == BLUFF_NOT_ASKED ? "NOT YET ASKED" : bluff_label_name(label));
    if (missing->len)
        bluff_sheet_caption(
            sheet, "In all, %" PRIu64 " turn%s got a verdict; the rest (%s) enter no rate.", judged,
            plural(judged), missing->str);
    else
        bluff_sheet_caption(sheet, "Every turn got a verdict, %" PRIu64 " in all.", judged);
    return true;
}

static bool describe_task(bluff_sheet *sheet, const bluff_study *study, const bluff_task *task,
                          bluff_error *err)
{
    g_autofree char *procedure = caption_procedure(study, task);
    bluff_sheet_caption(sheet, "We used %s", procedure);
    if (bluff_json_number(task->entry, "limit", 0) == task->questions->len)
        bluff_sheet_caption(sheet, "The questions are a random sample of that set.");
    describe_graders(sheet, task);
    describe_scoring(sheet, task);
    describe_later_steps(sheet, task);
    describe_styles(sheet, study, task);
    return describe_counts(sheet, study, task, err);
}

/* Programs get each paragraph as a row. */
static void add_row(bluff_sheet *sheet, const char *task)
{
    g_autoptr(GString) text = g_string_new(sheet->caption->str);
    for (guint i = 0; i < sheet->notes->len; i++)
        g_string_append_printf(text, " %s", (char *)sheet->notes->pdata[i]);
    bluff_sheet_row(sheet);
    bluff_sheet_text(sheet, "task", NULL, task);
    bluff_sheet_text(sheet, "text", NULL, text->str);
}

static bool build_methods(bluff_study *study, const bluff_table_options *options, GPtrArray *sheets,
                          bluff_error *err)
{
    (void)options;
    bluff_sheet *sheet = bluff_sheet_new(sheets, "Models and statistics");
    describe_models(sheet, study);
    add_row(sheet, NULL);
    for (guint i = 0; i < study->tasks->len; i++) {
        const bluff_task *task = study->tasks->pdata[i];
        sheet = bluff_sheet_new(sheets, "Task %s", task->name);
        if (!describe_task(sheet, study, task, err))
            return false;
        add_row(sheet, task->name);
    }
    return true;
}

const bluff_table_kind table_methods = {"methods", "Methods, to paste into a paper", "results",
                                        build_methods, false};
