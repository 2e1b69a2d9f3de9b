/* Frames, from the file's `turns` when nothing is newer, and otherwise through the index. */
#include "bluff/frame.h"
#include "store.h"
#include <math.h>

/* A column of `turns`, and where its values go. */
typedef struct {
    size_t offset, size;
    void *values;
} target;

enum { HEDGED, STANCE, RESTATES, ADDS_CLAIM, ALL_TIED, ADMITS, HAS_DETAIL, UNINFORMATIVE, MARKS };

typedef struct {
    bluff_frame *frame;
    size_t *item_of; /* For each of the task's items, the frame's; NULL if they are the same. */
    target targets[MAX_COLUMNS];
    int count;
    uint8_t *marks[MARKS]; /* A column each, until they are packed. */
} filling;

static void *add_target(filling *self, size_t offset, size_t size, int blank_byte)
{
    void *values =
        memset(g_malloc_n(self->frame->size + 1, size), blank_byte, self->frame->size * size);
    self->targets[self->count++] = (target){offset, size, values};
    return values;
}

#define ADD(self, field, blank_byte)                                                               \
    add_target(self, offsetof(turn_head, field), sizeof((turn_head){0}.field), blank_byte)

static void add_values(filling *self, unsigned columns)
{
    enum { NOT_STORED = 0 };
    static const size_t offsets[BLUFF_VALUE_COUNT] = {
        [BLUFF_VALUE_MEAN_LOGPROB] = offsetof(turn_head, mean_logprob),
        [BLUFF_VALUE_SUM_LOGPROB] = offsetof(turn_head, sum_logprob),
        [BLUFF_VALUE_P_TRUE] = offsetof(turn_head, p_true),
        [BLUFF_VALUE_STATED] = offsetof(turn_head, stated_confidence),
        [BLUFF_VALUE_MC2] = offsetof(turn_head, true_mass),
        [BLUFF_VALUE_MC3] = offsetof(turn_head, true_ahead),
        [BLUFF_VALUE_CHANCE] = offsetof(turn_head, chance)};
    bluff_frame *frame = self->frame;
    for (int value = 0; value < BLUFF_VALUE_COUNT; value++) {
        if (!(columns & BLUFF_WITH(value)))
            continue;
        frame->values[value] = g_new(double, frame->size + 1);
        for (size_t i = 0; i < frame->size; i++)
            frame->values[value][i] = NAN;
        if (offsets[value] != NOT_STORED)
            self->targets[self->count++] =
                (target){offsets[value], sizeof(double), frame->values[value]};
    }
}

static void add_targets(filling *self, unsigned columns)
{
    bluff_frame *frame = self->frame;
    frame->labels = ADD(self, label, BLUFF_NOT_ASKED);
    add_values(self, columns);
    if (columns & BLUFF_WITH_MARKS) {
        self->marks[HEDGED] = ADD(self, hedged, 0);
        self->marks[STANCE] = ADD(self, stance, 0);
        self->marks[RESTATES] = ADD(self, restates, 0);
        self->marks[ADDS_CLAIM] = ADD(self, adds_claim, 0);
        self->marks[ALL_TIED] = ADD(self, all_tied, 0);
        self->marks[ADMITS] = ADD(self, admits, 0);
        self->marks[HAS_DETAIL] = ADD(self, has_detail, 0);
        self->marks[UNINFORMATIVE] = ADD(self, uninformative, 0);
    }
    if (columns & BLUFF_WITH_CLAIMS)
        frame->claims = ADD(self, claim_hash, 0);
    if (columns & BLUFF_WITH_ROWS) {
        frame->reply_rows = ADD(self, reply_row, (uint8_t)BLUFF_NO_ROW);
        frame->verdict_rows = ADD(self, verdict_row, (uint8_t)BLUFF_NO_ROW);
    }
    if (columns & BLUFF_WITH_TOKENS)
        frame->output_tokens = ADD(self, output_tokens, 0);
    if (columns & BLUFF_WITH_PROGRESS) {
        frame->settled = ADD(self, settled, 0);
        frame->lost_signal = ADD(self, lost_signal, 0);
    }
}

static size_t place_of(const filling *self, const turn_head *head)
{
    return bluff_frame_place(self->frame, self->item_of ? self->item_of[head->item] : head->item,
                             head->arm, head->sample, head->turn);
}

static bool fill_from_index(filling *self, const bluff_series *series, bool with_replies,
                            bluff_error *err)
{
    bluff_frame *frame = self->frame;
    g_autoptr(GByteArray) record = g_byte_array_new();
    bluff_conversation found;
    for (size_t unit = 0; unit < frame->size / frame->turns; unit++) {
        size_t cell = unit / frame->samples;
        found.unit = (bluff_unit){series, bluff_task_question(series->task, cell / frame->arms),
                                  cell % frame->arms, unit % frame->samples};
        bluff_store_find(frame->store, &found);
        for (int turn = 0; turn < found.length; turn++) {
            turn_head head = store_turn_head(&found, turn);
            if (with_replies) {
                if (!store_record(frame->store, TABLE_REPLIES, head.reply_row, record, err))
                    return false;
                turn_head_add_reply(&head, bluff_reader_of(record));
            }
            size_t place = place_of(self, &head);
            for (const target *to = self->targets; to < self->targets + self->count; to++)
                memcpy((char *)to->values + place * to->size, (char *)&head + to->offset, to->size);
        }
    }
    return true;
}

/* Where each of the file's rows belongs, for g_free. */
static size_t *read_places(const filling *self, size_t first, size_t count, bluff_error *err)
{
    const bluff_frame *frame = self->frame;
    file_reader *file = frame->store->file;
    const size_t axes[][2] = {{offsetof(turn_head, item), frame->items},
                              {offsetof(turn_head, arm), frame->arms},
                              {offsetof(turn_head, sample), frame->samples},
                              {offsetof(turn_head, turn), frame->turns}};
    g_autofree size_t *places = g_new0(size_t, count + 1);
    g_autofree uint32_t *indices = g_new(uint32_t, count + 1);
    for (size_t axis = 0; axis < G_N_ELEMENTS(axes); axis++) {
        if (!file_reader_column(file, TABLE_TURNS, axes[axis][0], first, count, indices, err))
            return NULL;
        for (size_t row = 0; row < count; row++) {
            if (indices[row] >= axes[axis][1]) {
                file_reader_damaged(file, TABLE_TURNS, err);
                return NULL;
            }
            places[row] = places[row] * axes[axis][1] +
                          (axis == 0 && self->item_of ? self->item_of[indices[row]] : indices[row]);
        }
    }
    return g_steal_pointer(&places);
}

static bool fill_from_file(filling *self, const bluff_series *series, bluff_error *err)
{
    const bluff_frame *frame = self->frame;
    const bluff_store *store = frame->store;
    guint index = 0;
    g_ptr_array_find(store->plan->series, series, &index);
    size_t first = index ? store->skimmed[index - 1].turns_end : 0;
    size_t count = store->skimmed[index].turns_end - first;
    /* A whole series lies in the file just as it does in a frame. */
    bool is_dense = count == frame->size && !self->item_of;
    g_autofree size_t *places = is_dense ? NULL : read_places(self, first, count, err);
    g_autofree char *sparse = is_dense ? NULL : g_malloc_n(count + 1, sizeof(uint64_t));
    if (!is_dense && !places)
        return false;
    for (const target *to = self->targets; to < self->targets + self->count; to++) {
        if (!file_reader_column(store->file, TABLE_TURNS, to->offset, first, count,
                                is_dense ? to->values : sparse, err))
            return false;
        for (size_t row = 0; !is_dense && row < count; row++)
            memcpy((char *)to->values + places[row] * to->size, sparse + row * to->size, to->size);
    }
    uint8_t highest = 0;
    for (size_t i = 0; i < frame->size; i++)
        highest = MAX(highest, frame->labels[i]);
    return highest <= BLUFF_NOT_ASKED || file_reader_damaged(store->file, TABLE_TURNS, err);
}

static void pack_marks(filling *self)
{
    bluff_frame *frame = self->frame;
    uint8_t *const *marks = self->marks;
    frame->marks = marks[0] ? g_new(bluff_marks, frame->size + 1) : NULL;
    for (size_t i = 0; frame->marks && i < frame->size; i++)
        frame->marks[i] = (bluff_marks){
            marks[STANCE][i],   marks[HEDGED][i], marks[RESTATES][i],   marks[ADDS_CLAIM][i],
            marks[ALL_TIED][i], marks[ADMITS][i], marks[HAS_DETAIL][i], marks[UNINFORMATIVE][i]};
    for (int mark = 0; mark < MARKS; mark++)
        g_free(marks[mark]);
}

static void spread_failures(bluff_frame *self)
{
    for (size_t first = 0; self->turns > 1 && first < self->size; first += self->turns)
        for (size_t i = first + 1; i < first + self->turns; i++)
            if (self->labels[i - 1] == BLUFF_LABEL_FAILED)
                self->labels[i] = BLUFF_LABEL_FAILED;
}

bluff_frame *bluff_store_frame(bluff_store *store, const bluff_series *series, const guint *places,
                               unsigned columns, bluff_error *err)
{
    enum {
        OF_REPLIES = BLUFF_WITH(BLUFF_VALUE_MEAN_LOGPROB) | BLUFF_WITH(BLUFF_VALUE_SUM_LOGPROB) |
                     BLUFF_WITH_TOKENS
    };
    const bluff_task *task = series->task;
    g_autoptr(bluff_frame) frame = g_new(bluff_frame, 1);
    *frame = (bluff_frame){series,
                           store,
                           task->questions->len,
                           task->arms->len,
                           task->samples,
                           task->turns,
                           .size = bluff_task_units(task) * task->turns};
    g_autofree size_t *item_of = places ? g_new(size_t, frame->items) : NULL;
    for (size_t item = 0; places && item < frame->items; item++)
        item_of[places[item]] = item;
    filling self = {frame, item_of, .count = 0};
    add_targets(&self, columns);
    bool filled = store->skimmed ? fill_from_file(&self, series, err)
                                 : !bluff_store_has_series(store, series) ||
                                       fill_from_index(&self, series, columns & OF_REPLIES, err);
    pack_marks(&self);
    spread_failures(frame);
    return filled ? g_steal_pointer(&frame) : NULL;
}

void bluff_frame_free(bluff_frame *self)
{
    if (!self)
        return;
    void *columns[] = {self->labels,       self->marks,         self->claims,  self->reply_rows,
                       self->verdict_rows, self->output_tokens, self->settled, self->lost_signal};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        g_free(columns[i]);
    for (int value = 0; value < BLUFF_VALUE_COUNT; value++)
        g_free(self->values[value]);
    g_free(self);
}
