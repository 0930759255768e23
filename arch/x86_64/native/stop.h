#pragma once

#define CALL_INSTRUCTION "\x0f\x05"
#define CALL_INSTRUCTION_SIZE 2
#define REMOTE_CODE_SIZE 16
#define CALLS_REWIND_EARLY false
#define SKIPPED_CALLS_KEEP_REGISTERS false
#define THREAD_ID_DISTANCE 0

/* Laid out as the kernel's user_regs_struct. */
struct stop_registers {
    uint64_t r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8;
    long result; /* rax */
    uint64_t rcx, rdx, rsi, rdi;
    long call_number;
    uint64_t instruction, cs, flags, rsp, ss, fs_base, gs_base, other_segments[4];
};
