/* The kernels that a GPU profiler saw launched and run. */
#pragma once

#include "analyzer/base/names.h"
#include "analyzer/input/input.h"
#include "analyzer/output/document.h"

enum kernel_format {
    KERNELS_ROCPROF,   /* times count from boot */
    KERNELS_KINETO,    /* times are Unix time */
    KERNELS_ROCPROFV3, /* times count from boot */
};

extern const char *const kernel_profilers[];

#define KERNEL_NO_PID (-1)

/* One kernel's way from the call that launched it to the GPU. Either half can be missing. */
struct kernel_run {
    int64_t call_start_ns, call_ns;
    int64_t gpu_start_ns, gpu_ns;
    int64_t pid;
    uint64_t pairing_key; /* shared by a call and the executions that can be its */
    uint64_t call_place;  /* rises through the file; its place in the spool, if there is one */
    uint32_t kernel;      /* an index into the names */
    uint32_t thread;      /* of a rocprofv3 call */
    uint16_t function;    /* likewise; an index into the functions */
    uint16_t source;
    uint16_t device;
    bool has_call : 1, has_execution : 1;
    bool surely_launches : 1; /* the call's name or arguments say so */
    bool is_from_hsa : 1;     /* rocprof's second record of an execution */
};

static inline int64_t kernel_run_start_ns(const struct kernel_run *run)
{
    return run->has_call ? run->call_start_ns : run->gpu_start_ns;
}

/* What a program marked with torch.profiler.record_function, or a step of the profiler. */
struct annotated_range {
    int64_t start_ns, ns;
    int64_t pid;
    uint32_t name; /* an index into the range names */
};

typedef struct kernel_trace {
    enum kernel_format format;
    struct names names, functions, range_names;
    unsigned kernel_count; /* wanted or not */
    GArray *runs;          /* of the wanted kernels, by start and process */
    GArray *ranges;
    int64_t first_cpu_ns, last_cpu_ns; /* of PyTorch's operators and ranges */

    /* A source is a file, or one rank's part of one. Its host's name is "" if it has none. */
    GPtrArray *source_hosts;
    bool has_several_clocks;
    GPtrArray *files; /* that were read */
    GPtrArray *warnings;
    bool is_incomplete; /* a launch, an execution or a duration may be missing */
} KernelTrace;

#define kernel_trace_run(trace, i) (&g_array_index((trace)->runs, struct kernel_run, i))
#define kernel_trace_name(trace, run) ((const char *)(trace)->names.texts->pdata[(run)->kernel])

/*
 * Keeps the kernels whose names contain `wanted`, or all if that is NULL. With a `spool`, each
 * launch call's whole event goes there, for launch_files_write, and executions may be left out.
 * `path` is a file, "-", or a folder with files of one run.
 */
struct kernel_trace *kernel_trace_read(const char *path, const char *wanted, FILE *spool,
                                       GError **error);
void kernel_trace_free(struct kernel_trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelTrace, kernel_trace_free)

/* Adds "rows": for each kernel its launches, launch time, GPU time and skew, by GPU time. */
struct table *kernels_add_summary(struct document *document, const struct kernel_trace *trace);

/* A temporary file where calls wait until their order is known, so memory holds only numbers. */
FILE *launch_spool_open(GError **error);

/* How many calls launch_files_write would write. */
size_t launch_count(const struct kernel_trace *trace);

/*
 * The CSV and JSON of launch calls that rocprof_log_parser.py writes. A blank line follows every
 * `group_size` rows of the CSV, unless that is 0.
 */
bool launch_files_write(const struct kernel_trace *trace, FILE *spool, size_t group_size, FILE *csv,
                        FILE *json, GError **error);
