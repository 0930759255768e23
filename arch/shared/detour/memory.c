/* The program's memory as it believes it to be, pieced together from the stretches. */
#include "arch/page.h"
#include "detour/detour.h"

struct stretch detour_stretch(struct detour *detour, uint64_t address, uint64_t low, uint64_t high)
{
    struct stretch joined = detour->memory.stretch_at(address);
    while (joined.end < high) {
        struct stretch next = detour->memory.stretch_at(joined.end);
        if (next.displacement != joined.displacement || next.end <= joined.end)
            break;
        joined.end = next.end;
    }
    while (joined.start > low) {
        struct stretch next = detour->memory.stretch_at(joined.start - 1);
        if (next.displacement != joined.displacement || next.start >= joined.start)
            break;
        joined.start = next.start;
    }
    detour->met_guard |= joined.displacement != 0;
    return joined;
}

/* Guards begin and end on page boundaries, and so do faults. */
static size_t rest_of_page(uint64_t address, size_t at_most)
{
    return MIN(page_size() - address % page_size(), at_most);
}

static uint64_t real_address(struct detour *detour, uint64_t address)
{
    return address + detour_stretch(detour, address, address, address).displacement;
}

bool detour_read(struct detour *detour, void *to, const struct memory_access *from,
                 struct obstacle *why)
{
    for (size_t done = 0, size; done < from->size; done += size) {
        uint64_t address = from->address + done;
        size = rest_of_page(address, from->size - done);
        *why = (struct obstacle){address, from->writes};
        if (!detour->memory.copy_in((uint8_t *)to + done, real_address(detour, address), size))
            return false;
    }
    return true;
}

/* Writes back the first byte in each page, which the program is about to overwrite anyway. */
bool detour_can_write(struct detour *detour, const struct memory_access *to, struct obstacle *why)
{
    for (size_t done = 0; done < to->size; done += rest_of_page(to->address + done, page_size())) {
        uint64_t real = real_address(detour, to->address + done);
        uint8_t byte;
        *why = (struct obstacle){to->address + done, true};
        if (!detour->memory.copy_in(&byte, real, 1) || !detour->memory.copy_out(real, &byte, 1))
            return false;
    }
    return true;
}

bool detour_write(struct detour *detour, const struct memory_access *to, const void *from,
                  struct obstacle *why)
{
    if (rest_of_page(to->address, to->size) < to->size && !detour_can_write(detour, to, why))
        return false;
    for (size_t done = 0, size; done < to->size; done += size) {
        uint64_t address = to->address + done;
        size = rest_of_page(address, to->size - done);
        *why = (struct obstacle){address, true};
        if (!detour->memory.copy_out(real_address(detour, address), (const uint8_t *)from + done,
                                     size))
            return false;
    }
    return true;
}

bool detour_fill_bounce(struct detour *detour, const struct memory_access *access,
                        int64_t displacement, struct obstacle *why)
{
    uint8_t bytes[DETOUR_BOUNCE_SIZE];
    if (!detour_read(detour, bytes, access, why) ||
        (access->writes && !detour_can_write(detour, access, why)))
        return false;
    detour->memory.copy_out(access->address + displacement, bytes, access->size);
    return true;
}

void detour_empty_bounce(struct detour *detour, const struct memory_access *access,
                         int64_t displacement)
{
    uint8_t bytes[DETOUR_BOUNCE_SIZE];
    struct obstacle unexpected;
    if (access->writes &&
        detour->memory.copy_in(bytes, access->address + displacement, access->size))
        detour_write(detour, access, bytes, &unexpected);
}
