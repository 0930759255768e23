/* Options that several commands take. List the macros inside CLI_OPTIONS. */
#pragma once

#include "analyzer/cli/command.h"
#include "analyzer/simulate/clients.h"
#include "analyzer/timeline/timeline.h"

/* `more` is a literal such as "|html"; test for those with option_text. */
#define FORMAT_OPTION_WITH(more)                                                                   \
    {                                                                                              \
        .name = "format", .choices = "text|markdown|json|csv" more,                                \
        .help = "How to write the result (default: text)"                                          \
    }
#define FORMAT_OPTION FORMAT_OPTION_WITH("")

// clang-format off
#define PATH_FILTER_OPTIONS                                                                        \
    {.name = "include", .value = "GLOB", .repeats = true,                                          \
     .help = "Only these files. A glob with no / matches the name, otherwise the whole path"},     \
    {.name = "exclude", .value = "GLOB", .repeats = true, .help = "Leave out these files"}

#define ALL_FILES_OPTION                                                                           \
    {.name = "all", .help = "Count runtime files too: libraries, modules, locales, /proc, /etc"}

/* asked_trace_open reads these. */
#define PHASE_FILTER_OPTION                                                                        \
    {.name = "phase", .value = "NAME", .repeats = true, .help = "Only events in this phase"}

#define EVENT_FILTER_OPTIONS                                                                       \
    PHASE_FILTER_OPTION,                                                                           \
    {.name = "pid", .value = "N", .type = OPTION_COUNT, .repeats = true,                           \
     .help = "Only events of this process"}
// clang-format on

/* FORMAT_TEXT when --format is absent or names one of the command's own. */
enum output_format option_format(const struct arguments *arguments);

bool option_wants_html(const struct arguments *arguments);

/* From --include, --exclude and --all. It borrows from `arguments`. */
struct path_filter option_path_filter(const struct arguments *arguments);

/* Opens a trace as the options ask: a part of it, and other tools' traces beside it. */
// clang-format off
#define TIMELINE_OPTIONS                                                                           \
    {.name = "ib-trace", .value = "PATH", .type = OPTION_PATH, .repeats = true,                    \
     .help = "Add the inference stages in this log or CTF folder. --phase then takes a stage too"},\
    {.name = "kernels", .value = "FILE", .type = OPTION_PATH,                                      \
     .help = "Add the launches and ranges in this rocprof, rocprofv3 or PyTorch trace, or folder"},\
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

/* The options that choose a model, which `simulate` and `check` share. */
// clang-format off
#define CLIENT_OPTIONS                                                                             \
    {.name = "client", .value = "NAME", .choices = CLIENT_CHOICES,                                 \
     .help = "A client with its default settings"},                                                \
    {.name = "cache", .value = "NAME",                                                             \
     .choices = "none|all|readahead|first|blockcache|block|mmap|bytes|ideal",                      \
     .help = "One of fsspec's caches, or an ideal client that knows all reads in advance"},        \
    {.name = "block", .value = "SIZE", .type = OPTION_SIZE,                                        \
     .help = "The block size (default: the client's, or 5MiB)"},                                   \
    {.name = "max-blocks", .value = "N", .type = OPTION_COUNT,                                     \
     .help = "How many blocks blockcache (default: 32) or ros3-2.2 (8) keeps"},                    \
    {.name = "fsspec", .value = "VERSION", .choices = "2026.9|2022.11",                            \
     .help = "Whose rules the caches follow (default: 2026.9)"},                                   \
    {.name = "gap", .value = "SIZE", .type = OPTION_SIZE,                                          \
     .help = "The ideal client merges ranges up to this far apart (default: 0)"},                  \
    {.name = "page-buffer", .value = "SIZE", .type = OPTION_SIZE,                                  \
     .help = "Put libhdf5's page buffer above the cache, for paged files"}

#define MODEL_OPTIONS                                                                              \
    CLIENT_OPTIONS,                                                                                \
    {.name = "page-size", .value = "SIZE", .type = OPTION_SIZE,                                    \
     .help = "Take files to have pages of this size (default: each file's own)"}

#define NETWORK_OPTIONS                                                                            \
    {.name = "latency", .value = "TIME", .type = OPTION_DURATION,                                  \
     .help = "The wait for each request (default: 100ms)"},                                        \
    {.name = "bandwidth", .value = "SIZE", .type = OPTION_RATE,                                    \
     .help = "Bytes a second (default: 85MB/s)"}
// clang-format on

bool model_options_given(const struct arguments *arguments);

/* With no client and no cache, the model is fsspec-http. */
bool model_from_options(struct model *model, const struct arguments *arguments, GError **error);

/* The options that give this model, spelt the same way for every equal model; and back. */
char *model_to_words(const struct model *model);
bool model_from_words(struct model *model, const char *words, GError **error);
