/* Opens a trace as the options ask: a part of it, and other tools' traces beside it. */
#pragma once

#include "analyzer/cli/shared_options.h"
#include "analyzer/timeline/timeline.h"

// clang-format off
#define TIMELINE_OPTIONS                                                                           \
    {.name = "ib-trace", .value = "PATH", .type = OPTION_PATH, .repeats = true,                    \
     .help = "Add the inference stages in this log or CTF folder. --phase then takes a stage too"},\
    {.name = "kernels", .value = "FILE", .type = OPTION_PATH,                                      \
     .help = "Add the kernel launches in this rocprof or PyTorch trace"},                          \
    {.name = "clock-offset", .value = "SECONDS", .type = OPTION_SIGNED_DURATION,                   \
     .help = "Add this to the times in --ib-trace and --kernels: 2.5, -30ms, 8h"},                 \
    {.name = "kernels-clock-offset", .value = "SECONDS", .type = OPTION_SIGNED_DURATION,           \
     .help = "The same for --kernels alone, where the two inputs need different offsets"}
// clang-format on

typedef struct asked_trace {
    struct trace *trace;
    struct timeline *timeline;
    struct trace_filter filter;        /* borrows from the arguments and the timeline */
    struct trace_selection *selection; /* or NULL */
} AskedTrace;

/* Fills in all but the selection. Start from zeros, and clear it either way. */
bool asked_trace_open(struct asked_trace *asked, const struct arguments *arguments,
                      const char *path, GError **error);

/* The first operand, with its selection. Returns the exit status: a filter may match nothing. */
int asked_trace_select(struct asked_trace *asked, const struct arguments *arguments,
                       GError **error);

void asked_trace_clear(struct asked_trace *asked);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AskedTrace, asked_trace_clear)

/* The name of an option that was given and chooses a part of a trace; or NULL. */
const char *option_for_traces(const struct arguments *arguments);

/* Prints the warnings, and says so if a filter matched nothing. Returns the exit status. */
int finish_selection(const struct trace_selection *selection);
