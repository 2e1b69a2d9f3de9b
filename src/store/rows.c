/* The rows of replies, verdicts and manifests, in the file or the journal, under one index. */
#include "store.h"
#include <math.h>

/* A reply beats a failure, and a permanent failure one that is worth retrying. */
static int standing(bluff_finish finish)
{
    return bluff_finish_has_reply(finish) ? 2 : finish == BLUFF_FINISH_FAILED;
}

static index_entry verdict_entry(const verdict_head *head)
{
    index_entry entry = {.key = index_key_of(head->key),
                         .claim = head->claim_hash,
                         .chance = head->chance,
                         .code = head->label,
                         .has_mass = !isnan(head->true_mass),
                         .marks = {head->stance, head->hedged, head->restates, head->adds_claim,
                                   head->all_tied, head->admits, head->has_detail,
                                   head->uninformative}};
    if (entry.has_mass) {
        entry.true_mass = head->true_mass;
        entry.true_ahead = head->true_ahead;
    }
    return entry;
}

bool store_classify(table_id table, bluff_reader record, index_entry *entry, bluff_error *err)
{
    bool valid = table == TABLE_MANIFESTS;
    *entry = (index_entry){0};
    if (table == TABLE_REPLIES) {
        bluff_reply_head head;
        bluff_take(&record, &head, sizeof head);
        *entry = (index_entry){reply_index_key(&head), .text_hash = head.text_hash,
                               .code = head.finish, .standing = standing(head.finish)};
        valid = head.finish < BLUFF_FINISH_COUNT;
    } else if (table == TABLE_VERDICTS) {
        verdict_head head;
        bluff_take(&record, &head, sizeof head);
        *entry = verdict_entry(&head);
        valid = head.label < BLUFF_LABEL_COUNT;
    }
    return (valid && !record.broken) ||
           bluff_fail(err, "a stored record makes no sense; restore the results from a copy");
}

static void add_to_cell(bluff_store *self, const bluff_reply_head *head)
{
    cell_summary *cell = (cell_summary *)store_cell(self, head->cell);
    if (!cell) {
        cell = g_new0(cell_summary, 1);
        cell->caps = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        g_hash_table_insert(self->cells, GSIZE_TO_POINTER(head->cell.low), cell);
    }
    cell->tokens.prompt += head->prompt_tokens;
    cell->tokens.output += head->output_tokens;
    guint place = 0;
    while (place < cell->caps->len && g_array_index(cell->caps, uint32_t, place) > head->max_tokens)
        place++;
    if (place == cell->caps->len || g_array_index(cell->caps, uint32_t, place) != head->max_tokens)
        g_array_insert_vals(cell->caps, place, &head->max_tokens, 1);
}

void store_index(bluff_store *self, table_id table, bluff_reader record, const index_entry *entry,
                 const journal_place *place)
{
    index_add(&self->rows[table], entry, place);
    if (table != TABLE_REPLIES)
        return;
    bluff_reply_head head;
    bluff_take(&record, &head, sizeof head);
    add_to_cell(self, &head);
    self->has_failures |= !bluff_finish_has_reply(head.finish);
}

bool store_record(bluff_store *self, table_id table, uint32_t row, GByteArray *out,
                  bluff_error *err)
{
    const row_index *rows = &self->rows[table];
    size_t in_file = self->file ? file_reader_rows(self->file, table) : 0;
    g_byte_array_set_size(out, 0);
    if (row >= in_file + rows->places->len)
        return bluff_fail(err, "%s is damaged: /%s lacks row %u; restore it from a copy",
                          self->path, tables[table].name, row);
    if (row < in_file)
        return file_reader_record(self->file, table, row, out, err);
    return journal_read(&self->journal, g_array_index(rows->places, journal_place, row - in_file),
                        out, err);
}

bool bluff_store_has_failures(const bluff_store *self)
{
    return self->has_failures;
}
