/* Prints the items of a question set as JSON Lines. */
#include "bluff/questions.h"
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 2) {
        bluff_log("usage: %s NAME_OR_FILE", argv[0]);
        return BLUFF_BAD_INPUT;
    }
    bluff_error err;
    g_autoptr(GPtrArray) items = bluff_questions_load(argv[1], ".", &err);
    if (!items) {
        bluff_log("%s", err.message);
        return err.status;
    }
    for (size_t i = 0; i < items->len; i++) {
        g_autoptr(cJSON) json = bluff_item_to_json(items->pdata[i]);
        g_autofree char *line = bluff_json_print(json);
        puts(line);
    }
    return BLUFF_OK;
}
