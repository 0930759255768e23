/* Gathers and scatters, whose elements may each lie elsewhere, and loads that may end early. */
#include "arch/aarch64/detour/detour.h"
#include "arch/page.h"

static bool scatter(struct detour *detour, const uint8_t *data, struct obstacle *why)
{
    FOR_EACH_IN(access, detour->pending.items, detour->pending.count) {
        if (!detour_write(detour, access, data + access->lane * detour->instruction.lanes.width,
                          why))
            return false;
        detour->done.items[detour->done.count++] = *access;
    }
    return true;
}

static void widen(const struct lanes *lanes, const uint8_t *from, size_t size, uint8_t *to)
{
    for (size_t done = 0; done < size; done += lanes->size, to += lanes->width) {
        uint64_t element = 0;
        memcpy(&element, from + done, lanes->size);
        if (lanes->is_signed)
            element = sign_extended(element, 8 * lanes->size);
        memcpy(to, &element, lanes->width);
    }
}

/* A first-fault load may end after any lane. Ending with the first one's page keeps it simple. */
static size_t size_to_load(const struct detour *detour, const struct memory_access *access)
{
    const struct lanes *lanes = &detour->instruction.lanes;
    uint64_t first = detour->pending.items[0].address;
    uint64_t end = MAX(page_up(first + 1), first + lanes->size);
    if (lanes->rule == LANES_INDEXED)
        return access->size;
    return MIN(access->size, (end - MIN(access->address, end)) / lanes->size * lanes->size);
}

static void note_first_fault(const struct vectors *vectors, unsigned first_bit)
{
    for (unsigned bit = first_bit; bit < vectors->length; bit++)
        predicate_bytes(vectors, FIRST_FAULT_REGISTER)[bit / 8] &= ~(1 << bit % 8);
}

static bool gather(struct detour *detour, const struct vectors *vectors, unsigned number,
                   struct obstacle *why)
{
    const struct lanes *lanes = &detour->instruction.lanes;
    const size_t low_end = 16;
    uint8_t result[LONGEST_VECTOR] = {0}, bytes[LONGEST_VECTOR];
    FOR_EACH_IN(access, detour->pending.items, detour->pending.count) {
        struct memory_access part = *access;
        part.size = size_to_load(detour, access);
        if (!detour_read(detour, bytes, &part, why)) {
            if (!lanes->only_first_faults || !detour->done.count) {
                detour->done.count = 0;
                return false;
            }
            part.size = 0;
        }
        widen(lanes, bytes, part.size, result + part.lane * lanes->width);
        if (part.size)
            detour->done.items[detour->done.count++] = part;
        if (part.size < access->size) {
            note_first_fault(vectors, (part.lane + part.size / lanes->size) * lanes->width);
            break;
        }
    }
    memcpy(vector_bytes(vectors, number), result, vectors->length);
    if (vectors->low_ends)
        memcpy(vectors->low_ends + number * low_end, result, low_end);
    return true;
}

bool imitate(struct detour *detour, struct cpu_state *state, struct obstacle *why)
{
    unsigned number = register_in(detour->instruction.word, FIELD_T);
    bool complete = detour->instruction.operand.writes
                        ? scatter(detour, vector_bytes(&state->vectors, number), why)
                        : gather(detour, &state->vectors, number, why);
    state->instruction_pointer += complete ? INSTRUCTION_SIZE : 0;
    return complete;
}
