/* Tells threads in the runtime that what they remember has changed. */
#include "tracer/ptrace/stays/stays.h"

static void raise_alarms(const struct berth *berth)
{
    struct iovec places[RUNTIME_ALARMS];
    uint8_t values[RUNTIME_ALARMS];
    size_t count = 0;
    for (; count < RUNTIME_ALARMS && berth->exchange->alarms[count].address; count++) {
        places[count] = (struct iovec){(void *)berth->exchange->alarms[count].address, 1};
        values[count] = berth->exchange->alarms[count].value;
    }
    process_vm_writev(berth->task->tid, &(struct iovec){values, count}, 1, places, count, 0);
}

static void tell_berth(void *data, void *news)
{
    struct berth *berth = data;
    struct runtime_exchange *exchange = berth->exchange;
    if (berth->task) {
        exchange->phase = berth->task->process->phase;
        exchange->has_guards = berth->task->space->guards.table.count;
    }
    __atomic_fetch_or(&exchange->news, GPOINTER_TO_UINT(news), __ATOMIC_SEQ_CST);
    if (berth->task && berth->is_inside)
        raise_alarms(berth);
}

void news_tell(struct space *space, enum runtime_news news)
{
    if (!space->stays)
        return;
    FOR_EACH_TASK(task, space)
        if (task->berth)
            tell_berth(task->berth, GUINT_TO_POINTER(news));
    g_queue_foreach(&space->stays->spare_berths, tell_berth, GUINT_TO_POINTER(news));
}

bool news_recall(struct space *space)
{
    bool any_inside = false;
    FOR_EACH_TASK(task, space) {
        if (!task->berth || !task->berth->is_inside)
            continue;
        any_inside = true;
        if (!task->berth->exchange->hold.kept)
            tracee_interrupt(task);
    }
    return any_inside;
}

bool news_bar(struct space *space)
{
    stays_of(space)->is_barred = true;
    return news_recall(space);
}

/* When guards give way, as at a limit or on detaching, so does the runtime's memory. */
void stays_guards_changed(struct task *task)
{
    news_tell(task->space, NEWS_OF_GUARDS);
    if (!guards->stopped || !task->space->stays)
        return;
    news_bar(task->space);
    berths_remove(task);
}

void stays_modules_changed(struct space *space)
{
    news_tell(space, NEWS_OF_MODULES);
}

/* A marker may be for the whole tree, and its reader may go on to look at the trace. */
void stays_phase_changed(void)
{
    FOR_EACH_BERTH(berth)
    tell_berth(berth, GUINT_TO_POINTER(NEWS_OF_PHASE));
    stays_copy_records();
}

static void code_changed(struct space *space, uintptr_t start, size_t size)
{
    struct guard_table *told = &space->stays->code;
    if (!guard_table_piece(told, start, page_up(start + size), &(struct guard){0}))
        return;
    guard_table_remove(told, 0, UINTPTR_MAX);
    news_tell(space, NEWS_OF_CODE);
}

void news_of_memory_call(struct task *task, long result)
{
    const long number = task->call.number, *arguments = task->call.arguments;
    if (number == SYS_munmap || number == SYS_mprotect || number == SYS_pkey_mprotect ||
        number == SYS_mremap)
        code_changed(task->space, arguments[0], arguments[1]);
    if ((number == SYS_mmap || number == SYS_mremap) && !raw_failed(result))
        code_changed(task->space, result, arguments[number == SYS_mmap ? 1 : 2]);
}

void stays_forget_files(const GHashTable *files, unsigned first, unsigned last)
{
    FOR_EACH_BERTH(berth)
    {
        if (berth->task->files != files)
            continue;
        for (uint64_t fd = first; fd <= last && fd - first < RUNTIME_FILES; fd++) {
            struct runtime_file *file = &berth->exchange->files[fd % RUNTIME_FILES];
            if ((unsigned)file->fd_plus_one - 1 - first <= last - first)
                file->fd_plus_one = 0;
        }
        leases_end(berth->task, first, last);
    }
}

static bool is_moving(const struct berth *berth, int fd)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return berth->is_inside && berth->exchange->moving_fd_plus_one == fd + 1;
}

/* A thread that is still at it after the second look has yet to see that it must leave. */
bool stay_yields_position(struct task *task, int fd)
{
    struct berth *berth = task->berth;
    berth->exchange->files[(unsigned)fd % RUNTIME_FILES].has_position = false;
    if (!is_moving(berth, fd))
        return true;
    berth->exchange->hold.kept = true;
    return !is_moving(berth, fd);
}
