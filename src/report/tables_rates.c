/* Tables of rates, scores and behaviour. */
#include "bluff/tables.h"

const bluff_table_kind bluff_tables_rates[] = {
    {0},
};
