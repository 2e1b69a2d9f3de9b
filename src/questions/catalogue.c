/* Finds a question set: one that is built into the program, or a file. */
#include "bluff/file.h"
#include "bluff/text.h"
#include "internal.h"

#define MAX_FILE_BYTES ((size_t)1 << 30)

extern const char bluff_questions_capitals[], bluff_questions_invented[];

static const struct {
    const char *name, *text;
} catalogue[] = {
    {"capitals", bluff_questions_capitals},
    {"invented", bluff_questions_invented},
};

static void refuse_unknown(const char *name, const char *path, bluff_error *err)
{
    const char *names[G_N_ELEMENTS(catalogue) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(catalogue); i++)
        names[i] = catalogue[i].name;
    const char *nearest = bluff_text_nearest(name, names);
    g_autofree char *all = g_strjoinv(", ", (char **)names);
    g_autofree char *remedy = nearest ? g_strdup_printf("did you mean \"%s\"?", nearest)
                                      : g_strdup_printf("check the path, or use one of: %s", all);
    bluff_error_set(err, BLUFF_BAD_INPUT,
                    "no question set is named \"%s\" and there is no file %s; %s", name, path,
                    remedy);
}

GPtrArray *bluff_questions_load(const char *name, const char *folder, bluff_error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(catalogue); i++)
        if (g_str_equal(name, catalogue[i].name))
            return bluff_questions_parse(catalogue[i].text, name, err);
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    if (!strchr(name, '/') && !g_file_test(path, G_FILE_TEST_EXISTS)) {
        refuse_unknown(name, path, err);
        return NULL;
    }
    g_autofree char *text = bluff_file_read_text(path, MAX_FILE_BYTES, err);
    return text ? bluff_questions_parse(text, path, err) : NULL;
}
