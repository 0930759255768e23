/* The system calls that a thread makes without leaving translated code. */
#include "arch/runtime.h"
#include "common/syscalls.h"
#include "tracer/runtime/runtime.h"

enum {
    /* A process outside the tree that moves a position this soon is a concurrent reader. */
    FRESH_NS = 1000000,
    MOST_VECTORS = 64,
};

static bool is_bare(uintptr_t start, size_t size)
{
    struct guard_span span;
    return !guards_span_at(start, &span) && size <= span.end - start;
}

/* The tracer redirects any other. */
static bool uses_no_guard(long number, const long arguments[6])
{
    if (!runtime_self()->exchange->has_guards || number == SYS_lseek)
        return true;
    if (number == SYS_read || number == SYS_pread64 || number == SYS_write)
        return is_bare(arguments[1], arguments[2]);
    struct iovec parts[MOST_VECTORS];
    size_t count = arguments[2];
    if (count > MOST_VECTORS || !is_bare(arguments[1], count * sizeof *parts) ||
        !runtime_copy(parts, (const void *)arguments[1], count * sizeof *parts))
        return false;
    FOR_EACH_IN(part, parts, count)
        if (!is_bare((uintptr_t)part->iov_base, part->iov_len))
            return false;
    return true;
}

/* The tracer takes a position back by clearing `has_position`, and then looks at this. */
static void set_moving(struct runtime_exchange *exchange, int fd_plus_one)
{
    __atomic_store_n(&exchange->moving_fd_plus_one, fd_plus_one, __ATOMIC_SEQ_CST);
}

static bool is_ready(const struct runtime_file *file, int fd, bool uses_position)
{
    if (uses_position)
        set_moving(runtime_self()->exchange, fd + 1);
    bool ready = file->fd_plus_one == fd + 1 && (!uses_position || !file->id || file->has_position);
    if (uses_position && !(ready && file->id))
        set_moving(runtime_self()->exchange, 0);
    return ready;
}

/* NULL unless the call can be made here. */
static const struct runtime_file *take_file(int fd, bool uses_position)
{
    struct runtime_thread *self = runtime_self();
    const struct runtime_file *file = &self->exchange->files[fd % RUNTIME_FILES];
    if (!is_ready(file, fd, uses_position)) {
        self->latest.fd_plus_one = 0;
        runtime_ask(uses_position ? ASKS_POSITION : ASKS_FILE, fd);
        if (!is_ready(file, fd, uses_position))
            return NULL;
    }
    return file->id ? file : NULL;
}

static long make(long number, const long arguments[6])
{
    return raw_syscall6(number, arguments[0], arguments[1], arguments[2], arguments[3],
                        arguments[4], RUNTIME_PASSWORD);
}

static long position_of(int fd)
{
    return make(SYS_lseek, (long[6]){fd, 0, SEEK_CUR});
}

/* A write would move it unseen. */
static void remember(const struct runtime_file *file, long position, uint64_t now_ns)
{
    runtime_self()->latest = (__typeof__(runtime_self()->latest)){
        file->is_read_only && position >= 0 ? file->fd_plus_one : 0, position, now_ns};
}

static long read_file(long number, const long arguments[6], const struct runtime_file *file,
                      struct frame_state state)
{
    struct runtime_thread *self = runtime_self();
    const struct syscall_info *info = syscall_lookup(number);
    bool uses_position = info->offset == OFFSET_CURRENT;
    int fd = arguments[0];
    struct trace_read read = {.offset = arguments[3], .file = file->id, .call = info->call};
    uint64_t start_ns = runtime_time_ns();
    if (uses_position)
        read.offset =
            self->latest.fd_plus_one == fd + 1 && start_ns - self->latest.time_ns < FRESH_NS
                ? (long)self->latest.position
                : position_of(fd);
    if (disk_waits_begin(&self->disk, &self->writer, start_ns))
        start_ns = runtime_time_ns();
    long result = make(number, arguments);
    struct trace_timing timing = {0};
    read.time_ns = runtime_time_ns();
    disk_waits_end(&self->disk, &self->writer, start_ns, read.time_ns, &timing);
    if (result < 0)
        return result;

    read.length = result;
    if (uses_position) {
        long after = position_of(fd);
        read.estimated = after < 0 || (uint64_t)after != read.offset + result;
        read.offset = raw_failed(read.offset) ? 0 : read.offset;
        remember(file, after, read.time_ns);
    }
    read.estimated |= file->fd_plus_one != fd + 1; /* another thread has closed it */
    read.stack = runtime_stack_id(state);
    struct trace_stream *stream = runtime_stream();
    if (stream)
        trace_write_timed_read(stream, read, timing);
    return result;
}

/* Later loads must come after the call in the trace. */
static void resume_loads(void)
{
    struct runtime_thread *self = runtime_self();
    recorder_end_era(&self->recorder);
    recorder_follow_stream(&self->recorder);
    if (self->exchange->has_guards) {
        recorder_refresh(&self->recorder);
        runtime_mind_faults(true);
    }
}

bool runtime_read(long number, const long arguments[6], struct frame_state state, long *result)
{
    struct runtime_thread *self = runtime_self();
    int fd = arguments[0];
    bool uses_position = number != SYS_pread64 && number != SYS_preadv;
    if (!runtime_serves_call(number) || fd < 0 || fd == INT_MAX ||
        !uses_no_guard(number, arguments))
        return false;
    const struct runtime_file *file = take_file(fd, uses_position);
    if (!file)
        return false;
    runtime_mind_faults(false);
    if (number == SYS_lseek) {
        *result = make(number, arguments);
        remember(file, *result, runtime_time_ns());
    } else {
        *result = read_file(number, arguments, file, state);
    }
    if (uses_position)
        set_moving(self->exchange, 0);
    resume_loads();
    return *result != -EINTR; /* only the tracer can have interrupted it */
}

/* These neither look at nor change the thread's registers, its signals or its code. */
static bool is_passable(long number)
{
    switch (syscall_lookup(number)->role) {
    case SYSCALL_READ:
    case SYSCALL_OPEN:
    case SYSCALL_RECEIVE:
    case SYSCALL_SEND:
    case SYSCALL_CLOSE:
    case SYSCALL_FCNTL:
    case SYSCALL_MOVE:
    case SYSCALL_MARKER:
    case SYSCALL_LIST:
    case SYSCALL_PREFETCH:
        return true;
    default:
        return number == SYS_futex || number == SYS_pwrite64 || number == SYS_fstat ||
               number == SYS_sendto || number == SYS_recvfrom || number == SYS_clock_gettime ||
               number == SYS_sched_yield || number == SYS_getpid || number == SYS_getppid ||
               number == SYS_gettid || number == SYS_brk;
    }
}

bool runtime_other_call(long number, const long arguments[6], long *result)
{
    struct runtime_exchange *exchange = runtime_self()->exchange;
    runtime_self()->latest.fd_plus_one = 0;
    const bool is_between_loads = exchange->passes_only_writes;
    if (!exchange->may_pass_calls || !is_passable(number) ||
        (is_between_loads && (number != SYS_write || !uses_no_guard(number, arguments))))
        return false;
    if (is_between_loads)
        runtime_mind_faults(false);
    bool is_made = runtime_pass(number, arguments, exchange->masks, &exchange->hold.kept, result);
    if (is_between_loads)
        resume_loads();
    return is_made;
}
