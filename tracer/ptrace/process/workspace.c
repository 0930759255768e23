#include "tracer/ptrace/process/tracee.h"

enum {
    ROOMS = 64,
    ROOMS_SIZE = ROOMS * CALL_ROOM_SIZE
};

/* The rescue code and its area if there are any, a page of code, one of data, and the rooms. */
static size_t rescue_size(const struct space *space)
{
    return tracer_may_leave(space->settings)
               ? page_up(RESCUE_CODE_SIZE + sizeof(struct rescue_area))
               : 0;
}

static size_t workspace_size(const struct space *space)
{
    return stays_code_size(space->settings) + rescue_size(space) + 2 * page_size() +
           page_up(ROOMS_SIZE);
}

uintptr_t workspace_map(struct task *task, size_t size)
{
    /* The kernel would give out the program's latest hole, which it may expect to stay empty. */
    const uintptr_t below_stack = 384ULL << 30, region_size = 64ULL << 30;
    static uintptr_t taken;
    uintptr_t hint = page_down(stop_frame(&task->registers).stack_pointer) - below_stack + taken;
    taken = (taken + size) % region_size;
    long start = inject_call(task, SYS_mmap, hint, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return raw_failed(start) ? 0 : start;
}

bool workspace_open(struct task *task)
{
    struct space *space = task->space;
    if (space->workspace)
        return true;
    uintptr_t start = workspace_map(task, workspace_size(space));
    uintptr_t rescue = start + stays_code_size(space->settings), code = rescue + rescue_size(space);
    if (!start)
        return false;
    bool has_lifeline = code > rescue;
    if (has_lifeline) {
        tracee_write(task, rescue, rescue_start, rescue_end - rescue_start);
        tracee_write(task, rescue + RESCUE_CODE_SIZE + offsetof(struct rescue_area, page_size),
                     &(size_t){page_size()}, sizeof(size_t));
    }
    if (inject_call(task, SYS_mprotect, code, page_size(), PROT_READ | PROT_EXEC) != 0 ||
        (has_lifeline &&
         inject_call(task, SYS_mprotect, rescue, RESCUE_CODE_SIZE, PROT_READ | PROT_EXEC) != 0)) {
        inject_call(task, SYS_munmap, start, workspace_size(space));
        return false;
    }
    space->workspace = on_heap((struct workspace){start, code, code + page_size(),
                                                  .rescue = has_lifeline ? rescue : 0,
                                                  .has_lifeline = has_lifeline});
    lifeline_tie(task);
    signals_learn(task);
    if (has_lifeline)
        lifeline_set_dispatch(task, true);
    /* From their next stop, the others stop at every call too. */
    FOR_EACH_TASK(other, space)
        if (other != task && !other->in_call && !other->parked)
            tracee_interrupt(other);
    return true;
}

void workspace_retire(struct task *task, const char *why)
{
    struct workspace *workspace = task->space->workspace;
    guards_stop(why);
    if (!workspace || !workspace->rescue)
        return;
    lifeline_set_dispatch(task, false);
    FOR_EACH_TASK(each, task->space) {
        tripwire_remove(each);
        if (each->wire.skips_calls)
            tracee_interrupt(each);
    }
    signals_hand_back(task);
    lifeline_cut(task);
}

void workspace_close(struct task *task)
{
    struct space *space = task->space;
    bool is_unused = true;
    FOR_EACH_TASK(other, space)
        if (other->parked && other->dispatches)
            is_unused &= inject_call(other, SYS_prctl, DISPATCH_OPTION) == 0;
    workspace_retire(task, NULL);
    FOR_EACH_TASK(other, space) {
        signals_show_mask(other);
        tracee_store_registers(other);
    }
    if (is_unused)
        inject_call(task, SYS_munmap, space->workspace->start, workspace_size(space));
}

bool workspace_set_code(struct task *task, const uint8_t code[REMOTE_CODE_SIZE])
{
    struct workspace *workspace = task->space->workspace;
    uint64_t words[G_N_ELEMENTS(workspace->code_words)];
    memcpy(words, code, sizeof words);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (words[i] != workspace->code_words[i] &&
            ptrace(PTRACE_POKETEXT, task->tid, workspace->code + i * sizeof *words, words[i]) != 0)
            return false;
        workspace->code_words[i] = words[i];
    }
    return true;
}

uintptr_t workspace_room(const struct task *task)
{
    uintptr_t rooms = task->space->workspace->data + page_size();
    return task->place < ROOMS ? rooms + task->place * CALL_ROOM_SIZE : 0;
}
