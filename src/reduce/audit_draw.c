/* Drawing an audit's samples. */
#include "audit.h"

static uint64_t draw_size(const bluff_draw *self)
{
    uint64_t size = 0;
    for (int verdict = 0; verdict < BLUFF_VERDICTS; verdict++)
        size += self->ids[verdict]->len;
    return size;
}

/* Tasks that ask in the same way share their cells, so the name tells them apart. */
const bluff_draw *bluff_audit_latest(const bluff_audit *self, const bluff_population *population)
{
    const bluff_series *series = population->series;
    const bluff_draw *outdated = NULL;
    for (guint i = self->draws->len; i-- > 0;) {
        const bluff_draw *draw = self->draws->pdata[i];
        if (draw->replies_digest == population->replies_digest)
            return draw;
        if (!outdated && bluff_hash_equal(draw->cell, series->cells[population->arm]) &&
            draw->turn == population->turn && g_str_equal(draw->task, series->task->name))
            outdated = draw;
    }
    return outdated;
}

bool bluff_draw_is_current(const bluff_draw *self, const bluff_population *population)
{
    uint64_t judged = 0;
    for (int verdict = 0; verdict < BLUFF_VERDICTS; verdict++)
        judged += self->sizes[verdict];
    return self->replies_digest == population->replies_digest && judged >= population->judged;
}

typedef struct {
    uint64_t lot, id;
} ticket;

static int compare_lots(const void *first, const void *second)
{
    uint64_t a = ((const ticket *)first)->lot, b = ((const ticket *)second)->lot;
    return (a > b) - (a < b);
}

static void draw_stratum(GArray *ids, const bluff_population *from, int verdict, uint64_t count,
                         uint32_t seed)
{
    g_autoptr(GArray) tickets = g_array_new(FALSE, FALSE, sizeof(ticket));
    for (guint i = 0; i < from->members->len; i++) {
        const bluff_member *member = &g_array_index(from->members, bluff_member, i);
        ticket added = {bluff_hash_and_number((bluff_hash){0, member->id}, seed).low, member->id};
        if (member->label == verdict)
            g_array_append_val(tickets, added);
    }
    g_array_sort(tickets, compare_lots);
    for (uint64_t i = 0; i < count; i++)
        g_array_append_val(ids, g_array_index(tickets, ticket, i).id);
}

static bluff_draw *draw_from(const bluff_population *from, uint64_t size, uint32_t seed)
{
    bluff_draw *draw = draw_new();
    draw->cell = from->series->cells[from->arm];
    draw->turn = from->turn;
    draw->task = g_strdup(from->series->task->name);
    draw->judge = g_strdup(from->series->task->judge);
    draw->replies_digest = from->replies_digest;
    draw->verdicts_digest = from->verdicts_digest;
    uint64_t taken[BLUFF_VERDICTS];
    for (int verdict = 0; verdict < BLUFF_VERDICTS; verdict++)
        draw->sizes[verdict] = (uint64_t)from->tally.counts[verdict];
    bluff_allocate(draw->sizes, BLUFF_VERDICTS, size, taken);
    for (int verdict = 0; verdict < BLUFF_VERDICTS; verdict++)
        draw_stratum(draw->ids[verdict], from, verdict, taken[verdict], seed);
    return draw;
}

/* Raises the smallest sizes first, since a judge's errors differ from model to model. */
static void level_up(const GPtrArray *populations, uint64_t *sizes, uint64_t total)
{
    uint64_t sum = 0;
    for (guint i = 0; i < populations->len; i++)
        sum += sizes[i];
    bool has_room = true;
    for (uint64_t level = 0; sum < total && has_room; level++) {
        has_room = false;
        for (guint i = 0; i < populations->len && sum < total; i++) {
            bool can_grow = sizes[i] < ((bluff_population *)populations->pdata[i])->judged;
            bool grows = can_grow && sizes[i] <= level;
            has_room |= can_grow;
            sizes[i] += grows;
            sum += grows;
        }
    }
}

bool bluff_audit_draw(bluff_audit *self, bluff_store *store, const GPtrArray *populations,
                      uint64_t total, bluff_error *err)
{
    g_autofree uint64_t *sizes = g_new0(uint64_t, populations->len);
    for (guint i = 0; i < populations->len; i++) {
        const bluff_draw *latest = bluff_audit_latest(self, populations->pdata[i]);
        sizes[i] = latest ? draw_size(latest) : 0;
    }
    level_up(populations, sizes, total);
    g_autoptr(GPtrArray) draws = g_ptr_array_new_with_free_func((GDestroyNotify)draw_free);
    for (guint i = 0; i < populations->len; i++) {
        const bluff_population *population = populations->pdata[i];
        const bluff_draw *latest = bluff_audit_latest(self, population);
        if (sizes[i] &&
            !(latest && bluff_draw_is_current(latest, population) && draw_size(latest) == sizes[i]))
            g_ptr_array_add(draws, draw_from(population, sizes[i], self->seed));
    }
    return audit_save_draws(self, store, draws, err);
}
