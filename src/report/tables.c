#include "bluff/tables.h"
#include "bluff/text.h"

/* Each is defined in the file that builds it. */
extern const bluff_table_kind table_rates, table_scoring, table_crossovers, table_calibration,
    table_behaviour, table_follow_ups, table_ablations, table_repeated, table_confidence,
    table_risk_coverage, table_reliability, table_abstaining, table_scaling, table_slopes,
    table_stages, table_comparisons, table_counts, table_singletons, table_books,
    table_expectations, table_audit, table_methods;

/* In the order of a report. */
static const bluff_table_kind *const kinds[] = {
    &table_rates,      &table_scoring,       &table_crossovers,  &table_calibration,
    &table_behaviour,  &table_follow_ups,    &table_ablations,   &table_repeated,
    &table_confidence, &table_risk_coverage, &table_reliability, &table_abstaining,
    &table_scaling,    &table_slopes,        &table_stages,      &table_comparisons,
    &table_counts,     &table_singletons,    &table_books,       &table_expectations,
    &table_audit,      &table_methods};

GPtrArray *bluff_tables_all(void)
{
    GPtrArray *all = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        g_ptr_array_add(all, (void *)kinds[i]);
    return all;
}

const bluff_table_kind *bluff_tables_find(const char *name, bluff_error *err)
{
    const char *names[G_N_ELEMENTS(kinds) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (strcmp(kinds[i]->name, name) == 0)
            return kinds[i];
        names[i] = kinds[i]->name;
    }
    const char *nearest = bluff_text_nearest(name, names);
    g_autofree char *hint = nearest ? g_strdup_printf(" (did you mean %s?)", nearest) : NULL;
    g_autofree char *known = g_strjoinv(", ", (char **)names);
    bluff_error_set(err, BLUFF_BAD_INPUT, "--table: there is no \"%s\"%s; use one of: %s", name,
                    hint ? hint : "", known);
    return NULL;
}

bool bluff_table_counts_only(const bluff_table_kind *kind, const bluff_table_options *options)
{
    return !options->by && (kind == &table_rates || kind == &table_scoring);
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
