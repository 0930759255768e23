#include "arch/x86_64/decode/accesses.h"

static uint64_t low_bits(unsigned count)
{
    return count < 64 ? (1ULL << count) - 1 : ~0ULL;
}

static uint64_t address_with(const struct memory_operand *operand, const struct cpu_state *state,
                             uint64_t extra)
{
    uint64_t address = operand->displacement + extra;
    if (operand->base != GPR_NONE)
        address += state->registers[operand->base];
    if (operand->short_address)
        address = (uint32_t)address;
    if (operand->segment != SEGMENT_FLAT)
        address += operand->segment == SEGMENT_FS ? state->fs_base : state->gs_base;
    return address;
}

/* The bit number is signed, as wide as the operand, and may lie far outside it. */
static int64_t word_holding_bit(uint64_t bit, unsigned size)
{
    unsigned unused = 64 - 8 * size;
    return ((int64_t)(bit << unused) >> unused >> 3) & -(int64_t)size;
}

uint64_t operand_address(const struct instruction *instruction, size_t operand,
                         const struct cpu_state *state)
{
    const struct memory_operand *memory = &instruction->operands[operand];
    const struct lanes *lanes = &instruction->lanes;
    uint64_t extra = 0;
    if (memory->index != GPR_NONE && lanes->rule != LANES_INDEXED)
        extra = state->registers[memory->index] * memory->scale;
    if (lanes->rule == LANES_BIT_TEST)
        extra += word_holding_bit(state->registers[lanes->data_register], memory->size);
    if (lanes->rule == LANES_TABLE)
        extra += (uint8_t)state->registers[GPR_RAX];
    return address_with(memory, state, extra);
}

static uint64_t mask_value(const struct lanes *lanes, const struct cpu_state *state)
{
    if (lanes->mask_source == MASK_OPMASK)
        return opmask_get(state, lanes->mask_register);
    union vector signs = {.qwords = {0}};
    if (lanes->mask_source == MASK_MMX_SIGNS)
        signs.qwords[0] = mmx_get(state, lanes->mask_register);
    else
        vector_get(state, lanes->mask_register, &signs);
    uint64_t mask = 0;
    for (unsigned lane = 0; lane < lanes->count; lane++)
        mask |= (uint64_t)(signs.bytes[(lane + 1) * lanes->size - 1] >> 7) << lane;
    return mask;
}

uint64_t lanes_enabled(const struct lanes *lanes, uint64_t mask)
{
    mask &= low_bits(lanes->mask_bits);
    uint64_t enabled = 0;
    if (lanes->rule == LANES_PACKED) {
        for (; mask; mask &= mask - 1)
            enabled = enabled << 1 | 1;
        return enabled;
    }
    for (unsigned first = 0; first < lanes->mask_bits; first += lanes->count)
        enabled |= mask >> first;
    return enabled & low_bits(lanes->count);
}

static void add(struct memory_accesses *list, const struct instruction *instruction, size_t operand,
                uint64_t address, uint64_t size, unsigned lane)
{
    const struct memory_operand *memory = &instruction->operands[operand];
    list->items[list->count++] =
        (struct memory_access){address, size, operand, lane, memory->reads, memory->writes};
}

static void add_runs_of_lanes(struct memory_accesses *list, const struct instruction *instruction,
                              const struct cpu_state *state)
{
    const struct lanes *lanes = &instruction->lanes;
    uint64_t start = operand_address(instruction, 0, state);
    for (uint64_t left = lanes_enabled(lanes, mask_value(lanes, state)); left;) {
        unsigned first = __builtin_ctzll(left);
        uint64_t after = ~(left >> first);
        unsigned count = after ? __builtin_ctzll(after) : 64;
        add(list, instruction, 0, start + first * lanes->size, count * lanes->size, first);
        left &= ~low_bits(first + count);
    }
}

static void add_elements(struct memory_accesses *list, const struct instruction *instruction,
                         const struct cpu_state *state)
{
    const struct memory_operand *memory = &instruction->operands[0];
    const struct lanes *lanes = &instruction->lanes;
    union vector indexes;
    vector_get(state, memory->index, &indexes);
    for (uint64_t left = lanes_enabled(lanes, mask_value(lanes, state)); left; left &= left - 1) {
        unsigned lane = __builtin_ctzll(left);
        uint64_t index = lanes->index_size == 4 ? indexes.dwords[lane] : indexes.qwords[lane];
        add(list, instruction, 0, address_with(memory, state, index * memory->scale), lanes->size,
            lane);
    }
}

uint64_t rounds_left(const struct instruction *instruction, const struct cpu_state *state)
{
    uint64_t count = state->registers[GPR_RCX];
    return instruction->operands[0].short_address ? (uint32_t)count : count;
}

void accesses_of_rounds(const struct instruction *instruction, const struct cpu_state *state,
                        uint64_t rounds, struct memory_accesses *list)
{
    list->count = 0;
    for (size_t operand = 0; rounds && operand < instruction->operand_count; operand++) {
        uint64_t element = instruction->operands[operand].size;
        uint64_t address = operand_address(instruction, operand, state);
        if (state->flags & CPU_FLAG_DIRECTION)
            address -= (rounds - 1) * element;
        add(list, instruction, operand, address, rounds * element, 0);
    }
}

void accesses_of(const struct instruction *instruction, const struct cpu_state *state,
                 struct memory_accesses *list)
{
    list->count = 0;
    if (instruction->lanes.rule == LANES_INDEXED)
        add_elements(list, instruction, state);
    else if (needs_vector_state(instruction))
        add_runs_of_lanes(list, instruction, state);
    else if (instruction->repeat == REPEAT_NONE || rounds_left(instruction, state))
        accesses_of_rounds(instruction, state, 1, list);
}
