/*
 * The page that translated code and the routines of runtime.S work in. It lies just before the
 * code, which reaches it relative to the instruction pointer and so needs no register for it.
 */
#pragma once

#define MACHINE_SIZE 4096

/* clang-format off */
#define EACH_MACHINE_PLACE(PLACE) \
    PLACE(SAVED_FLAGS, saved_flags, 0) \
    PLACE(REQUEST, request, 4) \
    PLACE(FUEL, fuel, 8) \
    PLACE(STALE, stale, 12) \
    PLACE(INSIDE, inside, 13) \
    PLACE(RESUME, resume, 16) \
    PLACE(NEXT, next, 24) \
    PLACE(SERVE, serve, 32) \
    PLACE(STACK, stack, 40) \
    PLACE(KEPT, kept, 48) \
    PLACE(TARGETS, targets, 56) \
    PLACE(FRAME_CHANGES, frame_changes, 64) \
    PLACE(REGISTERS, program.registers, 72) \
    PLACE(INSTRUCTION_POINTER, program.instruction_pointer, 208)
/* clang-format on */

#include "arch/shared/translate/routines.h"

#ifndef __ASSEMBLER__
#include "arch/x86_64/decode/accesses.h"
#include "arch/x86_64/decode/emit.h"
#include "arch/x86_64/translate/loop_tables.h"

enum {
    XSAVE_AREA_SIZE = 3072,
    ROOM_PER_INSTRUCTION = 320,
    BLOCKS_OF_ROOM = 1 + BLOCKS_IN_A_LOOP,
};

typedef int8_t borrowed_registers; /* one, or GPR_NONE */

struct machine {
    uint16_t saved_flags; /* as `lahf` and `seto al` leave them in AX */
    uint32_t request;
    int32_t fuel;       /* backward and indirect branches until the next call-out */
    bool stale;         /* set by any thread: what the sites and targets hold may be wrong */
    bool inside;        /* the thread's state is not the program's own, so signals wait */
    bool accessed;      /* guarded memory, since the last refuelling */
    const void *resume; /* after a call-out */
    const void *next;   /* for runtime_go_on and runtime_dispatch */
    const void *(*serve)(struct machine *);
    void *stack;
    volatile uint32_t *kept;
    struct indirect_target *targets;
    uint64_t frame_changes; /* raised by each return and indirect branch, and what may be one */

    /* All of it during a call-out. Otherwise, where a borrowed register's value waits. */
    struct cpu_state program;
    uint64_t site_address; /* what a site was about to access, and then where it should */
    uint64_t site_mask;
    _Alignas(64) uint8_t xsave[XSAVE_AREA_SIZE];
};

EACH_MACHINE_PLACE(CHECK_PLACE)

extern const uint8_t runtime_call_out_saved[];

/* x87, SSE, AVX and AVX-512: what the decoder reads, and all that compiled code may change. */
enum {
    VECTOR_COMPONENTS = 0xe7
};

static inline void vectors_save(void *area)
{
    __asm__ volatile("xsave64 (%0)" : : "r"(area), "a"(VECTOR_COMPONENTS), "d"(0) : "memory");
}

static inline void vectors_restore(const void *area)
{
    __asm__ volatile("xrstor64 (%0)" : : "r"(area), "a"(VECTOR_COMPONENTS), "d"(0) : "memory");
}

/* Where a site's code keeps a return address that is in a register. */
static inline const uint64_t *machine_link(UNUSED const struct machine *machine)
{
    return NULL;
}

static inline const struct memory_operand *first_operand(const struct instruction *instruction)
{
    return &instruction->operands[0];
}

static inline bool is_same_instruction(const struct instruction *one,
                                       const struct instruction *other)
{
    return one->length == other->length && memcmp(one->bytes, other->bytes, one->length) == 0;
}

enum {
    FLAGS_IN_AH = 0xd5,
    FLAG_OVERFLOW_BIT = 11,
};

static inline uint64_t flags_with_saved(uint64_t flags, uint16_t saved)
{
    flags &= ~(uint64_t)(FLAGS_IN_AH | 1 << FLAG_OVERFLOW_BIT);
    return flags | (saved >> 8 & FLAGS_IN_AH) | (saved & 1) << FLAG_OVERFLOW_BIT;
}

static inline uint16_t flags_to_save(uint64_t flags)
{
    return (flags & FLAGS_IN_AH) << 8 | (flags >> FLAG_OVERFLOW_BIT & 1);
}
#endif
