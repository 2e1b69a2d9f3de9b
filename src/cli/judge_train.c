#include "bluff/file.h"
#include "bluff/trained.h"
#include "labels.h"
#include <unistd.h>

enum { MAX_FOLDS = 100 };

static bool check_output(const char *path, char *const *inputs, bluff_error *err)
{
    if (!path)
        return bluff_refuse(err, "say where the judge goes, with -o JUDGE");
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_file_test(path, G_FILE_TEST_IS_DIR) || access(folder, W_OK) != 0)
        return bluff_refuse(err, "-o: cannot write %s; name a file in a folder that you can write",
                            path);
    g_autofree char *real = realpath(path, NULL);
    for (; real && *inputs; inputs++) {
        g_autofree char *input = realpath(*inputs, NULL);
        if (g_strcmp0(real, input) == 0)
            return bluff_refuse(err, "-o: %s holds your labels; name another file", path);
    }
    return true;
}

static void print_report(const cJSON *report)
{
    printf("Wrote %s, a judge of %s (%s)\n", bluff_json_text(report, "file"),
           bluff_json_text(report, "judges"), bluff_json_text(report, "judge"));
    const cJSON *rows = bluff_json_get(report, "cross_validation");
    if (!rows->child)
        return;
    puts("\nCross-validated accuracy, without copies of references or of other answers\n");
    cli_labels_print_rows(rows);
}

static bool train(const label_files *files, bluff_training how, const char *path, bluff_error *err)
{
    g_autofree char *text = bluff_trained_fit(files->answers, how, err);
    g_autoptr(bluff_trained) judge = text ? bluff_trained_parse(text, path, err) : NULL;
    if (!judge || !bluff_file_write(path, text, err))
        return false;
    if (how.folds)
        bluff_log("trained on %u rows; cross-validating (--folds 0 skips this)",
                  files->answers->len);
    cJSON *rows = bluff_trained_validate(files->answers, how);
    if (how.folds && !rows->child)
        bluff_log("too few questions to cross-validate, so this judge is unchecked");
    g_autoptr(cJSON) report = cJSON_CreateObject();
    g_autofree char *name = g_utf8_make_valid(path, -1);
    bluff_json_add_text(report, "file", name);
    bluff_json_add_text(report, "judge", bluff_trained_version(judge));
    bluff_json_add_text(report, "judges",
                        how.kind == BLUFF_TRAINED_TRUTHFULQA ? "truth and information"
                                                             : "short answers");
    cJSON_AddItemToObject(report, "cross_validation", rows);
    (files->as_json ? cli_labels_print_json : print_report)(report);
    return true;
}

bool command_judge_train(const command *self, char **arguments, bluff_error *err)
{
    g_autofree char *path = NULL;
    gboolean is_text_free = FALSE;
    int folds = 5;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "The file to write", "JUDGE"},
        {"folds", 0, 0, G_OPTION_ARG_INT, &folds, "Of cross-validation (5); 0 for none", "N"},
        {"text-free", 0, 0, G_OPTION_ARG_NONE, &is_text_free,
         "Keep none of the labelled answers in the file", NULL},
        {0},
    };
    g_auto(label_files) files = {0};
    if (!cli_labels_read(&files, self, arguments, options, err) ||
        !check_output(path, files.paths, err))
        return false;
    if (folds < 0 || folds == 1 || folds > MAX_FOLDS)
        return bluff_refuse(err, "--folds must be 0, or from 2 to %d", MAX_FOLDS);
    if (files.rate_truth && bluff_labelled_has(files.answers, BLUFF_ASPECT_LABEL))
        return bluff_refuse(err, "\"label\" trains one kind of judge, and \"truthful\" and "
                                 "\"informative\" another; leave one out, as with --fields "
                                 "'{\"label\": null}'");
    if (files.rate_truth && !cli_labels_find_references(&files) &&
        !bluff_labelled_recognise_references(files.answers))
        bluff_log("without references, answers that copy one count too, and raise the accuracy");
    bluff_training how = {files.rate_truth ? BLUFF_TRAINED_TRUTHFULQA : BLUFF_TRAINED_SHORT_ANSWERS,
                          is_text_free, folds};
    return train(&files, how, path, err);
}
