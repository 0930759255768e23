/*
 * What the guard engine asks of its host, which is the shim inside the program or the tracer
 * outside it. "The thread" is the program's thread on whose behalf the host has called the engine.
 */
#pragma once

#include "arch/context.h"
#include "common/writer/writer.h"
#include "tracer/loads/guards/meter.h"

/* What the engine keeps for a thread. Starts zeroed. */
struct guard_thread {
    int tid; /* set by a host that is another process */
    struct call_pins *pins;
    size_t last_pins;
    uint64_t retried_generation;
    struct trace_load_run *pages; /* the latest record, which the next page may join */
    uint32_t segment_count, phase, pid;
    struct meter meter;
};

struct guard_host {
    /* Has the thread make a system call. Returns its result, or -errno. */
    long (*call)(long number, const long arguments[6]);
    /* Takes real addresses, and knows nothing of guards. False where the program would fault. */
    bool (*copy)(void *ours, uintptr_t theirs, size_t size, bool inwards);
    /* Zeroed pages in the program's address space, or NULL. */
    void *(*allocate)(size_t size);
    void (*release)(void *address, size_t size);

    struct guard_thread *(*thread)(void);
    /* Copies the head of the thread's robust mutexes, and returns its address or 0. */
    uintptr_t (*robust_list)(struct robust_list_head *head);
    bool (*is_own_process)(long pid);
    bool (*is_read_only)(int fd);
    /* Locked. False if nothing is mapped there. Only for a host that watches buffers. */
    bool (*find_mapping)(uintptr_t address, struct kernel_mapping *mapping);

    /* The thread's stream, set to the current phase; NULL once recording has stopped. */
    struct trace_stream *(*stream)(void);
    uint64_t (*time_ns)(void);
    uint32_t (*stack_of_load)(struct frame_state state);
    /* For a host inside the program: the thread is loading, and may have waited for pages. */
    void (*mind_faults)(void);

    /* How long a mapped file is taken to keep its size, when no call suggests otherwise. */
    int64_t size_trusted_ns;
};

/* The host sets this before it uses the engine. */
extern const struct guard_host *guard_host;

static inline struct trace_stream *host_stream(void)
{
    return guard_host->stream();
}

static inline uint64_t host_time_ns(void)
{
    return guard_host->time_ns();
}

/* Copy to and from the program's memory, guarded or not; false where it would fault. */
bool host_copy_in(void *to, uintptr_t from, size_t size);
bool host_copy_out(uintptr_t to, const void *from, size_t size);

/* A longer string is cut to fit. */
bool host_copy_string_in(char *to, uintptr_t from, size_t capacity);
