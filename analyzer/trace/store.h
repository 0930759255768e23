/* What the reader keeps about a trace's files. For this folder only. */
#pragma once

#include "analyzer/trace/trace.h"

enum definition_kind {
    DEFINES_OPENING,
    DEFINES_PHASE,
    DEFINES_STACK,
    DEFINES_PYTHON_CODE,
};

/* Maps an id in a file to an index in the trace. */
struct definition {
    uint32_t id;
    uint32_t index;
    enum definition_kind kind;
};

/* One .events file: one program of one process, or one `record`. */
struct image {
    const char *name;
    struct trace_file_header header;
    uint64_t size;
    uint64_t clock_shift; /* takes its monotonic times to the trace's, modulo 2^64 */
    uint32_t host;
    uint32_t process; /* TRACE_NONE for `record` */
    uint32_t parent;  /* the image that it was forked from, always an earlier one; or TRACE_NONE */
    uint64_t start_ns, last_ns;
    struct trace_exit exit;
    const char *command, *program;
    const char *first_argument; /* or NULL */
    GArray *definitions;        /* by id */
    GArray *modules;            /* or NULL */
    uint64_t unexplained_bytes;
    uint32_t running_pid; /* from writer_of */
    bool is_cut, is_damaged;
    uint64_t damage_offset;
};

struct segment {
    uint64_t offset; /* of its first record */
    uint32_t size;   /* of its records, up to any damage */
    uint32_t image;
    bool has_notes, is_cut;
    uint32_t event_count;
    uint64_t first_ns;
};

/* A process enters a phase. */
struct phase_mark {
    uint64_t time_ns;
    uint32_t process, phase;
    uint32_t image, pid; /* stand for the process until processes are known */
    bool is_marker, is_for_tree;
    bool is_outer; /* once a trace has such a marker, no other counts */
};

/* What gives a process phases that it did not set. */
struct lineage {
    uint64_t start_ns;
    uint32_t marking_ancestor;      /* the nearest with tree markers; or TRACE_NONE */
    uint32_t first_phase;           /* or TRACE_NONE for the one that it knows of itself */
    GArray *markers, *tree_markers; /* its own struct phase_mark, by time; or NULL */
};

struct python_code {
    const char *function, *file;
    const uint8_t *lines;
    size_t lines_size;
    uint32_t first_line;
    uint8_t minor_version;
};

/* A process that was running when its `record` ended. */
struct survivor {
    uint32_t pid, recorder;
    uint64_t folder_inode;
};

struct local_copy {
    const char *prefix, *folder;
};

struct gap {
    uint8_t kind;
    const char *detail;
};

enum {
    OPEN_FILES = 128
};

struct trace_store {
    int folder;
    struct {
        uint32_t image;
        int fd;
    } open_files[OPEN_FILES];

    GArray *images;   /* by start */
    GArray *segments; /* by image, then offset */
    GArray *marks;
    GArray *lineages; /* one for each process, if any set a tree marker */
    GArray *python_codes;
    GArray *uncounted_devices;
    GArray *local_copies;
    GArray *gaps;
    GPtrArray *paged;                    /* sentences about files that went on by page */
    GArray *unwatched;                   /* struct gap: an enum trace_unwatched, and a path */
    GPtrArray *faults;                   /* sentences about files that could not be used */
    uint32_t files_found, files_counted; /* now, and as `record` ended */
    uint32_t files_missing;              /* of those that the manifest names */
    GPtrArray *strays;                   /* sentences about files that are left out */
    GArray *survivors;
    bool needs_recorder;
    bool stopped_early; /* the command outlived --duration */
    bool infers_phases, has_outer_phases;
    bool pages_missed_phase; /* a running process, traced by page, was given a phase */
    uint32_t unknown_opening;
    bool sealed; /* no more files, phases or processes may be added */

    GStringChunk *strings;
    GPtrArray *stack_addresses;
    GHashTable *file_by_path, *phase_by_name; /* to an index plus 1 */
    GHashTable *memory_files;                 /* see name_memory_file */
    GHashTable *processes_by_id;              /* see processes.c */
};

#define store_image(store, i) (&g_array_index((store)->images, struct image, i))
#define store_segment(store, i) (&g_array_index((store)->segments, struct segment, i))

#define UNKNOWN_NAME "(unknown)"
#define RENAMED_TOTAL "total (phase)" /* since "total" is reserved */

static inline uint64_t image_time(const struct image *image, uint64_t monotonic_ns)
{
    uint64_t time_ns = monotonic_ns + image->clock_shift;
    return (int64_t)time_ns < 0 ? 0 : time_ns;
}

static inline bool image_is_recorder(const struct image *image)
{
    return image->header.role == TRACE_ROLE_RECORDER;
}

static inline void image_note_damage(struct image *image, uint64_t offset)
{
    if (!image->is_damaged || offset < image->damage_offset)
        image->damage_offset = offset;
    image->is_damaged = true;
}

/* A pipe under one of a trace's names must not block the reader. */
#define READ_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK)

/* folder.c */
bool is_event_file(const char *name);
bool folder_load(struct trace *trace, GError **error);
size_t store_read(struct trace_store *store, uint32_t image, void *buffer, size_t size,
                  uint64_t offset);

/* roster.c: compares the files with the manifest, and leaves out those that do not belong. */
GHashTable *roster_read(int manifest);
void roster_check(struct trace_store *store, uint64_t stamp, GHashTable *listed);

/* writers.c: the pid of a process that may still add to the trace through this file, or 0. */
uint32_t writer_of(int folder, int fd, const struct trace_file_header *header);

/* A process that is still running; and, in a copy of a trace, one that may have been. Or 0. */
uint32_t writers_find_running(const struct trace_store *store);
uint32_t writers_find_unsettled(const struct trace_store *store);

/* images.c: puts them in order on one clock, links them to parents and finds segments. */
void images_arrange(struct trace *trace);

/* definitions.c */
const char *store_intern(struct trace_store *store, const char *text, size_t size);
uint32_t store_add_opening(const struct trace *trace, const char *path,
                           struct trace_opening opening);
uint32_t store_add_name(const struct trace *trace, const char *path, const char *opened_as,
                        bool by_loader);
uint32_t store_add_phase(const struct trace *trace, const char *name);
uint32_t store_look_up(const struct trace_store *store, uint32_t image, uint32_t id,
                       enum definition_kind kind);

/* notes.c */
void notes_load(struct trace *trace);

/* buffers.c */
struct trace_event;
void buffers_resolve(struct trace *trace);
bool fills_buffer(const struct trace *trace, const struct image *image,
                  const struct trace_event *event);

/* processes.c */
void processes_gather(struct trace *trace);
uint32_t process_of(const struct trace *trace, uint32_t image, uint32_t pid, uint64_t time_ns);
uint32_t process_parent(const struct trace *trace, uint32_t process); /* earlier; or TRACE_NONE */
void processes_finish(struct trace *trace);

/* scripts.c: makes runtime files of the sources that interpreters read, and of traces. */
void scripts_mark(struct trace *trace);
void manifests_mark(struct trace *trace);

/* environments.c: makes runtime files of what belongs to an installation. */
void environments_mark(struct trace *trace);

/* python.c */
void python_stacks_resolve(struct trace *trace);

/* lineage.c: the first runs once marks are assigned, and the second before stretches are built. */
void lineages_build(struct trace *trace);
void lineages_add_marks(struct trace *trace);

/* The phase that an ancestor has given the process at that time, or TRACE_NONE; and until when. */
uint32_t lineage_phase(const struct trace *trace, uint32_t process, uint64_t time_ns,
                       uint64_t *until_ns);

/* survey.c: reads every event once, to check it and to count. */
void events_survey(struct trace *trace);

/* phases.c */
void marks_assign(struct trace *trace);
void stretches_build(struct trace *trace);

/* overhead.c: once the run's duration is known. */
void overhead_sum(struct trace *trace);

/* urls.c */
void urls_settle(struct trace *trace);

/* warnings.c, unwatched.c, overhead.c and urls.c */
struct trace_selection;
struct path_filter;
void warnings_gather(struct trace_selection *selection, const struct path_filter *paths);
void warn_of_overhead(struct trace_selection *selection);
void warn_of_network(struct trace_selection *selection);
void warn_unwatched(struct trace_selection *selection, const struct path_filter *paths);
bool unwatched_matches(const struct trace *trace, const char *const *globs);
