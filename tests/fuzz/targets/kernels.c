/* A profiler's JSON, CSV or database; the same bytes also serve as a launch's argument text. */
#include "analyzer/streams/kernels/kernel_trace.h"
#include "analyzer/streams/kernels/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice arguments = {(const char *)data, size};
    struct slice name = kernel_name_stem(kernel_name_trimmed(kernel_name_in_arguments(arguments)));
    g_assert(name.text >= arguments.text && slice_end(name) <= slice_end(arguments));

    static FILE *spool, *nowhere;
    if (!spool) {
        spool = launch_spool_open(NULL);
        nowhere = fopen("/dev/null", "w");
    }
    rewind(spool);
    g_autofree char *path = NULL;
    int file = g_file_open_tmp(NULL, &path, NULL);
    bool stored = write(file, data, size) == (ssize_t)size;
    close(file);
    bool spools = size % 2;
    g_autoptr(KernelTrace) trace =
        stored ? kernel_trace_read(path, size % 3 ? NULL : "a", spools ? spool : NULL, NULL) : NULL;
    unlink(path);
    if (!trace)
        return 0;
    g_autoptr(Document) document = document_new();
    kernels_add_summary(document, trace);
    document_write(document, FORMAT_TEXT, nowhere);
    bool written = !spools || launch_files_write(trace, spool, 2, nowhere, nowhere, NULL);
    g_assert(written);
    return 0;
}
