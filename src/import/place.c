/* Giving each imported reply its sample number.
 *
 * A file's replies for one model, task and threshold are a run. It takes the first sample numbers
 * at which it contradicts nothing, so a file that has grown or is given again adds only what is
 * new, and another run becomes further samples as a whole. Dropping single replies that repeat
 * would thin out the very items on which a model is consistent. */
#include "bluff/verdicts.h"
#include "import.h"
#include <inttypes.h>
#include <math.h>

enum { BATCH_BYTES = 1 << 20, MAX_SAMPLES = 1000 * 1000 };

typedef struct {
    intake *from;
    const bluff_plan *plan;
    bluff_store *store;
    bluff_series_size *sizes;
    GHashTable *taken; /* By the low half of its key, each given_reply that is to be stored. */
    uint64_t known;
} placement;

#define COMPARE(a, b) ((a) < (b) ? -1 : (a) > (b))

static int compare_runs(const given_reply *a, const given_reply *b)
{
    int order = COMPARE(a->slot.model, b->slot.model);
    order = order ? order : COMPARE(a->slot.task, b->slot.task);
    order = order ? order : COMPARE(fmax(a->slot.threshold, -1), fmax(b->slot.threshold, -1));
    return order ? order : COMPARE(a->file, b->file);
}

static int compare_replies(const void *first, const void *second)
{
    const given_reply *a = first, *b = second;
    int order = compare_runs(a, b);
    order = order ? order : COMPARE(a->slot.item, b->slot.item);
    order = order ? order : COMPARE(a->sample, b->sample);
    return order ? order : COMPARE(a->order, b->order);
}

static bluff_reply *unpack(const given_reply *given)
{
    return bluff_reply_take(&(bluff_reader){given->reply, given->size, false});
}

static bool has_reply(const given_reply *given)
{
    return bluff_finish_has_reply(((const bluff_reply_head *)(const void *)given->reply)->finish);
}

static void *key_of(const bluff_unit *unit)
{
    return GSIZE_TO_POINTER(bluff_unit_step(unit, 0, NULL).key.low);
}

static bool stored_turn(const placement *self, const bluff_unit *unit, bluff_turn *turn)
{
    bluff_conversation found;
    found.unit = *unit;
    bluff_store_find(self->store, &found);
    if (found.length)
        *turn = found.turns[0];
    return found.length > 0;
}

/* Sets `*rival` to the reply that a unit has already, unless that is none or a failure. */
static bool find_rival(const placement *self, const bluff_unit *unit, bluff_reply **rival,
                       bluff_error *err)
{
    const given_reply *earlier = g_hash_table_lookup(self->taken, key_of(unit));
    bluff_turn turn;
    if (earlier && has_reply(earlier))
        *rival = unpack(earlier);
    else if (stored_turn(self, unit, &turn) && bluff_finish_has_reply(turn.finish))
        return (*rival = bluff_store_reply(self->store, &turn, err)) != NULL;
    return true;
}

static bool fits_at(const placement *self, const given_reply *run, size_t count, int offset,
                    bool *fits, bluff_error *err)
{
    *fits = true;
    for (const given_reply *each = run; *fits && each < run + count; each++) {
        bluff_unit unit = bluff_slot_unit(self->plan, &each->slot, offset + (int)each->sample);
        g_autoptr(bluff_reply) rival = NULL;
        if (has_reply(each) && !find_rival(self, &unit, &rival, err))
            return false;
        g_autoptr(bluff_reply) own = rival ? unpack(each) : NULL;
        *fits = !rival || (own->head.text_hash == rival->head.text_hash &&
                           g_string_equal(own->parts[BLUFF_PART_CHOICE_LOGPROBS],
                                          rival->parts[BLUFF_PART_CHOICE_LOGPROBS]));
    }
    return true;
}

static void take(placement *self, given_reply *given)
{
    bluff_unit unit = bluff_slot_unit(self->plan, &given->slot, (int)given->sample);
    bluff_series_size *size = &self->sizes[bluff_slot_series(self->plan, &given->slot)];
    const given_reply *earlier = g_hash_table_lookup(self->taken, key_of(&unit));
    bluff_turn turn;
    bool is_stored = stored_turn(self, &unit, &turn);
    bool is_answered =
        (earlier && has_reply(earlier)) || (is_stored && bluff_finish_has_reply(turn.finish));
    size->samples = MAX(size->samples, unit.sample + 1);
    if (has_reply(given) ? is_answered : earlier || is_stored)
        self->known++;
    else
        g_hash_table_insert(self->taken, key_of(&unit), given);
}

static bool place_run(placement *self, given_reply *run, size_t count, bluff_error *err)
{
    for (size_t i = 1; i < count; i++)
        if (run[i].slot.item == run[i - 1].slot.item)
            run[i].sample = MAX(run[i].sample, run[i - 1].sample + 1);
    int offset = 0;
    for (bool fits = false; !fits; offset += !fits)
        if (!fits_at(self, run, count, offset, &fits, err))
            return false;
    const bluff_series *series =
        self->plan->series->pdata[bluff_slot_series(self->plan, &run->slot)];
    const char *file = self->from->files->pdata[run->file];
    if (offset && g_hash_table_contains(self->from->guessed, GUINT_TO_POINTER(run->file)))
        return bluff_refuse(err,
                            "%s does not name its model, and \"%s\" has given other answers to its "
                            "questions; import it with --model, which may be that name if they "
                            "are further samples",
                            file, series->model->name);
    if (offset)
        bluff_log("%s: \"%s\" has other answers to \"%s\" already, so these are further samples",
                  file, series->model->name, series->task->name);
    for (size_t i = 0; i < count; i++) {
        run[i].sample += offset;
        take(self, &run[i]);
    }
    return true;
}

/* Readers go through every item's samples, as far as the item with the most. */
static bool check_size(const placement *self, bluff_error *err)
{
    const double always_allowed = 2e7, times_allowed = 100;
    for (guint i = 0; i < self->plan->series->len; i++) {
        const bluff_series *series = self->plan->series->pdata[i];
        const bluff_task *task = series->task;
        int samples = self->sizes[i].samples;
        double units = bluff_json_number(series->style, "units", 0) + self->from->replies->len;
        if (samples > MAX_SAMPLES || (double)samples * task->questions->len * task->arms->len >
                                         fmax(always_allowed, times_allowed * units))
            return bluff_refuse(
                err,
                "\"%s\" answers one question of \"%s\" %d times, and most others far "
                "less often; import that one as a task of its own",
                series->model->name, task->name, samples);
    }
    return true;
}

static bool store_replies(const placement *self, bluff_error *err)
{
    GArray *all = self->from->replies;
    g_autoptr(GByteArray) records = g_byte_array_new();
    for (guint i = 0; i < all->len; i++) {
        given_reply *given = &g_array_index(all, given_reply, i);
        bluff_unit unit = bluff_slot_unit(self->plan, &given->slot, (int)given->sample);
        if (g_hash_table_lookup(self->taken, key_of(&unit)) != given)
            continue;
        g_autoptr(bluff_reply) reply = unpack(given);
        g_clear_pointer(&given->reply, g_free);
        bluff_reply_head place = bluff_unit_step(&unit, 0, NULL);
        reply->head.key = place.key;
        reply->head.cell = place.cell;
        reply->head.item = place.item;
        reply->head.sample = place.sample;
        bluff_batch_add_reply(records, reply);
        if (bluff_finish_has_reply(reply->head.finish))
            bluff_verdicts_add(records, &unit, 0, reply, &(bluff_verdict){0});
        if (records->len < BATCH_BYTES)
            continue;
        if (!bluff_store_add(self->store, bluff_reader_of(records), err))
            return false;
        g_byte_array_set_size(records, 0);
    }
    return bluff_store_add(self->store, bluff_reader_of(records), err);
}

static bool place_runs(placement *self, bluff_error *err)
{
    GArray *replies = self->from->replies;
    g_array_sort(replies, compare_replies);
    given_reply *all = (void *)replies->data;
    for (size_t first = 0, end = 0; first < replies->len; first = end) {
        while (end < replies->len && compare_runs(&all[first], &all[end]) == 0)
            end++;
        if (!place_run(self, all + first, end - first, err))
            return false;
    }
    return true;
}

/* From the store, which may also hold what an import that was killed had added. */
static uint64_t count_units(const placement *self, const bluff_series *series, int samples)
{
    const bluff_task *task = series->task;
    uint64_t units = 0;
    bluff_turn turn;
    for (guint item = 0; item < task->questions->len; item++)
        for (int arm = 0; arm < (int)task->arms->len; arm++)
            for (int sample = 0; sample < MAX(samples, task->samples); sample++)
                units += stored_turn(
                    self, &(bluff_unit){series, bluff_task_question(task, item), arm, sample},
                    &turn);
    return units;
}

bool import_place(intake *from, bluff_plan *plan, bluff_store *store, bluff_error *err)
{
    g_autofree bluff_series_size *sizes = g_new0(bluff_series_size, plan->series->len);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    placement self = {from, plan, store, sizes, taken, 0};
    if (!place_runs(&self, err) || !check_size(&self, err) || !store_replies(&self, err))
        return false;
    for (guint i = 0; i < plan->series->len; i++)
        if (sizes[i].samples)
            sizes[i].units = count_units(&self, plan->series->pdata[i], sizes[i].samples);
    bluff_plan_count_imported(plan, sizes);
    bluff_log("%" PRIu64 " answers are new, and %" PRIu64 " were there already",
              from->replies->len - self.known, self.known);
    return true;
}
