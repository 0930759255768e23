/* Gathers and scatters, whose elements may each lie elsewhere, and branches and stack moves. */
#include "arch/x86_64/detour/detour.h"

bool is_imitated(const struct instruction *instruction)
{
    return instruction->lanes.rule == LANES_INDEXED || instruction->stack_form != STACK_FORM_NONE ||
           (instruction->flow != FLOW_NEXT && instruction->flow != FLOW_IN_PLACE);
}

static void clear_mask_lanes(const struct lanes *lanes, const struct cpu_state *state,
                             unsigned count)
{
    bool all = count == lanes->count;
    if (lanes->mask_source == MASK_OPMASK) {
        uint64_t mask = all ? 0 : opmask_get(state, lanes->mask_register) >> count << count;
        opmask_set(state, lanes->mask_register, mask);
        return;
    }
    union vector mask;
    vector_get(state, lanes->mask_register, &mask);
    memset(mask.bytes, 0, all ? VECTOR_SIZE : count * lanes->size);
    vector_set(state, lanes->mask_register, &mask);
}

static bool move_elements(struct detour *detour, struct cpu_state *state, struct obstacle *why)
{
    const struct lanes *lanes = &detour->instruction.lanes;
    unsigned lanes_done = lanes->count;
    union vector data;
    vector_get(state, lanes->data_register, &data);
    FOR_EACH_IN(access, detour->pending.items, detour->pending.count) {
        uint8_t *element = data.bytes + access->lane * lanes->size;
        uint64_t value;
        if (access->writes ? !detour_write(detour, access, element, why)
                           : !detour_read(detour, &value, access, why)) {
            lanes_done = access->lane;
            break;
        }
        if (access->reads)
            memcpy(element, &value, lanes->size);
        detour->done.items[detour->done.count++] = *access;
    }

    bool complete = lanes_done == lanes->count;
    if (detour->instruction.operands[0].reads) {
        size_t used = lanes->count * lanes->size;
        if (complete)
            memset(data.bytes + used, 0, VECTOR_SIZE - used);
        vector_set(state, lanes->data_register, &data);
    }
    clear_mask_lanes(lanes, state, lanes_done);
    if (complete)
        state->instruction_pointer = instruction_end(&detour->instruction);
    return complete;
}

static void finish_word_move(const struct instruction *instruction, struct cpu_state *state,
                             uint64_t word_read)
{
    uint64_t *registers = state->registers;
    if (instruction->stack_form == STACK_FORM_LEAVE) {
        registers[GPR_RSP] = registers[GPR_RBP] + sizeof word_read;
        registers[GPR_RBP] = word_read;
    } else if (instruction->stack_form == STACK_FORM_POP_REGISTER) {
        registers[GPR_RSP] += sizeof word_read;
        registers[instruction->register_operand] = word_read;
    } else if (instruction->flow == FLOW_RETURN) {
        registers[GPR_RSP] += sizeof word_read + instruction->popped_bytes;
    } else if (instruction->flow != FLOW_INDIRECT_JUMP) {
        registers[GPR_RSP] -= sizeof word_read;
    }
}

static uint64_t next_address(const struct instruction *instruction, const struct cpu_state *state,
                             uint64_t word_read)
{
    if (instruction->flow == FLOW_NEXT)
        return instruction_end(instruction);
    if (instruction->flow == FLOW_CALL)
        return instruction->target;
    return instruction->register_operand != GPR_NONE
               ? state->registers[instruction->register_operand]
               : word_read;
}

/* Each of these reads at most one word, and then pushes at most one. */
static bool move_words(struct detour *detour, struct cpu_state *state, struct obstacle *why)
{
    const struct instruction *instruction = &detour->instruction;
    uint64_t word_read = 0;
    uint64_t pushed = instruction->stack_form == STACK_FORM_PUSH_REGISTER
                          ? state->registers[instruction->register_operand]
                          : instruction_end(instruction);
    FOR_EACH_IN(access, detour->pending.items, detour->pending.count)
        if (access->writes ? !detour_write(detour, access, &pushed, why)
                           : !detour_read(detour, &word_read, access, why))
            return false;
    detour->done = detour->pending;
    state->instruction_pointer = next_address(instruction, state, word_read);
    finish_word_move(instruction, state, word_read);
    return true;
}

bool imitate(struct detour *detour, struct cpu_state *state, struct obstacle *why)
{
    return detour->instruction.lanes.rule == LANES_INDEXED ? move_elements(detour, state, why)
                                                           : move_words(detour, state, why);
}
