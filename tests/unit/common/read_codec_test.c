#include "common/trace/read_codec.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static uint64_t any_width(unsigned short seed[3])
{
    uint64_t value = (uint64_t)jrand48(seed) << 32 ^ (uint32_t)jrand48(seed);
    return value >> nrand48(seed) % 64;
}

Test(read_codec, any_read_comes_back_as_written)
{
    unsigned short seed[3] = {1, 2, 3};
    struct trace_read written = {0}, decoded = {0};
    for (int i = 0; i < 100000; i++) {
        uint8_t record[TRACE_READ_WINDOW] = {0};
        struct trace_read read = {.time_ns = written.time_ns + any_width(seed),
                                  .offset = any_width(seed),
                                  .length = any_width(seed),
                                  .file = any_width(seed),
                                  .stack = any_width(seed),
                                  .call = nrand48(seed) % 3,
                                  .estimated = nrand48(seed) % 2};
        const uint8_t *end = trace_read_encode(record, &written, &read);
        if (trace_read_decode(record, &decoded) != end || decoded.time_ns != read.time_ns ||
            decoded.offset != read.offset || decoded.length != read.length ||
            decoded.file != read.file || decoded.stack != read.stack || decoded.call != read.call ||
            decoded.estimated != read.estimated)
            cr_assert_fail("read %d changed", i);
    }
}

Test(read_codec, a_sequential_read_takes_four_bytes)
{
    uint8_t record[TRACE_READ_WINDOW];
    struct trace_read last = {.time_ns = 1000, .offset = 1ULL << 40, .length = 4096, .file = 9};
    struct trace_read next = last;
    next.time_ns += 900;
    next.offset += 4096;
    cr_assert_eq(trace_read_encode(record, &last, &next) - record, 4);
}
