#include "tracer/ptrace/process/tracee.h"

enum {
    PEEKED_SIGNALS = 32
};

bool tracee_fetch_registers(struct task *task)
{
    task->lost |= !stop_fetch(task->tid, &task->registers);
    task->kernels_registers = task->registers;
    return !task->lost;
}

void tracee_store_registers(struct task *task)
{
    if (!task->lost &&
        memcmp(&task->registers, &task->kernels_registers, sizeof task->registers) != 0)
        stop_store(task->tid, &task->registers);
    task->kernels_registers = task->registers;
}

bool tracee_run(struct task *task, enum __ptrace_request how, int signal)
{
    tracee_store_registers(task);
    task->lost = task->lost || ptrace(how, task->tid, 0, (long)signal) != 0;
    return !task->lost;
}

void tracee_interrupt(struct task *task)
{
    task->interrupted = true;
    ptrace(PTRACE_INTERRUPT, task->tid, 0, 0);
}

void tracee_repeat_call(struct task *task)
{
    stop_aim_at_call(&task->registers, tracee_call_address(task), task->call.number);
}

bool tracee_will_restart(const struct task *task)
{
    long error = -task->registers.result;
    return task->registers.call_number >= 0 && error >= RESTART_IF_ASKED &&
           error <= RESTART_FROM_BLOCK;
}

bool tracee_left_masked_wait(const struct task *task)
{
    long number = task->registers.call_number;
    return (syscall_lookup(number)->role == SYSCALL_SIGNAL || number == SYS_io_pgetevents ||
            number == SYS_io_uring_enter) &&
           (tracee_will_restart(task) || task->registers.result == -EINTR);
}

uint64_t tracee_get_mask(const struct task *task)
{
    uint64_t mask = 0;
    ptrace(PTRACE_GETSIGMASK, task->tid, sizeof mask, &mask);
    return mask;
}

void tracee_set_mask(const struct task *task, uint64_t mask)
{
    if (!task->lost)
        ptrace(PTRACE_SETSIGMASK, task->tid, sizeof mask, &mask);
}

bool tracee_has_fault_pending(const struct task *task)
{
    siginfo_t pending[PEEKED_SIGNALS];
    struct __ptrace_peeksiginfo_args which = {.nr = PEEKED_SIGNALS};
    long count = ptrace(PTRACE_PEEKSIGINFO, task->tid, &which, pending);
    for (long i = 0; i < count; i++)
        if ((pending[i].si_signo == SIGSEGV && pending[i].si_code == SEGV_ACCERR) ||
            (pending[i].si_signo == SIGSYS && pending[i].si_code == DISPATCH_SIGNAL_CODE))
            return true;
    return false;
}

size_t tracee_read(const struct task *task, void *to, uintptr_t from, size_t size)
{
    const struct iovec here = {to, size}, there = {(void *)from, size};
    ssize_t count = task->lost ? 0 : process_vm_readv(task->tid, &here, 1, &there, 1, 0);
    return MAX(count, 0);
}

size_t tracee_write(const struct task *task, uintptr_t to, const void *from, size_t size)
{
    const struct iovec here = {(void *)from, size}, there = {(void *)to, size};
    ssize_t count = task->lost ? 0 : process_vm_writev(task->tid, &here, 1, &there, 1, 0);
    return MAX(count, 0);
}
