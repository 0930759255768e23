#include "arch/aarch64/detour/detour.h"
#include "arch/page.h"
#include "arch/syscall.h"

_Static_assert(DETOUR_LONGEST_COPY + INSTRUCTION_SIZE <= REMOTE_CODE_SIZE, "a halt follows");
_Static_assert((int)DETOUR_BOUNCE_SIZE <= SMALLEST_PAGE_SIZE, "operands are bounced in one page");

enum fault_cause remote_detour_look(struct remote_detour *remote, uintptr_t address)
{
    uint32_t word;
    const struct iovec here = {&word, sizeof word};
    const struct iovec there = {(void *)remote->registers.instruction, sizeof word};
    if (address == remote->registers.instruction)
        return FAULT_FETCH;
    if (process_vm_readv(remote->tid, &here, 1, &there, 1, 0) != sizeof word)
        return FAULT_UNKNOWN;
    memcpy(remote->code, &word, sizeof word);
    return instruction_writes_memory(word) ? FAULT_STORE : FAULT_LOAD;
}

static void set_state(struct stop_registers *registers, const struct cpu_state *state)
{
    memcpy(registers, state, KERNEL_REGISTERS_SIZE);
    registers->first_argument = registers->result;
}

/*
 * Returns 0 once the copy has run, or else the signal that it raised. It ends with a load from
 * nowhere, since SIGSEGV is the signal that a tracer keeps open.
 */
int remote_run_copy(struct remote_detour *remote, const struct detour *detour,
                    struct cpu_state *state)
{
    const uint64_t nowhere = 1ULL << 54, halt = remote->slot + detour->copy_length;
    uint8_t code[REMOTE_CODE_SIZE] = {0};
    memcpy(code, detour->copy, detour->copy_length);
    emit_transfer(&(struct code){code + detour->copy_length}, LOAD_BYTE, GPR_ZERO,
                  detour->free_register, 0);
    state->registers[detour->free_register] = nowhere;
    state->instruction_pointer = remote->slot;

    struct stop_registers registers = remote->of_program = remote->registers;
    set_state(&registers, state);
    set_state(&remote->of_program, &detour->before);
    remote->next = detour->instruction.address + (detour->probing ? 0 : INSTRUCTION_SIZE);
    int signal;
    uint64_t sent = 0; /* by other processes; they wait, since the copy cannot stop half way */
    while ((signal = remote->run(remote, code, &registers)) && remote_signal_was_sent(remote))
        sent |= 1ULL << (signal - 1);
    for (; sent; sent &= sent - 1)
        raw_syscall(SYS_tkill, remote->tid, __builtin_ctzll(sent) + 1);
    memcpy(state, &registers, KERNEL_REGISTERS_SIZE);
    return !signal ? SIGKILL : state->instruction_pointer == halt ? 0 : signal;
}

int remote_detour_run(struct remote_detour *remote)
{
    struct detour detour = {.memory = remote->memory};
    struct cpu_state state = {0};
    uint32_t word;
    memcpy(&word, remote->code, sizeof word);
    memcpy(&state, &remote->registers, KERNEL_REGISTERS_SIZE);
    struct stop_vectors *saved = is_scalable(word) ? stop_save_vectors(remote->tid) : NULL;
    if (saved)
        state.vectors.bytes = stop_vector_bytes(saved, &state.vectors.length);
    instruction_decode(&detour.instruction, state.instruction_pointer, word, state.vectors.length);

    remote->goes_by_page = !detour_is_possible(&detour, &state);
    enum detour_status status = remote->goes_by_page ? DETOUR_DONE : detour_begin(&detour, &state);
    stop_restore_vectors(remote->tid, saved);
    int signal = remote_finish(remote, &detour, &state, status);
    set_state(&remote->registers, &state);
    remote->done = detour.done;
    return signal;
}
