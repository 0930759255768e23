/*
 * The guard engine. The program keeps each mapping that it asked for, but with no access, so its
 * address, its errors and its line in /proc/self/maps are the kernel's own. The bytes are in a
 * second mapping, to which each instruction and system call is pointed.
 *
 * Inside the program, call these with its signals held. They use general registers only.
 */
#pragma once

#include "common/call_memory.h"
#include "tracer/loads/guards/host.h"
#include "tracer/loads/guards/sparse_bits.h"
#include "tracer/loads/guards/table.h"

enum {
    MOST_GAPS = 32, /* one makes a report incomplete; thousands would bury its other warnings */
    FILES_WITH_COSTS = 61,
};

/* What the engine keeps for an address space. Starts zeroed. */
struct guard_space {
    struct guard_table table;
    bool stopped;
    const char *stop_reason;
    bool is_limited; /* by RLIMIT_AS or RLIMIT_DATA, when last asked */
    struct mapped_file *latest_file;
    struct sparse_bits touched, opened; /* `--loads page`, by page number */
    long islands;                       /* of open pages */
    uint64_t gaps[MOST_GAPS];           /* hashes of those written */
    unsigned gap_count;

    /* `--loads auto` */
    struct file_cost {
        uint32_t file;
        uint64_t ns;
    } costs[FILES_WITH_COSTS];
    uint32_t costly_file;    /* goes by page at the next fault */
    bool has_lent_addresses; /* second ones, to the kernel for as long as it likes */
};

/* The space that every call below is about. A host that has several points this at one first. */
extern struct guard_space *guards;

void guards_start(enum trace_load_mode mode, uint64_t buffer_threshold);

/* Set once memory is guarded, or may be at any moment. Until then guards_perform is not needed. */
extern bool guards_in_use;

/*
 * A guard that goes by page has no second address, and its pages are opened where they are. With
 * `--loads page` every guard does, and otherwise some may come to.
 */
extern bool guards_by_page, guards_may_page;

/* An instruction that cannot be exact uses this page, which goes by page from now on if it can. */
void guards_go_by_page(uintptr_t address);

/* A phase has started: in page mode, each page's next touch is a first one. */
void guards_phase_changed(void);

/*
 * Stops guarding, for good: the program runs on at full speed. `why` is a constant sentence with
 * cause and remedy, or NULL. It becomes a gap once there is something that would have been guarded.
 */
void guards_stop(const char *why);

/* The kernel will use this memory at its own address, so it loses its guard. Writes a gap. */
void guards_lift_range(uintptr_t address, size_t size);

/* Around a fork. */
void guards_lock(void);
void guards_after_fork(bool in_child);

/* For a host outside the program: gives a child a copy, to be finished with guards_in_child. */
void guards_copy(struct guard_space *child, const struct guard_space *parent);
void guards_in_child(void);
void guards_free(struct guard_space *space);

/* System calls */

struct program_call {
    long number;
    long arguments[6];
    uint32_t (*stack)(const struct program_call *); /* the stack id, for loads the kernel makes */
    long (*perform)(const struct program_call *, const long arguments[6]);
};

/* A file that is being mapped, and whose loads are traced. */
struct guard_file {
    uint32_t id;
    const char *path;
    struct stat status;
    int fd;        /* in the host's process, where it may be closed or reused later */
    bool lends_fd; /* the engine may keep a duplicate */
};

/* mremap of all but `head` bytes, which get room. Any move is to a place that is chosen first. */
long guards_remap_tail(const long arguments[6], size_t head);

/* Carries out a call of the role SYSCALL_MEMORY. `file` is for mmap, or NULL. */
long guards_memory_call(struct program_call *call, const struct guard_file *file);

/* For a host whose own memory counts against the program's limits, after this mmap has failed. */
void guards_admit_own_share(const long arguments[6]);

/* False if such a call, with no file, may as well be made like any other. */
bool guards_concerned(const struct program_call *call);

/* Guards a mapping that is there already, while no thread runs. Gives range, offset and rights. */
void guards_adopt(struct guard guard, bool is_shared, const struct guard_file *file);

/*
 * Calls its `perform` with every pointer into guarded memory redirected, also inside iovecs,
 * message headers and argv, and records what the kernel read. `perform` may run the program's
 * signal handlers, which may come here again or never return, so no lock is held across it.
 */
long guards_perform(const struct program_call *program);

/* Give each entry that an io_uring_enter may submit to the first, and its result to the second. */
enum {
    RING_PATCH_LIMIT = 32
};
struct ring_patches {
    size_t count; /* starts at 0 */
    struct ring_patch {
        uintptr_t place, address;
        uint32_t bytes_read, ordinal;
    } patches[RING_PATCH_LIMIT];
};
/* Without `patches`, whatever guarded memory the entry uses loses its guard. */
void guards_ring_entry(struct ring_patches *patches, uintptr_t place, uint32_t ordinal);
void guards_ring_entered(const struct ring_patches *patches, const struct program_call *call,
                         long submitted);

/* Takes the result of process_vm_readv or _writev, which the other side's guards may have cut. */
long guards_finish_remote_copy(const struct program_call *call, long result);

/* Copies through /proc, which reaches pages that are closed. Returns a count, or -errno. */
long copy_closed(int pid, void *ours, uintptr_t theirs, size_t size, bool inwards);

/* The program's own accesses */

/*
 * A stretch of addresses that are all treated alike. One guard may be several spans, since a span
 * also ends at the end of the file, at a buffer's edge and at bytes that were overwritten. An
 * access that crosses spans can be redirected whole if their displacements are equal.
 */
struct guard_span {
    uintptr_t start, end;
    intptr_t displacement; /* add to reach the real bytes, which have the program's protection */
    uint64_t offset;       /* in the file, of `start` */
    uint32_t file;         /* 0 where loads are redirected but not recorded */
    uint8_t protection;    /* the PROT_ bits that the program believes in */
    bool report_stores;    /* call guards_stored after each store here */
    bool fleeting;         /* past the end of a file that may grow: do not keep this answer */
};

/* False unless `address` has an exact guard; `span` is then a stretch around it that has none. */
bool guards_find(uintptr_t address, struct guard_span *span);

/* The same, but also true for a guard that goes by page. */
bool guards_span_at(uintptr_t address, struct guard_span *span);

/* guard_table_next and guard_table_piece for the space's table, without its lock. */
bool guards_next(uintptr_t address, struct guard *guard);
bool guards_piece(uintptr_t start, uintptr_t end, struct guard *piece);
bool guards_overlap(uintptr_t start, uintptr_t end);

/* Where the program's byte at `address` really is; `size` shrinks to what follows it there. */
uintptr_t guards_real_address(uintptr_t address, size_t *size);

struct file_bytes {
    uint32_t file;
    uint64_t offset;
    uint64_t length;
};

/* Visits each contiguous range of a file that [start, end) holds. */
typedef void file_bytes_visitor(void *context, struct file_bytes bytes);
void spans_of_files(uintptr_t start, uintptr_t end, file_bytes_visitor *visit, void *context);

/* A visitor for that, which records one load. `stack` points to its id. */
void spans_record_range(void *stack, struct file_bytes bytes);

/*
 * Changes whenever an earlier answer of guards_find may have become wrong. Read it before the
 * look-up. If it has changed since, a fault at a redirected address may only mean that the guard
 * was lifted meanwhile: run the program's instruction again.
 */
extern uint64_t guards_generation;

/* Has `forget` called after each change of the generation, by the thread that made it. */
void guards_on_change(void (*forget)(void));

/*
 * Give every SIGSEGV from the program's own code to this first, with the PROT_ bit that the access
 * lacked, or 0. True if the instruction only has to run again: its page was opened, as in
 * `--loads page`, or its guard has just been lifted.
 */
bool guards_absorb_fault(uintptr_t address, int access, struct frame_state state);

/* Gives way for the robust mutexes that the thread holds. */
void guards_check_mutexes(void);

/* Buffers, which only a host inside the program watches */

/* This range now holds the file's bytes from `offset` on. Returns why not all of it can be watched,
 * or NULL. */
const char *guards_buffer_filled(struct guard buffer);

/* Loads from a buffer of this file, or of some file if `path` is NULL, are not seen. */
void gap_unwatched(const char *path, const char *reason);

/* The program has overwritten these bytes, so those in a buffer are no longer the file's. */
void guards_stored(uintptr_t address, size_t size);

/* Takes the guards off the pages that no longer hold any watched byte. */
void guards_release_idle_pages(void);

/* A quick test that takes no lock: false if no buffer lies at or above this address. */
bool guards_may_have_buffer_from(uintptr_t address);

/* From `address` to the end of the first buffer that lies in this range, or 0 if none does. */
size_t guards_buffer_extent(uintptr_t address, size_t size);

/* The program has freed this memory, or no longer wants it watched. */
void guards_buffer_released(uintptr_t address, size_t size);

/* Around a realloc: the block's buffers are unguarded, and then watched wherever it ends up. */
struct moving_buffers {
    struct guard_table buffers;
    uintptr_t start;
};
void guards_buffers_leave(struct moving_buffers *moving, uintptr_t address, size_t size);
void guards_buffers_arrive(struct moving_buffers *moving, uintptr_t address, size_t size);

/* The thread's alternate signal stack is now this range, which may be empty. */
void guards_alternate_stack(uintptr_t start, size_t size);
void guards_coroutine_stack(uintptr_t start, size_t size);

/* A thread is about to start, with its stack from `stack` up to its thread-local storage. */
void guards_thread_starting(uintptr_t stack, uintptr_t storage);

/* The two halves of guards_perform, for a host that makes the program's call in between. */
enum {
    CALL_ROOM_SIZE = 256
};

/* Something to undo after the call. */
struct call_change {
    enum {
        CHANGE_POINTER, /* `original` was at `place` */
        CHANGE_COPY,    /* `place` holds a copy of `original` */
        CHANGE_BLOCK,   /* `place` was allocated */
    } kind;
    uintptr_t original, place;
    size_t size;
};

/* The host sets the first three, and does not move it between the halves. */
struct guarded_call {
    const struct program_call *program;
    uintptr_t room; /* CALL_ROOM_SIZE bytes of the program's address space for copies, or 0 */
    int attempts;   /* 0, and more after guards_end_call if the call is to be made again */

    long arguments[6]; /* to make the call with */
    bool guarded;      /* whether it uses any guarded memory */

    bool walked, faulted, stack_known;
    uint32_t stack;
    uint64_t version;
    size_t room_used;
    struct call_level {
        struct call_buffer buffer;
        uintptr_t target; /* the address that the kernel is given */
        bool is_copy;
    } levels[CALL_BUFFER_DEPTHS];
    struct call_change *changes, first_changes[4];
    size_t change_count, change_capacity, search_start;
};

void guards_begin_call(struct guarded_call *call);

/* Returns the result that the program should see. */
long guards_end_call(struct guarded_call *call, long result);

/*
 * The code that may be translated. What the loader mapped from files, and the program has not
 * touched since, stays as it is. All else is taken to be generated, and can change without notice.
 */
void code_map_add(uintptr_t start, uintptr_t end, bool is_generated);

/* True if any of it may have been translated. */
bool code_map_remove(uintptr_t start, uintptr_t end);

/* How many bytes of code start at `address`. */
uintptr_t code_map_size_at(uintptr_t address, bool *is_generated);

/* Held over a fork. */
extern struct lock code_map_lock;
