#include "arch/rescue.h"

#include <sys/ptrace.h>
#include <sys/user.h>

_Static_assert(sizeof(struct stop_registers) == sizeof(struct user_regs_struct), "ptrace fills it");

enum {
    CODE_SEGMENT_64_BIT = 0x33
};

bool stop_fetch(pid_t tid, struct stop_registers *registers)
{
    return ptrace(PTRACE_GETREGS, tid, 0, registers) == 0;
}

void stop_store(pid_t tid, const struct stop_registers *registers)
{
    ptrace(PTRACE_SETREGS, tid, 0, registers);
}

struct frame_state stop_frame(const struct stop_registers *registers)
{
    return (struct frame_state){registers->instruction, registers->rsp, registers->rbp};
}

uintptr_t stop_thread_id(const struct stop_registers *registers)
{
    return registers->fs_base;
}

bool stop_runs_32_bit_code(const struct stop_registers *registers)
{
    return registers->cs != CODE_SEGMENT_64_BIT;
}

void stop_get_arguments(const struct stop_registers *registers, long arguments[6])
{
    const long all[6] = {registers->rdi, registers->rsi, registers->rdx,
                         registers->r10, registers->r8,  registers->r9};
    memcpy(arguments, all, sizeof all);
}

void stop_set_arguments(struct stop_registers *registers, const long arguments[6])
{
    registers->rdi = arguments[0];
    registers->rsi = arguments[1];
    registers->rdx = arguments[2];
    registers->r10 = arguments[3];
    registers->r8 = arguments[4];
    registers->r9 = arguments[5];
}

void stop_aim_at_call(struct stop_registers *registers, uintptr_t instruction, long number)
{
    registers->instruction = instruction;
    registers->result = number;
    registers->call_number = -1;
}

void stop_enter_call(struct stop_registers *registers)
{
    stop_return_to(registers, registers->instruction + CALL_INSTRUCTION_SIZE);
    registers->call_number = registers->result;
    registers->result = -ENOSYS;
}

void stop_return_to(struct stop_registers *registers, uintptr_t address)
{
    registers->instruction = registers->rcx = address;
}

void rescue_words(uint64_t words[RESCUE_REGISTERS], const struct stop_registers *registers)
{
    const struct stop_registers r = *registers;
    const uint64_t all[RESCUE_REGISTERS] = {r.r8,  r.r9,     r.r10, r.r11, r.r12,         r.r13,
                                            r.r14, r.r15,    r.rdi, r.rsi, r.rbp,         r.rbx,
                                            r.rdx, r.result, r.rcx, r.rsp, r.instruction, r.flags};
    memcpy(words, all, sizeof all);
}

/* `syscall` leaves its return address in rcx, which saves looking for an `int 0x80`. */
bool stop_call_is_compat(pid_t tid, const struct stop_registers *registers)
{
    if (stop_runs_32_bit_code(registers) || registers->rcx == registers->instruction)
        return stop_runs_32_bit_code(registers);
    char code[CALL_INSTRUCTION_SIZE] = {0};
    const struct iovec here = {code, sizeof code};
    const struct iovec there = {(void *)(registers->instruction - sizeof code), sizeof code};
    process_vm_readv(tid, &here, 1, &there, 1, 0);
    return memcmp(code, "\xcd\x80", sizeof code) == 0;
}
