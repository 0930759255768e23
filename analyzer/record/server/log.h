/* The requests that only the server saw. */
#pragma once

#include "analyzer/base/base.h"
#include "common/writer/writer.h"

struct logged_request {
    uint64_t end_ns; /* first, for compare_by_start */
    uint64_t start_ns;
    const char *url;
    uint64_t file_size;
    struct trace_act act;
};

/* Gives each the phase that the run had most recently entered. */
void server_log_write(GArray *log, struct trace_stream *journal);
