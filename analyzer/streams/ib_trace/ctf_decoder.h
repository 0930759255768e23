/* Finds CTF traces, and decodes them with libbabeltrace2 into a stream of plain records. */
#pragma once

#include "analyzer/base/base.h"

enum {
    CTF_STALL_SECONDS = 10 /* of processor time with no progress */
};

/* What an ib_trace logger said follows it. */
struct ctf_record {
    int64_t unix_ns; /* or -1 */
    uint64_t text_length;
};

struct ctf_outcome {
    uint64_t foreign_events, discarded_events, discarded_packets;
    char fault[1024]; /* empty once all is decoded */
};

/* Every folder at or below `root` that has a metadata file, sorted. Fails if there is none, or if
 * a stream is shorter than its index says. */
GPtrArray *ctf_find_traces(const char *root, GError **error);

/* Writes the events of all `traces` in order of time, and ends the process. */
G_NORETURN void ctf_decode(const GPtrArray *traces, FILE *out, struct ctf_outcome *outcome);
