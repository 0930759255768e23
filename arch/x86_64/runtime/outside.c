/* What the tracer does to the registers of a thread that enters or leaves the runtime. */
#include "arch/runtime.h"

#include "arch/x86_64/decode/accesses.h"

#include <elf.h>

static const uint64_t ODD_FLAGS = CPU_FLAG_TRAP | CPU_FLAG_DIRECTION | CPU_FLAG_ALIGNMENT_CHECK;

bool runtime_suits(const struct stop_registers *registers)
{
    return !stop_runs_32_bit_code(registers) && !(registers->flags & ODD_FLAGS);
}

/* Zydis looks for its stack canary behind FS, which a program with no C library never sets. */
void runtime_aim(struct stop_registers *registers, uintptr_t entry, uintptr_t stack_top,
                 uintptr_t exchange)
{
    registers->instruction = entry;
    registers->rsp = stack_top - sizeof entry;
    registers->rdi = exchange;
    registers->call_number = -1;
    registers->fs_base = registers->fs_base ?: stack_top;
}

void runtime_restore(struct stop_registers *registers, const uint64_t words[RESCUE_REGISTERS],
                     uintptr_t stack_top)
{
    struct stop_registers *r = registers;
    uint64_t *const places[RESCUE_REGISTERS] = {
        &r->r8,  &r->r9,  &r->r10,         &r->r11,  &r->r12, &r->r13, &r->r14,
        &r->r15, &r->rdi, &r->rsi,         &r->rbp,  &r->rbx, &r->rdx, (uint64_t *)&r->result,
        &r->rcx, &r->rsp, &r->instruction, &r->flags};
    for (size_t i = 0; i < RESCUE_REGISTERS; i++)
        *places[i] = words[i];
    registers->call_number = -1;
    if (registers->fs_base == stack_top)
        registers->fs_base = 0;
}

long runtime_pass_result(const struct stop_registers *registers)
{
    return registers->rbx;
}

void runtime_step_over_call(struct stop_registers *registers, long result)
{
    stop_return_to(registers, registers->instruction + CALL_INSTRUCTION_SIZE);
    registers->r11 = registers->flags;
    registers->result = result;
}

enum relocation_kind runtime_relocation(uint32_t type)
{
    if (type == R_X86_64_64 || type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT)
        return RELOCATE_TO_SYMBOL;
    return type == R_X86_64_RELATIVE ? RELOCATE_BY_BASE : RELOCATE_UNKNOWN;
}
