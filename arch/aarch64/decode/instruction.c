/* The main groups of encodings, and all but the loads and stores. */
#include "arch/aarch64/decode/instruction.h"

void decode_by_table(struct instruction *instruction, const struct encoding *table)
{
    while ((instruction->word & table->mask) != table->value)
        table++;
    table->decode(instruction, instruction->word);
}

void decode_as_unknown(struct instruction *instruction, UNUSED uint32_t word)
{
    instruction->memory = MEMORY_UNKNOWN;
}

void decode_as_prefetch(struct instruction *instruction, UNUSED uint32_t word)
{
    instruction->memory = MEMORY_NONE;
}

void set_operand(struct instruction *instruction, uint32_t size, bool reads, bool writes)
{
    instruction->memory = MEMORY_KNOWN;
    instruction->operand = (struct memory_operand){
        .size = size,
        .base = register_in(instruction->word, FIELD_N),
        .base_field = FIELD_N,
        .index = GPR_NONE,
        .step_register = GPR_NONE,
        .reads = reads,
        .writes = writes,
    };
}

static void plain(struct instruction *instruction, UNUSED uint32_t word)
{
    instruction->flow = FLOW_NEXT;
}

static void in_place(struct instruction *instruction, UNUSED uint32_t word)
{
    instruction->flow = FLOW_IN_PLACE;
}

static void address_of(struct instruction *instruction, uint32_t word)
{
    const int64_t adrp_page = 4 << 10;
    int64_t distance = signed_bits_of(word, 5, 19) * 4 + bits_of(word, 29, 2);
    instruction->flow = FLOW_ADDRESS;
    instruction->target = bit_of(word, 31)
                              ? (instruction->address & -adrp_page) + distance * adrp_page
                              : instruction->address + distance;
}

static void set_target(struct instruction *instruction, enum flow flow, int64_t words)
{
    instruction->flow = flow;
    instruction->target = instruction->address + words * INSTRUCTION_SIZE;
}

static void jump_or_call(struct instruction *instruction, uint32_t word)
{
    set_target(instruction, bit_of(word, 31) ? FLOW_CALL : FLOW_JUMP, signed_bits_of(word, 0, 26));
}

static void branch_always(struct instruction *instruction, uint32_t word)
{
    set_target(instruction, FLOW_JUMP, signed_bits_of(word, 5, 19));
}

static void branch(struct instruction *instruction, uint32_t word)
{
    set_target(instruction, FLOW_BRANCH, signed_bits_of(word, 5, 19));
}

static void branch_on_bit(struct instruction *instruction, uint32_t word)
{
    set_target(instruction, FLOW_BRANCH, signed_bits_of(word, 5, 14));
}

static void indirect(struct instruction *instruction, uint32_t word)
{
    instruction->flow = bit_of(word, 21) ? FLOW_INDIRECT_CALL : FLOW_INDIRECT_JUMP;
}

static void signed_return(struct instruction *instruction, UNUSED uint32_t word)
{
    instruction->flow = FLOW_SIGNED_RETURN;
}

/* It faults as a load would, but reads nothing. */
static void cache_upkeep(struct instruction *instruction, uint32_t word)
{
    set_operand(instruction, 1, false, false);
    instruction->operand.base = register_in(word, FIELD_T);
    instruction->operand.base_field = FIELD_T;
    if (instruction->operand.base == GPR_ZERO)
        instruction->memory = MEMORY_UNKNOWN;
}

static uint32_t zeroed_block_size(void)
{
    uint64_t identity = 4;
#ifdef __aarch64__ /* the decoder is also tested elsewhere */
    __asm__("mrs %0, dczid_el0" : "=r"(identity));
#endif
    return 4 << (identity & 15);
}

static void zero_block(struct instruction *instruction, uint32_t word)
{
    cache_upkeep(instruction, word);
    instruction->operand.size = zeroed_block_size();
    instruction->operand.is_aligned = instruction->operand.writes = true;
}

static const struct encoding CONTROL_ENCODINGS[] = {
    {0x7c000000, 0x14000000, jump_or_call},
    {0xff00000e, 0x5400000e, branch_always},
    {0xff000000, 0x54000000, branch},
    {0x7e000000, 0x34000000, branch}, /* cbz, cbnz */
    {0x7e000000, 0x36000000, branch_on_bit},
    {0xffdffc1f, 0xd61f0000, indirect},
    {0xfffffc1f, 0xd65f0000, indirect}, /* ret */
    {0xfffffbff, 0xd65f0bff, signed_return},
    {0xffffffe0, 0xd50b7420, zero_block},
    {0xffffffe0, 0xd50b7520, cache_upkeep}, /* ic ivau */
    {0xffffffe0, 0xd50b7f20, in_place},
    {0xfffffee0, 0xd50b7a20, cache_upkeep}, /* dc cvac, cvau */
    {0xfffffce0, 0xd50b7c20, cache_upkeep}, /* dc cvap, cvadp, civac */
    {0xfffff0ff, 0xd503407f, in_place},     /* smstart, smstop */
    {0xffffffe0, 0xd51b4240, in_place},     /* the same by msr */
    {0xffffffe0, 0xd51bd040, in_place},     /* a new thread pointer, which C would go by */
    {0xffffffff, 0xd50324ff, in_place},     /* pacm, which signs with the instruction's address */
    {0xfff80000, 0xd5000000, plain},        /* hints, barriers and flags */
    {0xffd00000, 0xd5100000, plain},        /* mrs, msr */
    {0, 0, in_place},
};

void instruction_decode(struct instruction *instruction, uint64_t address, uint32_t word,
                        unsigned vector_length)
{
    *instruction = (struct instruction){.address = address, .word = word};
    if ((word & 0x0a000000) == 0x08000000)
        decode_by_table(instruction, TRANSFER_ENCODINGS);
    else if ((word & 0x1c000000) == 0x14000000)
        decode_by_table(instruction, CONTROL_ENCODINGS);
    else if ((word & 0x1f000000) == 0x10000000)
        address_of(instruction, word);
    else if (is_scalable(word))
        decode_scalable(instruction, vector_length);
    else if ((word & 0x1a000000) == 0x02000000 ||
             !bits_of(word, 25, 4)) /* SME, and what is reserved */
        *instruction =
            (struct instruction){address, 0, word, MEMORY_UNKNOWN, FLOW_IN_PLACE, {}, {}};
}

enum {
    T = 1 << 0,
    N = 1 << 1,
    T2 = 1 << 2,
    M = 1 << 3,
    PAIRS = 1 << 4, /* each of T and M, and the next */
    EIGHT = 1 << 5, /* from T on */
    LINK = 1 << 6,
    SCRATCH = 1 << 7, /* x16 and x17 */
};

/* The first that matches decides. Naming too many costs only time. */
static const struct {
    uint32_t mask, value;
    uint8_t uses;
} USES[] = {
    {0x1f000000, 0x10000000, T},                 /* adr, adrp */
    {0x1f800000, 0x12800000, T},                 /* movz, movk, movn */
    {0x1f800000, 0x13800000, T | N | M},         /* extr */
    {0x1c000000, 0x10000000, T | N},             /* the rest with an immediate */
    {0x1f000000, 0x1b000000, T | N | T2 | M},    /* madd and its kin */
    {0x0e000000, 0x0a000000, T | N | M},         /* the rest with registers */
    {0x5f20fc00, 0x1e200000, T | N},             /* conversions to and from integers */
    {0x5f200000, 0x1e000000, T | N},             /* the same, of fixed point */
    {0x9fe08400, 0x0e000400, T | N},             /* dup, ins, umov, smov */
    {0x0e000000, 0x0e000000, 0},                 /* the rest of NEON */
    {0x3b200c00, 0x19000400, T | N | M},         /* cpy, set */
    {0x3f000000, 0x3d000000, N},                 /* a vector at an offset */
    {0x3f000000, 0x39000000, T | N},             /* a register at an offset */
    {0x3e000000, 0x2c000000, N},                 /* a pair of vectors */
    {0x3e000000, 0x28000000, T | N | T2},        /* a pair of registers */
    {0x0e000000, 0x0c000000, N | M},             /* other vectors */
    {0xbfa00000, 0x08200000, T | N | M | PAIRS}, /* casp */
    {0xffe08c00, 0xf8208000, T | N | M | EIGHT}, /* ld64b, st64b and swp */
    {0x3e000000, 0x38000000, T | N | M},         /* other registers */
    {0x7c000000, 0x14000000, LINK},              /* b, bl */
    {0xfe000000, 0xd6000000, T | N | LINK},      /* br, blr, ret */
    {0xfffff01f, 0xd503201f, LINK | SCRATCH},    /* hints */
    {0x1c000000, 0x14000000, T},                 /* other branches, and the system's */
    {0x1e000000, 0x04000000, T | N | M},         /* SVE */
    {0, 0, T | N | T2 | M},
};

uint32_t registers_named(uint32_t word)
{
    size_t row = 0;
    while ((word & USES[row].mask) != USES[row].value)
        row++;
    unsigned uses = USES[row].uses;
    uint32_t group = uses & PAIRS ? 3 : 1;
    uint32_t named = (uses & T ? (uses & EIGHT ? 0xffU : group) << register_in(word, FIELD_T) : 0) |
                     (uses & N ? 1U << register_in(word, FIELD_N) : 0) |
                     (uses & T2 ? 1U << register_in(word, FIELD_T2) : 0) |
                     (uses & M ? group << register_in(word, FIELD_M) : 0) |
                     (uses & LINK ? 1U << GPR_LINK : 0) | (uses & SCRATCH ? 3U << 16 : 0);
    return named & ~(1U << GPR_SP);
}
