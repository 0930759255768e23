/*
 * io_uring. Requests are read from the submission ring just before the kernel takes them. Those
 * that have completed when the call returns, as cached reads do, get their true length; the program
 * collects later completions out of sight, so the others are estimated.
 */
#pragma once

#include "common/queues.h"

#include <linux/io_uring.h>

/* Newer than some supported kernel headers. */
enum {
    RING_SETUP_SQE128 = 1 << 10,
    RING_SETUP_CQE32 = 1 << 11,
    RING_SETUP_NO_MMAP = 1 << 14,
    RING_SETUP_REGISTERED_FD_ONLY = 1 << 15,
    RING_SETUP_NO_SQARRAY = 1 << 16,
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
    uint32_t parsed, settled;                    /* positions in the submission ring */
    uint32_t completions_seen;
    bool was_idle;        /* every earlier request had completed when these were submitted */
    bool fills_own_slots; /* a request has put a file in the table that no descriptor names */
    uint32_t file_count;
    struct ring_request *requests; /* one for each entry of the ring */
    struct ring_completion *recent;
    struct registered_file files[REGISTERED_FILE_LIMIT];
};

/* ring_table.c: which rings there are. */
struct ring *ring_find(struct queues *queues, int fd, bool by_registered_index);
void ring_created(struct queues *queues, const struct queue_host *host, int fd,
                  uintptr_t parameters);
void ring_mapped(struct queues *queues, int fd, uint64_t offset, uintptr_t address);
void ring_registered(struct queues *queues, const struct queue_host *host, const long arguments[6],
                     long result);
void ring_closed(struct queues *queues, int fd);
void rings_copy(struct queues *to, const struct queues *from);
void rings_free(struct queues *queues);

/* ring_requests.c: what goes through them. */
void ring_entering(struct queues *queues, const struct queue_host *host, const long arguments[6]);
void ring_entered(struct queues *queues, const struct queue_host *host, const long arguments[6]);

/* Records the reads that the kernel has taken since the last time. */
void ring_settle(struct ring *ring, const struct queue_host *host);
