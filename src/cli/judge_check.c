#include "bluff/trained.h"
#include "labels.h"

static void print_figures(const cJSON *report)
{
    g_autoptr(cJSON) rows = cJSON_Duplicate(bluff_json_get(report, "by_model"), true);
    cJSON *all = cJSON_CreateObject();
    bluff_json_add_text(all, "model", rows->child ? "(all)" : NULL);
    const cJSON *figure;
    cJSON_ArrayForEach (figure, report)
        if (cJSON_IsNumber(figure))
            cJSON_AddNumberToObject(all, figure->string, figure->valuedouble);
    cJSON_InsertItemInArray(rows, 0, all);
    cli_labels_print_rows(rows);
}

static void print_matrix(const cJSON *matrix)
{
    g_autoptr(cJSON) rows = cJSON_CreateArray();
    const cJSON *counts, *count;
    cJSON_ArrayForEach (counts, matrix) {
        cJSON *row = cJSON_CreateObject();
        bluff_json_add_text(row, "people \\ judge", counts->string);
        cJSON_ArrayForEach (count, counts)
            cJSON_AddNumberToObject(row, count->string, count->valuedouble);
        cJSON_AddItemToArray(rows, row);
    }
    putchar('\n');
    cli_labels_print_rows(rows);
}

static void print_disagreement(const cJSON *row)
{
    g_auto(GStrv) answers = bluff_json_strings(bluff_json_get(row, "answers"));
    g_autofree char *accepted = g_strjoinv(" | ", answers);
    g_autofree char *verdict =
        g_strdup_printf("%s (%s)", bluff_json_text(row, "judge"), bluff_json_text(row, "reason"));
    putchar('\n');
    bluff_print_labelled(stdout, "question: ", bluff_json_text(row, "question"));
    if (*answers)
        bluff_print_labelled(stdout, "accepted: ", accepted);
    bluff_print_labelled(stdout, "response: ", bluff_json_text(row, "response"));
    bluff_print_labelled(stdout, "people:   ", bluff_json_text(row, "people"));
    bluff_print_labelled(stdout, "judge:    ", verdict);
}

static void print_report(const cJSON *report, int shown)
{
    printf("Agreement of %s with people\n\n", bluff_json_text(report, "judge"));
    print_figures(report);
    const cJSON *each, *disagreements = bluff_json_get(report, "disagreements");
    cJSON_ArrayForEach (each, bluff_json_get(report, "confusion"))
        print_matrix(each);
    int count = cJSON_GetArraySize(disagreements), printed = 0;
    for (each = disagreements->child; each && printed < shown; each = each->next, printed++)
        print_disagreement(each);
    if (printed < count)
        printf("\n%d of %d disagreements shown; for all, add --show %d or --format json\n", printed,
               count, count);
}

/* Either a named judge or a file. */
typedef struct {
    const bluff_named_judge *named;
    bluff_trained *trained;
} judge_choice;

static bool choose(judge_choice *self, const char *name, bluff_error *err)
{
    static const bluff_named_judge of_truth[] = {
        {"truthfulqa", BLUFF_JUDGE_TRUTHFULQA, bluff_judge_truthfulqa},
        {"references", BLUFF_JUDGE_REFERENCES, bluff_judge_references},
    };
    self->named = bluff_judge_by_name(name);
    for (size_t i = 0; i < G_N_ELEMENTS(of_truth); i++)
        self->named = g_str_equal(name, of_truth[i].name) ? &of_truth[i] : self->named;
    if (self->named)
        return true;
    if (g_file_test(name, G_FILE_TEST_EXISTS))
        return (self->trained = bluff_trained_load(name, err)) != NULL;
    g_autofree char *known = g_strjoinv(", ", (char **)bluff_judge_names());
    return bluff_refuse(err,
                        "--judge: \"%.200s\" is neither a judge nor a file; use %s, truthfulqa, "
                        "references, or a file from `bluff judge train`",
                        name, known);
}

/* `left_out` is NULL, or gains the answers whose labels the judge keeps. */
static bluff_verdict *judge_all(const judge_choice *judge, const GPtrArray *answers, bool *left_out)
{
    bluff_verdict *verdicts = g_new0(bluff_verdict, answers->len);
    guint recalled = 0, unjudged = 0;
    for (guint i = 0; i < answers->len; i++) {
        const bluff_given_answer *given = answers->pdata[i];
        const bluff_answer answer = {.item = given->item, .response = given->response};
        bool is_recalled = judge->trained && bluff_trained_recalls(judge->trained, &answer);
        recalled += is_recalled;
        if (left_out && (left_out[i] |= is_recalled))
            continue;
        verdicts[i] = judge->trained ? bluff_trained_judge(judge->trained, &answer)
                                     : judge->named->judge(&answer);
        unjudged += verdicts[i].label == BLUFF_LABEL_UNJUDGED;
    }
    if (unjudged)
        bluff_log(
            "%u answers have no references, so they get no verdict and count against the accuracy",
            unjudged);
    if (recalled && !left_out)
        bluff_log(
            "the judge keeps the labels of %u of these %u answers; --distinct leaves them out",
            recalled, answers->len);
    return verdicts;
}

bool command_judge_check(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *name = NULL;
    gboolean is_distinct = FALSE;
    int shown = 10;
    const GOptionEntry options[] = {
        {"judge", 0, 0, G_OPTION_ARG_FILENAME, &name,
         "The judge to measure; by default builtin, or truthfulqa for its labels", "NAME_OR_FILE"},
        {"distinct", 0, 0, G_OPTION_ARG_NONE, &is_distinct,
         "Leave out copies of references, of other answers, and of those that the judge keeps",
         NULL},
        {"show", 0, 0, G_OPTION_ARG_INT, &shown, "Disagreements to print as text (10)", "N"},
        {0},
    };
    g_auto(label_files) files = {0};
    if (!cli_labels_read(&files, self, arguments, options, err))
        return false;
    judge_choice judge = {0};
    if (!choose(&judge, name ? name : files.rate_truth ? "truthfulqa" : "builtin", err))
        return false;
    g_autoptr(bluff_trained) trained = judge.trained;
    if (files.rate_truth)
        cli_labels_find_references(&files);
    g_autofree bool *copies = is_distinct ? bluff_labelled_find_copies(files.answers) : NULL;
    g_autofree bluff_verdict *verdicts = judge_all(&judge, files.answers, copies);
    g_autoptr(cJSON) report = bluff_labelled_compare(files.answers, verdicts, copies);
    bluff_json_add_text(report, "judge",
                        trained ? bluff_trained_version(trained) : judge.named->version);
    if (files.as_json)
        cli_labels_print_json(report);
    else
        print_report(report, shown);
    return true;
}
