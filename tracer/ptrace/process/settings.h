/* What `record` asks of the tracer. */
#pragma once

#include "arch/libc.h"
#include "common/trace/format.h"

struct engine_settings {
    const char *folder; /* absolute */
    enum trace_load_mode load_mode;
    uint64_t buffer_threshold;
    bool stacks, http;
    unsigned server_port; /* of --serve, or 0 */
    uint64_t deadline_ns; /* on the monotonic clock, or 0 */
    uint64_t origin;      /* of every file that this recording writes */
    bool attaches;        /* to a process that is already running */
};

static inline bool engine_records_requests(const struct engine_settings *settings)
{
    return settings->http || settings->server_port;
}

/* Such a program has no filter of ours, and so can outlive the tracer. */
static inline bool tracer_may_leave(const struct engine_settings *settings)
{
    return settings->attaches || settings->deadline_ns;
}
