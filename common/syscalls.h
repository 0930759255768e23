/* What each system call means to a tracer. Both engines are driven by this table. */
#pragma once

#include "common/text.h"
#include "common/trace/format.h"

enum syscall_role {
    SYSCALL_IGNORED,
    SYSCALL_READ,      /* reads the file in fd_arg */
    SYSCALL_OPEN,      /* returns a new descriptor */
    SYSCALL_OPEN_PAIR, /* stores two new descriptors at path_arg */
    SYSCALL_RECEIVE,   /* may bring descriptors in a message */
    SYSCALL_SEND,      /* may give descriptors away in one */
    SYSCALL_CLOSE,
    SYSCALL_CLOSE_RANGE,
    SYSCALL_DUPLICATE, /* dup, dup2, dup3 */
    SYSCALL_FCNTL,
    SYSCALL_MOVE,     /* moves the offset of fd_arg: seeks and writes */
    SYSCALL_MARKER,   /* path_arg may be a phase marker */
    SYSCALL_LIST,     /* lists the folder in fd_arg */
    SYSCALL_PREFETCH, /* may have the kernel read ahead in fd_arg */
    SYSCALL_MEMORY,   /* changes mappings */
    SYSCALL_SIGNAL,   /* sets a handler, a mask or an alternate stack, or waits for a signal */
    SYSCALL_CLONE,
    SYSCALL_UNSHARE,
    SYSCALL_EXEC,
    SYSCALL_EXIT,
    SYSCALL_QUEUE,   /* kernel AIO and io_uring */
    SYSCALL_CONFINE, /* may take away rights that tracing needs */
};

enum syscall_offset {
    OFFSET_CURRENT,           /* the open file's own */
    OFFSET_VALUE,             /* in offset_arg */
    OFFSET_VALUE_OR_CURRENT,  /* in offset_arg, unless that is -1 */
    OFFSET_POINTER_OR_CURRENT /* at offset_arg, unless that is null; the kernel advances it */
};

struct syscall_info {
    uint8_t role;
    uint8_t fd_arg;
    uint8_t path_arg;
    uint8_t offset;
    uint8_t offset_arg;
    uint8_t call;       /* enum trace_call */
    uint8_t size_arg;   /* the most it may read, or 0 where that takes adding up */
    uint8_t output_arg; /* for a copy within the kernel, the descriptor it writes to */
    bool copies;
    uint8_t act; /* the enum trace_act_kind of a lookup, or 0. A folder comes before its path. */
    uint8_t flags_arg; /* of a lookup, or 0 */
};

enum {
    /* From here, all processors number their calls alike. The last two are of Linux 7.3. */
    FIRST_COMMON_CALL = 424,
    CALL_FCHROOT = 472,
    LAST_KNOWN_CALL = CALL_FCHROOT,
    SYSCALL_LIMIT = 512,
};

extern const struct syscall_info syscall_table[SYSCALL_LIMIT];

static inline const struct syscall_info *syscall_lookup(unsigned long number)
{
    return &syscall_table[number < SYSCALL_LIMIT ? number : SYSCALL_LIMIT - 1];
}

/* The commands of ioctl that move a file's bytes. The list ends with 0. */
extern const uint32_t moving_ioctls[];

/* Whether the call, if it works, may move a file's bytes uncounted. */
bool syscall_hides_reads(long number, const long arguments[6]);

enum {
    HIDDEN_READS_SENTENCE_SIZE = 256
};

/* The cause and remedy, for such a call. Returns `buffer`. */
const char *syscall_explain_hidden_reads(long number, const long arguments[6],
                                         char buffer[HIDDEN_READS_SENTENCE_SIZE]);
