#include "arch/x86_64/decode/accesses.h"

#include <cpuid.h>

enum component {
    COMPONENT_SSE = 1,
    COMPONENT_YMM_HIGH = 2,
    COMPONENT_OPMASK = 5,
    COMPONENT_ZMM_HIGH = 6,
    COMPONENT_ZMM_EXTRA = 7,
    COMPONENT_COUNT,
};

enum {
    X87_STATUS_OFFSET = 2,
    X87_REGISTERS_OFFSET = 32,
    XMM_OFFSET = 160,
    XMM_AREA_SIZE = 256,
    IN_USE_OFFSET = 512,
    CPUID_XSAVE = 0xd,
    LOW_VECTORS = 16,
};

struct area {
    uint32_t offset, size;
};

/* Kept, because a virtual machine takes microseconds over cpuid. */
static struct area area_of(enum component component)
{
    static uint64_t known[COMPONENT_COUNT];
    const uint64_t asked = 1ULL << 63;
    if (component == COMPONENT_SSE)
        return (struct area){XMM_OFFSET, XMM_AREA_SIZE};
    uint64_t both = __atomic_load_n(&known[component], __ATOMIC_RELAXED);
    if (!both) {
        unsigned size = 0, offset = 0, unused;
        __get_cpuid_count(CPUID_XSAVE, component, &size, &offset, &unused, &unused);
        both = asked | (uint64_t)size << 32 | offset;
        __atomic_store_n(&known[component], both, __ATOMIC_RELAXED);
    }
    return (struct area){(uint32_t)both, (both & ~asked) >> 32};
}

static bool image_has(const struct cpu_state *state, struct area area)
{
    return area.size && area.offset + area.size <= state->xsave_size;
}

/* A component that is not in use holds zeros, whatever its bytes in the image are. */
static bool in_use(const struct cpu_state *state, enum component component)
{
    const uint8_t *image = state->xsave;
    return state->xsave_size <= IN_USE_OFFSET || image[IN_USE_OFFSET] >> component & 1;
}

static void get_part(const struct cpu_state *state, enum component component, unsigned number,
                     void *value, size_t size)
{
    struct area area = area_of(component);
    if (image_has(state, area) && in_use(state, component))
        memcpy(value, (const uint8_t *)state->xsave + area.offset + number * size, size);
    else
        memset(value, 0, size);
}

static bool all_zero(const uint8_t *bytes, size_t size)
{
    return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static void set_part(const struct cpu_state *state, enum component component, unsigned number,
                     const void *value, size_t size)
{
    struct area area = area_of(component);
    uint8_t *image = state->xsave;
    if (!image_has(state, area))
        return;
    if (!in_use(state, component)) {
        if (all_zero(value, size))
            return;
        memset(image + area.offset, 0, area.size);
        image[IN_USE_OFFSET] |= 1 << component;
    }
    memcpy(image + area.offset + number * size, value, size);
}

void vector_get(const struct cpu_state *state, unsigned number, union vector *value)
{
    if (number >= LOW_VECTORS) {
        get_part(state, COMPONENT_ZMM_EXTRA, number - LOW_VECTORS, value, VECTOR_SIZE);
        return;
    }
    get_part(state, COMPONENT_SSE, number, value->bytes, 16);
    get_part(state, COMPONENT_YMM_HIGH, number, value->bytes + 16, 16);
    get_part(state, COMPONENT_ZMM_HIGH, number, value->bytes + 32, 32);
}

void vector_set(const struct cpu_state *state, unsigned number, const union vector *value)
{
    if (number >= LOW_VECTORS) {
        set_part(state, COMPONENT_ZMM_EXTRA, number - LOW_VECTORS, value, VECTOR_SIZE);
        return;
    }
    set_part(state, COMPONENT_SSE, number, value->bytes, 16);
    set_part(state, COMPONENT_YMM_HIGH, number, value->bytes + 16, 16);
    set_part(state, COMPONENT_ZMM_HIGH, number, value->bytes + 32, 32);
}

uint64_t opmask_get(const struct cpu_state *state, unsigned number)
{
    uint64_t value;
    get_part(state, COMPONENT_OPMASK, number, &value, sizeof value);
    return value;
}

void opmask_set(const struct cpu_state *state, unsigned number, uint64_t value)
{
    set_part(state, COMPONENT_OPMASK, number, &value, sizeof value);
}

/* The image lists the x87 registers from the top of their stack; MMX names them from the bottom. */
uint64_t mmx_get(const struct cpu_state *state, unsigned number)
{
    const uint8_t *image = state->xsave;
    uint64_t value = 0;
    if (state->xsave_size >= XMM_OFFSET) {
        unsigned top = image[X87_STATUS_OFFSET + 1] >> 3 & 7;
        memcpy(&value, image + X87_REGISTERS_OFFSET + 16 * ((number - top) & 7), sizeof value);
    }
    return value;
}
