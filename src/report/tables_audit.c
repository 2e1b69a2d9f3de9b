/* Tables that check the judge. */
#include "bluff/tables.h"

const bluff_table_kind bluff_tables_audit[] = {
    {0},
};
