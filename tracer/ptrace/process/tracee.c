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

int tracee_copy_descriptor(const struct task *task, int fd)
{
    int process = (int)raw_syscall(SYS_pidfd_open, task->space->pid, 0);
    int copy = (int)raw_syscall(SYS_pidfd_getfd, process, fd, 0);
    close(process);
    return copy;
}

/*
 * Before Linux 6.10 no other process can reach an io_uring's pages, but by mapping them too. The
 * mapping is not kept, since it would keep the ring and its files open.
 */
static ssize_t read_ring(const struct task *task, const struct iovec *here, uintptr_t from)
{
    struct ring_place place;
    if (!queues_locate(&task->space->queues, from, here->iov_len, &place))
        return 0;
    int fd = tracee_copy_descriptor(task, place.fd);
    size_t size = place.within + here->iov_len;
    char *part = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, (off_t)place.offset);
    close(fd);
    if (part == MAP_FAILED)
        return 0;
    /* Not memcpy, which would fault if the descriptor were some short file's by now. */
    const struct iovec source = {part + place.within, here->iov_len};
    ssize_t count = process_vm_writev(getpid(), &source, 1, here, 1, 0);
    munmap(part, size);
    return count;
}

size_t tracee_read(const struct task *task, void *to, uintptr_t from, size_t size)
{
    const struct iovec here = {to, size}, there = {(void *)from, size};
    ssize_t count = task->lost ? 0 : process_vm_readv(task->tid, &here, 1, &there, 1, 0);
    if (count < 0 && errno == EFAULT)
        count = read_ring(task, &here, from);
    return MAX(count, 0);
}

size_t tracee_write(const struct task *task, uintptr_t to, const void *from, size_t size)
{
    const struct iovec here = {(void *)from, size}, there = {(void *)to, size};
    ssize_t count = task->lost ? 0 : process_vm_writev(task->tid, &here, 1, &there, 1, 0);
    return MAX(count, 0);
}
