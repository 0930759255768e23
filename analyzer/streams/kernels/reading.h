/* Private to this folder: the steps from a profiler's files to a kernel_trace. */
#pragma once

#include "analyzer/input/json_reader.h"
#include "analyzer/streams/kernels/kernel_trace.h"

#define SHOWN(slice) (int)MIN((slice).length, 40), (slice).text

/* What had to be left out. Each kind gets one warning, with a count. */
enum kernel_loss {
    LOSS_OTHER_EVENT,
    LOSS_OTHER_TIME,
    LOSS_FIRST_IN_TOTALS,
    LOSS_GPU_EVENT = LOSS_FIRST_IN_TOTALS,
    LOSS_GPU_TIME,
    LOSS_DURATION,
    LOSS_COUNT,
};

enum name_mark {
    NAME_WANTED = 1,
    NAME_LAUNCHED = 2,
    NAME_EXECUTED = 4,
    NAME_LISTED = 8,
};

struct kernel_reading {
    struct kernel_trace *trace;
    const char *wanted;
    FILE *spool;
    uint64_t next_place;
    GByteArray *marks; /* enum name_mark, for each kernel */
    GString *scratch;
    struct {
        uint64_t count;
        char *first_place;
    } losses[LOSS_COUNT];

    /* The source that is being read. Its executions are the trace's runs from `first_run` on. */
    const char *file;
    GArray *calls;
    guint first_run;
    bool has_sorted_executions;
};

#define reading_executions(reading, count)                                                         \
    (*(count) = (reading)->trace->runs->len - (reading)->first_run,                                \
     *(count) ? kernel_trace_run((reading)->trace, (reading)->first_run) : NULL)

/* Counts a loss. The rest is a format and its values, which say where the first one is. */
#define reading_note_loss(reading, loss, ...)                                                      \
    ((reading)->losses[loss].count++                                                               \
         ? NULL                                                                                    \
         : ((reading)->losses[loss].first_place = g_strdup_printf(__VA_ARGS__)))

/* The kernel's index into the names. */
uint32_t reading_kernel(struct kernel_reading *reading, struct slice name);

/* Each drops a duration that cannot be true. A negative start is a missing one. */
void reading_add_call(struct kernel_reading *reading, struct kernel_run call, struct slice name);
void reading_add_execution(struct kernel_reading *reading, struct kernel_run execution);
bool is_possible_duration(int64_t ns);

/* For rocprofv3, whose executions come first: false for a call that is sure to launch nothing. */
bool reading_wants_call(struct kernel_reading *reading, struct slice function, uint64_t key);
void reading_add_hip_call(struct kernel_reading *reading, struct kernel_run call,
                          struct slice function);

/* Joins the source's calls to its executions. `host` may be NULL. */
bool reading_end_source(struct kernel_reading *reading, enum kernel_format format, const char *host,
                        GError **error);

void sort_by_pairing_key(struct kernel_run *runs, size_t count);
void reading_pair(struct kernel_reading *reading, enum kernel_format format);

/* The readers of files. */
bool read_kernel_json(struct kernel_reading *reading, struct input *input, GError **error);
bool read_rocprofv3_csv(struct kernel_reading *reading, struct input *input, GError **error);
bool read_rocpd(struct kernel_reading *reading, const char *path, GError **error);
bool fail_other_format(const char *file, const char *what, GError **error);

/* Takes the value of "rocprofiler-sdk-tool". An error goes to the JSON reader. */
void read_rocprofv3_ranks(struct kernel_reading *reading, struct json_reader *json);

#define KERNEL_CSV "kernel_trace.csv"

/* One form of each rank's files at or below `folder`, sorted. */
GPtrArray *kernel_files_in(const char *folder, GPtrArray *warnings, GError **error);

enum chrome_field {
    CHROME_NAME,
    CHROME_CATEGORY,
    CHROME_PHASE,
    CHROME_PID,
    CHROME_TS,
    CHROME_DUR,
    CHROME_ARG_BEGIN_NS,
    CHROME_ARG_END_NS,
    CHROME_ARG_PID,
    CHROME_ARG_ARGS,
    CHROME_ARG_KERNEL,
    CHROME_ARG_KERNEL_NAME,
    CHROME_ARG_CORRELATION,
    CHROME_FIELD_COUNT,
};

extern const struct json_field chrome_fields[];

struct chrome_event {
    struct slice fields[CHROME_FIELD_COUNT]; /* empty if absent or null */
    struct slice text;
};

/* Whose events a Chrome-format file has had. */
struct chrome_findings {
    bool rocprof, kineto, other, foreign_launch;
};

bool chrome_take_event(struct kernel_reading *reading, const struct chrome_event *event,
                       struct chrome_findings *saw, GError **error);
bool is_gpu_category(struct slice category);

/* Gives rocprof's calls and executions their pairing keys, and drops executions that come twice. */
void rocprof_prepare_pairs(struct kernel_reading *reading);

/* Each moves the reader past a value that is not valid JSON, or is false if its end is not found.
 */
bool pass_damaged_event(struct kernel_reading *reading, struct json_reader *json);
bool pass_damaged_string(struct json_reader *json);

/* The name in "( kernel(add(float*, int)) function_address(0x20) ...)"; empty if there is none. */
struct slice kernel_name_in_arguments(struct slice arguments);

/* Without the mark of a kernel descriptor, which ROCm adds on the GPU's side only. */
struct slice kernel_name_trimmed(struct slice name);

/* What a name has in common with rocprof's version of it, which ends before its first ") ". */
struct slice kernel_name_stem(struct slice name);

/* Returns how many bytes it added. A failure shows in launch_files_write. */
size_t launch_spool_add(FILE *spool, const struct chrome_event *event);

/* Appends valid JSON as Python's json.dump(indent=4) writes it inside `depth` containers. */
void append_python_json(GString *out, struct slice json, unsigned depth);
