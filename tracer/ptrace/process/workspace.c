#include "tracer/ptrace/process/tracee.h"

enum {
    ROOMS = 64,
    ROOMS_SIZE = ROOMS * CALL_ROOM_SIZE
};

static size_t workspace_size(void)
{
    return 2 * page_size() + page_up(ROOMS_SIZE);
}

uintptr_t workspace_map(struct task *task, size_t size)
{
    long start = inject_call(task, SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return raw_failed(start) ? 0 : start;
}

bool workspace_open(struct task *task)
{
    struct space *space = task->space;
    if (space->workspace)
        return true;
    uintptr_t start = workspace_map(task, workspace_size());
    if (!start)
        return false;
    if (inject_call(task, SYS_mprotect, start, page_size(), PROT_READ | PROT_EXEC) != 0) {
        inject_call(task, SYS_munmap, start, workspace_size());
        return false;
    }
    space->workspace = g_new0(struct workspace, 1);
    space->workspace->code = start;
    space->workspace->data = start + page_size();
    signals_learn(task);
    /* From their next stop, the others stop at every call too. */
    for (GList *link = space->tasks.head; link; link = link->next) {
        struct task *other = link->data;
        if (other != task && !other->in_call && !other->parked)
            tracee_interrupt(other);
    }
    return true;
}

void workspace_close(struct task *task)
{
    inject_call(task, SYS_munmap, task->space->workspace->code, workspace_size());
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
