#include "tracer/ptrace/loads/loads.h"

static struct task *current;

void loads_select(struct task *task)
{
    current = task;
    guards = &task->space->guards;
}

/* Pages move away from the program on attaching, and to another second address at its mremap. */
static void note_move(uintptr_t from, uintptr_t to, size_t size)
{
    uintptr_t home = current->parked && !guards->stopped ? from : to;
    for (struct guard guard = {0}; !current->parked && current->call.number == SYS_mremap &&
                                   guard_table_next(&guards->table, guard.end, &guard);)
        if (from - guard_real_start(&guard) < guard_size(&guard))
            home = from - guard.displacement;
    if (home != to)
        lifeline_add_move(current, (struct rescue_move){to, home, size, 0});
}

static long remap_fixed(const long arguments[6])
{
    note_move(arguments[0], arguments[4], MIN(arguments[1] ?: arguments[2], arguments[2]));
    return inject_call6(current, SYS_mremap, arguments);
}

/* In page mode the only mapping moves, and the rescue code must know beforehand where to. */
static long remap_to_known_place(const long arguments[6])
{
    long result = guards_remap_tail(arguments, 0);
    /* Reserving a place takes address space that the call itself does not. */
    return result == -ENOMEM ? inject_call6(current, SYS_mremap, arguments) : result;
}

static long call(long number, const long arguments[6])
{
    /* Injecting would make the kernel forget the wait's mask. A page or two stay open instead. */
    if (current->call.is_guarded && !current->at_call_entry && tracee_left_masked_wait(current))
        return -EINTR;
    bool is_rescued_move = number == SYS_mremap && lifeline_serves(current);
    if (is_rescued_move && arguments[3] & MREMAP_FIXED)
        return remap_fixed(arguments);
    if (is_rescued_move && guards_may_page && arguments[1] && arguments[3] == MREMAP_MAYMOVE)
        return remap_to_known_place(arguments);
    return inject_call6(current, number, arguments);
}

static bool copy(void *ours, uintptr_t theirs, size_t size, bool inwards)
{
    return size == (inwards ? tracee_read(current, ours, theirs, size)
                            : tracee_write(current, theirs, ours, size));
}

static void *allocate(size_t size)
{
    return (void *)workspace_map(current, size);
}

static void release(void *address, size_t size)
{
    inject_call(current, SYS_munmap, (long)address, size);
}

static struct guard_thread *thread(void)
{
    return &current->guard;
}

static uintptr_t robust_list(struct robust_list_head *head)
{
    uintptr_t address = 0;
    size_t size;
    raw_syscall(SYS_get_robust_list, current->tid, &address, &size);
    return address && host_copy_in(head, address, sizeof *head) ? address : 0;
}

static bool is_own_process(long pid)
{
    const struct task *named = task_find(pid);
    return named && named->space == current->space;
}

static bool is_read_only(int fd)
{
    int mode;
    return descriptor_state(current->tid, fd, NULL, &mode) && mode == O_RDONLY;
}

static struct trace_stream *stream(void)
{
    return task_stream(current);
}

static uint32_t stack_of_load(struct frame_state state)
{
    return modules_stack(current, state.address, true, false);
}

static void guards_changed(void)
{
    stays_guards_changed(current);
}

void loads_become_host(const struct engine_settings *settings)
{
    /* No size is trusted: anyone may resize a file, and asking costs little beside a step. */
    static const struct guard_host HOST = {
        .call = call,
        .copy = copy,
        .allocate = allocate,
        .release = release,
        .thread = thread,
        .robust_list = robust_list,
        .is_own_process = is_own_process,
        .is_read_only = is_read_only,
        .stream = stream,
        .time_ns = now_ns,
        .stack_of_load = stack_of_load,
    };
    guard_host = &HOST;
    guards_on_change(guards_changed);
    guards_start(settings->load_mode, 0);
}

static uint32_t stack_of_call(UNUSED const struct program_call *program)
{
    return modules_stack(current, tracee_call_address(current), false, false);
}

static long perform(const struct program_call *program, const long arguments[6])
{
    return call(program->number, arguments);
}

struct program_call *loads_program_call(struct task *task)
{
    task->program_call = (struct program_call){task->call.number, {0}, stack_of_call, perform};
    memcpy(task->program_call.arguments, task->call.arguments, sizeof task->call.arguments);
    return &task->program_call;
}

void loads_enter_call(struct task *task)
{
    struct guarded_call *call = &task->guarded_call;
    if (!guards->table.count || task->call.is_32_bit)
        return;
    if (guards_may_page)
        guards_check_mutexes();
    call->program = loads_program_call(task);
    call->room = workspace_room(task);
    guards_begin_call(call);
    task->call.is_guarded = task->in_call = true;
    if (call->guarded)
        stop_set_arguments(&task->registers, call->arguments);
}

bool loads_exit_call(struct task *task, long *result)
{
    struct guarded_call *call = &task->guarded_call;
    if (!task->call.is_guarded)
        return true;
    if (call->guarded)
        stop_set_arguments(&task->registers, task->call.arguments);
    long seen = guards_end_call(call, *result);
    task->call.is_guarded = false;
    if (call->attempts)
        tracee_repeat_call(task);
    else if (seen != *result)
        task->registers.result = *result = seen;
    return !call->attempts;
}
