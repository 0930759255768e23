#include "common/raw_memory.h"
#include "preload/accounting.h"
#include "preload/entry/entry.h"
#include "preload/entry/seccomp.h"
#include "preload/files/descriptors.h"
#include "preload/session.h"
#include "preload/signals/signals.h"
#include "tracer/loads/loads.h"

#include <linux/prctl.h>
#include <linux/seccomp.h>

#define RAN_ON ", and ran on untraced; record with --engine ptrace"

bool confinement_bars_shim;

/* What recording takes. Where a call may fail, the trace says what that lost. */
static const struct {
    int number;
    bool may_fail;
    int third_argument;
} NEEDED[] = {
    {SYS_fstat, false, 0},
    {SYS_futex, false, 0},
    {SYS_gettid, false, 0},
    {SYS_rt_sigprocmask, false, 0},
    {SYS_rt_sigreturn, false, 0},
    {SYS_rt_tgsigqueueinfo, false, 0},
    {SYS_lseek, true, 0},
    {SYS_madvise, true, RAW_POPULATE_WRITE},
    {SYS_mmap, true, PROT_READ | PROT_WRITE},
    {SYS_mprotect, true, PROT_NONE},
    {SYS_mremap, true, 0},
    {SYS_munmap, true, 0},
    {SYS_prlimit64, true, 0},
    {SYS_readlinkat, true, 0},
    {SYS_truncate, true, 0},
};

static bool allows_recording(uintptr_t filter)
{
    for (size_t i = 0; i < sizeof NEEDED / sizeof *NEEDED; i++) {
        enum verdict verdict = seccomp_verdict(filter, NEEDED[i].number, NEEDED[i].third_argument);
        if (verdict == VERDICT_FATAL || (verdict == VERDICT_FAILS && !NEEDED[i].may_fail))
            return false;
    }
    return true;
}

static bool allows_accounting(uintptr_t filter)
{
    static const int CALLS[] = {SYS_openat, SYS_read, SYS_close, SYS_getrusage};
    for (size_t i = 0; i < sizeof CALLS / sizeof *CALLS; i++)
        if (seccomp_verdict(filter, CALLS[i], 0) != VERDICT_ALLOWED)
            return false;
    return true;
}

/* Gives the program back its mappings and its signals. */
static long stand_aside(struct call *call, const char *why)
{
    session_note_gap(call->thread, TRACE_GAP_OTHER, why);
    session.recording = false;
    loads_phase_changed();
    guards_stop(NULL);
    masks_reveal_blocked(call->thread, call->frame, true);
    actions_hand_back(call->thread->signals.actions);
    confinement_bars_shim = true;
    hook_frame_go_native(call->frame);
    return call->program.number;
}

/* Libraries probe for seccomp with calls that cannot succeed. */
static long enter_sandbox(struct call *call, bool strict, uintptr_t filter)
{
    if (call->thread->is_guest || (!strict && !filter))
        return call_perform(call);
    if (strict || !allows_recording(filter))
        return stand_aside(
            call, "a process forbade itself system calls that tracing needs, with seccomp" RAN_ON);
    if (!allows_accounting(filter))
        accounting_stop();
    return call_perform(call);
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
        if (operation == PR_SET_TSC && arguments[1] == PR_TSC_SIGSEGV && !call->thread->is_guest)
            return stand_aside(call, "a process forbade itself the time-stamp counter" RAN_ON);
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
