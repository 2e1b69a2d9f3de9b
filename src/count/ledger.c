#include "ledger.h"
#include "bluff/file.h"

#define LEDGER_SUFFIX ".partial"

bool count_ledger_has(const count_ledger *self, bluff_hash piece)
{
    return g_hash_table_contains(self->done, bluff_hash_hex(piece).text);
}

static bool restore(count_ledger *self, bluff_error *err)
{
    g_autoptr(GMappedFile) file = bluff_file_map(self->path, err);
    if (!file)
        return false;
    bluff_reader in = {(const uint8_t *)g_mapped_file_get_contents(file),
                       g_mapped_file_get_length(file), false};
    bluff_hash checksum, facts;
    bluff_take(&in, &checksum, sizeof checksum);
    bool is_intact = !in.broken && bluff_hash_equal(checksum, bluff_hash_bytes(in.next, in.left));
    bluff_take(&in, &facts, sizeof facts);
    if (!is_intact)
        return bluff_refuse(err, "%s is damaged; remove it to count afresh", self->path);
    if (!bluff_hash_equal(facts, self->facts))
        return bluff_refuse(err,
                            "%s is an unfinished count with other questions or another window; "
                            "restore those to resume it, or remove it to count afresh",
                            self->path);
    bluff_take(&in, &self->totals, sizeof self->totals);
    bluff_take(&in, self->counts, self->items * sizeof *self->counts);
    while (in.left)
        g_hash_table_add(self->done, bluff_take_text(&in));
    return true;
}

bool count_ledger_open(count_ledger *self, const char *output, bluff_hash facts, size_t items,
                       bluff_error *err)
{
    *self = (count_ledger){g_strconcat(output, LEDGER_SUFFIX, NULL),
                           facts,
                           items,
                           .counts = g_new0(bluff_count, items),
                           .done = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           .is_saved = true};
    return !g_file_test(self->path, G_FILE_TEST_EXISTS) || restore(self, err);
}

void count_ledger_add(count_ledger *self, bluff_hash piece, bluff_reader result)
{
    if (!g_hash_table_add(self->done, g_strdup(bluff_hash_hex(piece).text)))
        return;
    self->is_saved = false;
    count_totals totals;
    bluff_take(&result, &totals, sizeof totals);
    self->totals.documents += totals.documents;
    self->totals.bytes += totals.bytes;
    self->totals.mended += totals.mended;
    while (result.left) {
        count_entry entry;
        bluff_take(&result, &entry, sizeof entry);
        self->counts[entry.item].subject += entry.count.subject;
        self->counts[entry.item].fact += entry.count.fact;
    }
}

bool count_ledger_save(count_ledger *self, bluff_error *err)
{
    if (self->is_saved)
        return true;
    g_autoptr(GByteArray) out = g_byte_array_new();
    bluff_put(out, &self->facts, sizeof self->facts);
    bluff_put(out, &self->totals, sizeof self->totals);
    bluff_put(out, self->counts, self->items * sizeof *self->counts);
    g_autofree const char **done = (const char **)g_hash_table_get_keys_as_array(self->done, NULL);
    for (const char **name = done; *name; name++)
        bluff_put_text(out, *name);
    bluff_hash checksum = bluff_hash_bytes(out->data, out->len);
    g_byte_array_prepend(out, (const guint8 *)&checksum, sizeof checksum);
    g_autoptr(GError) cause = NULL;
    int flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    self->is_saved = g_file_set_contents_full(self->path, (const char *)out->data, out->len, flags,
                                              0666, &cause);
    return self->is_saved || bluff_fail(err, "%s", cause->message);
}

void count_ledger_clear(count_ledger *self)
{
    g_free(self->path);
    g_free(self->counts);
    g_clear_pointer(&self->done, g_hash_table_unref);
}
