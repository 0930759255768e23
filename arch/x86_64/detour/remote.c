#include "arch/page.h"
#include "arch/syscall.h"
#include "arch/x86_64/decode/emit.h"
#include "arch/x86_64/detour/detour.h"

#include <elf.h>
#include <sys/ptrace.h>

enum {
    LARGEST_XSAVE = 16 << 10,
    HALT = 0xf4, /* raises SIGSEGV */
};

_Static_assert((int)INSTRUCTION_MAX_LENGTH < REMOTE_CODE_SIZE, "a halt follows the copy");
_Static_assert((int)DETOUR_BOUNCE_SIZE <= SMALLEST_PAGE_SIZE, "operands are bounced in one page");

#define PLACE(name) offsetof(struct stop_registers, name)
static const size_t PLACES[GPR_COUNT] = {
    PLACE(result), PLACE(rcx), PLACE(rdx), PLACE(rbx), PLACE(rsp), PLACE(rbp),
    PLACE(rsi),    PLACE(rdi), PLACE(r8),  PLACE(r9),  PLACE(r10), PLACE(r11),
    PLACE(r12),    PLACE(r13), PLACE(r14), PLACE(r15),
};

static void get_state(const struct stop_registers *registers, struct cpu_state *state)
{
    for (size_t i = 0; i < GPR_COUNT; i++)
        memcpy(&state->registers[i], (const char *)registers + PLACES[i], sizeof(uint64_t));
    state->instruction_pointer = registers->instruction;
    state->flags = registers->flags;
    state->fs_base = registers->fs_base;
    state->gs_base = registers->gs_base;
}

static void set_state(struct stop_registers *registers, const struct cpu_state *state)
{
    for (size_t i = 0; i < GPR_COUNT; i++)
        memcpy((char *)registers + PLACES[i], &state->registers[i], sizeof(uint64_t));
    registers->instruction = state->instruction_pointer;
    registers->flags = state->flags;
}

static void get_vectors(pid_t tid, struct cpu_state *state)
{
    static _Alignas(64) uint8_t image[LARGEST_XSAVE];
    struct iovec vectors = {image, sizeof image};
    if (ptrace(PTRACE_GETREGSET, tid, NT_X86_XSTATE, &vectors) == 0) {
        state->xsave = image;
        state->xsave_size = vectors.iov_len;
    }
}

static bool decode(const struct remote_detour *remote, struct instruction *instruction)
{
    return instruction_decode(instruction, remote->registers.instruction, remote->code,
                              remote->code_size) == DECODE_DONE;
}

enum fault_cause remote_detour_look(struct remote_detour *remote, uintptr_t address)
{
    const uintptr_t start = remote->registers.instruction;
    const struct iovec here = {remote->code, INSTRUCTION_MAX_LENGTH};
    const struct iovec there = {(void *)start, INSTRUCTION_MAX_LENGTH};
    ssize_t size = process_vm_readv(remote->tid, &here, 1, &there, 1, 0);
    remote->code_size = size < 0 ? 0 : size;

    struct instruction instruction;
    if (!decode(remote, &instruction))
        return address - start < INSTRUCTION_MAX_LENGTH ? FAULT_FETCH : FAULT_UNKNOWN;
    struct cpu_state state = {0};
    get_state(&remote->registers, &state);
    for (size_t i = 0; i < instruction.operand_count; i++)
        if (instruction.operands[i].writes &&
            (instruction.operand_count == 1 ||
             address - operand_address(&instruction, i, &state) < instruction.operands[i].size))
            return FAULT_STORE;
    return instruction.operand_count ? FAULT_LOAD : FAULT_UNKNOWN;
}

static void describe_program(struct remote_detour *remote, const struct detour *detour,
                             struct cpu_state state)
{
    const struct instruction *instruction = &detour->instruction;
    bool repeats = instruction->repeat && !detour->probing;
    for (size_t i = 0; i < INSTRUCTION_MAX_OPERANDS; i++)
        state.registers[detour->routes[i].base] -= detour->routes[i].shift;
    if (repeats)
        state.registers[GPR_RCX] = detour->count_register;
    state.instruction_pointer = instruction->address;
    set_state(&remote->of_program, &state);
    bool is_last = repeats ? detour->rounds_in_copy == detour->count_register : !detour->probing;
    remote->next = is_last ? instruction_end(instruction) : instruction->address;
}

/*
 * Returns 0 once the copy has run, or else the signal that came instead. The halt after it
 * ends the step: the trap flag would stop a `rep` after each round, and `pushf` would store it.
 */
int remote_run_copy(struct remote_detour *remote, const struct detour *detour,
                    struct cpu_state *state)
{
    uint8_t code[REMOTE_CODE_SIZE];
    memset(code, HALT, sizeof code);
    memcpy(code, detour->copy, detour->copy_length);

    describe_program(remote, detour, *state);
    struct stop_registers registers = remote->registers;
    uint64_t own_trap_flag = state->flags & CPU_FLAG_TRAP;
    state->instruction_pointer = remote->slot;
    state->flags &= ~own_trap_flag;
    set_state(&registers, state);
    int signal = remote->run(remote, code, &registers);
    get_state(&registers, state);
    state->flags |= own_trap_flag;
    if (!signal || state->instruction_pointer == remote->slot)
        return signal ? signal : SIGKILL;
    /* Another process sent one of the few signals that are open, just after the copy. */
    if (remote_signal_was_sent(remote))
        raw_syscall(SYS_tkill, remote->tid, signal);
    return 0;
}

int remote_detour_run(struct remote_detour *remote)
{
    struct detour detour = {.memory = remote->memory};
    const struct instruction *instruction = &detour.instruction;
    struct cpu_state state = {0};
    decode(remote, &detour.instruction);
    get_state(&remote->registers, &state);
    if (needs_vector_state(instruction))
        get_vectors(remote->tid, &state);

    enum detour_status status = detour_begin(&detour, &state);
    if (instruction->lanes.rule == LANES_INDEXED)
        ptrace(PTRACE_SETREGSET, remote->tid, NT_X86_XSTATE,
               &(struct iovec){state.xsave, state.xsave_size});
    int signal = remote_finish(remote, &detour, &state, status);

    set_state(&remote->registers, &state);
    remote->done = detour.done;
    remote->unknown_load = unknown_load_of(instruction);
    return signal;
}
