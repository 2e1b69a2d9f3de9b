/* Tables of rates, scores and behaviour. */
#include "rates_rows.h"

const bluff_table_kind bluff_tables_rates[] = {
    {"rates", "Rates", "a turn", rates_build, false},
    {0},
};
