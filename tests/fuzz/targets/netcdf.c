/* Maps the input as a netCDF-3 file. */
#include "tests/fuzz/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_format("netcdf", data, size);
}
