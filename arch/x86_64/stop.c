#include "arch/stop.h"

#include "arch/rescue.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum {
    CODE_SEGMENT_64_BIT = 0x33
};

bool stop_fetch(pid_t tid, struct stop_registers *registers)
{
    return ptrace(PTRACE_GETREGS, tid, 0, &registers->user) == 0;
}

void stop_store(pid_t tid, const struct stop_registers *registers)
{
    ptrace(PTRACE_SETREGS, tid, 0, &registers->user);
}

struct frame_state stop_frame(const struct stop_registers *registers)
{
    return (struct frame_state){registers->user.rip, registers->user.rsp, registers->user.rbp};
}

void stop_resume_at(struct stop_registers *registers, uintptr_t instruction)
{
    registers->user.rip = instruction;
}

bool stop_runs_32_bit_code(const struct stop_registers *registers)
{
    return registers->user.cs != CODE_SEGMENT_64_BIT;
}

long stop_call_number(const struct stop_registers *registers)
{
    return registers->user.orig_rax;
}

void stop_set_call_number(struct stop_registers *registers, long number)
{
    registers->user.orig_rax = number;
}

void stop_get_arguments(const struct stop_registers *registers, long arguments[6])
{
    const struct user_regs_struct *user = &registers->user;
    const long all[6] = {user->rdi, user->rsi, user->rdx, user->r10, user->r8, user->r9};
    memcpy(arguments, all, sizeof all);
}

void stop_set_arguments(struct stop_registers *registers, const long arguments[6])
{
    registers->user.rdi = arguments[0];
    registers->user.rsi = arguments[1];
    registers->user.rdx = arguments[2];
    registers->user.r10 = arguments[3];
    registers->user.r8 = arguments[4];
    registers->user.r9 = arguments[5];
}

long stop_result(const struct stop_registers *registers)
{
    return registers->user.rax;
}

void stop_set_result(struct stop_registers *registers, long result)
{
    registers->user.rax = result;
}

void stop_aim_at_call(struct stop_registers *registers, uintptr_t instruction, long number)
{
    registers->user.rip = instruction;
    registers->user.rax = number;
    registers->user.orig_rax = -1;
}

void stop_enter_call(struct stop_registers *registers)
{
    stop_return_to(registers, registers->user.rip + CALL_INSTRUCTION_SIZE);
    registers->user.orig_rax = registers->user.rax;
    registers->user.rax = -ENOSYS;
}

void stop_return_to(struct stop_registers *registers, uintptr_t address)
{
    registers->user.rip = registers->user.rcx = address;
}

void rescue_words(uint64_t words[RESCUE_REGISTERS], const struct stop_registers *registers)
{
    const struct user_regs_struct *user = &registers->user;
    const uint64_t all[RESCUE_REGISTERS] = {user->r8,  user->r9,  user->r10,   user->r11, user->r12,
                                            user->r13, user->r14, user->r15,   user->rdi, user->rsi,
                                            user->rbp, user->rbx, user->rdx,   user->rax, user->rcx,
                                            user->rsp, user->rip, user->eflags};
    memcpy(words, all, sizeof all);
}

/* `syscall` leaves its return address in rcx, which saves looking for an `int 0x80`. */
bool stop_call_is_compat(pid_t tid, const struct stop_registers *registers)
{
    if (stop_runs_32_bit_code(registers) || registers->user.rcx == registers->user.rip)
        return stop_runs_32_bit_code(registers);
    char code[CALL_INSTRUCTION_SIZE] = {0};
    const struct iovec here = {code, sizeof code};
    const struct iovec there = {(void *)(registers->user.rip - sizeof code), sizeof code};
    process_vm_readv(tid, &here, 1, &there, 1, 0);
    return memcmp(code, "\xcd\x80", sizeof code) == 0;
}
