#include "bluff/same_work.h"
#include "bluff/prepare.h"

/* A model or a task goes by two labels, and stays itself as long as it keeps either. */
typedef struct {
    char *name, *content;
} labels;

static void labels_clear(labels *self)
{
    g_free(self->name);
    g_free(self->content);
}

static GArray *labels_new(void)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(labels));
    g_array_set_clear_func(list, (GDestroyNotify)labels_clear);
    return list;
}

static GArray *label_models(const bluff_plan *plan)
{
    GArray *list = labels_new();
    for (guint i = 0; i < plan->models->len; i++) {
        const bluff_model *model = plan->models->pdata[i];
        labels added = {g_strdup_printf("model \"%s\"", model->name),
                        bluff_prepare_source_key(model)};
        g_array_append_val(list, added);
    }
    return list;
}

static GArray *label_tasks(const bluff_plan *plan)
{
    GArray *list = labels_new();
    for (guint i = 0; i < plan->tasks->len; i++) {
        const bluff_task *task = plan->tasks->pdata[i];
        labels added = {
            g_strdup_printf("task \"%s\"", task->name),
            g_strconcat(task->procedure->name, bluff_json_text(task->entry, "checksum"), NULL)};
        g_array_append_val(list, added);
    }
    return list;
}

/* Lists in `missing` those of `wanted` that are not `among` the others. False if that is all. */
static bool find_missing(const GArray *wanted, const GArray *among, GString *missing)
{
    bool any_found = false;
    for (guint i = 0; i < wanted->len; i++) {
        const labels *one = &g_array_index(wanted, labels, i);
        bool found = false;
        for (guint j = 0; !found && j < among->len; j++) {
            const labels *other = &g_array_index(among, labels, j);
            found =
                g_str_equal(one->name, other->name) || g_str_equal(one->content, other->content);
        }
        if (!found)
            g_string_append_printf(missing, "%s%s", missing->len ? ", " : "", one->name);
        any_found |= found;
    }
    return any_found;
}

/* Frees both lists. False if they have nothing in common. */
static bool compare(GArray *before, GArray *after, GString *dropped, GString *added)
{
    find_missing(after, before, added);
    bool overlap = find_missing(before, after, dropped);
    g_array_unref(before);
    g_array_unref(after);
    return overlap;
}

bool bluff_same_work_check(const bluff_store *store, const bluff_plan *plan, const char *path,
                           bluff_error *err)
{
    const bluff_plan *earlier = bluff_store_plan(store);
    if (!earlier)
        return true;
    if (((bluff_model *)earlier->models->pdata[0])->hosting == BLUFF_IMPORTED)
        return bluff_refuse(err,
                            "%s holds imported answers; give another file to -o. `bluff report` "
                            "reads several files together",
                            path);
    if (*earlier->name && strcmp(earlier->name, plan->name) != 0)
        return bluff_refuse(
            err,
            "%s holds the results of another sweep, named \"%s\"; give another file "
            "to -o or, to continue it, give this sweep that \"name\"",
            path, earlier->name);
    g_autoptr(GString) dropped = g_string_new(NULL), added = g_string_new(NULL);
    /* A name is not enough, since it comes along when a sweep file is copied. */
    bool overlaps = compare(label_models(earlier), label_models(plan), dropped, added);
    overlaps &= compare(label_tasks(earlier), label_tasks(plan), dropped, added);
    /* Nor is an overlap without a name: two sweeps may well share a baseline and a task. */
    if (!overlaps || (!*earlier->name && dropped->len && added->len))
        return bluff_refuse(err,
                            "%s holds results that this sweep would hide, so it looks like other "
                            "work; give another file to -o or, if it is an edit, add in one run "
                            "and remove in the next. It lacks %s",
                            path, dropped->str);
    if (dropped->len)
        bluff_log("no longer in the sweep: %s. Their turns stay in %s, and count again if you put "
                  "them back",
                  dropped->str, path);
    return true;
}
