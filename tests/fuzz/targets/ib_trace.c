/* A log of ib_trace lines in any carrier and encoding, through to every way of writing it. */
#include "analyzer/streams/ib_trace/log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *nowhere;
    if (!nowhere)
        nowhere = fopen("/dev/null", "w");
    g_autoptr(Input) input = input_from_memory("log", data, size, NULL);
    g_autoptr(IbLog) log = ib_log_new(INT64_C(1700000000000000000));
    if (!input || !ib_log_read_lines(log, input, NULL))
        return 0;
    ib_log_finish(log);

    for (enum output_format format = FORMAT_TEXT; format <= FORMAT_CSV; format++)
        ib_log_write(log, format, size % 5, 2, nowhere);
    return 0;
}
