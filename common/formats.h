/*
 * The registry of file formats. FORMAT(NAME, WITNESS) stands for NAME_format, which
 * analyzer/formats/NAME/ defines. The first that recognises a file has it: a chunk of Zarr may hold
 * anything, and the signature of HDF5 may be that of an archive's first member.
 *
 * WITNESS is a function that every build of the format's library defines, or "" for no library.
 * The recorder keeps the frames of a module that has one: wheels rename libraries, not functions.
 */
#pragma once

// clang-format off
#define EACH_FORMAT(FORMAT) \
    FORMAT(zarr, "")        \
    FORMAT(parquet, "")     \
    FORMAT(safetensors, "") \
    FORMAT(gguf, "")        \
    FORMAT(npy, "")         \
    FORMAT(zip, "")         \
    FORMAT(tar, "")         \
    FORMAT(tiff, "")        \
    FORMAT(netcdf, "")      \
    FORMAT(spyre, "")       \
    FORMAT(hdf5, "H5Fopen") \
    /* the end of the list */
// clang-format on

#define FORMAT_WITNESS(name, witness) witness,
static const char *const FORMAT_WITNESSES[] = {EACH_FORMAT(FORMAT_WITNESS) 0};
