/* The file that `record` itself adds to a trace: the command, samples, and how it all ended. */
#pragma once

#include "analyzer/record/record.h"
#include "tracer/ptrace/engine.h"

struct journal {
    struct trace_writer writer;
    struct trace_stream stream;
    struct record_sampler sampler;
    uint64_t next_sample_ns;
    uint64_t deadline_ns;
};

bool journal_open(struct journal *journal, const struct engine_settings *settings,
                  struct record_sampler sampler, char *const *command, GError **error);

/* Takes a sample if one is due. Returns the seconds until the next, or -1 if there is none. */
double journal_sample(struct journal *journal);

void journal_close(struct journal *journal, enum trace_ending ending, int value);
