#include "arch/x86_64/detour/detour.h"
#include "arch/page.h"
#include "arch/x86_64/decode/emit.h"

static const int MOST_ROUNDS_IN_A_COPY = 1 << 24;

/* Only the kernel knows which signal an address earns, so a stand-in goes and gets it. */
static enum detour_status probe(struct detour *detour, struct cpu_state *state, struct obstacle why)
{
    static const uint8_t read[] = {0x3a, 0x06};              /* cmp al, [rsi] */
    static const uint8_t write[] = {0xf0, 0x80, 0x0e, 0x00}; /* lock or byte [rsi], 0 */
    detour->copy_length = why.writing ? sizeof write : sizeof read;
    memcpy(detour->copy, why.writing ? write : read, detour->copy_length);

    int64_t displacement = detour_stretch(detour, why.address, why.address, 0).displacement;
    uint64_t shift = why.address + displacement - state->registers[GPR_RSI];
    detour->routes[0] = (struct detour_route){displacement, shift, GPR_RSI, false};
    detour->routes[1] = (struct detour_route){0};
    detour->probing = true;
    detour->flags_before_probe = state->flags;
    state->registers[GPR_RSI] += shift;
    return DETOUR_RUN;
}

/* At least one round, which is bounced if it straddles two stretches. */
static uint64_t rounds_within_stretches(struct detour *detour, const struct cpu_state *state)
{
    const struct instruction *instruction = &detour->instruction;
    uint64_t rounds = MIN(rounds_left(instruction, state), MOST_ROUNDS_IN_A_COPY);
    for (size_t operand = 0; rounds > 1 && operand < instruction->operand_count; operand++) {
        uint64_t size = instruction->operands[operand].size, reach = (rounds - 1) * size;
        uint64_t first = operand_address(instruction, operand, state);
        bool backward = state->flags & CPU_FLAG_DIRECTION;
        struct stretch stretch = detour_stretch(detour, first, backward ? first - reach : first,
                                                first + size + (backward ? 0 : reach));
        uint64_t room = backward ? first - stretch.start : stretch.end - first - size;
        if (stretch.end - first < size)
            rounds = 1;
        else if (room < reach)
            rounds = room / size + 1;
    }
    return rounds;
}

/*
 * The whole operand decides, since some instructions fault even on lanes that are masked off. The
 * later rounds of a `rep` lie in the same stretch as the first.
 */
static void choose_route(struct detour *detour, size_t operand, uint64_t address)
{
    struct detour_route *route = &detour->routes[operand];
    uint64_t end = address + detour->instruction.operands[operand].size;
    struct stretch stretch = detour_stretch(detour, address, address, end);
    uint64_t bounce = detour->memory.bounce + operand * DETOUR_BOUNCE_PER_OPERAND +
                      address % DETOUR_BOUNCE_ALIGNMENT;
    route->bounced = stretch.end < end && detour->instruction.lanes.rule != LANES_UNKNOWN;
    route->displacement = route->bounced ? (int64_t)(bounce - address) : stretch.displacement;
    detour->met_guard |= route->bounced;
}

/* When a masked store faults only in its second page, Intel's processors name its last byte. */
static uint64_t faulting_address(const struct detour *detour, uint64_t obstacle)
{
    const struct instruction *instruction = &detour->instruction;
    const struct memory_access *first = detour->pending.items;
    const struct memory_access *last = first + detour->pending.count - 1;
    bool names_last = needs_vector_state(instruction) && instruction->lanes.count > 1 &&
                      first->writes && instruction->operands[0].addressing != ADDRESSING_IMPLIED &&
                      page_down(obstacle) != page_down(first->address) && processor_is_intel();
    return names_last ? last->address + last->size - 1 : obstacle;
}

static bool fill_bounce(struct detour *detour, struct obstacle *why)
{
    FOR_EACH_IN(access, detour->pending.items, detour->pending.count) {
        const struct detour_route *route = &detour->routes[access->operand];
        if (route->bounced && !detour_fill_bounce(detour, access, route->displacement, why))
            return false;
    }
    return true;
}

static void empty_bounce(struct detour *detour)
{
    FOR_EACH_IN(access, detour->pending.items, detour->pending.count)
        if (detour->routes[access->operand].bounced)
            detour_empty_bounce(detour, access, detour->routes[access->operand].displacement);
}

/* Moves a register of each operand, so that the copy's address comes out where its route leads. */
static void shift_registers(struct detour *detour, struct cpu_state *state,
                            const uint64_t *addresses)
{
    struct instruction copy = detour->instruction;
    enum gpr spare = redirect_spare_register(&copy);
    detour->copy_length = redirect_copy(&copy, spare, detour->copy);
    for (size_t i = 0; i < copy.operand_count; i++) {
        struct memory_operand *operand = &copy.operands[i];
        struct detour_route *route = &detour->routes[i];
        operand->segment = SEGMENT_FLAT;
        operand->short_address = false;
        if (operand->addressing != ADDRESSING_IMPLIED) {
            operand->base = spare;
            operand->index = GPR_NONE;
            operand->displacement = 0;
        }
        route->base = operand->base;
        route->shift = addresses[i] + route->displacement - operand_address(&copy, i, state);
        state->registers[route->base] += route->shift;
    }
}

static enum detour_status plan_copy(struct detour *detour, struct cpu_state *state)
{
    const struct instruction *instruction = &detour->instruction;
    uint64_t addresses[INSTRUCTION_MAX_OPERANDS] = {0};
    struct obstacle why;
    if (instruction->repeat) {
        detour->rounds_in_copy = rounds_within_stretches(detour, state);
        accesses_of_rounds(instruction, state, detour->rounds_in_copy, &detour->pending);
    }
    memset(detour->routes, 0, sizeof detour->routes);
    for (size_t operand = 0; operand < instruction->operand_count; operand++) {
        addresses[operand] = operand_address(instruction, operand, state);
        choose_route(detour, operand, addresses[operand]);
    }
    if (!fill_bounce(detour, &why))
        return probe(detour, state,
                     (struct obstacle){faulting_address(detour, why.address), why.writing});

    shift_registers(detour, state, addresses);
    if (instruction->repeat) {
        detour->count_register = state->registers[GPR_RCX];
        state->registers[GPR_RCX] = detour->rounds_in_copy;
    }
    return DETOUR_RUN;
}

enum detour_status detour_begin(struct detour *detour, struct cpu_state *state)
{
    struct obstacle why;
    state->instruction_pointer = detour->instruction.address;
    detour->start = *state;
    detour->done.count = 0;
    detour->rounds_done = 0;
    detour->met_guard = detour->probing = false;
    accesses_of(&detour->instruction, state, &detour->pending);
    if (!is_imitated(&detour->instruction))
        return plan_copy(detour, state);
    return imitate(detour, state, &why) ? DETOUR_DONE : probe(detour, state, why);
}

/* Gives the program its registers back, and counts the rounds that the copy got through. */
static void leave_copy(struct detour *detour, struct cpu_state *state)
{
    for (size_t i = 0; i < INSTRUCTION_MAX_OPERANDS; i++)
        state->registers[detour->routes[i].base] -= detour->routes[i].shift;
    state->instruction_pointer = detour->instruction.address;
    if (detour->probing) {
        state->flags = detour->flags_before_probe;
    } else if (detour->instruction.repeat) {
        uint64_t rounds = detour->rounds_in_copy - state->registers[GPR_RCX];
        state->registers[GPR_RCX] = detour->count_register - rounds;
        detour->rounds_done += rounds;
        accesses_of_rounds(&detour->instruction, &detour->start, detour->rounds_done,
                           &detour->done);
    }
}

static bool goes_round_again(const struct instruction *instruction, const struct cpu_state *state)
{
    if (instruction->repeat == REPEAT_NONE || rounds_left(instruction, state) == 0)
        return false;
    bool equal = state->flags & CPU_FLAG_ZERO;
    return instruction->repeat == REPEAT_COUNTED ||
           equal == (instruction->repeat == REPEAT_WHILE_EQUAL);
}

enum detour_status detour_continue(struct detour *detour, struct cpu_state *state)
{
    state->fs_base = detour->start.fs_base;
    state->gs_base = detour->start.gs_base;
    leave_copy(detour, state);
    if (detour->probing)
        return DETOUR_DONE; /* the obstacle has gone, so the program tries again */
    empty_bounce(detour);
    if (goes_round_again(&detour->instruction, state))
        return plan_copy(detour, state);
    if (!detour->instruction.repeat) {
        detour->done.count = detour->pending.count;
        memcpy(detour->done.items, detour->pending.items,
               detour->pending.count * sizeof(struct memory_access));
    }
    state->instruction_pointer = instruction_end(&detour->instruction);
    return DETOUR_DONE;
}

uint64_t detour_abandon(struct detour *detour, struct cpu_state *state, uint64_t fault_address)
{
    leave_copy(detour, state);
    if (detour->probing)
        return fault_address - detour->routes[0].displacement;
    FOR_EACH_IN(access, detour->pending.items, detour->pending.count) {
        uint64_t address = fault_address - detour->routes[access->operand].displacement;
        if (address - access->address < access->size)
            return address;
    }
    uint64_t masked_off = fault_address - detour->routes[0].displacement;
    uint64_t start = operand_address(&detour->instruction, 0, &detour->start);
    return masked_off - start < detour->instruction.operands[0].size ? masked_off : fault_address;
}
