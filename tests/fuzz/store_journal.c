/* The same bytes as a journal segment, and as records under sound checksums, which a fuzzer could
 * not find by itself. The latter are a table's number and an array, again and again. */
#include "fuzz.h"
#include "store/store.h"

static void read_rows(const char *path)
{
    bluff_error err;
    g_autoptr(bluff_store) store = bluff_store_write(path, &err);
    for (uint32_t row = 0; store && row < store->rows[TABLE_REPLIES].entries->len; row++)
        bluff_reply_free(bluff_store_reply(store, &(bluff_turn){.reply_row = row}, &err));
    for (uint32_t row = 0; store && row < store->rows[TABLE_VERDICTS].entries->len; row++)
        g_strfreev(bluff_store_verdict_texts(store, &(bluff_turn){.verdict_row = row}, &err));
}

static void write_records(const char *folder, bluff_reader records)
{
    bluff_error err;
    journal out;
    journal_open(&out, folder, &err);
    while (records.left) {
        uint8_t table;
        bluff_take(&records, &table, 1);
        journal_append(&out, table, bluff_take_array(&records), &(journal_place){0}, &err);
    }
    journal_flush(&out, &err);
    journal_close(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *path = g_build_filename(scratch_folder(), "results", NULL);
    g_autofree char *folder = g_strconcat(path, ".journal", NULL);
    g_mkdir_with_parents(folder, 0777);
    g_free(scratch_file("results.journal/1.segment", data, size));
    read_rows(path);
    remove_tree(folder);

    write_records(folder, (bluff_reader){data, size, false});
    read_rows(path);
    remove_tree(folder);
    return 0;
}
