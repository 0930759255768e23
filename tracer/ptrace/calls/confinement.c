/* A seccomp filter of the program's own may forbid the calls that we have it make. */
#include "common/seccomp.h"
#include "tracer/ptrace/calls/calls.h"

#include <linux/audit.h>
#include <linux/filter.h>

static const char FORBIDS[] =
    "loads are missing, because a process has a seccomp filter that may forbid the system calls "
    "that guarding needs; record with --loads off if they do not matter";
static const char UNREADABLE[] =
    "loads are missing, because a process has a seccomp filter that only root can check for the "
    "system calls that guarding needs; record as root, or with --loads off";

/* The argument is known unless its index is negative. */
static const struct need {
    int number, index, value;
    enum verdict worst;
    bool is_for_lifeline;
} NEEDS[] = {
    {SYS_getpid, -1, 0, VERDICT_FAILS, false},
    {SYS_mmap, 2, PROT_NONE, VERDICT_FAILS, false},
    {SYS_mmap, 2, PROT_READ | PROT_WRITE, VERDICT_FAILS, false},
    {SYS_mprotect, 2, PROT_NONE, VERDICT_ALLOWED, false},
    {SYS_mprotect, 2, PROT_READ, VERDICT_ALLOWED, false},
    {SYS_mprotect, 2, PROT_READ | PROT_WRITE, VERDICT_ALLOWED, false},
    {SYS_mprotect, 2, PROT_READ | PROT_EXEC, VERDICT_FAILS, false},
    {SYS_mremap, -1, 0, VERDICT_ALLOWED, false},
    {SYS_munmap, -1, 0, VERDICT_ALLOWED, false},
    {SYS_munlock, -1, 0, VERDICT_FAILS, false},
    {SYS_madvise, -1, 0, VERDICT_FAILS, false},
    {SYS_futex, 1, FUTEX_WAKE_PRIVATE, VERDICT_FAILS, false},
    {SYS_rt_sigaction, -1, 0, VERDICT_ALLOWED, false},
    {SYS_futex, 1, FUTEX_WAIT_PRIVATE, VERDICT_FAILS, true},
    {SYS_getpid, -1, 0, VERDICT_ALLOWED, true},
    {SYS_gettid, -1, 0, VERDICT_ALLOWED, true},
    {SYS_madvise, 2, MADV_WIPEONFORK, VERDICT_ALLOWED, true},
    {SYS_ppoll, -1, 0, VERDICT_FAILS, true},
    {SYS_prctl, 0, DISPATCH_OPTION, VERDICT_FAILS, true},
    {SYS_rt_sigprocmask, -1, 0, VERDICT_ALLOWED, true},
    {SYS_rt_sigreturn, -1, 0, VERDICT_ALLOWED, true},
    {SYS_rt_tgsigqueueinfo, -1, 0, VERDICT_FAILS, true},
    {SYS_tgkill, -1, 0, VERDICT_FAILS, true},
};

static bool allows_guarding(const struct task *task, uintptr_t filter,
                            bool (*copy_in)(void *, uintptr_t, size_t))
{
    for (const struct need *need = NEEDS; need < NEEDS + G_N_ELEMENTS(NEEDS); need++) {
        struct seccomp_question question = {
            {.nr = need->number, .arch = NATIVE_AUDIT_ARCH}, 0, copy_in};
        if (need->index >= 0) {
            question.known_arguments = 1U << need->index;
            question.call.args[need->index] = need->value;
        }
        if ((!need->is_for_lifeline || tracer_may_leave(task->space->settings)) &&
            seccomp_verdict(filter, &question) > need->worst)
            return false;
    }
    return true;
}

void confinement_enter(struct task *task)
{
    const long *arguments = task->call.arguments;
    int operation = arguments[0];
    bool is_prctl = task->call.number == SYS_prctl;
    if (is_prctl && operation == DISPATCH_OPTION)
        task->dispatches = false; /* the program has a use of its own for it */
    if (is_prctl ? operation != PR_SET_SECCOMP : task->call.number != SYS_seccomp)
        return;
    long mode = is_prctl ? arguments[1] : operation + SECCOMP_MODE_STRICT;
    /* Libraries probe for seccomp with calls that cannot succeed. */
    bool forbids = mode == SECCOMP_MODE_STRICT
                       ? is_prctl || !arguments[1]
                       : mode == SECCOMP_MODE_FILTER && arguments[2] &&
                             !allows_guarding(task, arguments[2], host_copy_in);
    if (!forbids)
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
    for (; (size = ptrace(PTRACE_SECCOMP_GET_FILTER, task->tid, index, steps)) > 0; index++)
        if (!allows_guarding(task, (uintptr_t) & (struct sock_fprog){size, steps}, copy_own))
            task->process->refusal = FORBIDS;
    if (!index)
        task->process->refusal = mode == SECCOMP_MODE_STRICT ? FORBIDS : UNREADABLE;
}
