#include "analyzer/streams/kernels/formats.h"

#include "analyzer/base/error.h"

#include <string.h>

static const struct {
    const char *start, *what;
} signatures[] = {
    {"SQLite format 3", "an SQLite database, as rocprof, rocpd and Nsight Systems write"},
    {"NVIDIA Tegra", "an Nsight Systems report"},
    {"NVR", "an Nsight Compute report"},
    {"\"Index\",", "rocprof's CSV"},
    {"Index,", "rocprof's CSV"},
    {"\"Name\",", "a profiler's CSV of statistics"},
    {"\"Kind\",", "rocprofv3's CSV"},
    {"\"Domain\",", "rocprofv3's CSV"},
    {"Dispatch_ID,", "rocprofv2's CSV"},
    {"pid,BeginNs,", "the CSV that this command writes"},
    {"\x89HDF", "an HDF5 file"},
    {"\177ELF", "a program"},
    {"<", "XML or HTML"},
};

bool kernel_format_refuse(const struct input *input, const char *what, GError **error)
{
    return fail(error,
                "%s: this is %s. The formats read are the JSON of rocprof v1 --hip-trace and of "
                "the PyTorch profiler",
                input_name(input), what);
}

/* A Perfetto trace opens with the tag 0x0a, which is also a line end, and then turns binary. */
static bool is_protobuf(const char *start, size_t size)
{
    if (size == 0 || start[0] != '\n')
        return false;
    for (size_t i = 1; i < size; i++)
        if (g_ascii_iscntrl(start[i]) && !g_ascii_isspace(start[i]))
            return true;
    return false;
}

bool kernel_format_check_start(const struct input *input, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (input_starts_with(input, signatures[i].start, strlen(signatures[i].start)))
            return kernel_format_refuse(input, signatures[i].what, error);
    size_t size;
    const char *start = input_first_bytes(input, &size);
    return !is_protobuf(start, size) ||
           kernel_format_refuse(input, "a Perfetto or other protobuf trace", error);
}
