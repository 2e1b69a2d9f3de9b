/* What each format's reader does with a row. */
#include "internal.h"

bool bluff_set_interpret(bluff_set *set, cJSON *row, bluff_error *err)
{
    return bluff_mapping_apply(&set->mapping, row, err) &&
           (!set->is_table || bluff_cells_interpret(row, err));
}

bool bluff_set_add(bluff_set *set, cJSON *row, size_t line, bluff_error *err)
{
    if (set->add(set, row, line, err))
        return true;
    /* The number helps where a whole JSON list is on one line. */
    guint number = set->items->len + 1;
    return line ? bluff_fail_in(err, "%s:%zu: item %u", set->name, line, number)
                : bluff_fail_in(err, "%s: item %u", set->name, number);
}
