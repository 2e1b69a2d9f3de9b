/* Any bytes, as a sheet or as a stored entry, give labels or an error. */
#include "audit/audit.h"
#include "fuzz.h"

static void check_label(void *id, void *label, void *unused)
{
    (void)id, (void)unused;
    g_assert_cmpint(GPOINTER_TO_INT(label), <, BLUFF_UNLABELLED);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bluff_error err = {0};
    g_autoptr(GString) bytes = g_string_new_len((const char *)data, size);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_ptr_array_add(entries, bytes->str);
    g_autoptr(bluff_audit) audit = bluff_audit_read(entries, &err);
    if (audit)
        g_hash_table_foreach(audit->labels, check_label, NULL);
    g_autoptr(GHashTable) labels = audit_parse_sheet(bytes, "input", &err);
    if (labels)
        g_hash_table_foreach(labels, check_label, NULL);
    else
        g_assert_cmpint(err.status, ==, BLUFF_BAD_INPUT);
    return 0;
}
