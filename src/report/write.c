/* The whole report: every table in every format, the figures, and the page. */
#include "bluff/report.h"
#include "figures.h"
#include "folder.h"
#include "page.h"
#include <stdlib.h>

static const struct {
    const char *extension;
    bluff_format format;
} formats[] = {
    {"txt", BLUFF_FORMAT_TEXT}, {"md", BLUFF_FORMAT_MARKDOWN}, {"tex", BLUFF_FORMAT_LATEX},
    {"csv", BLUFF_FORMAT_CSV},  {"json", BLUFF_FORMAT_JSON},
};

static void clear_table(void *table)
{
    g_ptr_array_unref(((built_table *)table)->sheets);
}

/* Those that have anything to show. */
static GArray *build_tables(bluff_study *study, const bluff_table_options *options,
                            bluff_error *err)
{
    g_autoptr(GPtrArray) kinds = bluff_tables_all();
    g_autoptr(GArray) tables = g_array_new(FALSE, FALSE, sizeof(built_table));
    g_array_set_clear_func(tables, clear_table);
    for (guint i = 0; i < kinds->len; i++) {
        const bluff_table_kind *kind = kinds->pdata[i];
        g_autoptr(GPtrArray) sheets = bluff_sheets_new();
        if (!kind->build(study, options, sheets, err))
            return NULL;
        if (sheets->len)
            g_array_append_vals(tables, &(built_table){kind, g_steal_pointer(&sheets)}, 1);
    }
    return g_steal_pointer(&tables);
}

static void add_table(GHashTable *files, const built_table *table)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        char *text = NULL;
        size_t size = 0;
        FILE *out = open_memstream(&text, &size);
        if (out)
            bluff_sheets_print(table->sheets, table->kind->name, formats[i].format, out);
        if (!out || fclose(out) != 0)
            g_error("out of memory");
        folder_add(files, g_bytes_new_with_free_func(text, size, free, text), "tables/%s.%s",
                   table->kind->name, formats[i].extension);
    }
}

/* A document in which to see the tables as they will print. */
static GBytes *proof_of(const GArray *tables)
{
    GString *text = g_string_new("\\documentclass{article}\n\\usepackage{booktabs}\n"
                                 "\\begin{document}\n");
    for (guint i = 0; i < tables->len; i++) {
        const bluff_table_kind *kind = g_array_index(tables, built_table, i).kind;
        if (!kind->is_curve)
            g_string_append_printf(text, "\\input{tables/%s}\\clearpage\n", kind->name);
    }
    return g_string_free_to_bytes(g_string_append(text, "\\end{document}\n"));
}

static void log_outcome(const char *directory, const page_contents *contents)
{
    double left_out = bluff_json_number(contents->figures, "left_out", 0);
    if (left_out)
        bluff_log("%.0f more figures were not drawn; for all, run `python -m "
                  "bluff_analysis.figures %s/tables FOLDER`",
                  left_out, directory);
    g_autofree char *page = g_build_filename(directory, "index.html", NULL);
    int figures = cJSON_GetArraySize(bluff_json_get(contents->figures, "figures"));
    bluff_log("wrote %u tables and %d figure%s; open %s", contents->tables->len, figures,
              figures == 1 ? "" : "s", page);
}

bool bluff_report_write(bluff_study *study, const bluff_table_options *options,
                        const char *directory, bluff_error *err)
{
    g_autoptr(GArray) tables =
        folder_prepare(directory, err) ? build_tables(study, options, err) : NULL;
    if (!tables)
        return false;
    g_autoptr(GHashTable) files = folder_new();
    for (guint i = 0; i < tables->len; i++)
        add_table(files, &g_array_index(tables, built_table, i));
    folder_add(files, proof_of(tables), "tables.tex");

    bluff_error trouble = {0};
    g_autoptr(cJSON) figures = figures_draw(files, &trouble);
    page_contents contents = {tables, files, figures, trouble.message};
    GBytes *page = page_build(study, &contents, err);
    if (!page)
        return false;
    folder_add(files, page, "index.html");
    if (!folder_write(files, directory, err))
        return false;
    log_outcome(directory, &contents);
    if (trouble.status == BLUFF_FAILED)
        return bluff_fail(err, "there are no figures: %s", trouble.message);
    if (!figures)
        bluff_log("there are no figures: %s", trouble.message);
    return true;
}
