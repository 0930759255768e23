/* What the files of this folder share. */
#pragma once

#include "common/queues.h"

#include <linux/io_uring.h>

/* The bytes that these iovecs of the process have room for. */
uint64_t queue_vector_size(const struct queue_host *host, uintptr_t vectors, uint64_t count);

/* What a read would return if the file stayed as it is. */
static inline uint64_t queue_clip(uint64_t offset, uint64_t length, uint64_t file_size)
{
    return offset < file_size ? MIN(length, file_size - offset) : 0;
}

#define QUEUE_COPY_IN(host, variable, address)                                                     \
    (host)->copy_in(&(variable), address, sizeof(variable))

/*
 * Kernel AIO. Completions are read from the ring that the kernel maps into the process, so they
 * are seen even where the program collects them without a system call.
 */
void aio_submitting(const struct queue_host *host, const long arguments[6]);
void aio_returned(const struct queue_host *host, bool submitted, const long arguments[6],
                  long result);
void aio_destroying(const struct queue_host *host, uintptr_t context);
void aio_flush(const struct queue_host *host);
void aio_free(struct queues *queues);

/* What Linux 7.3 has. A set-up flag that is not known may change how the rings are laid out. */
enum {
    RING_SETUP_SQE128 = 1 << 10,
    RING_SETUP_CQE32 = 1 << 11,
    RING_SETUP_NO_MMAP = 1 << 14,
    RING_SETUP_REGISTERED_FD_ONLY = 1 << 15,
    RING_SETUP_NO_SQARRAY = 1 << 16,
    RING_SETUP_CQE_MIXED = 1 << 18,
    RING_SETUP_SQE_MIXED = 1 << 19,
    RING_SETUP_SQ_REWIND = 1 << 20,
    RING_SETUP_KNOWN = (1 << 21) - 1,
};

enum {
    REGISTERED_FILE_LIMIT = 1 << 16,
    NOT_SET = -1
};

struct registered_file {
    uint32_t id; /* 0 if its reads are not recorded */
    bool known;
    uint64_t size;
};

struct ring_request {
    uint64_t user_data;
    struct trace_read read; /* its file is 0 for any other request */
    bool from_position, offset_uncertain;
    const char *gap; /* what is missed, unless the request fails */
    struct {
        struct registered_file file; /* not known for any other request */
        int ring;
        uint32_t slot; /* plus one */
    } passing;
};

struct ring_completion {
    uint64_t user_data;
    int32_t result;
    bool claimed;
};

struct ring {
    struct ring *next;
    int fd, registered_index; /* either may be NOT_SET */
    struct io_uring_params parameters;
    uintptr_t submissions, completions, entries; /* where the process has them mapped */
    uint32_t parsed, settled;                    /* how many entries, over the ring's life */
    uint32_t completions_seen;
    bool was_idle;          /* every earlier request had completed when these were submitted */
    bool calls_overlapped;  /* so a call's result may be about other entries than the latest */
    bool shared, inherited; /* by fork; the table below is the parent's as it was then */
    bool takes_sockets, takes_files; /* requests have put them in slots that are not known */
    uint32_t file_count;
    struct ring_request *requests; /* one for each entry of the ring */
    struct ring_completion *recent;
    struct registered_file files[REGISTERED_FILE_LIMIT];
};

static inline size_t ring_entry_size(const struct ring *ring)
{
    return sizeof(struct io_uring_sqe) << !!(ring->parameters.flags & RING_SETUP_SQE128);
}

static inline size_t ring_completion_size(const struct ring *ring)
{
    return sizeof(struct io_uring_cqe) << !!(ring->parameters.flags & RING_SETUP_CQE32);
}

/* ring_table.c: which rings there are. */
struct ring *ring_find(struct queues *queues, int fd, bool by_registered_index);
void ring_created(const struct queue_host *host, int fd, uintptr_t parameters);
void ring_registered(const struct queue_host *host, const long arguments[6], long result);
void ring_set_slot(struct ring *ring, const struct queue_host *host, uint64_t slot,
                   struct registered_file file);

/* ring_entries.c: what the entry at this address asks for. Returns how many places it takes. */
unsigned ring_read_entry(struct ring *ring, const struct queue_host *host, uintptr_t address,
                         struct ring_request *request);

static inline struct ring_request *ring_request_at(const struct ring *ring, uint32_t position)
{
    return &ring->requests[position & (ring->parameters.sq_entries - 1)];
}

/*
 * ring_requests.c. Requests are read from the submission ring just before the kernel takes them.
 * Those that have completed when the call returns, as cached reads do, get their true length; the
 * program collects later completions out of sight, so the others are estimated.
 */
void ring_entering(const struct queue_host *host, const long arguments[6]);
void ring_entered(const struct queue_host *host, const long arguments[6], long result);
void rings_flush(const struct queue_host *host);
