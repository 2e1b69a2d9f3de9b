#include "bluff/tables.h"
#include "bluff/text.h"
#include "methods.h"

static const bluff_table_kind prose[] = {
    {"methods", "Methods, to paste into a paper", "results", methods_build, false},
    {0},
};

GPtrArray *bluff_tables_all(void)
{
    const bluff_table_kind *lists[] = {bluff_tables_rates, bluff_tables_statistics,
                                       bluff_tables_audit, prose};
    GPtrArray *all = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const bluff_table_kind *kind = lists[i]; kind->name; kind++)
            g_ptr_array_add(all, (void *)kind);
    return all;
}

const bluff_table_kind *bluff_tables_find(const char *name, bluff_error *err)
{
    g_autoptr(GPtrArray) all = bluff_tables_all();
    g_autofree const char **names = g_new0(const char *, all->len + 1);
    for (guint i = 0; i < all->len; i++) {
        const bluff_table_kind *kind = all->pdata[i];
        if (strcmp(kind->name, name) == 0)
            return kind;
        names[i] = kind->name;
    }
    const char *nearest = bluff_text_nearest(name, names);
    g_autofree char *hint = nearest ? g_strdup_printf(" (did you mean %s?)", nearest) : NULL;
    g_autofree char *known = g_strjoinv(", ", (char **)names);
    bluff_error_set(err, BLUFF_BAD_INPUT, "--table: there is no \"%s\"%s; use one of: %s", name,
                    hint ? hint : "", known);
    return NULL;
}

bool bluff_tables_print(const bluff_table_kind *kind, bluff_study *study,
                        const bluff_table_options *options, bluff_format format, FILE *out,
                        bluff_error *err)
{
    g_autoptr(GPtrArray) sheets = bluff_sheets_new();
    if (!kind->build(study, options, sheets, err))
        return false;
    if (!sheets->len)
        bluff_log("there is nothing to show; this table needs %s", kind->needs);
    bluff_sheets_print(sheets, kind->name, format, out);
    return true;
}
