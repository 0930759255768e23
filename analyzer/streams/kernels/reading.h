/* Private to this folder: the steps from a Chrome-format file to a kernel_trace. */
#pragma once

#include "analyzer/input/json.h"
#include "analyzer/streams/kernels/kernel_trace.h"

enum chrome_field {
    CHROME_NAME,
    CHROME_CATEGORY,
    CHROME_PID,
    CHROME_TS,
    CHROME_DUR,
    CHROME_FIRST_ARGUMENT,
    CHROME_ARG_BEGIN_NS = CHROME_FIRST_ARGUMENT,
    CHROME_ARG_END_NS,
    CHROME_ARG_PID,
    CHROME_ARG_ARGS,
    CHROME_ARG_KERNEL,
    CHROME_ARG_CORRELATION,
    CHROME_FIELD_COUNT,
};

extern const struct slice chrome_field_keys[CHROME_FIELD_COUNT];

struct chrome_event {
    struct slice fields[CHROME_FIELD_COUNT]; /* a string's or number's text; empty if absent */
    struct slice tokens;                     /* the whole event, if asked for, as packed tokens */
};

/* What the file says outside its events. */
struct chrome_header {
    bool has_events;
    bool has_kineto_keys;
    int64_t base_time_ns;
    const char *other_format; /* "rocprofv3's JSON", if its start or a key gave that away */
};

typedef bool chrome_event_handler(void *context, const struct chrome_event *event, GError **error);

/* Streams the events, with the fields that tell of kernels. */
bool chrome_events_read(struct input *input, bool keep_tokens, chrome_event_handler *handler,
                        void *context, struct chrome_header *header, GError **error);

/* The name in "( kernel(add(float*, int)) function_address(0x20) ...)"; empty if there is none. */
struct slice kernel_name_in_arguments(struct slice arguments);

/* Without the mark of a kernel descriptor, which ROCm adds on the GPU's side only. */
struct slice kernel_name_trimmed(struct slice name);

/*
 * Joins the calls and executions that share a pairing key, and appends the result to `runs`.
 * All three hold struct kernel_run; the first two get sorted.
 */
void kernel_runs_pair(GArray *calls, GArray *executions, enum kernel_format format, GArray *runs);

/* Returns how many bytes it added. A failure shows in launch_files_write. */
size_t launch_spool_add(FILE *spool, const struct chrome_event *event);

/* Appends packed tokens as Python's json.dump(indent=4) writes them inside `depth` containers. */
void append_python_json(GString *out, struct slice tokens, unsigned depth);
