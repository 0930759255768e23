#include "common/raw_memory.h"
#include "preload/files/file_calls.h"

enum {
    UNKNOWN = -1,
    LAST_USED_COUNT = 251,
    COUNTERS_IN_ROW = 16 << 10,
    CONFIRMATIONS_NEEDED = 32,
    READS_ON_TRUST = 63,
    SEEK_BEGUN = 1 << 16, /* below this, a counter holds the seeks that are under way */
};

/* A seek can take an offset away and back between two looks, so processes that share open files by
 * fork count their seeks here. Other openings seldom have both of an opening's counters. */
static uint64_t (*seek_counters)[COUNTERS_IN_ROW];

bool offsets_move_by_themselves;

void offsets_before_fork(void)
{
    if (seek_counters)
        return;
    long shared = raw_map(SEEK_ROWS * sizeof *seek_counters, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1);
    seek_counters = raw_failed(shared) ? NULL : (void *)shared;
}

static uint64_t *seek_counter(const struct opening *opening, int row)
{
    static uint64_t unshared;
    return seek_counters ? &seek_counters[row][(opening->identity >> 16 * row) % COUNTERS_IN_ROW]
                         : &unshared;
}

/* Notes what the counters will hold if no one else seeks: nothing, if someone is at it now. */
static void expect_no_other_seek(struct opening *opening, bool begins_own)
{
    for (int row = 0; row < SEEK_ROWS; row++) {
        uint64_t *counter = seek_counter(opening, row);
        uint64_t count = begins_own ? __atomic_fetch_add(counter, SEEK_BEGUN + 1, __ATOMIC_SEQ_CST)
                                    : __atomic_load_n(counter, __ATOMIC_SEQ_CST);
        opening->last_seen.seeks[row] =
            count % SEEK_BEGUN ? UINT64_MAX : count + (uint64_t)begins_own * SEEK_BEGUN;
    }
}

static bool was_sought(const struct opening *opening)
{
    for (int row = 0; row < SEEK_ROWS; row++)
        if (__atomic_load_n(seek_counter(opening, row), __ATOMIC_SEQ_CST) ==
            opening->last_seen.seeks[row])
            return false;
    return true;
}

static int64_t position_of(int fd)
{
    long position = session.recording ? raw_syscall(SYS_lseek, fd, 0, SEEK_CUR) : UNKNOWN;
    return position < 0 ? UNKNOWN : position;
}

/* Two descriptors that were inherited or received may be one open file, so using either makes what
 * was seen of the other stale. */
static const struct opening **last_used_of_its_file(const struct opening *opening)
{
    static const struct opening *last_used[LAST_USED_COUNT];
    return &last_used[opening->inode % LAST_USED_COUNT];
}

static void remember(struct opening *opening, const struct thread *thread, int64_t position)
{
    if (!opening_is_private(opening))
        __atomic_store_n(last_used_of_its_file(opening), opening, __ATOMIC_RELAXED);
    opening->last_seen.position = position;
    opening->last_seen.thread = position == UNKNOWN ? NULL : thread;
    opening->last_seen.waits = thread->waits;
}

/* Processes that take turns wait for each other. A thread that has not waited since it last saw the
 * offset needs no lseek for it: should it have moved all the same, they are not taking turns. */
static int64_t position_before(struct opening *opening, const struct thread *thread, int fd)
{
    if (opening->last_seen.waits == thread->waits && opening->last_seen.thread == thread &&
        !opening->contended &&
        __atomic_load_n(last_used_of_its_file(opening), __ATOMIC_RELAXED) == opening)
        return opening->last_seen.position;
    expect_no_other_seek(opening, false);
    return position_of(fd);
}

void offsets_moving_unlocked(struct opening *opening)
{
    LOCKED(&opening->offset_lock);
    opening->never_private = true;
    opening->last_seen.thread = NULL;
    __atomic_store_n(last_used_of_its_file(opening), opening, __ATOMIC_RELAXED);
}

/* Nothing depends on such offsets, and under /proc they may not even be bytes. */
static long read_runtime_file(struct call *call, int fd, struct trace_read *read)
{
    long result = call_perform(call);
    int64_t after = result >= 0 ? position_of(fd) : UNKNOWN;
    read->offset = after >= result ? after - result : 0;
    return result;
}

static long read_unlocked(struct call *call, int fd, struct opening *opening,
                          struct trace_read *read)
{
    offsets_moving_unlocked(opening);
    int64_t before = position_of(fd);
    long result = call_perform(call);
    read->offset = before == UNKNOWN ? 0 : before;
    read->estimated = before == UNKNOWN || position_of(fd) != before + result;
    return result;
}

/* The kernel has said whether a private offset was where the calls that are seen had left it. */
static void weigh_trust(struct thread *thread, struct opening *opening, bool was_there)
{
    if (!was_there && opening->confirmations == CONFIRMATIONS_NEEDED)
        session_note_gap(
            thread, TRACE_GAP_OTHER,
            "a file's offset was moved by a call that is not hooked, so up to 63 reads "
            "may have a wrong offset; record with --engine ptrace");
    opening->moves_unseen |= !was_there;
    opening->confirmations =
        opening->moves_unseen ? 0 : MIN(opening->confirmations + 1, CONFIRMATIONS_NEEDED);
    opening->reads_on_trust = opening->confirmations == CONFIRMATIONS_NEEDED ? READS_ON_TRUST : 0;
}

void offsets_after_trusted_read(struct thread *thread, int fd, struct opening *opening,
                                struct trace_read *read)
{
    read->offset = opening->last_seen.position;
    opening->last_seen.position += read->length;
    opening->reads_on_trust--;
    /* Another thread may have forked meanwhile, or closed it. */
    read->estimated = !descriptors_unchanged(thread, fd, opening);
    if (!opening_is_private(opening)) {
        read->estimated |= position_of(fd) != opening->last_seen.position;
        opening->last_seen.thread = NULL;
    }
}

static long read_trusted(struct call *call, int fd, struct opening *opening,
                         struct trace_read *read)
{
    long result = call_perform(call);
    read->length = result;
    if (result >= 0)
        offsets_after_trusted_read(call->thread, fd, opening, read);
    return result;
}

static long read_locked(struct call *call, int fd, struct opening *opening, struct trace_read *read)
{
    struct thread *thread = call->thread;
    bool private = opening_is_private(opening);
    if (!private)
        host_hook_every_call(thread);
    int64_t before = private ? UNKNOWN : position_before(opening, thread, fd);
    long result = call_perform(call);
    if (result < 0)
        return result;

    int64_t after = position_of(fd);
    bool undisturbed = private || (after == before + result && !was_sought(opening));
    opening->contended |= !undisturbed;
    if (private && opening->last_seen.thread && after != UNKNOWN && !offsets_move_by_themselves &&
        opening_is_private(opening) && descriptors_unchanged(thread, fd, opening))
        weigh_trust(thread, opening, after == opening->last_seen.position + result);
    remember(opening, thread, after);
    read->offset = after >= result ? after - result : 0;
    /* Where sharers also seek, the offset can leave and come back between two looks. */
    read->estimated = after < result || !undisturbed || (opening->contended && opening->sought) ||
                      !descriptors_unchanged(thread, fd, opening);
    return result;
}

long offsets_read(struct call *call, int fd, struct opening *opening, struct trace_read *read)
{
    if (opening->is_runtime)
        return read_runtime_file(call, fd, read);
    if (!call->keeps_holding)
        return read_unlocked(call, fd, opening, read);
    LOCKED(&opening->offset_lock);
    return (opening_is_trusted(opening) ? read_trusted : read_locked)(call, fd, opening, read);
}

long offsets_move(struct call *call)
{
    struct opening spare;
    struct opening *opening = descriptors_find(call->thread, call->program.arguments[0], &spare);
    if (!opening || (opening->file && opening->is_runtime))
        return call_perform(call);

    const long *arguments = call->program.arguments;
    bool tells = call->program.number == SYS_lseek;
    bool seeks = tells && (arguments[1] || arguments[2] != SEEK_CUR);
    call->keeps_holding = true;
    LOCKED(&opening->offset_lock);
    bool private = opening_is_private(opening), counts = seeks && !private && seek_counters;
    if (!private)
        expect_no_other_seek(opening, counts);
    long result = call_perform(call);
    for (int row = 0; counts && row < SEEK_ROWS; row++)
        __atomic_fetch_sub(seek_counter(opening, row), 1, __ATOMIC_SEQ_CST);
    remember(opening, call->thread, tells && result >= 0 ? result : UNKNOWN);
    opening->sought |= seeks;
    return result;
}
