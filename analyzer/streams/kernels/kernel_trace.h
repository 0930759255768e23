/* The kernels that a GPU profiler saw launched and run. */
#pragma once

#include "analyzer/base/names.h"
#include "analyzer/input/input.h"
#include "analyzer/output/document.h"

enum kernel_format {
    KERNELS_ROCPROF, /* times count from boot */
    KERNELS_KINETO,  /* times are Unix time */
};

#define KERNEL_NO_PID (-1)

/* One kernel's way from the call that launched it to the GPU. Either half can be missing. */
struct kernel_run {
    int64_t call_start_ns, call_ns;
    int64_t gpu_start_ns, gpu_ns;
    int64_t pid;
    uint64_t pairing_key; /* shared by a call and the executions that can be its */
    uint64_t call_place;  /* rises through the file; its place in the spool, if there is one */
    uint32_t kernel;      /* an index into the names */
    int32_t device;
    bool has_call, has_execution;
    bool surely_launches; /* the call's name or arguments say so */
};

static inline int64_t kernel_run_start_ns(const struct kernel_run *run)
{
    return run->has_call ? run->call_start_ns : run->gpu_start_ns;
}

typedef struct kernel_trace {
    enum kernel_format format;
    struct names names; /* of every kernel in the file */
    GArray *runs;       /* of the wanted kernels, by start and process */
} KernelTrace;

#define kernel_trace_run(trace, i) (&g_array_index((trace)->runs, struct kernel_run, i))
#define kernel_trace_name(trace, run) ((const char *)(trace)->names.texts->pdata[(run)->kernel])

/*
 * Keeps the kernels whose names contain `wanted`, or all if that is NULL. With a `spool`, each
 * launch call's whole event goes there, for launch_files_write.
 */
struct kernel_trace *kernel_trace_read(struct input *input, const char *wanted, FILE *spool,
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
