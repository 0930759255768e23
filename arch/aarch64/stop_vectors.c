/* A system call wipes SVE's predicates and all but the low end of its vectors, and ends streaming.
 */
#include "arch/stop.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>

enum {
    SET_SVE = 0x405,
    SET_STREAMING_SVE = 0x40b,
    HAS_SVE = 1 << 22, /* in AT_HWCAP */
    HAS_SME = 1 << 23, /* in AT_HWCAP2 */
    IN_SVE_FORM = 1 << 0,
};

struct vectors_header {
    uint32_t size, largest_size;
    uint16_t length, longest, flags, reserved;
};

struct stop_vectors {
    long set;
    struct iovec where;
    char bytes[];
};

static struct stop_vectors *save_if_in_use(pid_t tid, long set)
{
    struct vectors_header header;
    if (ptrace(PTRACE_GETREGSET, tid, set, &(struct iovec){&header, sizeof header}) != 0 ||
        !(header.flags & IN_SVE_FORM))
        return NULL;
    struct stop_vectors *saved = malloc(sizeof *saved + header.size);
    if (!saved)
        return NULL;
    *saved = (struct stop_vectors){set, {saved->bytes, header.size}};
    if (ptrace(PTRACE_GETREGSET, tid, set, &saved->where) == 0)
        return saved;
    free(saved);
    return NULL;
}

struct stop_vectors *stop_save_vectors(pid_t tid)
{
    struct stop_vectors *streaming =
        getauxval(AT_HWCAP2) & HAS_SME ? save_if_in_use(tid, SET_STREAMING_SVE) : NULL;
    return !streaming && getauxval(AT_HWCAP) & HAS_SVE ? save_if_in_use(tid, SET_SVE) : streaming;
}

void stop_restore_vectors(pid_t tid, struct stop_vectors *saved)
{
    if (saved)
        ptrace(PTRACE_SETREGSET, tid, saved->set, &saved->where);
    free(saved);
}

uint8_t *stop_vector_bytes(struct stop_vectors *saved, unsigned *length)
{
    *length = ((const struct vectors_header *)saved->bytes)->length;
    return (uint8_t *)saved->bytes + sizeof(struct vectors_header);
}
