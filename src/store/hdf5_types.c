#include "hdf5_types.h"

hid_t hdf5_file_access(void)
{
    /* After a full disk, HDF5's clean-up at exit can crash on the file that it failed to close. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    return access;
}

/* Enumerations carry their names into the file. */
static hid_t enumeration(column_type type)
{
    hid_t result = H5Tenum_create(type == TYPE_FINISH ? H5T_NATIVE_UINT32 : H5T_NATIVE_UINT8);
    for (uint32_t value = 0; type == TYPE_LABEL && value < BLUFF_LABEL_COUNT; value++)
        H5Tenum_insert(result, bluff_label_name(value), &value);
    for (uint32_t value = 0; type == TYPE_FINISH && value < BLUFF_FINISH_COUNT; value++)
        H5Tenum_insert(result, bluff_finish_name(value), &value);
    for (uint32_t value = 0; type == TYPE_STANCE && value < BLUFF_STANCE_COUNT; value++)
        H5Tenum_insert(result, bluff_stance_name(value), &value);
    return result;
}

hid_t hdf5_type(column_type type)
{
    const hid_t plain[] = {[TYPE_U8] = H5T_NATIVE_UINT8,   [TYPE_U32] = H5T_NATIVE_UINT32,
                           [TYPE_I32] = H5T_NATIVE_INT32,  [TYPE_U64] = H5T_NATIVE_UINT64,
                           [TYPE_F32] = H5T_NATIVE_FLOAT,  [TYPE_F64] = H5T_NATIVE_DOUBLE,
                           [TYPE_HASH] = H5T_NATIVE_UINT64};
    return type <= TYPE_HASH ? H5Tcopy(plain[type]) : enumeration(type);
}

bool hdf5_transfer(hid_t dataset, column_type type, size_t first, size_t count, void *data,
                   bool write)
{
    if (count == 0)
        return true;
    const hsize_t start[] = {first, 0}, size[] = {count, 2};
    hid_t element = hdf5_type(type), in_file = H5Dget_space(dataset);
    hid_t in_memory = H5Screate_simple(hdf5_rank(type), size, NULL);
    bool done = H5Sget_simple_extent_ndims(in_file) == hdf5_rank(type) &&
                H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, size, NULL) >= 0 &&
                (write ? H5Dwrite(dataset, element, in_memory, in_file, H5P_DEFAULT, data)
                       : H5Dread(dataset, element, in_memory, in_file, H5P_DEFAULT, data)) >= 0;
    H5Sclose(in_memory);
    H5Sclose(in_file);
    H5Tclose(element);
    return done;
}
