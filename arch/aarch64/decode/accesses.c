#include "arch/aarch64/decode/accesses.h"

static uint64_t scaled(const struct memory_operand *operand, uint64_t index)
{
    if (operand->extension == EXTEND_UNSIGNED_WORD)
        index = (uint32_t)index;
    else if (operand->extension == EXTEND_SIGNED_WORD)
        index = (int32_t)index;
    return index << operand->shift;
}

uint64_t operand_address(const struct instruction *instruction, const struct cpu_state *state)
{
    const struct memory_operand *operand = &instruction->operand;
    uint64_t base = operand->base == GPR_NONE ? 0 : state->registers[operand->base];
    uint64_t start =
        base + operand->offset + scaled(operand, register_value(state, operand->index));
    return without_tag(operand->is_aligned ? start & -(uint64_t)operand->size : start);
}

static bool lane_is_enabled(const struct lanes *lanes, const struct vectors *vectors, unsigned lane)
{
    unsigned bit = lane * lanes->width;
    return predicate_bytes(vectors, lanes->predicate)[bit / 8] >> bit % 8 & 1;
}

static uint64_t lane_distance(const struct instruction *instruction, const struct vectors *vectors,
                              unsigned lane)
{
    const struct lanes *lanes = &instruction->lanes;
    uint64_t element = 0;
    if (lanes->rule != LANES_INDEXED)
        return lanes->rule == LANES_MASKED ? lane * lanes->size : 0;
    memcpy(&element, vector_bytes(vectors, lanes->addresses) + lane * lanes->width, lanes->width);
    return scaled(&instruction->operand, element);
}

bool accesses_of(const struct instruction *instruction, const struct cpu_state *state,
                 struct memory_accesses *list)
{
    const struct memory_operand *operand = &instruction->operand;
    const struct lanes *lanes = &instruction->lanes;
    uint64_t start = operand_address(instruction, state);
    struct memory_access access = {start, operand->size, 0, 0, operand->reads, operand->writes};
    list->items[0] = access;
    list->count = lanes->rule == LANES_ALL;
    access.size = lanes->size;
    for (unsigned lane = 0; lanes->rule != LANES_ALL && lane < lanes->count; lane++) {
        if (!lane_is_enabled(lanes, &state->vectors, lane))
            continue;
        access.address = without_tag(start + lane_distance(instruction, &state->vectors, lane));
        access.lane = lane;
        if (lanes->rule == LANES_MASKED && lane &&
            lane_is_enabled(lanes, &state->vectors, lane - 1))
            list->items[list->count - 1].size += lanes->size;
        else if (list->count == COUNT_OF(list->items))
            return false;
        else
            list->items[list->count++] = access;
        if (lanes->rule == LANES_BROADCAST)
            break;
    }
    return true;
}

/* Each odd condition is the opposite of the one before it. */
static bool condition_holds(unsigned condition, uint64_t flags)
{
    bool negative = bit_of(flags, 31), zero = bit_of(flags, 30), carry = bit_of(flags, 29);
    bool overflow = bit_of(flags, 28), at_least = negative == overflow;
    const bool holds[] = {zero,           carry,    negative,          overflow,
                          carry && !zero, at_least, at_least && !zero, true};
    return holds[condition / 2] != condition % 2;
}

bool branch_is_taken(const struct instruction *instruction, const struct cpu_state *state)
{
    uint32_t word = instruction->word;
    if (instruction->flow != FLOW_BRANCH)
        return true;
    if (!bit_of(word, 29))
        return condition_holds(bits_of(word, 0, 4), state->flags);
    uint64_t tested = bit_of(word, 25)   ? 1ULL << (32 * bit_of(word, 31) + bits_of(word, 19, 5))
                      : bit_of(word, 31) ? UINT64_MAX
                                         : UINT32_MAX;
    return ((register_value(state, register_in(word, FIELD_T)) & tested) != 0) == bit_of(word, 24);
}
