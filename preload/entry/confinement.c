#include "common/raw_memory.h"
#include "preload/entry/entry.h"
#include "preload/files/descriptors.h"
#include "preload/signals/signals.h"

#include <linux/prctl.h>

enum {
    SET_MEMORY_DENY_WRITE_EXECUTE = 65, /* PR_SET_MDWE, since Linux 6.3 */
    ALL_RIGHTS = PROT_READ | PROT_WRITE | PROT_EXEC,
    OPENS = USE_OPENING | USE_ACCOUNTING | USE_FORK | USE_EXEC,
};

/*
 * Every system call that the shim makes once it has started, and under USE_EXEC those of its start.
 * Where a call may fail, the trace says what that lost. test_sandboxes.py finds any that is
 * missing.
 */
static const struct need NEEDS[] = {
    {SYS_clock_gettime, .uses = USE_RECORDING, WITH(0, CLOCK_MONOTONIC)},
    {SYS_fstat, .uses = USE_RECORDING},
    {SYS_futex, .uses = USE_RECORDING, WITH(1, FUTEX_WAIT_PRIVATE)},
    {SYS_futex, .uses = USE_RECORDING, WITH(1, FUTEX_WAKE_PRIVATE)},
    {SYS_getpid, .uses = USE_RECORDING},
    {SYS_gettid, .uses = USE_RECORDING},
    {SYS_rt_sigaction, .uses = USE_RECORDING},
    {SYS_rt_sigprocmask, .uses = USE_RECORDING},
    {SYS_rt_sigreturn, .uses = USE_RECORDING},
    {SYS_rt_tgsigqueueinfo, .uses = USE_RECORDING},
    {SYS_futex, .uses = USE_RECORDING, MAY_FAIL, WITH(1, FUTEX_WAKE_OP_PRIVATE)},
    {SYS_geteuid, .uses = USE_RECORDING, MAY_FAIL},
    {SYS_lseek, .uses = USE_RECORDING, MAY_FAIL},
    {SYS_madvise, .uses = USE_RECORDING, MAY_FAIL, WITH(2, RAW_POPULATE_WRITE)},
    {SYS_mmap, .uses = USE_RECORDING, MAY_FAIL, WITH(2, PROT_READ | PROT_WRITE)},
    {SYS_mprotect, .uses = USE_RECORDING, MAY_FAIL, WITH(2, PROT_NONE)},
    {SYS_mremap, .uses = USE_RECORDING, MAY_FAIL},
    {SYS_munmap, .uses = USE_RECORDING, MAY_FAIL},
    {SYS_newfstatat, .uses = USE_RECORDING, MAY_FAIL},
    {SYS_prlimit64, .uses = USE_RECORDING, MAY_FAIL, WITH(2, 0)},
    {SYS_readlinkat, .uses = USE_RECORDING, MAY_FAIL},
    {SYS_rt_sigpending, .uses = USE_RECORDING, MAY_FAIL},
    {SYS_sched_yield, .uses = USE_RECORDING, MAY_FAIL},
    {SYS_truncate, .uses = USE_RECORDING, MAY_FAIL},

    {SYS_openat, .uses = OPENS, MAY_FAIL},
    {SYS_read, .uses = OPENS, MAY_FAIL},
    {SYS_write, .uses = OPENS, MAY_FAIL},
    {SYS_close, .uses = OPENS},
    {SYS_unlinkat, .uses = OPENS, MAY_FAIL},
    {SYS_renameat, .uses = OPENS, MAY_FAIL},
    {SYS_getrusage, .uses = USE_ACCOUNTING | USE_DISK_COUNTS},
    {SYS_clock_gettime, .uses = USE_DISK_COUNTS, WITH(0, CLOCK_THREAD_CPUTIME_ID)},
    {SYS_statfs, .uses = USE_DISK_COUNTS},
    {SYS_getsockname, .uses = USE_SOCKETS},
    {SYS_getsockopt, .uses = USE_SOCKETS},
    {SYS_ioctl, .uses = USE_SOCKETS},
    {SYS_mkdirat, .uses = USE_SOCKETS},
    {SYS_name_to_handle_at, .uses = USE_HANDLES, MAY_FAIL},
    {SYS_statx, .uses = USE_HANDLES, MAY_FAIL},
    {SYS_clone, .uses = USE_OWN_THREAD},
    {SYS_close_range, .uses = USE_OWN_THREAD},
    {SYS_exit, .uses = USE_OWN_THREAD},
    {SYS_process_vm_readv, .uses = USE_KERNEL_COPY},
    {SYS_process_vm_writev, .uses = USE_KERNEL_COPY},
    {SYS_mprotect, .uses = USE_PATCHING | USE_LOADS | USE_EXEC, WITH(2, ALL_RIGHTS)},
    {SYS_mprotect, .uses = USE_PATCHING | USE_EXEC, WITH(2, PROT_READ | PROT_EXEC)},

    {SYS_mmap, .uses = USE_LOADS | USE_EXEC, MAY_FAIL, WITH(2, PROT_READ)},
    {SYS_mmap, .uses = USE_LOADS, MAY_FAIL, WITH(2, PROT_NONE)},
    {SYS_mprotect, .uses = USE_LOADS},
    {SYS_mremap, .uses = USE_LOADS},
    {SYS_munmap, .uses = USE_LOADS},
    {SYS_futex, .uses = USE_LOADS},
    {SYS_madvise, .uses = USE_LOADS, MAY_FAIL},
    {SYS_arch_prctl, .uses = USE_LOADS},
    {SYS_brk, .uses = USE_LOADS, MAY_FAIL},
    {SYS_fcntl, .uses = USE_LOADS, MAY_FAIL, WITH(1, F_GETFL)},
    {SYS_get_robust_list, .uses = USE_LOADS, MAY_FAIL},
    {SYS_munlock, .uses = USE_LOADS, MAY_FAIL},
    {SYS_shmctl, .uses = USE_LOADS, MAY_FAIL},
    {SYS_tgkill, .uses = USE_LOADS, MAY_FAIL, WITH(2, 0)},

    {SYS_clock_gettime, .uses = USE_FORK | USE_EXEC},
    {SYS_fchmod, .uses = USE_FORK | USE_EXEC, MAY_FAIL},
    {SYS_fcntl, .uses = USE_FORK | USE_EXEC, MAY_FAIL, WITH(1, F_OFD_SETLK)},
    {SYS_uname, .uses = USE_FORK | USE_EXEC, MAY_FAIL},
    {SYS_faccessat, .uses = USE_EXEC, MAY_FAIL},
    {SYS_fgetxattr, .uses = USE_EXEC, MAY_FAIL},
    {SYS_fstatfs, .uses = USE_EXEC, MAY_FAIL},
    {SYS_getcwd, .uses = USE_EXEC, MAY_FAIL},
    {SYS_getegid, .uses = USE_EXEC, MAY_FAIL},
    {SYS_getgid, .uses = USE_EXEC, MAY_FAIL},
    {SYS_getppid, .uses = USE_EXEC, MAY_FAIL},
    {SYS_getuid, .uses = USE_EXEC, MAY_FAIL},
    {SYS_getxattr, .uses = USE_EXEC, MAY_FAIL},
    {SYS_statfs, .uses = USE_EXEC, MAY_FAIL},

    {SYS_socket, .uses = USE_HANDOVER, MAY_FAIL, WITH(0, AF_UNIX)},
    {SYS_connect, .uses = USE_HANDOVER, MAY_FAIL},
    {SYS_getsockopt, .uses = USE_HANDOVER, MAY_FAIL},
    {SYS_prctl, .uses = USE_HANDOVER, MAY_FAIL},
    {SYS_sendto, .uses = USE_HANDOVER, MAY_FAIL},
    {SYS_recvfrom, .uses = USE_HANDOVER},
    {SYS_seccomp, .uses = USE_HANDOVER, MAY_FAIL},
};

/* libunwind's, for --stacks. */
static const struct need UNWINDER_NEEDS[] = {
    {SYS_mincore, .uses = USE_RECORDING, MAY_FAIL}, {SYS_msync, .uses = USE_RECORDING, MAY_FAIL},
    {SYS_pipe2, .uses = USE_RECORDING, MAY_FAIL},   {SYS_read, .uses = USE_RECORDING, MAY_FAIL},
    {SYS_write, .uses = USE_RECORDING, MAY_FAIL},
};

#define USES_BARRED_BY(filter, needs) seccomp_bars(filter, host_copy_in, needs, COUNT_OF(needs))

void confinement_start(void)
{
    if (barred_uses & USE_LOADS)
        guards_stop(
            "loads are missing, because a process forbade itself system calls that guarding "
            "needs, with seccomp or prctl; record with --loads off if they do not matter");
}

/* Gives the program back its mappings and its signals. After vfork, only the child steps out. */
static long stand_aside(struct call *call, const char *why)
{
    struct thread *thread = call->thread;
    session_note_gap(thread, TRACE_GAP_OTHER, why);
    thread->stands_aside = thread == thread_sole_guest && thread->signals.actions != &main_actions;
    session.recording &= thread->stands_aside;
    loads_phase_changed();
    if (guards_in_use || !thread->stands_aside)
        guards_stop(NULL);
    masks_reveal_blocked(thread, call->frame, true);
    actions_hand_back(thread->signals.actions);
    barred_uses |= thread->stands_aside ? 0 : USE_RECORDING;
    threads_wait_for_others(thread);
    hook_frame_go_native(call->frame);
    return call->program.number;
}

static long give_up(struct call *call, unsigned uses)
{
    if (uses & USE_RECORDING || (uses && call->thread->is_guest))
        return stand_aside(call, "a process" BARRED_BY_SECCOMP);
    session.sandbox_bars |= uses;
    barred_uses |= uses;
    confinement_start();
    if (uses) /* the filter may be for all threads */
        threads_wait_for_others(call->thread);
    return call_perform(call);
}

/* Libraries probe for seccomp with calls that cannot succeed, and have no filter. */
static long enter_sandbox(struct call *call, bool strict, uintptr_t filter)
{
    unsigned uses = strict ? USE_RECORDING : filter ? USES_BARRED_BY(filter, NEEDS) : 0;
    if (filter && session.whole_stacks)
        uses |= USES_BARRED_BY(filter, UNWINDER_NEEDS);
    return give_up(call, uses);
}

/* Many programs set the ids that they already have. */
static bool changes_user(const struct call *call)
{
    long number = call->program.number, user = raw_syscall(SYS_geteuid);
    int count = number == SYS_setresuid ? 3 : number == SYS_setreuid ? 2 : 1;
    for (int i = 0; i < count; i++) {
        uint32_t wanted = call->program.arguments[i];
        if (wanted != UINT32_MAX && wanted != user)
            return true;
    }
    return false;
}

/* The process may be about to lose the right to lengthen its trace file, or sight of /proc. */
static long lose_access(struct call *call)
{
    long number = call->program.number;
    bool changes_root = number == SYS_chroot || number == SYS_pivot_root || number == CALL_FCHROOT;
    if (session.recording && !call->thread->is_guest && (changes_root || changes_user(call)))
        trace_writer_extend_ahead(&session.writer);
    if (changes_root)
        descriptors_name_all(call->thread);
    return call_perform(call);
}

long confinement_call(struct call *call)
{
    const long *arguments = call->program.arguments;
    int operation = (int)arguments[0];
    switch (call->program.number) {
    case SYS_prctl:
        if (operation == PR_SET_TSC && arguments[1] == PR_TSC_SIGSEGV)
            return stand_aside(call, "a process forbade itself the time-stamp counter, and ran on "
                                     "untraced; record with --engine ptrace");
        if (operation == SET_MEMORY_DENY_WRITE_EXECUTE && arguments[1])
            return give_up(call, USE_PATCHING | USE_LOADS | USE_EXEC);
        if (operation != PR_SET_SECCOMP)
            return call_perform(call);
        return enter_sandbox(call, arguments[1] == SECCOMP_MODE_STRICT,
                             arguments[1] == SECCOMP_MODE_FILTER ? arguments[2] : 0);
    case SYS_seccomp:
        return enter_sandbox(call, operation == SECCOMP_SET_MODE_STRICT && !arguments[1],
                             operation == SECCOMP_SET_MODE_FILTER ? arguments[2] : 0);
    default:
        return lose_access(call);
    }
}
