/* Usage: model_fetch hf|hf-small|path NAME [REVISION [COMMIT]]
 * Fetches a model and prints its checkpoint as JSON; hf-small leaves out the weights. */
#include "bluff/model.h"
#include <stdio.h>

static cJSON *fetch(int argc, char **argv, bluff_error *err)
{
    bool with_weights = !g_str_equal(argv[1], "hf-small");
    bluff_source source = {.revision = argc > 3 ? argv[3] : NULL};
    *(g_str_equal(argv[1], "path") ? &source.path : &source.repo) = argv[2];
    g_autofree char *commit = argc > 4 ? g_strdup(argv[4]) : NULL;
    g_autofree char *folder = bluff_source_fetch(&source, with_weights, &commit, err);
    if (!folder)
        return NULL;
    if (!with_weights)
        return bluff_checkpoint_to_json(&(bluff_checkpoint){.folder = folder, .commit = commit});
    g_autoptr(bluff_checkpoint) checkpoint = bluff_checkpoint_read(folder, commit, NULL, err);
    return checkpoint ? bluff_checkpoint_to_json(checkpoint) : NULL;
}

int main(int argc, char **argv)
{
    bluff_error err = {0};
    g_autoptr(cJSON) json = fetch(argc, argv, &err);
    if (!json) {
        bluff_log("%s", err.message);
        return err.status;
    }
    g_autofree char *text = bluff_json_print(json);
    puts(text);
    return 0;
}
