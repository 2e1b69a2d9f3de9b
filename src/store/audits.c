/* The entries of audits. They are few, so a store holds them all. */
#include "store.h"

void store_keep_audit(bluff_store *self, bluff_reader record)
{
    g_ptr_array_add(self->audits, bluff_take_text(&record));
}

bool store_load_audits(bluff_store *self, bluff_error *err)
{
    for (size_t row = 0; row < file_reader_rows(self->file, TABLE_AUDITS); row++) {
        g_autoptr(GByteArray) record = g_byte_array_new();
        if (!file_reader_record(self->file, TABLE_AUDITS, row, record, err))
            return false;
        store_keep_audit(self, bluff_reader_of(record));
    }
    return true;
}

void store_write_audits(const bluff_store *self, file_writer *writer)
{
    for (guint i = 0; i < self->audits->len; i++) {
        g_autoptr(GByteArray) record = g_byte_array_new();
        bluff_put_text(record, self->audits->pdata[i]);
        file_writer_append(writer, TABLE_AUDITS, bluff_reader_of(record));
    }
}

const GPtrArray *bluff_store_audits(const bluff_store *self)
{
    return self->audits;
}

bool bluff_store_add_audit(bluff_store *self, const char *entry, bluff_error *err)
{
    g_autoptr(GByteArray) record = g_byte_array_new();
    bluff_put_text(record, entry);
    if (!keeper_check(self->keeper, false, err) ||
        !journal_append(&self->journal, TABLE_AUDITS, bluff_reader_of(record), &(journal_place){0},
                        err) ||
        !journal_flush(&self->journal, err))
        return false;
    store_keep_audit(self, bluff_reader_of(record));
    self->has_new_audits = true;
    return bluff_store_sync(self, err);
}

uint64_t bluff_store_text_hash(const bluff_store *self, const bluff_turn *turn)
{
    return index_at(&self->rows[TABLE_REPLIES], turn->reply_row)->text_hash;
}
