/* A log of ib_trace lines in any carrier and encoding, through to every way of writing it. */
#include "analyzer/streams/ib_trace/tables.h"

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

    g_autoptr(GPtrArray) warnings = ib_log_warnings(log);
    g_autoptr(Document) document = document_new();
    ib_add_requests(document, log, true);
    ib_add_observation_samples(document, log);
    ib_add_summary(document, log, warnings);
    ib_add_notable_requests(document, log, 2);
    document_write(document, FORMAT_JSON, nowhere);
    ib_write_classic_report(log, nowhere);
    return 0;
}
