/* Which of the program's memory a system call uses, and how. */
#pragma once

#include "arch/libc.h"

enum call_buffer_use {
    BUFFER_READ = 1,
    BUFFER_WRITTEN = 2,
    BUFFER_NO_LOAD = 4,  /* a futex word, which the kernel reads but which is no load */
    BUFFER_IN_PLACE = 8, /* its address has a meaning, so a copy will not do */
    BUFFER_KEPT = 16,    /* the kernel may go on using the address after the call */
    BUFFER_UNSIZED = 32, /* it may be a pointer, to nobody knows how much; `size` is 1 */
    BUFFER_COUNTED = 64, /* the call tells how much of it was used */
};

enum {
    CALL_BUFFER_DEPTHS = 4
};

struct call_buffer {
    uintptr_t address;
    size_t size; /* never 0 */
    uint8_t use;
    /* At depth 0, `pointer` is the index of the argument that points here. Otherwise it is the
     * pointer's offset in the latest buffer of the depth above, such as an array of iovecs. */
    uint8_t depth;
    size_t pointer;
};

struct call_walk;
typedef void call_buffer_visitor(const struct call_walk *walk, const struct call_buffer *buffer);

struct call_walk {
    long number;
    const long *arguments;
    void *context;
    bool (*copy_in)(void *to, uintptr_t from, size_t size);
    call_buffer_visitor *visit;
    /* Whether process_vm_readv names the caller's own memory, and which way vmsplice copies. */
    bool (*is_own_process)(long pid);
    bool (*is_read_only)(int fd);
    bool after; /* these two are the walk's own */
    long result;
};

/* Visits all that the call may use, each buffer before those that it points to. */
void call_memory_before(const struct call_walk *walk);

/* The same for an io_uring request, which supplies the walk's number and arguments. */
struct io_uring_sqe;
void call_memory_of_ring_entry(const struct io_uring_sqe *entry, struct call_walk walk);

/* Visits what the call did use: each buffer that it read is one load, unless BUFFER_NO_LOAD. */
void call_memory_after(const struct call_walk *walk, long result);

/* False for a call that never takes a pointer to data. */
bool call_uses_memory(long number);

/* Whether the call may follow pointers that the walk does not know of, as a driver's ioctl can. */
bool call_memory_is_opaque(long number);
