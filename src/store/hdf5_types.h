/* What the reader and the writer of the results file share. */
#pragma once

#include "bluff/verdict.h"
#include "schema.h"
#include <hdf5.h>

/* An array column NAME has all rows' elements joined. NAME_end has where each row's stop. */
#define END_SUFFIX "_end"

/* Silences HDF5's own error dumps. File locks are off: many cluster file systems lack them, and a
 * results file never changes once it has its name. For H5Pclose. */
hid_t hdf5_file_access(void);

/* For H5Tclose. */
hid_t hdf5_type(column_type type);

/* Reads or writes `count` rows of a column. */
bool hdf5_transfer(hid_t dataset, column_type type, size_t first, size_t count, void *data,
                   bool write);

static inline int hdf5_rank(column_type type)
{
    return type == TYPE_HASH ? 2 : 1;
}
