/*
 * ptrace shows less here than the tracer needs, so each stop is read in the light of the one
 * before:
 * - x0 is a call's first argument and then its result, and the argument is not shown again.
 * - At a call's entry and exit, x7 is neither shown nor changed.
 * - Before a signal or trap is reported, the kernel forgets the call. If it is to be restarted,
 *   the thread is already back at its instruction.
 */
#include "arch/rescue.h"
#include "arch/syscall.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>

enum place {
    OUTSIDE_CALL,
    CALL_ENTRY,
    CALL_EVENT, /* of seccomp, fork or exec */
    CALL_EXIT,
};

enum {
    KERNELS_SIZE = offsetof(struct stop_registers, call_number),
    COMPAT_REGISTERS = 18,
    COMPAT_DIRECTION = 12,
    COMPAT_INSTRUCTION = 15,
    DIRECTION = 7,
    NUMBER = 8,
    FIRST_RESTART_ERROR = 512,
    LAST_RESTART_ERROR = 516,
    NO_SUCH_CALL = 0xffff,
};

/* Returns the size that the kernel has, or 0. */
static size_t transfer(enum __ptrace_request how, pid_t tid, long set, void *bytes, size_t size)
{
    struct iovec vector = {bytes, size};
    return ptrace(how, tid, set, &vector) == 0 ? vector.iov_len : 0;
}

static void set_call_number(pid_t tid, int number)
{
    transfer(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof number);
}

static bool fetch_as_shown(pid_t tid, struct stop_registers *shown)
{
    *shown = (struct stop_registers){.call_number = -1, .tid = tid};
    size_t size = transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, shown, KERNELS_SIZE);
    uint32_t narrow[COMPAT_REGISTERS];
    shown->is_32_bit = size == sizeof narrow;
    if (shown->is_32_bit) {
        memcpy(narrow, shown, sizeof narrow);
        for (size_t i = 0; i < COMPAT_REGISTERS; i++)
            shown->x[i] = narrow[i];
        shown->instruction = narrow[COMPAT_INSTRUCTION];
    }
    shown->first_argument = shown->result;

    siginfo_t info = {0};
    ptrace(PTRACE_GETSIGINFO, tid, 0, &info);
    int event = info.si_signo == SIGTRAP && info.si_code > 0 ? info.si_code : 0;
    if (event == (SIGTRAP | 0x80))
        shown->place =
            shown->x[shown->is_32_bit ? COMPAT_DIRECTION : DIRECTION] ? CALL_EXIT : CALL_ENTRY;
    else if (event >> 8 && event >> 8 != PTRACE_EVENT_STOP)
        shown->place = CALL_EVENT;
    int number;
    if (shown->place != OUTSIDE_CALL &&
        transfer(PTRACE_GETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof number))
        shown->call_number = number;
    return size;
}

static bool is_to_restart(const struct stop_registers *registers)
{
    return registers->call_number >= 0 && -registers->result >= FIRST_RESTART_ERROR &&
           -registers->result <= LAST_RESTART_ERROR;
}

static bool is_call_instruction(pid_t tid, uintptr_t address)
{
    uint32_t word = 0;
    const struct iovec here = {&word, sizeof word}, there = {(void *)address, sizeof word};
    process_vm_readv(tid, &here, 1, &there, 1, 0);
    return word == CALL_INSTRUCTION_WORD;
}

static void recall_call(struct stop_registers *now, const struct stop_registers *before)
{
    if (now->sp != before->sp)
        return;
    if (is_to_restart(before) && now->instruction + CALL_INSTRUCTION_SIZE == before->instruction) {
        if (before->has_argument_put_back) {
            now->result = now->first_argument = before->first_argument;
            transfer(PTRACE_SETREGSET, now->tid, NT_PRSTATUS, now, KERNELS_SIZE);
        }
        now->instruction = before->instruction;
        now->call_number = (int)now->x[NUMBER];
        now->result = before->result;
    } else if (before->place != OUTSIDE_CALL && now->instruction == before->instruction &&
               (before->place == CALL_EXIT
                    ? now->result == before->result
                    : now->result == -EINTR && (int)now->x[NUMBER] == before->call_number)) {
        now->call_number = before->call_number;
        now->first_argument = before->first_argument;
    }
}

bool stop_must_see_entry(long number)
{
    return number == SYS_epoll_pwait || number == SYS_epoll_pwait2 || number == SYS_semop ||
           number == SYS_semtimedop || number == SYS_rt_sigtimedwait || number == SYS_io_getevents;
}

/* Only of those waits: the thread may go on to another call, and they keep their first argument. */
void stop_guess_entry(pid_t tid, struct stop_registers *registers)
{
    char path[64], text[256] = "", *at = text;
    uint64_t words[9]; /* the number, the arguments, sp and pc */
    snprintf(path, sizeof path, "/proc/%d/syscall", tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool was_read = read(fd, text, sizeof text - 1) > 0;
    close(fd);
    FOR_EACH_IN(word, words, COUNT_OF(words))
        *word = strtoull(at, &at, 0);
    if (was_read && !registers->tid && stop_must_see_entry(words[0]))
        *registers = (struct stop_registers){.place = CALL_EVENT,
                                             .call_number = words[0],
                                             .first_argument = words[1],
                                             .sp = words[7],
                                             .instruction = words[8]};
}

bool stop_fetch(pid_t tid, struct stop_registers *registers)
{
    struct stop_registers now;
    if (!fetch_as_shown(tid, &now))
        return false;
    if (now.place == CALL_EXIT)
        now.first_argument = registers->first_argument;
    else if (now.place == OUTSIDE_CALL && !now.is_32_bit)
        recall_call(&now, registers);
    *registers = now;
    return true;
}

/* The registers may be from another kind of stop than that which the thread is at. */
void stop_store(pid_t tid, const struct stop_registers *registers)
{
    struct stop_registers shown, next = *registers;
    if (!fetch_as_shown(tid, &shown) || shown.is_32_bit)
        return;
    if (registers->place == CALL_ENTRY || registers->place == CALL_EXIT)
        next.x[DIRECTION] = shown.x[DIRECTION];
    if (is_to_restart(registers))
        next.x[NUMBER] = next.call_number;
    if (shown.place != OUTSIDE_CALL) {
        if (shown.place != CALL_EXIT && next.call_number >= 0)
            next.result = next.first_argument;
    } else if (is_to_restart(registers)) {
        stop_aim_at_call(&next, next.instruction - CALL_INSTRUCTION_SIZE, next.call_number);
    }
    /* If the tracer dies halfway, no call may be made with the arguments of another. */
    bool changes_call = shown.place != OUTSIDE_CALL && shown.call_number != next.call_number;
    if (changes_call && shown.place == CALL_ENTRY)
        set_call_number(tid, NO_SUCH_CALL);
    transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &next, KERNELS_SIZE);
    if (changes_call)
        set_call_number(tid, next.call_number);
}

bool stop_may_hide_restart(const struct stop_registers *registers)
{
    siginfo_t info; /* job control has stopped the thread if it names another signal */
    return registers->call_number < 0 &&
           is_call_instruction(registers->tid, registers->instruction) &&
           ptrace(PTRACE_GETSIGINFO, registers->tid, 0, &info) == 0 && info.si_signo == SIGTRAP;
}

struct frame_state stop_frame(const struct stop_registers *registers)
{
    if (registers->is_32_bit)
        return (struct frame_state){.address = registers->instruction};
    return (struct frame_state){registers->instruction, registers->sp, registers->x[29],
                                registers->x[30], false};
}

uintptr_t stop_thread_id(const struct stop_registers *registers)
{
    uintptr_t pointer = 0;
    transfer(PTRACE_GETREGSET, registers->tid, NT_ARM_TLS, &pointer, sizeof pointer);
    return pointer;
}

bool stop_runs_32_bit_code(const struct stop_registers *registers)
{
    return registers->is_32_bit;
}

bool stop_call_is_compat(UNUSED pid_t tid, const struct stop_registers *registers)
{
    return registers->is_32_bit;
}

void stop_get_arguments(const struct stop_registers *registers, long arguments[6])
{
    memcpy(arguments, registers->x, 6 * sizeof *arguments);
    arguments[0] = registers->first_argument;
}

void stop_set_arguments(struct stop_registers *registers, const long arguments[6])
{
    memcpy(registers->x + 1, arguments + 1, 5 * sizeof *arguments);
    registers->has_argument_put_back |= registers->first_argument != arguments[0];
    registers->first_argument = arguments[0];
}

void stop_aim_at_call(struct stop_registers *registers, uintptr_t instruction, long number)
{
    const uint64_t branch_type = 3 << 10;
    registers->instruction = instruction;
    registers->pstate &= ~branch_type;
    registers->result = registers->first_argument;
    registers->x[NUMBER] = number;
    registers->call_number = -1;
}

void stop_enter_call(struct stop_registers *registers)
{
    registers->instruction += CALL_INSTRUCTION_SIZE;
    registers->call_number = registers->x[NUMBER];
}

void stop_return_to(struct stop_registers *registers, uintptr_t address)
{
    registers->instruction = address;
}

void rescue_words(uint64_t words[RESCUE_REGISTERS], const struct stop_registers *registers)
{
    memcpy(words, registers, KERNELS_SIZE);
}
