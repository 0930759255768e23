/* The command line that brings other tools' traces onto the timeline. */
#pragma once

#include "analyzer/cli/command.h"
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

/* The trace's samples, and the inputs that the options name. */
struct timeline *timeline_as_asked(const struct trace *trace, const struct arguments *arguments,
                                   GError **error);

/* Turns those of the filter's phases that are stages into windows, which the timeline keeps. */
void timeline_filter_stages(struct timeline *timeline, struct trace_filter *filter);
