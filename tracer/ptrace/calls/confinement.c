/* A seccomp filter of the program's own may forbid the calls that we have it make. */
#include "common/seccomp.h"
#include "tracer/ptrace/calls/calls.h"

#include <linux/filter.h>

static const char FORBIDS[] =
    "loads are missing, because a process has a seccomp filter that may forbid the system calls "
    "that guarding needs; record with --loads off if they do not matter";
static const char UNREADABLE[] =
    "loads are missing, because a process has a seccomp filter that only root can check for the "
    "system calls that guarding needs; record as root, or with --loads off";

enum {
    FOR_GUARDS = 1,
    FOR_LIFELINE = 2,
    FOR_RUNTIME = 4,
};

static const struct need NEEDS[] = {
    {SYS_getpid, .uses = FOR_GUARDS, MAY_FAIL},
    {SYS_mmap, .uses = FOR_GUARDS, MAY_FAIL, WITH(2, PROT_NONE)},
    {SYS_mmap, .uses = FOR_GUARDS, MAY_FAIL, WITH(2, PROT_READ | PROT_WRITE)},
    {SYS_mprotect, .uses = FOR_GUARDS, WITH(2, PROT_NONE)},
    {SYS_mprotect, .uses = FOR_GUARDS, WITH(2, PROT_READ)},
    {SYS_mprotect, .uses = FOR_GUARDS, WITH(2, PROT_READ | PROT_WRITE)},
    {SYS_mprotect, .uses = FOR_GUARDS, MAY_FAIL, WITH(2, PROT_READ | PROT_EXEC)},
    {SYS_mremap, .uses = FOR_GUARDS},
    {SYS_munmap, .uses = FOR_GUARDS},
    {SYS_munlock, .uses = FOR_GUARDS, MAY_FAIL},
    {SYS_madvise, .uses = FOR_GUARDS, MAY_FAIL},
    {SYS_futex, .uses = FOR_GUARDS, MAY_FAIL, WITH(1, FUTEX_WAKE_PRIVATE)},
    {SYS_rt_sigaction, .uses = FOR_GUARDS},
    {SYS_futex, .uses = FOR_LIFELINE, MAY_FAIL, WITH(1, FUTEX_WAIT_PRIVATE)},
    {SYS_getpid, .uses = FOR_LIFELINE},
    {SYS_gettid, .uses = FOR_LIFELINE},
    {SYS_madvise, .uses = FOR_LIFELINE, WITH(2, MADV_WIPEONFORK)},
    {SYS_ppoll, .uses = FOR_LIFELINE, MAY_FAIL},
    {SYS_prctl, .uses = FOR_LIFELINE, MAY_FAIL, WITH(0, DISPATCH_OPTION)},
    {SYS_rt_sigprocmask, .uses = FOR_LIFELINE},
    {SYS_rt_sigreturn, .uses = FOR_LIFELINE},
    {SYS_rt_tgsigqueueinfo, .uses = FOR_LIFELINE, MAY_FAIL},
    {SYS_tgkill, .uses = FOR_LIFELINE, MAY_FAIL},

    {SYS_arch_prctl, .uses = FOR_RUNTIME},
    {SYS_clock_gettime, .uses = FOR_RUNTIME},
    {SYS_close, .uses = FOR_RUNTIME},
    {SYS_futex, .uses = FOR_RUNTIME},
    {SYS_getrusage, .uses = FOR_RUNTIME, MAY_FAIL},
    {SYS_lseek, .uses = FOR_RUNTIME},
    {SYS_madvise, .uses = FOR_RUNTIME, MAY_FAIL},
    {SYS_memfd_create, .uses = FOR_RUNTIME, MAY_FAIL},
    {SYS_mprotect, .uses = FOR_RUNTIME, MAY_FAIL},
    {SYS_rt_sigpending, .uses = FOR_RUNTIME},
    {SYS_rt_sigprocmask, .uses = FOR_RUNTIME},
};

/* The uses of ours that the current call may bar. */
static unsigned barred_by_call(const struct task *task)
{
    const long *arguments = task->call.arguments;
    int operation = arguments[0];
    bool is_prctl = task->call.number == SYS_prctl;
    if (is_prctl ? operation != PR_SET_SECCOMP : task->call.number != SYS_seccomp)
        return 0;
    long mode = is_prctl ? arguments[1] : operation + SECCOMP_MODE_STRICT;
    /* Libraries probe for seccomp with calls that cannot succeed. */
    if (mode == SECCOMP_MODE_STRICT)
        return is_prctl || !arguments[1] ? ~0U : 0;
    return mode == SECCOMP_MODE_FILTER && arguments[2]
               ? seccomp_bars(arguments[2], host_copy_in, NEEDS, COUNT_OF(NEEDS))
               : 0;
}

static bool bars_guarding(const struct task *task, unsigned barred)
{
    return barred & (FOR_GUARDS | (tracer_may_leave(task->space->settings) ? FOR_LIFELINE : 0));
}

bool confinement_bars_runtime(const struct task *task)
{
    return barred_by_call(task) & (FOR_GUARDS | FOR_RUNTIME);
}

void confinement_enter(struct task *task)
{
    if (task->call.number == SYS_prctl && (int)task->call.arguments[0] == DISPATCH_OPTION)
        task->dispatches = false; /* the program has a use of its own for it */
    if (!bars_guarding(task, barred_by_call(task)))
        return;
    if (!task->is_vfork_child || guards->table.count)
        workspace_retire(task, FORBIDS);
    task->process->refusal = FORBIDS;
}

static bool copy_own(void *to, uintptr_t from, size_t size)
{
    return memcpy(to, (const void *)from, size);
}

/* Filters that the tracer has too, such as a container's, let it make the same calls itself. */
void confinement_inspect(struct task *task)
{
    static struct sock_filter steps[BPF_MAXINSNS];
    long mode = proc_status_number(task->tid, "Seccomp"), size;
    if (mode == SECCOMP_MODE_DISABLED || (mode == proc_status_number(getpid(), "Seccomp") &&
                                          proc_status_number(task->tid, "Seccomp_filters") ==
                                              proc_status_number(getpid(), "Seccomp_filters")))
        return;
    long index = 0;
    for (; (size = ptrace(PTRACE_SECCOMP_GET_FILTER, task->tid, index, steps)) > 0; index++) {
        const struct sock_fprog filter = {size, steps};
        unsigned barred = seccomp_bars((uintptr_t)&filter, copy_own, NEEDS, COUNT_OF(NEEDS));
        task->process->bars_runtime |= barred & FOR_RUNTIME;
        if (bars_guarding(task, barred))
            task->process->refusal = FORBIDS;
    }
    if (!index)
        task->process->refusal = mode == SECCOMP_MODE_STRICT ? FORBIDS : UNREADABLE;
}
