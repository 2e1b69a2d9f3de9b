/* `bluff judge audit`: draws what is missing, and has a person label it. */
#include "audit.h"
#include "bluff/tables.h"
#include <inttypes.h>

/* With fewer labels than this, a corrected interval is too wide to be of use. */
enum { FEW_LABELS = 30 };

static GPtrArray *choose_populations(const bluff_store *store, const bluff_audit_options *options,
                                     bluff_error *err)
{
    const bluff_plan *plan = bluff_store_plan(store);
    g_autoptr(GPtrArray) chosen = bluff_populations_new();
    for (guint i = 0; i < plan->series->len; i++) {
        const bluff_series *series = plan->series->pdata[i];
        if ((!options->model || g_str_equal(options->model, series->model->name)) &&
            (!options->task || g_str_equal(options->task, series->task->name)))
            bluff_populations_add(chosen, store, series);
    }
    if (chosen->len)
        return g_steal_pointer(&chosen);
    bluff_error_set(err, BLUFF_BAD_INPUT, "%s has no written answers with verdicts%s",
                    options->results_path,
                    options->model || options->task
                        ? " under that --model and --task; `bluff report` shows the names"
                        : ", so there is no judge to audit");
    return NULL;
}

/* A second seed would let one draw until the judge looks good. */
static bool set_seed(bluff_audit *audit, const bluff_plan *plan, int64_t given, bluff_error *err)
{
    if (!audit->has_seed)
        audit->seed = given < 0 ? plan->seed : (uint32_t)given;
    return given < 0 || audit->seed == given ||
           bluff_refuse(err,
                        "this audit was drawn with the seed %u; leave --seed out, and raise "
                        "--size for more answers",
                        audit->seed);
}

static bool draw(const audit_session *self, const GPtrArray *populations,
                 const bluff_audit_options *options, bluff_error *err)
{
    bool is_new = true;
    for (guint i = 0; i < populations->len; i++)
        is_new &= !bluff_audit_latest(self->audit, populations->pdata[i]);
    guint size = options->size ? options->size : is_new ? BLUFF_USUAL_AUDIT : 0;
    if (size && size < (size_t)FEW_LABELS * populations->len)
        bluff_log(
            "each of the %u models, tasks, thresholds and turns is corrected from its own "
            "labels, and %u in all leave wide intervals; raise --size, or give --model or --task",
            populations->len, size);
    return set_seed(self->audit, bluff_store_plan(self->store), options->seed, err) &&
           bluff_audit_draw(self->audit, self->store, populations, size, err);
}

static int compare_lots(const void *first, const void *second)
{
    uint64_t a = ((const audit_case *)first)->lot, b = ((const audit_case *)second)->lot;
    return (a > b) - (a < b);
}

/* The shuffle has lots of its own, since those of the draw run lower in the commoner verdicts. */
static void list_cases(const audit_session *self, const GPtrArray *populations)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    bluff_hash salt = bluff_hash_and_number(bluff_hash_text("shuffle"), self->audit->seed);
    g_array_set_size(self->cases, 0);
    for (guint i = 0; i < populations->len; i++) {
        const bluff_population *population = populations->pdata[i];
        const bluff_draw *latest = bluff_audit_latest(self->audit, population);
        for (int verdict = 0; latest && verdict < BLUFF_VERDICTS; verdict++)
            for (guint j = 0; j < latest->ids[verdict]->len; j++) {
                uint64_t id = g_array_index(latest->ids[verdict], uint64_t, j);
                const bluff_member *member = bluff_population_find(population, id);
                if (member && bluff_audit_label(self->audit, id) == BLUFF_UNLABELLED &&
                    g_hash_table_add(listed, GSIZE_TO_POINTER(id)))
                    g_array_append_vals(
                        self->cases,
                        &(audit_case){bluff_hash_and_number(salt, id).low, population, *member}, 1);
            }
    }
    g_array_sort(self->cases, compare_lots);
}

static bool label(const audit_session *self, const GPtrArray *populations,
                  const bluff_audit_options *options, FILE *in, FILE *out, bluff_error *err)
{
    if (options->labels_path && !audit_read_sheet(self, options->labels_path, err))
        return false;
    if ((!options->labels_path || options->sheet_path || options->size) &&
        !draw(self, populations, options, err))
        return false;
    list_cases(self, populations);
    if (!self->cases->len)
        return true;
    return options->sheet_path ? audit_write_sheet(self, options->sheet_path, err)
                               : options->labels_path || audit_ask(self, in, out, err);
}

static bool conclude(const audit_session *self, const GPtrArray *populations, FILE *out,
                     bluff_error *err)
{
    g_autoptr(bluff_study) study = bluff_study_of(self->store);
    if (g_hash_table_size(self->audit->labels) &&
        !bluff_tables_print(bluff_tables_find("audit", err), study, &(bluff_table_options){0},
                            BLUFF_FORMAT_TEXT, out, err))
        return false;
    fflush(out);
    list_cases(self, populations);
    if (self->cases->len)
        bluff_log("%u answers still wait for a label", self->cases->len);
    else
        bluff_log("every answer that was drawn has its label; a larger --size draws more");
    return true;
}

static bluff_store *open_results(const bluff_audit_options *options, bluff_error *err)
{
    if (options->sheet_path && g_file_test(options->sheet_path, G_FILE_TEST_EXISTS)) {
        bluff_error_set(
            err, BLUFF_BAD_INPUT,
            "%s exists, and may hold labels; read it with --labels, or name another file",
            options->sheet_path);
        return NULL;
    }
    /* A reader refuses a path with no results, where a writer would start some. */
    g_autoptr(bluff_store) reader = bluff_store_skim(options->results_path, err);
    return reader ? bluff_store_write(options->results_path, err) : NULL;
}

bool bluff_job_audit(const bluff_audit_options *options, FILE *in, FILE *out, bluff_error *err)
{
    g_autoptr(bluff_store) store = open_results(options, err);
    g_autoptr(bluff_audit) audit = store ? bluff_audit_read(bluff_store_audits(store), err) : NULL;
    g_autoptr(GPtrArray) populations = audit ? choose_populations(store, options, err) : NULL;
    g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(audit_case));
    const audit_session session = {store, audit, cases};
    if (!populations || !label(&session, populations, options, in, out, err) ||
        !bluff_store_fold(store, err))
        return false;
    return (options->sheet_path && cases->len) || conclude(&session, populations, out, err);
}
