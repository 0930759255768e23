/* Reads that the kernel carries out from a queue: kernel AIO and io_uring. For both engines. */
#pragma once

#include "common/lock.h"
#include "common/trace/read_codec.h"

/* How an engine reaches the process that makes the call. */
struct queue_host {
    struct queues *queues;
    void *context;
    bool (*copy_in)(void *to, uintptr_t from, size_t size);
    /* The file's id, or 0 if its reads are not recorded. Gives its size and current offset. */
    uint32_t (*describe)(void *context, int fd, uint64_t *size, uint64_t *position);
    /* The engine adds the time and the stack. */
    void (*record)(void *context, struct trace_read read);
    void (*gap)(void *context, const char *detail);
    /* The queue will close this descriptor, with no system call. */
    void (*closed)(void *context, int fd);
    /* The ring entry at this address is that many from the first that may be submitted. */
    void (*submitting)(void *context, uintptr_t entry, uint32_t ordinal);
    void (*stop_guarding)(const char *why);
};

/* One per address space; starts zeroed. */
struct queues {
    struct lock lock;
    struct aio_queue *aio_queues;
    struct ring *rings;
};

/* Call these around each system call of the role SYSCALL_QUEUE. */
void queues_before(const struct queue_host *host, long number, const long arguments[6]);
void queues_after(const struct queue_host *host, long number, const long arguments[6], long result);

/* The process is about to exit or exec: records the reads that are still under way. */
void queues_flush(const struct queue_host *host);

/* The process mapped part of descriptor `fd`, which may be a ring, at `address`. */
void queues_mapped(struct queues *queues, int fd, uint64_t offset, uintptr_t address);
void queues_closed(struct queues *queues, int fd);

/* A place `within` the part of a ring that is mapped from `offset` of descriptor `fd`. */
struct ring_place {
    int fd;
    uint64_t offset;
    size_t within;
};

/* False unless the bytes are in a ring that still has a descriptor. It takes no lock. */
bool queues_locate(const struct queues *queues, uintptr_t address, size_t size,
                   struct ring_place *place);

/* Gives a forked child its own state, for an engine that is outside the process. */
void queues_copy(struct queues *to, const struct queues *from);

/* For an engine inside, whose state the child has inherited. Both sides call it. */
void queues_forked(struct queues *queues, bool in_child);
void queues_free(struct queues *queues);
