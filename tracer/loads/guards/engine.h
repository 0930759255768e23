/* What the files of this folder share. */
#pragma once

#include "arch/page.h"
#include "tracer/loads/guards/guards.h"

/* A system call in the program's address space; raw_syscall makes one in the host's. */
#define HOST_CALL_PADDED(number, a, b, c, d, e, f, ...)                                            \
    guard_host->call(number, (long[6]){(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), f})
#define host_call(...) HOST_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0)

/* Walks the pieces of a table in [from, to). The body may change the table. */
#define FOR_EACH_PIECE(piece, table, from, to)                                                     \
    for (struct guard piece = {.end = (from)}; guard_table_piece(table, (piece).end, to, &(piece));)
#define FOR_EACH_GUARD(piece, from, to) FOR_EACH_PIECE(piece, &guards->table, from, to)

#define FOR_EACH_PAGED(piece, from, to)                                                            \
    FOR_EACH_GUARD(piece, from, to)                                                                \
        if (!(piece).displacement)

/* state.c */

/*
 * Functions that are documented as "locked" run between guards_lock and guards_unlock. They call
 * guards_will_change before they change a table or a mapping, which makes readers wait until the
 * lock is released.
 */
void guards_will_change(void);
void guards_unlock(void);

/* Holds the lock until the block ends. */
static inline void guards_leave_block(UNUSED const bool *locked)
{
    guards_unlock();
}
#define GUARDS_LOCKED                                                                              \
    __attribute__((cleanup(guards_leave_block), unused)) const bool locked = (guards_lock(), true)

/* Read without the lock: asks the question until no change came in between. */
#define GUARDS_ASK(question)                                                                       \
    ({                                                                                             \
        bool answer;                                                                               \
        for (uint64_t seen;                                                                        \
             seen = guards_read_begin(), answer = (question), guards_changed(seen);)               \
            continue;                                                                              \
        answer;                                                                                    \
    })

uint64_t guards_read_begin(void);

static inline bool guards_changed(uint64_t version)
{
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return __atomic_load_n(&guards_generation, __ATOMIC_RELAXED) != version;
}

/* gaps.c: tells the trace which loads it will not have */

void gap_unguarded(const char *path);
void gap_say(const char *sentence); /* or nothing, for NULL */

/* placement.c: moves guarded memory to its second address and back */

/*
 * Where the bytes at `address` are wanted: in a part of the address space that programs leave
 * empty, and at the same distance for neighbours, so that what crosses from one guard into the next
 * is still in one piece. It is only a hint.
 */
static inline uintptr_t preferred_place(uintptr_t address)
{
    return address ^ SECOND_MAPPING_BIT;
}

/* Reserves a second address for these pages, or returns 0. */
uintptr_t reserve_place(uintptr_t address, size_t size);

/* Moves pages that may be several of the kernel's mappings. Returns how many bytes were moved. */
size_t move_pages_to(uintptr_t to, uintptr_t from, size_t size, bool keep_source);

/* Locked. Enters a guard whose memory is in place. Reserve room in the table first. */
void guard_add(struct guard guard);

/* Locked. Takes a piece out of the table, and leaves its memory alone. */
void guard_forget(const struct guard *piece);

/* Locked. The program's memory in this range is gone: discards the guards and what they held. */
void guards_discard(uintptr_t start, uintptr_t end);

/* Locked. Moves an exact guard's bytes to the program's address, and leaves the table alone. */
void guard_move_back(const struct guard *piece);

/* Locked. Gives the program its memory back. With `tell`, the trace gets a gap for it. */
void guards_restore(uintptr_t start, uintptr_t end, bool tell);

/* Locked guards_stop. */
void guards_give_way(const char *why);

/* remap.c and ranges.c: each returns what the program should see */

long mappings_remap(const long arguments[6]);

/* mprotect, madvise and the other calls that act on each mapping in a range. */
long mappings_apply(struct program_call *call);
long mappings_advise_process(struct program_call *call);

/* limits.c: a guard takes twice the mappings and address space, which the program may need */

/* Locked. False, with every guard lifted, once the kernel's count of mappings is nearly used. */
bool limits_allow_guard(void);

/* After any call. True if it failed for room that guards have now given back. */
bool limits_follow(const struct program_call *call, long result);

/* costly.c */

extern bool guards_weigh_costs; /* `--loads auto` */

/* Counts what exact loads from a file have cost, and makes it the `costly_file` once too much. */
void costly_charge(uint32_t file, uint64_t cost_ns, const struct trace_file_header *header,
                   uint64_t now_ns);

/* Has the mappings of the `costly_file` go by page, but for any that a system call is using. */
void costly_relieve(void);

/* mapped_files.c: the files behind guarded mappings, and how long they are now */

/* A guard's `source`. Its memory is reused but never unmapped, so a stale reader does no harm. */
struct mapped_file {
    struct mapped_file *next_free;
    uint64_t mapped_bytes;
    uint64_t size;
    uint64_t checked_ns;
    uint64_t checked_epoch;
    uint64_t device, inode;
    uint32_t id;
    int fd;
    bool owns_fd;
    bool resizable;
    char path[];
};

/* Locked. A record lives while it has bytes mapped. `acquire` gives NULL when out of memory. */
struct mapped_file *mapped_file_acquire(const struct guard_file *file, size_t bytes);
void mapped_file_release(struct mapped_file *file, size_t bytes);

/* The size of a guard's file, asked for again if it is old or `address` lies beyond it. */
uint64_t mapped_file_size(const struct guard *guard, uintptr_t address);

/* Notices the calls after which a mapped file may be shorter. */
void mapped_files_follow(const struct program_call *call);

/* lookup.c */

/* Copies to or from the program's memory, as much as `size` is left at. */
bool guards_copy_part(void *ours, uintptr_t theirs, size_t *size, bool inwards);

/* Writes one load for each range of a file that [start, end) holds. */
void spans_record_kernel_load(uintptr_t start, uintptr_t end, uint32_t stack);

/* redirect.c: points a system call at where guarded bytes really are */

/* False if no other address will do for this buffer. */
bool redirect_buffer(struct guarded_call *call, const struct call_buffer *buffer);

/* After the call: the first, then the second for each buffer that it used, and then the third. */
void redirect_restore_pointers(const struct guarded_call *call);
void redirect_copy_back(struct guarded_call *call, const struct call_buffer *buffer);
void redirect_free(const struct guarded_call *call);

/* pages.c: a page is opened at its first touch, and closed again when the phase changes */

/* `state` is NULL where the host touches it for the program. False if its protection forbids. */
bool pages_touch(uintptr_t address, int access, const struct frame_state *state);

/* A system call's pages stay open until pages_end_call, which closes those that it did not read. */
void pages_open_for_call(uintptr_t start, uintptr_t end);
void pages_read_by_call(uintptr_t start, uintptr_t end, uint32_t stack);
void pages_end_call(void);

/* Locked. After `close`, a touch faults again; after `forget`, it is also recorded again. */
void pages_close(uintptr_t start, uintptr_t end);
void pages_forget(uintptr_t start, uintptr_t end);
void pages_start_over(void);

/*
 * pins.c: the memory that other threads' system calls are using right now. The kernel fails a call
 * whose memory is guarded, or moved back, while it runs, so such pages are left as they are.
 *
 * A call pins and then reads the table; a change calls guards_will_change and then reads the pins.
 */

/* These concern the thread's current call. */
void pin_range(uintptr_t start, uintptr_t end);
void pin_futex(uintptr_t word);
void pins_release(void);

/* Calls `visit` for each range that this thread has pinned, in whole pages. */
void pins_for_each_own(void (*visit)(uintptr_t start, uintptr_t end));

/* Narrows [*start, *end) to its first stretch of pages that no other thread has pinned. */
bool pins_first_free(uintptr_t *start, uintptr_t *end);
bool pins_overlap(uintptr_t start, uintptr_t end);

/* Wakes the threads that wait on a word of this range at its second address. */
void pins_wake_futexes(uintptr_t start, uintptr_t end, intptr_t displacement);
void pins_after_fork(void);

/* robust.c: for the mutex that this thread is locking. True if a guard was lifted. */
bool robust_lift_pending(void);

/* buffers.c: ordinary memory that holds a copy of a file's bytes */

/* Set once buffers have been asked for. Any page may then be guarded at any moment. */
extern bool buffers_in_use;

/* Locked. These bytes are no longer a file's; true if any was. */
bool buffers_forget(uintptr_t start, uintptr_t end);

/* Narrows the span of a guard's pages to what `address` lies in. Under the sequence count. */
void buffers_narrow_span(uintptr_t address, struct guard_span *span);

/* Locked. Memory that realloc or mremap may move is unguarded meanwhile. */
void buffers_detach(struct moving_buffers *moving, uintptr_t start, size_t size);
void buffers_attach(struct moving_buffers *moving, uintptr_t start, size_t size);

/* buffer_pages.c: locked. Guards the pages of these bytes. Returns why some could not be. */
const char *buffer_pages_guard(uintptr_t start, uintptr_t end);

/* thread_memory.c: stacks and thread-local storage, which the kernel and the shim use */

/* Notes where the calling thread's are. */
void thread_memory_note(void);

/* This range has been unmapped. */
void thread_memory_forget(uintptr_t start, uintptr_t end);

/* Locked. A thread's stack is what lies below its storage, in the same mapping. */
bool thread_memory_is_stack(uintptr_t address, const struct kernel_mapping *mapping);

/* Locked. Whether thread-local storage or an alternate signal stack is in this range. */
bool thread_memory_overlaps(uintptr_t start, uintptr_t end);
