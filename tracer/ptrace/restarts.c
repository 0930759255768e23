#include "tracer/ptrace/stops.h"

static const uint64_t FOR_EVER = UINT64_MAX;

static bool was_interrupted(const struct task *task)
{
    long number = task->registers.call_number;
    return !stop_runs_32_bit_code(&task->registers) && number >= 0 &&
           task->registers.result == -EINTR && number != SYS_close && number != SYS_connect;
}

void restarts_after_tracer(struct task *task)
{
    if (task->interrupted && was_interrupted(task))
        task->registers.result = -RESTART_UNLESS_HANDLED;
    task->interrupted = false;
}

static uint64_t timeout_at(uintptr_t address)
{
    struct timespec timeout;
    if (!host_copy_in(&timeout, address, sizeof timeout) || timeout.tv_sec > INT32_MAX)
        return FOR_EVER;
    return timeout.tv_sec * 1000000000 + timeout.tv_nsec;
}

/* In ns; 0 for a call that is not known to be a plain wait. */
static uint64_t timeout_of_wait(struct task *task)
{
    long arguments[6];
    stop_get_arguments(&task->registers, arguments);
    switch (task->registers.call_number) {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return (int)arguments[3] < 0 ? FOR_EVER : (int)arguments[3] * 1000000ULL;
    case SYS_epoll_pwait2:
    case SYS_semtimedop:
        return timeout_at(arguments[3]);
    case SYS_rt_sigtimedwait:
        return timeout_at(arguments[2]);
    case SYS_io_getevents:
        return timeout_at(arguments[4]);
    case SYS_semop:
        return FOR_EVER;
    default:
        return 0;
    }
}

/* Whether a handler is to end the wait, where the kernel no longer asks that. */
static bool fails_for_handler(struct task *task, int signal)
{
    long result = task->registers.result;
    if ((result != -EINTR && result != -RESTART_UNLESS_HANDLED) || !CALLS_REWIND_EARLY ||
        task->registers.call_number < 0 ||
        !(proc_status_mask(task->tid, "SigCgt") & SIGNAL_BIT(signal)))
        return false;
    task->registers.result = -EINTR;
    return true;
}

void restarts_after_signal(struct task *task, int signal)
{
    if (fails_for_handler(task, signal))
        return;
    /* Job control fails these calls untraced too. */
    if (!was_interrupted(task) || signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN ||
        signal == SIGTTOU || signal == SIGCONT)
        return;
    /* A restart waits the whole time again, so a stream of signals must not be hidden for ever. */
    uint64_t timeout = timeout_of_wait(task), now = now_ns();
    if (timeout != FOR_EVER && (!timeout || now - task->wait_restarted_ns < timeout))
        return;
    task->wait_restarted_ns = now;
    task->registers.result = -RESTART_UNLESS_HANDLED;
}

void restarts_futexes_afresh(struct space *space)
{
    FOR_EACH_TASK(task, space) {
        long number = task->registers.call_number, arguments[6];
        stop_get_arguments(&task->registers, arguments);
        /* After one restart the call's number is gone, but its arguments are still there. */
        int command = arguments[1] & FUTEX_CMD_MASK;
        bool is_futex =
            number == SYS_futex || (number == SYS_restart_syscall && arguments[3] &&
                                    (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET));
        if (task->parked && is_futex && task->registers.result == -RESTART_FROM_BLOCK &&
            guards_overlap(arguments[0], arguments[0] + sizeof(uint32_t))) {
            task->registers.call_number = SYS_futex;
            task->registers.result = -RESTART_UNLESS_HANDLED;
            if (CALLS_REWIND_EARLY) /* any call makes the kernel drop what it has settled */
                inject_call(task, SYS_getpid, 0);
        }
    }
}
