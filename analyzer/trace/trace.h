/*
 * A trace, opened: everything but its events, which events.h reads. Things refer to each other by
 * their index in the trace's arrays. Times are nanoseconds from the trace's start, on every host.
 */
#pragma once

#include "analyzer/base/base.h"
#include "common/trace/format.h"

#define TRACE_NONE UINT32_MAX
enum {
    TRACE_MAIN_PHASE = 0,
    TRACE_NO_STACK = 0,
};

struct trace_host {
    const char *name;
    /* What its clocks read at the trace's start. */
    int64_t realtime_ns, monotonic_ns, boot_ns;
};

/* One process, through all the programs that it ran. */
struct trace_process {
    const char *name;    /* unique: "python3 (pid 41)", "rank 2: app (pid 41 on node7)" */
    const char *program; /* the base name of its last program; may be "" */
    const char *command; /* that program's arguments, quoted for a shell; may be "" */
    uint32_t host;
    uint32_t pid, parent_pid;
    int32_t rank; /* or -1 */
    uint64_t start_ns, end_ns;
    uint64_t event_count;
    bool has_markers;
    bool has_loads;
    bool reads_data; /* has events in files other than the runtime's */
};

/* One path, however often it was opened; or only looked up. */
struct trace_file {
    const char *path;
    GSList *opened_as; /* the other names that it was opened by, which led there through links */
    bool is_runtime;
    bool is_read;               /* or mapped: it has an opening of its own, and so a size */
    bool is_url;                /* its events are requests */
    const char *local_path;     /* of a copy of it, or NULL; it was as now at `modified_ns` */
    bool disk_unknown;          /* its file system does not count what comes from storage */
    bool changed;               /* its openings differ in size or time of change */
    uint64_t size, modified_ns; /* of the opening with the latest change */
    /* Over all its reads, loads and requests. A run of loads is one event. */
    uint64_t event_count, accesses, bytes, furthest_end, estimated_reads;
    uint64_t reach;          /* the furthest end, with reads of length 0 */
    uint64_t buffered_bytes; /* read into memory whose loads were then traced */
};

/* One opening of a file, or with a mode of 0 its name in lookups. A fork shares its parent's. */
struct trace_opening {
    uint32_t file;
    uint32_t mode;
    uint64_t size, modified_ns, device, inode;
    uint64_t event_count;
};

struct trace_phase {
    const char *name;
    bool is_marked;    /* a marker named it */
    bool is_inferred;  /* events got it from their stacks */
    uint64_t first_ns; /* when any process first entered it, or UINT64_MAX */
};

/* A process's stay in a phase. */
struct trace_stretch {
    uint64_t start_ns, end_ns;
    uint32_t process, phase;
};

struct trace_module {
    const char *path;
    uint64_t time_ns;
    uint64_t start, end, bias;
    uint64_t size, modified_ns;
    uint8_t build_id_size;
    uint8_t build_id[TRACE_BUILD_ID_SIZE];
};

struct trace_stack {
    const uint64_t *addresses; /* innermost first: the instruction, then return addresses */
    uint32_t depth;
    uint32_t image; /* with time_ns, for trace_find_module */
    uint64_t time_ns;
    uint32_t phase; /* from trace_set_stack_phase, or TRACE_MAIN_PHASE */
    const struct trace_python_frame *python_frames; /* see trace_python_frame */
    uint32_t python_depth, python_image;
};

struct python_frame {
    const char *function, *file;
    unsigned line;
    unsigned position; /* how many native frames lie further in */
};

struct trace_sample {
    uint64_t time_ns;
    const char *source, *metric;
    double value;
    uint32_t host;
};

struct trace_span {
    uint64_t start_ns, end_ns;
    const char *track, *name;
    uint32_t host;
};

/* A range of a file that a process had in traced memory; those that touch are one, the latest. */
struct trace_buffer {
    uint64_t time_ns, offset, length;
    uint32_t file, process;
};

/* How the recorded command ended; of several, the first that failed. */
struct trace_exit {
    bool known;
    enum trace_ending ending;
    int value;
};

#define FORMAT_1_LACKS                                                                             \
    "this trace is of format 1, which has no durations or lookups; record it again"
#define APPROXIMATE_LOADS "its loads are approximate: each is a page's first touch in a phase"

/* Among modules, samples and spans, equal strings are the same pointer. */
typedef struct trace {
    char *path;
    const char *command; /* what was recorded, quoted for a shell; may be "" */
    struct trace_exit exit;
    uint64_t duration_ns;
    uint64_t overhead_ns; /* of that, what tracing added; known if `is_timed` */
    uint64_t event_count; /* of reads and loads */
    unsigned kinds;       /* a bit for each enum event_kind that it has */
    bool is_timed;        /* it has durations and lookups, which format 1 lacks */
    bool counts_disk;     /* and what came from storage */
    bool records_requests;
    bool has_stacks;   /* --stacks */
    bool traces_loads; /* in any process */
    bool approximate;  /* --loads page, or auto once a file went by page */

    GArray *hosts;     /* the first is where the trace began */
    GArray *processes; /* by start */
    GArray *files;
    GArray *openings;
    GArray *phases;    /* "main" is first */
    GArray *stretches; /* by process, then time */
    GArray *stacks;    /* the first is empty: TRACE_NO_STACK */
    GArray *samples;   /* by time */
    GArray *spans;     /* by start */
    GArray *buffers;
    GHashTable *environments; /* the prefixes of the installations that it ran from; or NULL */
    GPtrArray *cautions;      /* warnings for every selection, which leave it complete */

    struct trace_store *store; /* the reader's own */
} Trace;

#define trace_host(trace, i) (&g_array_index((trace)->hosts, struct trace_host, i))
#define trace_process(trace, i) (&g_array_index((trace)->processes, struct trace_process, i))
#define trace_file(trace, i) (&g_array_index((trace)->files, struct trace_file, i))
#define trace_opening(trace, i) (&g_array_index((trace)->openings, struct trace_opening, i))
#define trace_phase(trace, i) (&g_array_index((trace)->phases, struct trace_phase, i))
#define trace_stretch(trace, i) (&g_array_index((trace)->stretches, struct trace_stretch, i))
#define trace_stack(trace, i) (&g_array_index((trace)->stacks, struct trace_stack, i))
#define trace_sample(trace, i) (&g_array_index((trace)->samples, struct trace_sample, i))
#define trace_span(trace, i) (&g_array_index((trace)->spans, struct trace_span, i))
#define trace_buffer(trace, i) (&g_array_index((trace)->buffers, struct trace_buffer, i))

/* Runs once files, stacks and modules are known, and may call trace_set_stack_phase. */
typedef void trace_phase_inference(struct trace *trace);

/*
 * Fails for what is not a trace, or is too new. A cut or damaged one opens, and selection.h tells
 * what is missing. `infer` may be NULL. Commands call formats_open_trace, so that all agree on it.
 */
struct trace *trace_open(const char *path, trace_phase_inference *infer, GError **error);

/* Quick however long the run was: the result has stacks and modules, but no events or processes. */
struct trace *trace_open_notes(const char *path, GError **error);
void trace_free(struct trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

/* How many .events files the folder holds. */
uint32_t trace_count_files(const char *path);

struct trace_writer_state {
    struct trace_file_header header;
    uint32_t running_pid; /* of a process that may still add to the trace, or 0 */
};

/*
 * The state of each `record` command's file, and of each file that is still being written. With an
 * origin, only of the files that this host wrote for it.
 */
GArray *trace_find_writers(const char *path, uint64_t origin);

/* Events with this stack get this phase, in processes that neither set nor inherit a marker. */
void trace_set_stack_phase(struct trace *trace, uint32_t stack, const char *phase);

/* The phases' indexes, as uint32_t, by when each first began. */
GArray *trace_phases_in_order(const struct trace *trace);

/* An index, or TRACE_NONE. */
uint32_t trace_find_phase(const struct trace *trace, const char *name);
uint32_t trace_find_file(const struct trace *trace, const char *path);

/* The module that held `address` when the stack was taken, inherited ones included; or NULL. */
const struct trace_module *trace_find_module(const struct trace *trace,
                                             const struct trace_stack *stack, uint64_t address);

/* As people know it: as it was first opened, if that was through a link. */
static inline const char *trace_file_shown_path(const struct trace_file *file)
{
    return file->opened_as ? file->opened_as->data : file->path;
}

/* `frame` counts from the innermost, and is below the stack's python_depth. */
struct python_frame trace_python_frame(const struct trace *trace, const struct trace_stack *stack,
                                       uint32_t frame);

/* Whether any process loaded a library whose name starts so. */
bool trace_has_module(const struct trace *trace, const char *name);

/* "exited with status 3", "was killed by SIGKILL"; a new string, or NULL if it is unknown. */
char *trace_exit_describe(struct trace_exit exit);

static inline bool trace_exit_failed(struct trace_exit exit)
{
    return exit.known &&
           (exit.ending == TRACE_END_SIGNAL || (exit.ending == TRACE_END_EXIT && exit.value != 0));
}
