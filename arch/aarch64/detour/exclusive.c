/*
 * Any signal makes the next exclusive store fail, so a stepped loop around one would never end. The
 * detour therefore goes on from an exclusive load to its store, and makes that a compare-and-swap.
 * The two differ only if the value was changed and changed back, which code that uses nothing but
 * registers in between cannot tell. Other code gets no detour.
 */
#include "arch/aarch64/detour/detour.h"
#include "arch/page.h"

enum {
    WORDS_BEHIND = 16,
    MOST_STEPS = 64,
    MOST_LONE_LOADS = 100,
};

static uint64_t bit_for(const struct reservation *reservation, uint64_t address)
{
    uint64_t place = (address - reservation->code_start) / INSTRUCTION_SIZE;
    return place < NEARBY_WORDS ? 1ULL << place : 0;
}

static void decode_nearby(const struct reservation *reservation, uint64_t address,
                          struct instruction *instruction)
{
    uint32_t word = reservation->code[(address - reservation->code_start) / INSTRUCTION_SIZE];
    instruction_decode(instruction, address, word, 0);
}

/* What cannot be read stays zero, which is no instruction. */
static void fetch_nearby(struct detour *detour)
{
    struct reservation *reservation = &detour->reservation;
    uint64_t start = detour->instruction.address - WORDS_BEHIND * INSTRUCTION_SIZE;
    size_t size = sizeof reservation->code, first = MIN(page_up(start + 1) - start, size);
    *reservation = (struct reservation){.code_start = start};
    detour->memory.copy_in(reservation->code, start, first);
    detour->memory.copy_in((uint8_t *)reservation->code + first, start + first, size - first);
}

/* Where it may go next with the reservation still held. */
static uint64_t successors(const struct reservation *reservation, const struct instruction *from)
{
    bool clears = from->memory == MEMORY_EXCLUSIVE || (from->word & 0xfffff0ff) == 0xd503305f;
    bool branches = from->flow == FLOW_BRANCH || from->flow == FLOW_JUMP;
    bool goes_on =
        from->flow == FLOW_NEXT || from->flow == FLOW_ADDRESS || from->flow == FLOW_BRANCH;
    return (goes_on && !clears ? bit_for(reservation, from->address + INSTRUCTION_SIZE) : 0) |
           (branches ? bit_for(reservation, from->target) : 0);
}

/* Sets `leads_to_store`. Returns those that may need more than registers on the way. */
static uint64_t find_ways_to_store(struct reservation *reservation)
{
    uint64_t next[NEARBY_WORDS], leading = 0, awkward = 0, spoilt = 0;
    for (size_t i = 0; i < NEARBY_WORDS; i++) {
        struct instruction instruction;
        decode_nearby(reservation, reservation->code_start + i * INSTRUCTION_SIZE, &instruction);
        next[i] = successors(reservation, &instruction);
        if (instruction.memory == MEMORY_EXCLUSIVE)
            leading |= (uint64_t)instruction.operand.writes << i;
        else if (instruction.memory != MEMORY_NONE || instruction.flow == FLOW_ADDRESS)
            awkward |= 1ULL << i;
    }
    for (uint64_t was_leading = 0, was_spoilt = 0;
         leading != was_leading || spoilt != was_spoilt;) {
        was_leading = leading;
        was_spoilt = spoilt;
        for (size_t i = NEARBY_WORDS; i-- > 0;) {
            leading |= (uint64_t)((next[i] & leading) != 0) << i;
            spoilt |= (uint64_t)((next[i] & spoilt) != 0) << i | (awkward & leading);
        }
    }
    reservation->leads_to_store = leading;
    return spoilt;
}

/* Its store may be out of sight, and then it comes again for ever. Threads race here harmlessly. */
static bool has_come_too_often(uint64_t instruction, uint64_t address)
{
    static struct {
        uint64_t key, count;
    } seen[61];
    uint64_t key = address * 31 + instruction;
    size_t place = key % COUNT_OF(seen);
    seen[place].count = seen[place].key == key ? seen[place].count + 1 : 0;
    seen[place].key = key;
    return seen[place].count >= MOST_LONE_LOADS;
}

bool exclusive_is_possible(struct detour *detour, uint64_t address)
{
    struct reservation *reservation = &detour->reservation;
    fetch_nearby(detour);
    uint64_t next = bit_for(reservation, detour->instruction.address + INSTRUCTION_SIZE);
    return !(find_ways_to_store(reservation) & next) &&
           (reservation->leads_to_store & next ||
            !has_come_too_often(detour->instruction.address, address));
}

static bool is_pair(uint32_t word)
{
    return bit_of(word, 21);
}

void exclusive_reserve(struct detour *detour, const struct cpu_state *state)
{
    struct reservation *reservation = &detour->reservation;
    uint32_t word = detour->instruction.word;
    for (size_t half = 0; half < 2; half++) {
        enum gpr reg = register_in(word, half ? FIELD_T2 : FIELD_T);
        reservation->has_value[half] = reg != GPR_ZERO && (!half || is_pair(word));
        reservation->values[half] = register_value(state, reg);
    }
    reservation->address = detour->pending.items[0].address;
    reservation->size = detour->instruction.operand.size;
    reservation->steps_left = MOST_STEPS;
}

/* Its registers end as they began, which a tracer's rescue code counts on. */
static enum detour_status compare_and_swap(struct detour *detour, struct cpu_state *state)
{
    const uint32_t word = detour->instruction.word, form = word & 0xc0200000, ldaxr = 0x085f8000;
    const struct reservation *reservation = &detour->reservation;
    enum gpr status = register_in(word, FIELD_M);
    struct code code = detour_begin_copy(detour, state);
    enum gpr address = detour_borrow(
        detour, state, state->registers[register_in(word, FIELD_N)] + detour->displacement);
    enum gpr now[2] = {detour_borrow(detour, state, 0), detour_borrow(detour, state, 0)};

    emit_with_registers(&code, ldaxr | form | (is_pair(word) ? now[1] : GPR_ZERO) << FIELD_T2,
                        now[0], address, 0);
    for (size_t half = 0; half < 2; half++)
        emit_with_registers(&code, OP_DIFFER, now[half], now[half],
                            reservation->has_value[half]
                                ? detour_borrow(detour, state, reservation->values[half])
                                : now[half]);
    emit_with_registers(&code, OP_OR, now[0], now[0], now[1]);
    emit_constant(&code, status, 1);
    uint8_t *if_changed = emit_branch(&code, IF_NOT_ZERO | now[0], code.at);
    emit_redirected(&code, &detour->instruction, address);
    emit_branch(&code, IF_NOT_ZERO | status, detour->copy);
    aim_branch(if_changed, code.at);
    emit_move(&code, now[0], GPR_ZERO);
    emit_move(&code, now[1], GPR_ZERO);
    return detour_end_copy(detour, state, code);
}

enum detour_status exclusive_store(struct detour *detour, struct cpu_state *state)
{
    struct reservation *reservation = &detour->reservation;
    const struct memory_access *access = detour->pending.items;
    bool is_reserved = reservation->steps_left && reservation->address == access->address &&
                       reservation->size == access->size;
    reservation->steps_left = 0;
    if (is_reserved)
        return compare_and_swap(detour, state);
    enum gpr status = register_in(detour->instruction.word, FIELD_M);
    if (status != GPR_ZERO)
        state->registers[status] = 1;
    state->instruction_pointer += INSTRUCTION_SIZE;
    return DETOUR_DONE;
}

enum detour_status exclusive_go_on(struct detour *detour, struct cpu_state *state)
{
    struct reservation *reservation = &detour->reservation;
    struct instruction *instruction = &detour->instruction;
    while (reservation->steps_left && --reservation->steps_left &&
           reservation->leads_to_store & bit_for(reservation, state->instruction_pointer)) {
        decode_nearby(reservation, state->instruction_pointer, instruction);
        if (instruction->memory == MEMORY_EXCLUSIVE) {
            accesses_of(instruction, state, &detour->pending);
            return exclusive_store(detour, state);
        }
        if (instruction->flow == FLOW_NEXT) {
            struct code code = detour_begin_copy(detour, state);
            detour->pending.count = 0;
            emit(&code, instruction->word);
            return detour_end_copy(detour, state, code);
        }
        state->instruction_pointer = branch_is_taken(instruction, state)
                                         ? instruction->target
                                         : instruction->address + INSTRUCTION_SIZE;
    }
    return DETOUR_DONE;
}
