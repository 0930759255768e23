#include "arch/aarch64/detour/detour.h"

struct code detour_begin_copy(struct detour *detour, const struct cpu_state *state)
{
    detour->before = *state;
    detour->taken = registers_named(detour->instruction.word);
    detour->borrowed = 0;
    return (struct code){detour->copy};
}

enum gpr detour_borrow(struct detour *detour, struct cpu_state *state, uint64_t value)
{
    enum gpr spare = take_spare_register(&detour->taken);
    detour->borrowed |= 1U << spare;
    state->registers[spare] = value;
    return spare;
}

enum detour_status detour_end_copy(struct detour *detour, struct cpu_state *state, struct code code)
{
    detour->copy_length = code.at - detour->copy;
    detour->free_register = detour_borrow(detour, state, 0);
    return DETOUR_RUN;
}

/*
 * Only the kernel knows which signal an address earns, so a stand-in goes and gets it. Should its
 * store succeed after all, the program is about to overwrite that byte.
 */
static enum detour_status probe(struct detour *detour, struct cpu_state *state, struct obstacle why)
{
    struct code code = detour_begin_copy(detour, state);
    detour->probing = true;
    detour->displacement = detour_stretch(detour, why.address, why.address, 0).displacement;
    emit_transfer(&code, why.writing ? STORE_BYTE : LOAD_BYTE, GPR_ZERO,
                  detour_borrow(detour, state, why.address + detour->displacement), 0);
    return detour_end_copy(detour, state, code);
}

/* A lane that is not enabled never faults, so it may lie anywhere. */
static void choose_route(struct detour *detour)
{
    const struct memory_access *first = detour->pending.items;
    const struct memory_access *last = first + detour->pending.count - 1;
    uint64_t start = first->address, end = last->address + last->size;
    struct stretch stretch = detour_stretch(detour, start, start, end);
    uint64_t bounce = detour->memory.bounce + start % DETOUR_BOUNCE_ALIGNMENT;
    detour->bounced = stretch.end < end;
    detour->displacement = detour->bounced ? (int64_t)(bounce - start) : stretch.displacement;
    detour->met_guard |= detour->bounced;
}

static enum detour_status plan_copy(struct detour *detour, struct cpu_state *state)
{
    const struct instruction *instruction = &detour->instruction;
    const struct memory_operand *operand = &instruction->operand;
    struct obstacle why;
    if (detour->pending.count)
        choose_route(detour);
    for (size_t i = 0; detour->bounced && i < detour->pending.count; i++)
        if (!detour_fill_bounce(detour, &detour->pending.items[i], detour->displacement, &why))
            return probe(detour, state, why);

    struct code code = detour_begin_copy(detour, state);
    uint64_t base =
        operand->base == GPR_NONE ? (uint64_t)operand->offset : state->registers[operand->base];
    emit_redirected(&code, instruction, detour_borrow(detour, state, base + detour->displacement));
    return detour_end_copy(detour, state, code);
}

static bool is_exclusive_load(const struct instruction *instruction)
{
    return instruction->memory == MEMORY_EXCLUSIVE && instruction->operand.reads;
}

bool detour_is_possible(struct detour *detour, const struct cpu_state *state)
{
    const struct instruction *instruction = &detour->instruction;
    return instruction->memory != MEMORY_NONE && instruction->memory != MEMORY_UNKNOWN &&
           accesses_of(instruction, state, &detour->pending) &&
           (!is_exclusive_load(instruction) ||
            exclusive_is_possible(detour, detour->pending.items[0].address));
}

enum detour_status detour_begin(struct detour *detour, struct cpu_state *state)
{
    const struct instruction *instruction = &detour->instruction;
    struct obstacle why;
    state->instruction_pointer = instruction->address;
    detour->start = *state;
    detour->done.count = detour->reservation.steps_left = 0;
    detour->displacement = 0;
    detour->met_guard = detour->bounced = detour->probing = false;
    accesses_of(instruction, state, &detour->pending);
    if (instruction->memory == MEMORY_EXCLUSIVE && instruction->operand.writes)
        return exclusive_store(detour, state);
    if (!is_imitated(instruction))
        return plan_copy(detour, state);
    return imitate(detour, state, &why) ? DETOUR_DONE : probe(detour, state, why);
}

enum detour_status detour_continue(struct detour *detour, struct cpu_state *state)
{
    const struct instruction *instruction = &detour->instruction;
    for (uint32_t left = detour->borrowed; left; left &= left - 1)
        state->registers[__builtin_ctz(left)] = detour->before.registers[__builtin_ctz(left)];
    state->instruction_pointer = instruction->address;
    if (detour->probing)
        return DETOUR_DONE; /* the obstacle has gone, so the program tries again */
    state->instruction_pointer += INSTRUCTION_SIZE;
    FOR_EACH_IN(access, detour->pending.items, detour->pending.count) {
        if (detour->bounced)
            detour_empty_bounce(detour, access, detour->displacement);
        detour->done.items[detour->done.count++] = *access;
    }
    if (is_exclusive_load(instruction))
        exclusive_reserve(detour, state);
    return exclusive_go_on(detour, state);
}

/* A pair that faults may have loaded its first half, but never into its own base. */
uint64_t detour_abandon(struct detour *detour, struct cpu_state *state, uint64_t fault_address)
{
    memcpy(state->registers, detour->before.registers, sizeof state->registers);
    state->instruction_pointer = detour->instruction.address;
    return fault_address - detour->displacement;
}
