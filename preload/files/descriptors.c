#include "preload/files/descriptors.h"

#include "common/raw_memory.h"
#include "preload/shim.h"

enum {
    TABLE_SIZE = 1 << 20,
    SLOTS_AT_A_TIME = 4 << 10,
    OPENINGS_AT_A_TIME = 256
};

/* A slot is UNSEEN, IGNORED, a struct opening, or, if odd, just opened in the era `slot / 2`. */
enum {
    UNSEEN = 0,
    IGNORED = 2
};

static struct lock table_lock;
static uintptr_t first_slots[SLOTS_AT_A_TIME];
static uintptr_t *slot_groups[TABLE_SIZE / SLOTS_AT_A_TIME] = {first_slots};
static unsigned usable_slots = TABLE_SIZE; /* 0 once caching has stopped */
static unsigned used_slots;
static uint64_t era = 1;
static struct opening *free_openings;

static bool is_opening(uintptr_t slot)
{
    return slot > IGNORED && slot % 2 == 0;
}

static bool has_slot(const struct thread *thread, int fd)
{
    return (unsigned)fd < usable_slots && !thread->is_guest;
}

static uintptr_t slot_of(unsigned fd)
{
    const uintptr_t *group = __atomic_load_n(&slot_groups[fd / SLOTS_AT_A_TIME], __ATOMIC_ACQUIRE);
    return group ? __atomic_load_n(&group[fd % SLOTS_AT_A_TIME], __ATOMIC_ACQUIRE) : UNSEEN;
}

static struct opening *new_opening(void)
{
    if (!free_openings) {
        struct opening *batch = raw_allocate(OPENINGS_AT_A_TIME * sizeof *batch);
        if (!batch)
            return NULL;
        free_openings = batch;
        for (size_t i = 1; i < OPENINGS_AT_A_TIME; i++)
            batch[i - 1].next_free = &batch[i];
    }
    struct opening *opening = free_openings;
    free_openings = opening->next_free;
    /* The lock is left alone: a thread may still be in a call on the file that was closed. */
    opening->file = opening->references = 0;
    opening->never_private = opening->contended = opening->sought = opening->filled_buffer = false;
    opening->confirmations = opening->reads_on_trust = opening->moves_unseen = 0;
    opening->last_seen.thread = NULL;
    return opening;
}

static void set_slot(unsigned fd, uintptr_t slot)
{
    uintptr_t old = slot_of(fd), **group = &slot_groups[fd / SLOTS_AT_A_TIME];
    if (!*group)
        __atomic_store_n(group, raw_allocate(sizeof first_slots), __ATOMIC_RELEASE);
    if (!*group)
        return;
    if (is_opening(slot))
        ((struct opening *)slot)->references++;
    __atomic_store_n(&(*group)[fd % SLOTS_AT_A_TIME], slot, __ATOMIC_RELEASE);
    used_slots = MAX(used_slots, fd + 1);
    struct opening *released = (struct opening *)old;
    if (is_opening(old) && --released->references == 0) {
        released->next_free = free_openings;
        free_openings = released;
    }
}

/* With the lock held. Leaves the slot as it is if the descriptor is not open or memory is out. */
static uintptr_t classify(int fd)
{
    uintptr_t slot = slot_of(fd);
    struct stat status = {0};
    if (slot == IGNORED || is_opening(slot) || raw_syscall(SYS_fstat, fd, &status) != 0)
        return slot;
    struct opening *opening = file_is_traced(&status) ? new_opening() : NULL;
    if (opening) {
        opening->born_in_era = slot / 2;
        opening->inode = status.st_ino;
        opening->identity =
            (slot + fd * 0x9e3779b97f4a7c15 + status.st_ino) * 0xff51afd7ed558ccd >> 32;
        set_slot(fd, (uintptr_t)opening);
    } else if (!file_is_traced(&status)) {
        set_slot(fd, IGNORED);
    }
    return slot_of(fd);
}

static struct opening *find_uncached(struct thread *thread, int fd, struct opening *spare,
                                     bool named)
{
    struct stat status = {0};
    if (raw_syscall(SYS_fstat, fd, &status) != 0 || !file_is_traced(&status))
        return NULL;
    struct trace_stream *stream = named ? thread_stream(thread) : NULL;
    __auto_type last = &thread->last_uncached_file;
    if (stream) {
        file_resolve_path(0, fd, &status, thread->path);
        uint64_t identity = text_hash(status.st_ino, thread->path);
        if (!last->id || last->identity != identity) {
            last->id = file_define(stream, &status, thread->path);
            last->is_runtime = path_is_left_alone(thread->path);
            last->identity = identity;
        }
    }
    *spare = (struct opening){.file = last->id, .is_runtime = last->is_runtime};
    return spare;
}

static struct opening *find(struct thread *thread, int fd, struct opening *spare, bool named)
{
    if (!has_slot(thread, fd))
        return find_uncached(thread, fd, spare, named);
    uintptr_t slot = slot_of(fd);
    if (slot != IGNORED && !is_opening(slot)) {
        lock_acquire(&table_lock);
        slot = classify(fd);
        lock_release(&table_lock);
    }
    if (is_opening(slot))
        return (struct opening *)slot;
    return slot == IGNORED ? NULL : find_uncached(thread, fd, spare, named);
}

struct opening *descriptors_find(struct thread *thread, int fd, struct opening *spare)
{
    return find(thread, fd, spare, false);
}

static void name(struct thread *thread, int fd, struct opening *opening)
{
    struct trace_stream *stream = thread_stream(thread);
    struct stat status;
    if (!stream || !file_describe(fd, &status, thread->path))
        return;
    bool is_runtime = path_is_left_alone(thread->path);
    LOCKED(&table_lock);
    if (!opening->file && slot_of(fd) == (uintptr_t)opening) {
        opening->is_runtime = is_runtime;
        __atomic_store_n(&opening->file, file_define(stream, &status, thread->path),
                         __ATOMIC_RELEASE);
    }
}

struct opening *descriptors_find_named(struct thread *thread, int fd, struct opening *spare)
{
    struct opening *opening = find(thread, fd, spare, true);
    if (opening && opening != spare && !__atomic_load_n(&opening->file, __ATOMIC_ACQUIRE))
        name(thread, fd, opening);
    return opening && opening->file ? opening : NULL;
}

struct opening *descriptors_known_data_file(int fd)
{
    uintptr_t slot = (unsigned)fd < usable_slots ? slot_of(fd) : UNSEEN;
    struct opening *opening = (struct opening *)slot;
    bool is_named = is_opening(slot) && __atomic_load_n(&opening->file, __ATOMIC_ACQUIRE);
    return is_named && !opening->is_runtime ? opening : NULL;
}

void descriptors_name_all(struct thread *thread)
{
    const int USUALLY_INHERITED = 64;
    struct opening spare;
    for (unsigned fd = 0; has_slot(thread, fd) && (fd < used_slots || fd < USUALLY_INHERITED); fd++)
        descriptors_find_named(thread, fd, &spare);
}

bool descriptors_unchanged(const struct thread *thread, int fd, const struct opening *opening)
{
    return !has_slot(thread, fd) || slot_of(fd) == (uintptr_t)opening;
}

bool opening_is_private(const struct opening *opening)
{
    return opening->born_in_era == __atomic_load_n(&era, __ATOMIC_ACQUIRE) &&
           !opening->never_private;
}

void descriptors_may_be_shared(void)
{
    __atomic_fetch_add(&era, 1, __ATOMIC_ACQ_REL);
}

void descriptors_opened(const struct thread *thread, int fd)
{
    if (!has_slot(thread, fd))
        return;
    LOCKED(&table_lock);
    set_slot(fd, era * 2 + 1);
}

void descriptors_forget(const struct thread *thread, unsigned first, unsigned last)
{
    if (!has_slot(thread, first))
        return;
    LOCKED(&table_lock);
    for (unsigned fd = first; fd <= last && fd < used_slots; fd++)
        if (slot_of(fd) != UNSEEN)
            set_slot(fd, UNSEEN);
}

void descriptors_duplicated(struct thread *thread, int from, int to)
{
    if (!has_slot(thread, to))
        return;
    LOCKED(&table_lock);
    set_slot(to, has_slot(thread, from) ? classify(from) : UNSEEN);
}

void descriptors_stop_caching(void)
{
    usable_slots = 0;
}

void descriptors_before_fork(void)
{
    descriptors_may_be_shared();
    lock_acquire(&table_lock);
}

void descriptors_after_fork(bool in_child)
{
    for (unsigned fd = 0; in_child && fd < used_slots; fd++) {
        uintptr_t slot = slot_of(fd);
        struct opening *opening = (struct opening *)slot;
        if (is_opening(slot) && opening->offset_lock.state != LOCK_FREE)
            opening->offset_lock = (struct lock){0};
    }
    if (in_child) /* no two processes open files in one era */
        era += (uint64_t)main_process.pid << 32;
    descriptors_may_be_shared();
    lock_release(&table_lock);
}
