/* Tables of confidence, scaling, comparisons and expectations. */
#include "bluff/tables.h"

const bluff_table_kind bluff_tables_statistics[] = {
    {0},
};
