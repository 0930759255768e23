#include "analyzer/streams/kernels/reading.h"

#include "analyzer/base/error.h"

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
static bool is_protobuf(struct slice start)
{
    if (!slice_starts_with(start, "\n"))
        return false;
    for (size_t i = 1; i < start.length; i++)
        if (g_ascii_iscntrl(start.text[i]) && !g_ascii_isspace(start.text[i]))
            return true;
    return false;
}

bool kernel_format_check_start(const struct input *input, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (slice_starts_with(input_start(input), signatures[i].start))
            return kernel_format_refuse(input, signatures[i].what, error);
    return !is_protobuf(input_start(input)) ||
           kernel_format_refuse(input, "a Perfetto or other protobuf trace", error);
}
