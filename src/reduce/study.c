#include "bluff/study.h"
#include "agreement.h"
#include "sameness.h"

/* Each is a shallow copy of something in a store's plan, and begins with it. */
typedef struct {
    bluff_series series;
    const bluff_series *original;
    bluff_store *store;
    guint *places; /* For each of the study's items, the original's; NULL if they are the same. */
    const char *left_out; /* The path of a run of the same that gave other answers, or NULL. */
} member;

typedef struct {
    union {
        bluff_model model;
        bluff_task task;
    };
    const char **name; /* That copy's. */
    char *longer_name, *seeded_name;
    bluff_hash identity;
    const bluff_store *first_in, *last_in;
    guint index;
} axis_entry;

static void member_free(member *self)
{
    g_free(self->places);
    g_free(self);
}

static void axis_entry_free(axis_entry *self)
{
    g_free(self->longer_name);
    g_free(self->seeded_name);
    g_free(self);
}

bluff_store *bluff_study_store(const bluff_series *series)
{
    return ((const member *)series)->store;
}

const bluff_series *bluff_study_original(const bluff_series *series)
{
    return ((const member *)series)->original;
}

const char *bluff_study_left_out(const bluff_series *series)
{
    return ((const member *)series)->left_out;
}

bluff_frame *bluff_study_frame(const bluff_series *series, unsigned columns, bluff_error *err)
{
    const member *from = (const member *)series;
    bool with_agreement =
        columns & (BLUFF_WITH(BLUFF_VALUE_AGREEMENT) | BLUFF_WITH(BLUFF_VALUE_ENTROPY));
    bluff_frame *frame = bluff_store_frame(from->store, from->original, from->places,
                                           columns | (with_agreement ? AGREEMENT_NEEDS : 0), err);
    if (frame)
        frame->series = series;
    if (frame && with_agreement)
        agreement_fill(frame);
    return frame;
}

/* What one sweep lists twice stays twice, so a file takes each entry once: by name, if it can. */
static axis_entry *find_entry(const GPtrArray *axis, bluff_hash identity, const char *name,
                              const bluff_store *store)
{
    axis_entry *found = NULL;
    for (guint i = 0; i < axis->len; i++) {
        axis_entry *each = axis->pdata[i];
        if (bluff_hash_equal(each->identity, identity) && each->last_in != store &&
            (!found || g_str_equal(*each->name, name)))
            found = each;
    }
    if (found && !g_str_equal(*found->name, name))
        bluff_log("\"%s\" of %s is the same as \"%s\" of %s, and goes by that name", name,
                  bluff_store_path(store), *found->name, bluff_store_path(found->first_in));
    if (found)
        found->last_in = store;
    return found;
}

static axis_entry *add_entry(GPtrArray *axis, bluff_hash identity, const bluff_store *store)
{
    axis_entry *entry = g_new(axis_entry, 1);
    *entry =
        (axis_entry){.identity = identity, .first_in = store, .last_in = store, .index = axis->len};
    g_ptr_array_add(axis, entry);
    return entry;
}

static const bluff_model *admit_model(bluff_study *self, const bluff_model *model,
                                      const bluff_store *store)
{
    bluff_hash identity = model_identity(model);
    axis_entry *entry = find_entry(self->models, identity, model->name, store);
    if (!entry) {
        entry = add_entry(self->models, identity, store);
        entry->model = *model;
        entry->name = &entry->model.name;
    }
    return &entry->model;
}

static const bluff_task *admit_task(bluff_study *self, const bluff_task *task,
                                    const bluff_store *store, bool is_alone)
{
    bluff_hash identity = is_alone ? (bluff_hash){0} : task_identity(task);
    axis_entry *entry = find_entry(self->tasks, identity, task->name, store);
    if (!entry) {
        entry = add_entry(self->tasks, identity, store);
        entry->task = *task;
        entry->name = &entry->task.name;
    }
    return &entry->task;
}

static bool is_empty_import(const bluff_series *series)
{
    return series->model->hosting == BLUFF_IMPORTED &&
           bluff_json_number(series->style, "units", 0) == 0;
}

/* Only a series that samples has one. */
static double seed_of(const bluff_series *series)
{
    return bluff_json_number(series->style, "seed", -1);
}

/* A run with another seed than an earlier file's is a replication, and gets a row of its own. */
static const bluff_model *model_for_seed(bluff_study *self, const bluff_series *series,
                                         const bluff_store *store)
{
    const bluff_series *earlier = NULL;
    for (guint i = 0; store != self->stores->pdata[0] && !earlier && i < self->series->len; i++) {
        const bluff_series *each = self->series->pdata[i];
        earlier = each->model == series->model && each->task == series->task ? each : NULL;
    }
    if (!earlier || seed_of(earlier) == seed_of(series))
        return series->model;
    bluff_hash identity = bluff_hash_and_number(
        bluff_hash_and_text(((const axis_entry *)series->model)->identity, series->model->name),
        (int64_t)seed_of(series));
    for (guint i = 0; i < self->models->len; i++)
        if (bluff_hash_equal(((axis_entry *)self->models->pdata[i])->identity, identity))
            return self->models->pdata[i];
    axis_entry *entry = add_entry(self->models, identity, store);
    entry->model = *series->model;
    entry->seeded_name = g_strdup_printf("%s (seed %.0f)", series->model->name, seed_of(series));
    entry->name = &entry->model.name;
    *entry->name = entry->seeded_name;
    return &entry->model;
}

static void add_store(bluff_study *self, bluff_store *store)
{
    const bluff_plan *plan = bluff_store_plan(store);
    g_autofree const bluff_model **models = g_new(const bluff_model *, plan->models->len);
    for (guint m = 0; m < plan->models->len; m++)
        models[m] = admit_model(self, plan->models->pdata[m], store);
    for (guint t = 0; t < plan->tasks->len; t++) {
        const bluff_task *own = plan->tasks->pdata[t];
        const bluff_task *task = admit_task(self, own, store, self->stores->len == 1);
        g_autofree guint *places = places_of_same_items(task, own);
        for (guint m = 0; m < plan->models->len; m++) {
            const bluff_series *original = bluff_plan_series_at(plan, m, t);
            if (is_empty_import(original))
                continue;
            member *added = g_new(member, 1);
            *added = (member){*original, original, store,
                              g_memdup2(places, own->questions->len * sizeof *places), NULL};
            added->series.model = models[m];
            added->series.task = task;
            added->series.model = model_for_seed(self, &added->series, store);
            g_ptr_array_add(self->series, added);
        }
    }
}

static int compare_series(const void *first, const void *second)
{
    const bluff_series *a = *(const bluff_series *const *)first;
    const bluff_series *b = *(const bluff_series *const *)second;
    const void *of_a = a->task == b->task ? (const void *)a->model : a->task;
    const void *of_b = a->task == b->task ? (const void *)b->model : b->task;
    return (int)((const axis_entry *)of_a)->index - (int)((const axis_entry *)of_b)->index;
}

const bluff_series *bluff_study_find(const bluff_study *self, const bluff_model *model,
                                     const bluff_task *task)
{
    const bluff_series *wanted = &(bluff_series){.model = model, .task = task};
    const bluff_series *const *found =
        bsearch(&wanted, self->series->pdata, self->series->len, sizeof(void *), compare_series);
    return found ? *found : NULL;
}

static size_t count_verdicts(const bluff_frame *frame)
{
    size_t count = 0;
    for (size_t i = 0; i < frame->size; i++)
        count += bluff_label_is_verdict(frame->labels[i]);
    return count;
}

/* True if `part` has a verdict that `whole` does not have too. */
static bool adds_to(const bluff_frame *part, const bluff_frame *whole)
{
    for (size_t i = 0; i < part->size; i++)
        if (bluff_label_is_verdict(part->labels[i]) &&
            (part->labels[i] != whole->labels[i] || part->claims[i] != whole->claims[i]))
            return true;
    return false;
}

/* Of two runs of one model on one task, at `index` and just before it, drops one. */
static bool drop_repeat(bluff_study *self, guint index, bluff_error *err)
{
    g_autoptr(bluff_frame) a =
        bluff_study_frame(self->series->pdata[index - 1], BLUFF_WITH_CLAIMS, err);
    g_autoptr(bluff_frame) b =
        a ? bluff_study_frame(self->series->pdata[index], BLUFF_WITH_CLAIMS, err) : NULL;
    if (!b)
        return false;
    const bluff_series *series = a->series;
    bool keeps_first = count_verdicts(a) >= count_verdicts(b);
    bool loses_answers = keeps_first ? adds_to(b, a) : adds_to(a, b);
    /* Nothing but its name says which model an imported one is. */
    if (series->model->hosting == BLUFF_IMPORTED && loses_answers)
        return bluff_refuse(err,
                            "%s and %s hold different answers of \"%s\" on \"%s\"; import one of "
                            "them under another model name",
                            bluff_store_path(a->store), bluff_store_path(b->store),
                            series->model->name, series->task->name);
    bluff_log("\"%s\" on \"%s\" is in both %s and %s; only that in the %s counts",
              series->model->name, series->task->name, bluff_store_path(a->store),
              bluff_store_path(b->store), keeps_first ? "first" : "second");
    member *kept = self->series->pdata[index - keeps_first];
    const member *dropped = self->series->pdata[index - !keeps_first];
    if (!kept->left_out)
        kept->left_out = loses_answers ? bluff_store_path(dropped->store) : dropped->left_out;
    g_ptr_array_remove_index(self->series, index - !keeps_first);
    return true;
}

static bool is_taken(const GPtrArray *axis, const axis_entry *but, const char *name)
{
    for (guint i = 0; i < axis->len; i++) {
        const axis_entry *each = axis->pdata[i];
        if (each != but &&
            (g_str_equal(*each->name, name) || g_strcmp0(each->longer_name, name) == 0))
            return true;
    }
    return false;
}

static void tell_apart(GPtrArray *axis)
{
    for (guint i = 0; i < axis->len; i++) {
        axis_entry *each = axis->pdata[i];
        const char *path = bluff_store_path(each->first_in);
        for (int tries = 1;
             is_taken(axis, each, each->longer_name ? each->longer_name : *each->name); tries++) {
            g_free(each->longer_name);
            each->longer_name = tries == 1
                                    ? g_strdup_printf("%s (%s)", *each->name, path)
                                    : g_strdup_printf("%s (%s, %d)", *each->name, path, tries);
        }
    }
    for (guint i = 0; i < axis->len; i++) {
        axis_entry *each = axis->pdata[i];
        *each->name = each->longer_name ? each->longer_name : *each->name;
    }
}

/* Takes the array. */
static bluff_study *study_new(GPtrArray *stores)
{
    bluff_study *self = g_new(bluff_study, 1);
    *self = (bluff_study){stores, g_ptr_array_new_with_free_func((GDestroyNotify)axis_entry_free),
                          g_ptr_array_new_with_free_func((GDestroyNotify)axis_entry_free),
                          g_ptr_array_new_with_free_func((GDestroyNotify)member_free)};
    for (guint i = 0; i < stores->len; i++)
        add_store(self, stores->pdata[i]);
    g_ptr_array_sort(self->series, compare_series); /* Stable, so earlier files come first. */
    tell_apart(self->models);
    tell_apart(self->tasks);
    return self;
}

bluff_study *bluff_study_of(bluff_store *store)
{
    GPtrArray *stores = g_ptr_array_new();
    g_ptr_array_add(stores, store);
    return study_new(stores);
}

bluff_study *bluff_study_open(const char *const *paths, bool counts_only, bluff_error *err)
{
    g_autoptr(GPtrArray) stores = g_ptr_array_new_with_free_func((GDestroyNotify)bluff_store_close);
    bool in_outline = counts_only && !paths[1]; /* Files are merged by their questions. */
    for (; *paths; paths++) {
        bluff_store *store = (in_outline ? bluff_store_outline : bluff_store_skim)(*paths, err);
        if (!store)
            return NULL;
        g_ptr_array_add(stores, store);
    }
    g_autoptr(bluff_study) self = study_new(g_steal_pointer(&stores));
    for (guint i = 1; i < self->series->len;)
        if (compare_series(&self->series->pdata[i - 1], &self->series->pdata[i]) != 0)
            i++;
        else if (!drop_repeat(self, i, err))
            return NULL;
    return g_steal_pointer(&self);
}

void bluff_study_free(bluff_study *self)
{
    if (!self)
        return;
    g_ptr_array_unref(self->series);
    g_ptr_array_unref(self->tasks);
    g_ptr_array_unref(self->models);
    g_ptr_array_unref(self->stores);
    g_free(self);
}
