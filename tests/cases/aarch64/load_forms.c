/* Loads from a mapped file: instruction forms. */
#include "case.h"

#include <sys/auxv.h>

static char copy[200000];

static void each_width(void)
{
    char *map = map_data(PROT_READ, MAP_PRIVATE);
    uint64_t sum = *(volatile uint8_t *)(map + 1) + *(volatile uint16_t *)(map + 10) +
                   *(volatile uint32_t *)(map + 20) + load8(map + 30);
    uint64_t high, low;
    __asm__ volatile("ldur q0, [%2, #100]\n ldr d1, [%2, #200]\n mov %0, v0.d[1]\n fmov %1, d1"
                     : "=r"(high), "=r"(low)
                     : "r"(map)
                     : "v0", "v1", "memory");
    show(sum + high + low);
    expect("load", 1, 1);
    expect("load", 10, 2);
    expect("load", 20, 4);
    expect("load", 30, 8);
    expect("load", 100, 16);
    expect("load", 200, 8);
    expect_loads(6);
}

static void destination_is_the_base(void)
{
    char *value = map_data(PROT_READ, MAP_PRIVATE);
    __asm__ volatile("ldr %0, [%0, %1, lsl #3]" : "+r"(value) : "r"(6L) : "memory");
    show((uint64_t)value);
    expect("load", 48, 8);
    expect_loads(1);
}

static void carry_flag_survives(void)
{
    char *map = map_data(PROT_READ, MAP_PRIVATE);
    uint64_t sum = 0, count = 5000;
    __asm__ volatile("cmn xzr, xzr\n1: ldr x9, [%1], #8\n adcs %0, %0, x9\n sub %2, %2, #1\n"
                     "cbnz %2, 1b"
                     : "+r"(sum), "+r"(map), "+r"(count)
                     :
                     : "x9", "cc", "memory");
    show(sum);
    expect("load", 0, 40000);
    expect_loads(5000);
}

static void pairs_with_writeback(void)
{
    char *map = map_data(PROT_READ, MAP_PRIVATE), *from = map + 1000 - 16, *to = copy;
    size_t count = 30000;
    __asm__ volatile("1: ldp x9, x10, [%0, #16]!\n stp x9, x10, [%1], #16\n subs %2, %2, #16\n"
                     "b.ne 1b"
                     : "+r"(from), "+r"(to), "+r"(count)
                     :
                     : "x9", "x10", "cc", "memory");
    show(load8(copy + 29000) + (from - map));
    expect("load", 1000, 30000);
}

static void need_sve(void)
{
    if (!(getauxval(AT_HWCAP) & HWCAP_SVE))
        _exit(EXIT_SKIP);
}

/* Two lanes, which the shortest vector has too. */
static void sve_gather(void)
{
    uint64_t got;
    need_sve();
    __asm__ volatile(".arch_extension sve\n ptrue p0.d, vl2\n index z1.d, #3, %2\n"
                     "ld1d z0.d, p0/z, [%1, z1.d, lsl #3]\n eorv d0, p0, z0.d\n fmov %0, d0"
                     : "=r"(got)
                     : "r"(map_data(PROT_READ, MAP_PRIVATE)), "r"(89997L)
                     : "v0", "v1", "memory");
    show(got);
    expect("load", 24, 8);
    expect("load", 720000, 8);
}

static void sve_predicated(void)
{
    uint64_t got;
    need_sve();
    __asm__ volatile(".arch_extension sve\n ptrue p0.b, vl4\n whilelo p1.b, xzr, %2\n"
                     "not p0.b, p1/z, p0.b\n ld1b z0.b, p0/z, [%1]\n uaddv d0, p1, z0.b\n"
                     "fmov %0, d0"
                     : "=r"(got)
                     : "r"(map_data(PROT_READ, MAP_PRIVATE) + 1000), "r"(12L)
                     : "v0", "cc", "memory");
    show(got);
    expect("load", 1004, 8);
}

/* A system call that a tracer has the thread make would wipe these. */
static void sve_registers_survive(void)
{
    uint64_t sum, lanes, word;
    need_sve();
    __asm__ volatile(".arch_extension sve\n ptrue p1.d\n index z2.d, #1, #1\n ldr %2, [%3]\n"
                     "uaddv d0, p1, z2.d\n fmov %0, d0\n cntd %1"
                     : "=r"(sum), "=r"(lanes), "=r"(word)
                     : "r"(map_data(PROT_READ, MAP_PRIVATE))
                     : "v0", "v2", "memory");
    MUST(sum == lanes * (lanes + 1) / 2);
    show(word);
    expect("load", 0, 8);
}

CASES(CASE(each_width), CASE(destination_is_the_base), CASE(carry_flag_survives),
      CASE(pairs_with_writeback), CASE(sve_gather), CASE(sve_predicated),
      CASE(sve_registers_survive))
