/* The replies that an audit draws from. */
#include "bluff/audit.h"

static void population_free(bluff_population *self)
{
    g_array_unref(self->members);
    g_free(self);
}

GPtrArray *bluff_populations_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)population_free);
}

static int compare_ids(const void *first, const void *second)
{
    uint64_t a = ((const bluff_member *)first)->id, b = ((const bluff_member *)second)->id;
    return (a > b) - (a < b);
}

const bluff_member *bluff_population_find(const bluff_population *self, uint64_t id)
{
    return bsearch(&(bluff_member){.id = id}, self->members->data, self->members->len,
                   sizeof(bluff_member), compare_ids);
}

/* Sums, so that the order of the items does not count. */
static void add_member(bluff_population *self, bluff_member member, double *counts)
{
    g_array_append_val(self->members, member);
    self->replies_digest += member.id;
    if (!bluff_label_is_verdict(member.label))
        return;
    self->verdicts_digest += bluff_hash_and_number((bluff_hash){0, member.id}, member.label).low;
    self->judged++;
    counts[member.label]++;
}

/* Two items may be one request with different references, so the item's id is part of a reply's. */
static void add_item(bluff_population *by_turn, const bluff_store *store, uint32_t item)
{
    const bluff_series *series = by_turn->series;
    const bluff_question *question = bluff_task_question(series->task, item);
    double counts[BLUFF_MAX_TURNS][BLUFF_VERDICTS];
    memset(counts, 0, series->task->turns * sizeof *counts);
    bluff_conversation found;
    for (int sample = 0; sample < series->distinct_samples; sample++) {
        found.unit = (bluff_unit){series, question, by_turn->arm, sample};
        bluff_store_find(store, &found);
        bluff_hash id =
            bluff_hash_and_text(bluff_unit_step(&found.unit, 0, NULL).key, question->item->id);
        for (int i = 0; i < found.length && bluff_finish_has_reply(found.turns[i].finish); i++) {
            id = bluff_hash_and_text(id, bluff_task_step(series->task, i).words);
            id = bluff_hash_and_number(id, bluff_store_text_hash(store, &found.turns[i]));
            add_member(&by_turn[i], (bluff_member){id.low, item, sample, found.turns[i].label},
                       counts[i]);
        }
    }
    for (int i = 0; i < series->task->turns; i++)
        bluff_verdict_tally_add(&by_turn[i].tally, counts[i]);
}

static void add_arm(GPtrArray *populations, const bluff_store *store, const bluff_series *series,
                    int arm)
{
    int turns = series->task->turns;
    g_autofree bluff_population *by_turn = g_new0(bluff_population, MAX(turns, 1));
    for (int turn = 0; turn < turns; turn++)
        by_turn[turn] = (bluff_population){
            series, arm, turn, g_array_new(FALSE, FALSE, sizeof(bluff_member)), .judged = 0};
    for (guint item = 0; turns > 0 && item < series->task->questions->len; item++)
        add_item(by_turn, store, item);
    for (bluff_population *each = by_turn; each < by_turn + turns; each++) {
        g_array_sort(each->members, compare_ids);
        if (each->judged)
            g_ptr_array_add(populations, g_memdup2(each, sizeof *each));
        else
            g_array_unref(each->members);
    }
}

void bluff_populations_add(GPtrArray *populations, const bluff_store *store,
                           const bluff_series *series)
{
    if (!bluff_task_can_be_audited(series->task) || !bluff_store_has_series(store, series))
        return;
    for (guint arm = 0; arm < series->task->arms->len; arm++)
        add_arm(populations, store, series, (int)arm);
}
